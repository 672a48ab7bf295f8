/* SPDX-License-Identifier: MIT */
/* One launch on a joined device: what was expected of it, and what its parts then took. */
#ifndef SNUCL_RUNTIME_PLAN_BILL_H
#define SNUCL_RUNTIME_PLAN_BILL_H

#include "runtime/graph/command.h"
#include "runtime/plan/estimate.h"

struct bill {
	/* Its first groups along @cut have run ahead as a sample, or are running. */
	uint64_t sampled;
	/* Where the last of those samples began. */
	uint64_t sample_first;
	unsigned int cut;
	struct launch_geometry geometry;
	/* The fraction of the launch that the sample has left. */
	double rest;
	/* No launch of about its size had been timed. */
	bool is_first;
	/* Some part may have changed bytes. */
	bool has_run;
	/* The first or the last part has groups that do nothing, so its time misleads. */
	bool has_idle_groups;

	/* The rest is in nanoseconds. What it was charged, and how much of that was for work. */
	struct account charged, expected_work;
	uint64_t charged_at;
	/* What its queue counts it as while it is in flight. */
	uint64_t forecast;
	/* Its longest part, and the lead's time for all parts. */
	struct account work;
	/* The shares that it was divided by, if its parts say how good those are; else 0. */
	uint64_t shares_version;
	struct check *check;
	/* For each member. */
	struct stint stints[];
};

static inline uint64_t bill_groups(const struct bill *bill)
{
	return geometry_groups(&bill->geometry, bill->cut);
}

struct bill *bill_create(const struct device *device);
struct estimator estimator_for(const struct command *command);
/* For a launch that is being placed. @alone includes the loading. */
void bill_charge(struct command *command, const struct estimator *estimator,
		 const struct estimate *estimate, double alone);
void bill_note_part(struct command *command, const struct task *task, uint64_t start, uint64_t end);
/* The whole launch's time, by that of the sample that has just ended. */
double bill_extrapolate(const struct bill *bill);
/* The sample has ended. It tells the kernel's history how long the whole launch would take. */
void bill_note_sample(struct command *command);
/* The command has ended. Frees the bill. */
void bill_settle(struct command *command);

#endif
