/* SPDX-License-Identifier: MIT */
/*
 * Each member's share of a split launch. All kernels of a device have the same
 * shares, so that they agree on where data lives. They follow the members' times.
 */
#ifndef SNUCL_RUNTIME_PLAN_SHARES_H
#define SNUCL_RUNTIME_PLAN_SHARES_H

#include <stdbool.h>

#include "base/base.h"

struct device;

struct share {
	/* They add up to 1. A lost member's is 0. */
	double weight;
	/* How long its parts have taken under these weights. */
	double busy;
	/* The last change of the weight. */
	double step;
};

struct shares {
	/* Changes whenever a weight does. */
	uint64_t version;
	/* How many have a weight. */
	size_t count;
	/* The user has chosen them. */
	bool fixed;
	/* The time that must be lost before a change, because earlier ones followed noise. */
	double reluctance;
	struct share *members;
};

/* A member's part of one launch: its fraction of the groups, and its time. */
struct stint {
	double fraction, time;
};

void shares_init(struct device *device);
/* Takes the shares of lost members away. */
void shares_refresh(struct device *device);
/*
 * Takes each member's stint of one launch. Changes the weights once their
 * fault has cost as much as mending it: @move_time would move all of the launch's bytes.
 */
void shares_review(struct device *device, const struct stint *stints, double move_time);

#endif
