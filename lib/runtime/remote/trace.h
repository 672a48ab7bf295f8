/* SPDX-License-Identifier: MIT */
/* With $SNUCL_TRACE, appends each task to that file as an event of the Chrome trace format. */
#ifndef SNUCL_RUNTIME_REMOTE_TRACE_H
#define SNUCL_RUNTIME_REMOTE_TRACE_H

#include "runtime/plan/task.h"

/* Once, without the lock. */
void trace_init(void);
/* Whether every task must be timed, for the trace or for the statistics. */
bool trace_enabled(void);
void trace_worker(const struct holder *worker);
/* For a worker's task that is issued, and for one that is about to end. */
void trace_start_task(struct task *task, const struct draft *draft, const struct action *action);
void trace_task(const struct task *task, int status, uint64_t start, uint64_t end);
/* Before the program can learn that those tasks have ended, since it may be killed at any time. */
void trace_flush(void);
void trace_after_fork(void);

#endif
