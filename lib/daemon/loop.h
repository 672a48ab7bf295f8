/* SPDX-License-Identifier: MIT */
/* The event loop. Every callback runs on its one thread, so the daemon has no locks. */
#ifndef SNUCL_DAEMON_LOOP_H
#define SNUCL_DAEMON_LOOP_H

#include <sys/epoll.h>

#include "base/list.h"

struct watch {
	int fd;
	uint32_t events;
	void (*ready)(struct watch *watch);
};

struct timer {
	struct list link;
	uint64_t due_ns;
	/* For a deadline: how long the loop had been held up in all, when @due_ns was set. */
	bool is_deadline;
	uint64_t held_ns;
	void (*expired)(struct timer *timer);
};

/* A call that may block. It cannot be cancelled, so it must live until @done is called. */
struct errand {
	/* Runs on a thread of its own, and touches only what nothing else does meanwhile. */
	void (*work)(struct errand *errand);
	void (*done)(struct errand *errand);
	struct list link;
};

void loop_init(void);
void loop_run(void);
void loop_stop(void);

/* Takes over @fd, and waits for it to be readable. */
void watch_start(struct watch *watch, int fd, void (*ready)(struct watch *watch));
void watch_change(struct watch *watch, uint32_t events);
/* Gives the descriptor back. From then on @watch may be freed, in any callback. */
int watch_stop(struct watch *watch);
/* Does nothing to a watch that is stopped. */
void watch_close(struct watch *watch);

void timer_init(struct timer *timer, void (*expired)(struct timer *timer));
void timer_start(struct timer *timer, unsigned int delay_ms);
/*
 * For how long another may take. Time in which this process did not run is added, since when
 * a whole run is paused the other did not run either.
 */
void timer_start_deadline(struct timer *timer, unsigned int delay_ms);
void timer_stop(struct timer *timer);

void errand_start(struct errand *errand, void (*work)(struct errand *),
		  void (*done)(struct errand *));

#endif
