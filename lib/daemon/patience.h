/* SPDX-License-Identifier: MIT */
/* A timed wait outside the event loop, which a pause of this process does not use up. */
#ifndef SNUCL_DAEMON_PATIENCE_H
#define SNUCL_DAEMON_PATIENCE_H

#include <poll.h>

#include "base/base.h"

#define PATIENCE_STEP_MS 1000

/* As poll(), but may return 0 early. Takes the time that it waited from @left_ms. */
static inline int patient_poll(struct pollfd *waits, nfds_t count, unsigned int *left_ms)
{
	unsigned int step_ms = min_u64(*left_ms, PATIENCE_STEP_MS);
	uint64_t start = monotonic_ns();
	int ready = poll(waits, count, (int)step_ms);

	*left_ms -= min_u64((monotonic_ns() - start) / 1000000 + 1, step_ms);
	return ready;
}

#endif
