/* SPDX-License-Identifier: MIT */
/* A task is one step on one holder. A command becomes one or more of them. */
#ifndef SNUCL_RUNTIME_PLAN_TASK_H
#define SNUCL_RUNTIME_PLAN_TASK_H

#include "base/box.h"
#include "base/combine.h"
#include "protocol/status.h"
#include "runtime/object.h"
#include "runtime/plan/holder.h"

#define TASK_PENDING 1

struct command;
struct launch_geometry;
struct operation;
struct queue;
struct record;

enum action_type {
	/* Nothing but waiting for other tasks. */
	ACTION_JOIN,
	ACTION_SEND,
	ACTION_RECEIVE,
	ACTION_COPY,
	ACTION_FILL,
	ACTION_LAUNCH,
	/* Makes sure that the memory has storage. */
	ACTION_RESERVE,
	/* On the host: see host_copy_discard(). */
	ACTION_DISCARD,
};

/* @count work-groups along the dimension @cut of a launch that has a local size. */
struct launch_part {
	const struct launch_geometry *geometry;
	unsigned int cut;
	uint64_t first, count;
};

/* What a guest sends is compared with the twin's bytes, and the changes are applied. */
struct merge {
	struct merger merger;
	struct memory *twin;
	uint64_t twin_offset;
};

/* What a task does. */
struct action {
	enum action_type type;
	/* For a copy, a fill or a launch. */
	const struct operation *operation;
	/* Each is NULL for a plain launch or receive, and lasts only while a worker's task is issued. */
	const struct launch_part *part;
	const struct merge *merge;
	/* A copy with no operation takes a range of this root, and puts it into the bytes below. */
	struct memory *source;
	uint64_t source_offset;
	/* For the two ends of a transfer: the id that they share, and the other's holder. */
	uint64_t transfer;
	struct holder *peer;
	/* The bytes: on a worker a box of @memory, on the host one at @base. A signal has none. */
	struct memory *memory;
	char *base;
	struct box box;
	/* On the host: it is ordered as one that changes the bytes. */
	bool writes;
	/* A receive leaves equal bytes alone, since they may be in read-only pages. */
	bool gentle;
	/* A discard frees the allocation, not just its pages. */
	bool frees;
	/* A transfer is for the gauge alone. */
	bool is_trial;
};

/* A box of a memory whose record a task has replaced. */
struct change {
	/* The pointer holds only while the task is pending. */
	struct memory *memory;
	/* The ids of the memory, and of the moment of the change. */
	uint64_t memory_id, moment;
	struct box box;
	/* Held. */
	struct record *before;
	/* Once the task has succeeded, the host may have no need of these bytes. */
	bool frees_host;
};

DEFINE_VECTOR(task_list, struct task *);

struct task {
	uint64_t id;
	unsigned int references;
	/* TASK_PENDING, or as in protocol/status.h. */
	int status;
	enum action_type type;
	/* It never started, and the program has been told, so its changes can be undone. */
	bool forgiven;
	bool is_hosts, is_trial;
	/* For a transfer: the other end's holder, and the bytes. */
	uint32_t peer;
	uint64_t size;
	/* Its in-order queue or 0, and its command. It ends after earlier commands' tasks there. */
	uint64_t sequence, serial;
	/* Kept while it is pending, and after it has failed to start. */
	vector(struct change) changes;
	/* What it is for; owned, and set only for a trace. */
	char *label;

	/* These hold only while it is pending. */
	struct holder *holder;
	struct command *command;
	struct object *object;
};

struct dependency {
	/* Held, and of the same holder. */
	struct task *task;
	enum dependency_kind kind;
};

/* A task in the making. */
struct draft {
	struct holder *holder;
	/* The command that it is a part of, if any, and an object to hold until it ends. */
	struct command *command;
	struct object *object;
	/* The queue whose driver's queue it may run on, if any. */
	struct queue *queue;
	/* It follows all that an in-order @queue has placed on the holder. */
	bool in_sequence;
	/* What caused it, for a trace. */
	const char *cause;
	/* An error makes it fail without running. */
	int status;
	vector(struct dependency) dependencies;
};

/* @task may be NULL, or have ended. */
void draft_depend(struct draft *draft, struct task *task, enum dependency_kind kind);
/* Makes @draft wait for @task of the wait list, which tells it directly if it is elsewhere. */
void draft_await(struct draft *draft, struct task *task);
struct draft draft_copy(const struct draft *draft);
void draft_free(struct draft *draft);

/* Frees the draft, and returns a reference. The task may have ended already. */
struct task *task_issue(struct draft *draft, const struct action *action);
/* For holders. Times are 0 where unknown. */
void task_end(struct task *task, int status, uint64_t start, uint64_t end);

static inline bool task_is_pending(const struct task *task)
{
	return task && task->status == TASK_PENDING;
}

static inline bool task_has_failed(const struct task *task)
{
	return task && task->status < 0;
}

static inline struct task *task_get(struct task *task)
{
	if (task)
		task->references++;
	return task;
}

void task_destroy(struct task *task);

static inline void task_put(struct task *task)
{
	if (task && !--task->references)
		task_destroy(task);
}

void task_list_free(struct task_list *tasks);

/* host_task.c: the library orders the host's tasks itself. */

struct task *host_task_allocate(void);
void host_task_free(struct task *task);
void host_task_submit(struct task *task, struct draft *draft, const struct action *action);
void host_task_ended(struct task *task);

#endif
