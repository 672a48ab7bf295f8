/* SPDX-License-Identifier: MIT */
/* A task is one step on one worker. A command becomes one or more of them. */
#ifndef SNUCL_RUNTIME_TASK_H
#define SNUCL_RUNTIME_TASK_H

#include "runtime/object.h"

#define TASK_PENDING 1

struct command;

struct task {
	uint64_t id;
	unsigned int references;
	/* TASK_PENDING, 0 or an error. The pointers hold only while it is pending. */
	cl_int status;
	enum task_op op;
	/* Its in-order queue, or 0. A later task there ends after it. */
	uint64_t sequence;
	struct remote *remote;
	struct command *command;
	struct object *object;
	/* For a move: its bytes, and the id of the other end. */
	uint64_t size;
	uint32_t peer;
	/* What it is for; owned, and set only for a trace. */
	char *label;
};

/* A task in the making. */
struct plan {
	struct remote *remote;
	/* The command that it is a part of, if any, and an object to hold until it ends. */
	struct command *command;
	struct object *object;
	/* Without a command, the id of a queue that it may run on, or 0. */
	uint64_t queue;
	/* What caused it, for a trace. */
	const char *cause;
	/* An error makes it fail without running. */
	cl_int status;
	struct bytes needs, follows;
};

/* @task, if any, is one of the plan's own worker. A failure spreads only to what needs it. */
void plan_need(struct plan *plan, const struct task *task);
void plan_follow(struct plan *plan, const struct task *task);
struct plan plan_copy(const struct plan *plan);
void plan_free(struct plan *plan);

/* These add the task to its worker's batch, free the plan, and return a reference. */
struct task *task_issue(struct plan *plan, enum task_op op, const void *body, size_t size);
struct task *task_issue_move(struct plan *plan, enum task_op op, uint64_t id,
			     const struct task_move *move);

/* Makes @plan need @task, which is on another worker and tells this one directly. */
void plan_need_signal(struct plan *plan, struct task *task);

static inline struct task *task_get(struct task *task)
{
	if (task)
		task->references++;
	return task;
}

void task_put(struct task *task);

bool tasks_on_done(struct link *link, struct reader *body);
void tasks_fail_all(struct remote *remote);

#endif
