/* SPDX-License-Identifier: MIT */
/*
 * The analysis of a launch can take longer than its kernel. An ordinary device does without
 * it, and so can a joined one, for launches not known to be long whose buffers no other member
 * than the lead has. One that turns out otherwise, or is sampled, is described again first.
 */
#ifndef SNUCL_RUNTIME_PLAN_ROUGH_H
#define SNUCL_RUNTIME_PLAN_ROUGH_H

#include "runtime/graph/command.h"

/* As far as is known now. */
bool rough_may_do(const struct launch *launch, const struct device *device);
/* Its time is unknown, but it is over before a sample could pay. */
bool launch_is_surely_short(const struct launch *launch);
/* Before anything of the launch is placed, these replace a rough operation by an exact one. */
void rough_refine(struct command *command);
/* Only if rough will no longer do. */
void rough_reconsider(struct command *command);

#endif
