/* SPDX-License-Identifier: MIT */
/* A launch of unknown time first runs a few of its groups on the lead, and is decided by those. */
#ifndef SNUCL_RUNTIME_PLAN_SAMPLE_H
#define SNUCL_RUNTIME_PLAN_SAMPLE_H

#include "runtime/plan/bill.h"
#include "runtime/plan/placement.h"

/* False if the launch cannot be split, or has too few groups. */
bool sample_start(struct command *command, const struct launch_geometry *geometry);
/* A sample has ended. False unless it was the first, speaks for a split, and may have misled. */
bool sample_again(struct command *command);
/* All other groups, as one part. */
void sample_run_rest(struct placement *placement, size_t member);

#endif
