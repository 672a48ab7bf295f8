/* SPDX-License-Identifier: MIT */
#ifndef SNUCL_WORKER_TASK_H
#define SNUCL_WORKER_TASK_H

#include "worker/lane.h"

struct task;

struct dependency {
	struct task *waiter;
	/* The waiter fails if this does. */
	bool needed;
	struct list node;
};

struct task {
	struct msg_task header;
	struct reader body;
	struct queue *queue;
	/* Chosen early if it runs right behind a dependency. */
	struct lane *lane;
	struct submission submission;
	/* The bytes of a small write, which can then queue on the driver like a kernel. */
	void *inline_data;
	bool submitted, finished, prints;
	uint64_t started_at;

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

/* execute.c: these put the task on its lane's driver queue, and set its event. */
cl_int enqueue_copy(struct task *task);
cl_int enqueue_fill(struct task *task);
cl_int enqueue_launch(struct task *task);

/* move.c */
void move_take_inline(struct task *task);
cl_int enqueue_inline_write(struct task *task);
/* Ends in task_finish(). */
void move_start(struct task *task);

#endif
