/* SPDX-License-Identifier: MIT */
/* How long a launch would take, whole or in parts, with the bytes where they are now. */
#ifndef SNUCL_RUNTIME_PLAN_ESTIMATE_H
#define SNUCL_RUNTIME_PLAN_ESTIMATE_H

#include "runtime/plan/division.h"

/* In nanoseconds: the application's and the workers' time for a part, apart from its work. */
#define PART_COST 15000.0

struct estimator {
	const struct device *device;
	const struct operation *operation;
	struct network network;
	/* The first member that is not lost, and its time for the work, in nanoseconds. */
	size_t lead;
	double work;
};

struct estimate {
	/* The longest part's work; fetching its inputs; parts and merging. */
	double work, fetching, overhead;
	/* Of the fetching, what one member alone would have had to do too. */
	double loading;
	/* To bring the results to the lead. */
	double home;
};

static inline double estimate_total(const struct estimate *estimate)
{
	return estimate->work + estimate->fetching + estimate->overhead;
}

/* Against the lead's. */
double member_speed(const struct estimator *estimator, size_t member);
/* On the member where that is least, whose index it sets. */
struct estimate estimate_whole(const struct estimator *estimator, size_t *member);
/* What a split costs even if its parts take no time and need no bytes. */
double time_to_split(const struct estimator *estimator, size_t parts);
struct estimate estimate_parts(const struct estimator *estimator, const struct division *division);
/* The longest part's time, against that of a perfect division. */
double division_unevenness(const struct device *device, const struct division *division);

#endif
