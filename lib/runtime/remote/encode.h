/* SPDX-License-Identifier: MIT */
/* Tasks, and the objects that they name, as protocol/messages.h lays them out. */
#ifndef SNUCL_RUNTIME_REMOTE_ENCODE_H
#define SNUCL_RUNTIME_REMOTE_ENCODE_H

#include "runtime/graph/operation.h"
#include "runtime/remote/worker.h"

/* Adds to the worker's batch what it has yet to know, and then the task. */
void encode_task(struct worker *worker, const struct task *task, const struct draft *draft,
		 const struct action *action);
/* The body of a MSG_TRY_LAUNCH. */
void encode_trial(struct bytes *out, const struct launch *launch);

#endif
