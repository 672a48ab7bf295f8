/* SPDX-License-Identifier: MIT */
/* A device is one or more workers, its members. An ordinary device has one. */
#ifndef SNUCL_RUNTIME_PLAN_DEVICE_H
#define SNUCL_RUNTIME_PLAN_DEVICE_H

#include "runtime/memory/memory.h"
#include "runtime/plan/ledger.h"
#include "runtime/plan/shares.h"

struct device {
	unsigned int references;
	struct shares shares;
	struct ledger ledger;
	/* The ledger's time alone, when the gauges' trial was last repeated. */
	double last_trial;
	/* Held: the last launch that had to keep its order on a joined device. */
	struct task *last_in_line;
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
/* SNUCL_SPLIT wants launches split even where that does not pay. */
bool device_must_split(const struct device *device);
/* @member_count if it is none. */
size_t device_member_index(const struct device *device, const struct holder *holder);
/* Payload that the members have finished moving. */
uint64_t device_bytes_sent(const struct device *device);
uint64_t device_bytes_received(const struct device *device);

/* The index of the first member that is not lost, or else 0. */
size_t device_lead(const struct device *device);
/* The member that holds most of these bytes, or of several such the first. */
struct holder *device_choose(const struct device *device, const struct access *accesses,
			     size_t count);

#endif
