/* SPDX-License-Identifier: MIT */
/* A device is one or more workers, its members. An ordinary device has one. */
#ifndef SNUCL_RUNTIME_PLAN_DEVICE_H
#define SNUCL_RUNTIME_PLAN_DEVICE_H

#include "runtime/memory/memory.h"

struct device {
	unsigned int references;
	size_t member_count;
	/* Each is held. */
	struct holder *members[];
};

struct device *device_create(struct holder *const *members, size_t count);
struct device *device_get(struct device *device);
void device_put(struct device *device);

const char *device_name(const struct device *device);
/* All of its members are. */
bool device_is_lost(const struct device *device);
/* @member_count if it is none. */
size_t device_member_index(const struct device *device, const struct holder *holder);
/* Payload that the members have finished moving. */
uint64_t device_bytes_sent(const struct device *device);
uint64_t device_bytes_received(const struct device *device);

/* The member that holds most of these bytes, or of several such the least busy. */
struct holder *device_choose(const struct device *device, const struct access *accesses,
			     size_t count);
/*
 * New contents are dealt out in equal shares of their buffer. Returns the member
 * for the start of @range, and shortens the range to its share.
 */
struct holder *device_deal(const struct device *device, struct memory *memory, struct box *range);

#endif
