/* SPDX-License-Identifier: MIT */
/* How a launch was run, for $SNUCL_STATS. */
#ifndef SNUCL_RUNTIME_GRAPH_TALLY_H
#define SNUCL_RUNTIME_GRAPH_TALLY_H

#include "program/analysis/conduct.h"

struct tally {
	/* Placed on how many members; more than one means that it was split. */
	unsigned int members;
	/* What it took from other holders, merging included. */
	uint64_t bytes_moved;
	/* On a device of several members, why it ran whole. The text lasts until the command ends. */
	struct cause whole;
};

#endif
