/* SPDX-License-Identifier: MIT */
/* What a joined device knows of a kernel: whether it can be split, how, and how long it takes. */
#ifndef SNUCL_RUNTIME_PLAN_HISTORY_H
#define SNUCL_RUNTIME_PLAN_HISTORY_H

#include "runtime/plan/division.h"

#define REMEMBERED_DIVISIONS 16
/* In nanoseconds. The waits between members, which no estimate sees, outweigh a shorter launch. */
#define SHORTEST_SPLIT 1e6
/* Launches within a factor of four in their work-items count as alike. */
#define SIZE_CLASSES 32

struct remembered_division {
	struct bytes key;
	struct division division;
};

struct kernel_history {
	/* These are set by its first launch. Without an obstacle, none is NULL. */
	struct program_history *program;
	struct cause obstacle;
	const struct kernel_analysis *analysis;
	const struct kernel_conduct *conduct;
	const struct kernel_info *part_info;
	/* The largest group that the driver has taken for a part, beyond the limit that it reports. */
	uint64_t tried_group;
	/* As analysis_deciding_values() and analysis_tables() give them. */
	uint64_t deciding_values, tables;
	/* How often the host has lacked one of those. */
	uint64_t table_misses;

	/* Nanoseconds of the lead member for a work-item; 0 where none was measured. */
	double item_times[SIZE_CLASSES];
	/* The library's own time to consider splitting a launch, lately. */
	double planning_time;
	bool was_refused;
	/* What its split launches have lately taken beyond the rest of their estimates. */
	double unforeseen_time;
	uint64_t brief_launches;
	struct remembered_division *divisions;
	uint64_t division_count;
	/* Groups that write nothing have been seen to take their time all the same. */
	bool idle_groups_work;
	/* The last cut that was chosen, plus 1. */
	unsigned int cut;
	/* No cut was legal for a sample, so none is tried again. */
	bool had_no_cut;
	/* SNUCL_SPLIT=check has reported a difference. */
	bool has_differed;
};

struct program_history {
	/* The member that has its variables, if it may have any and has run. */
	struct holder *residence;
	size_t kernel_count;
	struct kernel_history kernels[];
};

struct program_history *program_history_create(size_t kernel_count);
void program_history_free(struct program_history *program);

/* On the lead member, or a negative time if no launch of about this size has been measured. */
double history_predict(const struct launch *launch);
/* Unless @replaces, what was known counts half. */
void history_note(const struct launch *launch, double time, bool replaces);

/*
 * The place for the division of launches like this one under the shares of @version. It has
 * no parts if it is new. It holds until the next call for this kernel.
 */
struct division *history_division(const struct launch *launch, uint64_t version);

#endif
