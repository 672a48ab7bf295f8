/* SPDX-License-Identifier: MIT */
/* Chooses the dimension along which a launch is divided. */
#ifndef SNUCL_RUNTIME_PLAN_CUT_H
#define SNUCL_RUNTIME_PLAN_CUT_H

#include "runtime/plan/estimate.h"

/* The division belongs to the kernel's history, and holds until the next call for that kernel. */
const struct division *cut_launch(const struct estimator *estimator,
				  const struct launch_geometry *geometry);
/* For a launch of unknown time. With few bytes it is a quick guess. False if no cut is legal. */
bool cut_for_sample(const struct estimator *estimator, const struct launch_geometry *geometry,
		    unsigned int *cut);
/* Why it cannot run as the buffers' directories are now. No text if it can. */
struct cause cut_obstacle(const struct division *division, double whole_time);

#endif
