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
	/* Members whose drivers compile alike are of one kind. Kinds are numbered from 0. */
	unsigned int kind;
	/* Without shared memory, an allocation is a buffer like any other. */
	bool has_shared_memory;
	/* Set by device_start(): why it has no worker, or empty. */
	char reason[SNUCL_REASON_SIZE];
};

/*
 * A device of those members that can be started, side by side, or NULL if none can.
 * It shares the workers of @before, if given, that are not lost. Drops the lock meanwhile.
 */
struct device *device_start(struct hardware *members, size_t count, const struct device *before);
size_t device_count_survivors(const struct device *device);
/* The least busy member of that kind, or NULL if all are lost. */
struct holder *device_speaker(const struct device *device, unsigned int kind);

const char *device_type_name(uint32_t type);

/* In the child of a fork, which is a job of its own. */
void job_after_fork(void);

#endif
