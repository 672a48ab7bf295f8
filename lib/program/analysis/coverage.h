/* SPDX-License-Identifier: MIT */
/* Which values of its offsets a certain scope is sure to reach. */
#ifndef SNUCL_PROGRAM_ANALYSIS_COVERAGE_H
#define SNUCL_PROGRAM_ANALYSIS_COVERAGE_H

#include "program/analysis/linear.h"

struct coverage {
	/* What each node is to the proof; see coverage.c. */
	uint8_t roles[SCOPE_MAX_NODES];
};

/*
 * For a certain scope that has just been solved. Picks work-items and rounds
 * that all pass the guard, and makes the arcs and @sums describe those. False
 * if it finds none.
 */
bool coverage_prove(struct coverage *coverage, struct scope_values *values,
		    struct scope_sums *sums);
/* Whether the atoms of @sum then take their values in every combination. */
bool coverage_is_complete(const struct coverage *coverage, const struct linear *sum);

#endif
