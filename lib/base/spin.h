/* SPDX-License-Identifier: MIT */
/*
 * Looking for an answer instead of sleeping saves a wake-up, but only on a core
 * that nobody else wants. A process that yields to a busy one waits out its
 * whole time slice, where one that sleeps would be woken ahead of it.
 */
#ifndef SNUCL_BASE_SPIN_H
#define SNUCL_BASE_SPIN_H

#include <sched.h>
#include <stdbool.h>

#include "base/base.h"

#define SPIN_NS 150000
/* A yield that takes this long went to a busy process. */
#define SPIN_CROWDED_NS 500000
/* So at most one part in this many of the time is lost in finding that out. */
#define SPIN_REST_FACTOR 16
#define SPIN_MAX_REST_NS 100000000
/*
 * A yield this short went to nobody. It still delays a look, so the next is put off a little.
 * Not beside work for a CPU, whose thread may wake on this core at any moment.
 */
#define SPIN_ALONE_NS 1500
#define SPIN_YIELD_PERIOD_NS 4000

struct spin {
	uint64_t started_at, yield_at, rest_until;
	bool is_for_gpu;
};

static inline void spin_start(struct spin *spin)
{
	spin->started_at = spin->yield_at = monotonic_ns();
}

/* Lets others run, or returns false if it is time to sleep. */
static inline bool spin_on(struct spin *spin)
{
	uint64_t before = monotonic_ns(), lost;

	if (before < spin->rest_until || before - spin->started_at >= SPIN_NS)
		return false;
	if (before < spin->yield_at)
		return true;
	sched_yield();
	lost = monotonic_ns() - before;
	if (spin->is_for_gpu && lost < SPIN_ALONE_NS)
		spin->yield_at = before + SPIN_YIELD_PERIOD_NS;
	if (lost > SPIN_CROWDED_NS)
		spin->rest_until =
			before + lost + min_u64(SPIN_REST_FACTOR * lost, SPIN_MAX_REST_NS);
	return true;
}

#endif
