/* SPDX-License-Identifier: MIT */
/*
 * The analysis of a launch can take longer than its kernel. An ordinary device does without
 * it, and so can a joined one, for short launches whose buffers no other member than the
 * lead has. A launch that turns out otherwise is described again before it is placed.
 */
#ifndef SNUCL_RUNTIME_PLAN_ROUGH_H
#define SNUCL_RUNTIME_PLAN_ROUGH_H

#include "runtime/graph/command.h"

/* As far as is known now. */
bool rough_may_do(const struct launch *launch, const struct device *device);
/* Its time is unknown, but it is over before a sample could pay. */
bool launch_is_surely_short(const struct launch *launch);
/* Before anything of the launch is placed: replaces its operation, if rough will not do. */
void rough_reconsider(struct command *command);

#endif
