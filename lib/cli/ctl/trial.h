/* SPDX-License-Identifier: MIT */
/*
 * A small job on a node's first device of a type. It goes through the library as any program does, so it
 * meets the same permissions and the same transport.
 */
#ifndef SNUCL_CLI_CTL_TRIAL_H
#define SNUCL_CLI_CTL_TRIAL_H

#include <CL/cl.h>

#include "daemon/log.h"

struct trial {
	cl_device_id device;
	cl_context context;
	cl_command_queue queue;
	cl_mem buffer;
};

/* All return 0 or a negative errno. trial_close() must follow trial_open() in either case. */
int trial_open(struct trial *trial, const char *node, cl_device_type type, size_t size,
	       struct reason *reason);
void trial_close(struct trial *trial);

/* Has the device store @value, and reads it back. */
int trial_echo(struct trial *trial, uint32_t value, struct reason *reason);
/* The same by a kernel, which the driver has to compile since no cache can know it. */
int trial_compute(struct trial *trial, struct reason *reason);
/* These return once the bytes have arrived. */
int trial_write(struct trial *trial, const void *bytes, size_t size, struct reason *reason);
int trial_read(struct trial *trial, void *bytes, size_t size, struct reason *reason);

#endif
