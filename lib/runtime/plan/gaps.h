/* SPDX-License-Identifier: MIT */
/*
 * Exact strided boxes keep a column's bytes apart from its neighbours'. But the
 * interior and the faces of one member's slab gain nothing by that, and would cut
 * its directory, and then each transfer, into thousands of pieces. So on a joined
 * device an access takes in its gaps where that moves little. A write keeps them.
 */
#ifndef SNUCL_RUNTIME_PLAN_GAPS_H
#define SNUCL_RUNTIME_PLAN_GAPS_H

#include "runtime/memory/directory.h"
#include "runtime/plan/division.h"

struct task_accesses {
	const struct access *items;
	size_t count;
	/* How far each may grow; NULL if no other part runs beside the task. */
	const uint8_t *leeways;
};

static inline struct task_accesses accesses_of_part(const struct part *part)
{
	return (struct task_accesses){ part->accesses.items, part->accesses.count, part->leeways };
}

static inline struct task_accesses accesses_of_whole(const struct operation *operation)
{
	return (struct task_accesses){ operation->accesses, .count = operation->access_count };
}

/* Sets the parts' leeways, once their writes are disjoint. */
void gaps_find_leeways(struct division *division);
/* How many rows the parts write between each other's. */
uint64_t gaps_count_interleaved(const struct division *division);
/* Widens @copies, which are those of a task that is about to run on @worker. */
void gaps_close(struct task_accesses task, struct access *copies, const struct holder *worker);
/*
 * As directory_count_want() for one access, but roughly where an exact answer is dear.
 * Adds to @slices how many would have to be fetched one by one.
 */
struct want gaps_count_want(struct task_accesses task, size_t index, const struct holder *holder,
			    const struct holder *lead, double *slices);

#endif
