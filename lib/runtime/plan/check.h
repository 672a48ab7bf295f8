/* SPDX-License-Identifier: MIT */
/* SNUCL_SPLIT=check: a launch runs in parts and then whole, from the same bytes. */
#ifndef SNUCL_RUNTIME_PLAN_CHECK_H
#define SNUCL_RUNTIME_PLAN_CHECK_H

#include "runtime/plan/division.h"
#include "runtime/plan/placement.h"

/* The whole launch's results stay. NULL, with nothing placed, if there is no memory for it. */
struct check *check_place(struct placement *placement, const struct division *division,
			  struct holder *member);
/* The command has ended. Reports the kernel's first difference, and frees the check. */
void check_conclude(struct check *check, const struct command *command);

#endif
