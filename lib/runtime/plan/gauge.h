/* SPDX-License-Identifier: MIT */
/* How fast bytes pass between the members of a joined device, as their transfers have shown. */
#ifndef SNUCL_RUNTIME_PLAN_GAUGE_H
#define SNUCL_RUNTIME_PLAN_GAUGE_H

#include <stdbool.h>

#include "base/base.h"

struct device;
struct task;

/* Recent large transfers in one direction. Times are in nanoseconds. */
struct meter {
	uint64_t bytes, time, last_end;
};

/* One member's. */
struct gauge {
	bool enabled;
	struct meter in, out;
	/* The quickest pass of a trial, and the quickest echo; 0 if unknown. */
	uint64_t trial_time, round_trip;
};

struct network {
	double time_per_byte, round_trip;
	bool is_measured;
};

/* Starts a trial between two members, so that the first launch has figures. */
void gauges_start(struct device *device);
/* A launch was refused by these figures, which no transfer may now correct. Repeats the trial at times. */
void gauges_doubt(struct device *device);
/* Whether the task must be timed, and gauge_note() be told. */
bool gauge_wants(const struct task *task);
void gauge_note(const struct task *task, uint64_t start, uint64_t end);
struct network gauges_read(const struct device *device);

#endif
