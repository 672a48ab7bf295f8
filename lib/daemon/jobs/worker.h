/* SPDX-License-Identifier: MIT */
/* The worker processes of this node. A route names one by its job, uid, worker and index. */
#ifndef SNUCL_DAEMON_WORKER_H
#define SNUCL_DAEMON_WORKER_H

#include "daemon/jobs/account.h"
#include "daemon/jobs/channel.h"

/* Whether @route can be served: its device exists, and unless it starts one, so does its worker. */
int worker_check(const struct route *route, struct reason *reason);

/*
 * A user at the limit may have a worker whose end we have yet to hear of. If there is cause to
 * wait for that, this starts @again and returns true. @waits counts the calls, from 0.
 */
bool worker_await_room(const struct route *route, struct timer *again, unsigned int *waits);

/*
 * Gives @end, which stays the caller's, to the worker of @plan. For an application's first
 * channel it starts that worker, as @account, unless an earlier attempt from another node has.
 */
int worker_give(const struct channel_plan *plan, const struct channel_end *end,
		const struct account *account, struct reason *reason);

/* Its application has gone: it has a moment to exit, and is then killed. */
void worker_release(const struct route *route);

/* Kills the workers whose applications came through @anchor. */
void workers_abort(const void *anchor);

/* Whether one has had to do with @node. If so, @job is its job's tag. */
bool workers_use(const struct node *node, uint64_t *job);

void workers_report(struct usage_sink *sink);
/* Kills those of one job, and returns their number. */
unsigned int workers_kill(uint64_t job, uid_t uid);

void workers_reap(void);
/* Kills them all, and waits. */
void workers_stop(void);

#endif
