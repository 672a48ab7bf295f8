/* SPDX-License-Identifier: MIT */
/* With $SNUCL_STATS, prints at exit what each device and each kernel did, and what stood idle. */
#ifndef SNUCL_RUNTIME_REMOTE_STATS_H
#define SNUCL_RUNTIME_REMOTE_STATS_H

#include "runtime/plan/task.h"

struct fabric_device;

/* Once, without the lock. */
void stats_init(void);
bool stats_enabled(void);
/* The platform has it, whether or not the program opens it. It must last as long as the process. */
void stats_offer(const struct fabric_device *described);
void stats_worker(const struct holder *worker);
/* For a worker's task, or a transfer of the host's, that is about to end. */
void stats_task(const struct task *task, int status, uint64_t start, uint64_t end);
void stats_after_fork(void);

#endif
