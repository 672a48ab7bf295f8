/* SPDX-License-Identifier: MIT */
#ifndef SNUCL_WORKER_TASK_H
#define SNUCL_WORKER_TASK_H

#include "worker/lane.h"
#include "worker/staging.h"

struct task;

struct dependency {
	struct task *waiter;
	enum dependency_kind kind;
	struct list node;
};

struct task {
	/* Of the whole block. */
	size_t size;
	struct msg_task header;
	struct reader body;
	struct queue *queue;
	/* Chosen early if it runs right behind a dependency. */
	struct lane *lane;
	/* The lane's count at that time. A later fault may be that dependency's. */
	unsigned int known_faults;
	struct submission submission;
	/* A small move for the application queues on the driver like a kernel. */
	bool is_inline;
	struct staging inline_data;
	bool submitted, finished, prints;
	uint64_t started_at;
	struct object_list held;

	unsigned int unmet;
	struct list waiters;
	struct list ready;
	/* Followed by the body. */
	struct dependency dependencies[];
};

bool on_task(struct link *link, struct reader *body);
bool on_forget(struct link *link, struct reader *body);
/* Starts every task whose dependencies are met. */
void tasks_run(void);
void tasks_report(void);
void task_finish(struct task *task, cl_int status);
/* For the driver's call that runs the task: where its event goes, or NULL if it needs none. */
cl_event *task_event(struct task *task);

/* execute.c: these put the task on its lane's driver queue, and return its status. */
cl_int enqueue_copy(struct task *task);
cl_int enqueue_fill(struct task *task);
cl_int enqueue_launch(struct task *task);
cl_int enqueue_reserve(struct task *task);

/* move.c */
void move_try_inline(struct task *task);
cl_int enqueue_inline_move(struct task *task);
void move_end_inline(struct task *task, cl_int status);
/* Ends in task_finish(). */
void move_start(struct task *task);

#endif
