/* SPDX-License-Identifier: MIT */
/* Starting the workers of a device. */
#ifndef SNUCL_RUNTIME_REMOTE_CONNECT_H
#define SNUCL_RUNTIME_REMOTE_CONNECT_H

#include "fabric/fabric.h"
#include "runtime/plan/device.h"

/* What one member runs on: @units of a node's device's compute units, or all if that is 0. */
struct hardware {
	const struct fabric_device *described;
	uint32_t first_unit, units;
};

/* Drops the lock meanwhile. On failure, gives NULL and @reason. */
struct device *device_start(const struct hardware *members, size_t count,
			    char reason[SNUCL_REASON_SIZE]);

const char *device_type_name(uint32_t type);

/* In the child of a fork, which is a job of its own. */
void job_after_fork(void);

#endif
