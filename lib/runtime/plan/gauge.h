/* SPDX-License-Identifier: MIT */
/* How fast bytes reach the members of a joined device, as their transfers have shown. */
#ifndef SNUCL_RUNTIME_PLAN_GAUGE_H
#define SNUCL_RUNTIME_PLAN_GAUGE_H

#include <stdbool.h>

#include "base/base.h"

struct device;
struct task;

/* One member's. Times are in nanoseconds. */
struct gauge {
	bool enabled;
	/* Of its recent large transfers. */
	uint64_t bytes, time;
	uint64_t last_end;
	/* To another member and back; 0 if unknown. */
	uint64_t round_trip;
};

struct network {
	double time_per_byte, round_trip;
	bool is_measured;
};

/* Starts a few transfers between two members, so that the first launch has figures. */
void gauges_start(struct device *device);
/* Whether the task must be timed, and gauge_note() be told. */
bool gauge_wants(const struct task *task);
void gauge_note(const struct task *task, uint64_t start, uint64_t end);
struct network gauges_read(const struct device *device);

#endif
