/* SPDX-License-Identifier: MIT */
/*
 * The vendor's OpenCL driver. It is loaded directly and not through the ICD
 * loader, which would start every installed driver, ours among them.
 */
#ifndef SNUCL_WORKER_DRIVER_H
#define SNUCL_WORKER_DRIVER_H

#include <CL/cl_icd.h>
#include <stdbool.h>

/* The entry points of the driver that was loaded last. */
extern const cl_icd_dispatch *cl;

struct driver_device {
	cl_platform_id platform;
	cl_device_id device;
	/* Finds the device again in another process: "PLATFORM:DEVICE:LIBRARY". */
	const char *selector;
};

/* Where drivers are registered. */
const char *driver_registry(void);

/*
 * Calls @visit for the devices of all registered drivers until it returns
 * false. Returns how many drivers loaded.
 */
int driver_enumerate(bool (*visit)(const struct driver_device *device, void *context),
		     void *context);

bool driver_open(const char *selector, struct driver_device *device);

/* Has drivers that size themselves by the machine use only the cores that we may run on. */
void driver_fit_to_affinity(void);

#endif
