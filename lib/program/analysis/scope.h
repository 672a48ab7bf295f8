/* SPDX-License-Identifier: MIT */
/* The values that a scope's nodes take in one launch. */
#ifndef SNUCL_PROGRAM_ANALYSIS_SCOPE_H
#define SNUCL_PROGRAM_ANALYSIS_SCOPE_H

#include "program/analysis/arc.h"

struct scope_values {
	const struct scope *scope;
	const struct launch_geometry *geometry;
	const struct launch_argument *arguments;
	struct arc arcs[SCOPE_MAX_NODES];
};

/* From the node's operands alone, whatever the guard says. */
struct arc scope_node_value(const struct scope_values *values, unsigned int index);
/* Fills in the arcs for the work-items that pass the guard; false if none can. */
bool scope_solve(struct scope_values *values);

#endif
