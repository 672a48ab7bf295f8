/* SPDX-License-Identifier: MIT */
/* Which of snuclc's kinds of code a device runs. */
#ifndef SNUCL_OPENCL_TARGETS_H
#define SNUCL_OPENCL_TARGETS_H

#include "opencl/device.h"

#define MAX_TARGET_NAME 32

struct device_targets {
	/* The best first; ends with NULL. */
	const char *names[4];
	/* The name of its driver's own binaries. */
	char driver[MAX_TARGET_NAME];
	char processor[MAX_TARGET_NAME];
};

/* Of an ordinary device, or of one member. */
void device_find_targets(cl_device_id device, struct device_targets *targets);
/* Of a device's kinds, the first whose binaries serve this one. */
size_t device_first_with_driver(cl_device_id device, size_t kind);
bool driver_is_pocl(cl_device_id device);
bool driver_takes_spirv(cl_device_id device);
/*
 * What snuclc turns SPIR-V into for the device, or for one of its members. NULL if every
 * driver takes it, or if there is no way for some.
 */
const char *device_translation(cl_device_id device);

static inline bool device_takes_spirv(cl_device_id device)
{
	return driver_takes_spirv(device) || device_translation(device);
}

/* CL_DEVICE_IL_VERSION, or CL_DEVICE_ILS_WITH_VERSION. */
cl_int answer_ils(const struct query *query, cl_device_id device, cl_device_info name);

#endif
