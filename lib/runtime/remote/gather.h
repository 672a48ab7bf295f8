/* SPDX-License-Identifier: MIT */
/*
 * A launch for an idle device leaves at once, so a blocking read right behind it
 * is a second message with a second answer. Holding the launch back saves those,
 * but idles the device if no such call comes. So it is held only in a program
 * where that would lately have paid.
 */
#ifndef SNUCL_RUNTIME_REMOTE_GATHER_H
#define SNUCL_RUNTIME_REMOTE_GATHER_H

#include "base/base.h"

/* A burst is several commands and a wait, all within this time. */
#define BURST_NS 25000
#define BURST_GAIN_NS 10000
/* The longest that a batch is held, if no caller comes back for it. */
#define MAX_HOLD_NS 1000000UL

struct gather {
	/* When the first batch since the last wait was due, or 0. */
	uint64_t began_at;
	/* What holding would have gained, less what it would have lost. */
	uint64_t balance_ns;
};

/* A batch is due. Returns whether it should wait. */
static inline bool gather_holds(struct gather *gather)
{
	uint64_t now = monotonic_ns();

	gather->began_at = gather->began_at ?: now;
	return gather->balance_ns > MAX_HOLD_NS && now - gather->began_at < BURST_NS;
}

/* A caller is about to wait, with so many @tasks in flight. */
static inline void gather_learn(struct gather *gather, size_t tasks)
{
	uint64_t held;

	if (!gather->began_at)
		return;
	held = min_u64(monotonic_ns() - gather->began_at, MAX_HOLD_NS);
	gather->began_at = 0;
	if (held < BURST_NS && tasks > 1)
		gather->balance_ns = min_u64(gather->balance_ns + BURST_GAIN_NS, 2 * MAX_HOLD_NS);
	else
		gather->balance_ns -= min_u64(held, gather->balance_ns);
}

#endif
