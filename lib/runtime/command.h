/* SPDX-License-Identifier: MIT */
/*
 * A command is placed, that is, turned into tasks, as soon as everything that
 * it waits for has been. A user event counts as placed only once it is set, so
 * whatever waits for one stays here and nothing gets ordered behind it.
 *
 * Workers keep the order among tasks. The graph here only makes commands end
 * in that order too, whichever reports arrive first.
 */
#ifndef SNUCL_RUNTIME_COMMAND_H
#define SNUCL_RUNTIME_COMMAND_H

#include "runtime/memory.h"

struct queue {
	struct object *object;
	struct remote *remote;
	struct msg_queue definition;
	/* The commands that have not ended, oldest first, and how many are placed and not. */
	struct list commands;
	size_t placed, held_back;
	/* Out of order: the barrier that new commands wait for. */
	struct command *barrier;
	/* In order: when the last command ended. */
	uint64_t last_ended_at;
	/* The first failure that no call has reported yet. */
	cl_int error;
};

/* The application's memory that a TASK_SEND fills or a TASK_RECEIVE empties. */
struct host_side {
	char *base;
	struct box box;
	/* A map needs no bytes if there are none, or if they are there already. */
	bool is_map;
};

struct edge {
	struct command *waiter;
	/* NULL once it has ended. */
	struct command *awaited;
	/* It is on the wait list, so its failure spreads. */
	bool needed;
	struct list node;
};

struct command {
	/* Held from submission until it ends. */
	struct object *object;
	/* NULL for a user event. */
	struct queue *queue;
	/* Called after each change of @status. */
	void (*changed)(struct command *command);

	/* Filled in before submission. A move has exactly one access. */
	enum task_op op;
	struct bytes body, accesses, objects;
	struct host_side host;
	const char *name;
	/* The application has its event or blocks on it; it wants its times. */
	bool watched, timed;
	/* A marker or a barrier with no wait list; any barrier. */
	bool awaits_queue, blocks_queue;
	enum passage passage;

	/* As CL_EVENT_COMMAND_EXECUTION_STATUS. */
	cl_int status;
	uint64_t queued_at, placed_at, started_at, ended_at;

	uint64_t serial;
	cl_int error;
	/* A user event that it waits for has failed, so it touches nothing. */
	bool cancelled;
	/* It cannot be placed until all that it waits for has ended. */
	bool must_come_last;
	struct edge *edges;
	size_t edge_count, unplaced, unended, parts;
	/* When the last command that it waited for ended. */
	uint64_t not_before;
	/* The last of its tasks; it needs all the others. */
	struct task *task;
	struct list waiters, in_queue, in_host_writers, in_worklist;
};

static inline bool command_is_placed(const struct command *command)
{
	return command->task || command->status <= CL_COMPLETE;
}

void queue_init(struct queue *queue, struct object *object, struct remote *remote, bool profiling,
		bool out_of_order);
/* Waits for the commands submitted so far, and returns the queue's unreported failure. */
cl_int queue_finish(struct queue *queue);

void command_init(struct command *command, struct object *object, struct queue *queue,
		  void (*changed)(struct command *command));
/* Frees what a command that was never submitted has gathered. */
void command_drop_work(struct command *command);

/* Holds @object until the command ends, and defines it on the worker. */
void command_use(struct command *command, struct object *object);
void command_access(struct command *command, struct memory *memory, unsigned int mode,
		    const struct box *box);

/* Drops the lock to wait if too much is in flight. */
void command_submit(struct command *command, struct command *const *wait_list, size_t count);
/* Drops the lock. Returns the final status. */
cl_int command_wait(struct command *command);

void user_event_start(struct command *command);
void user_event_set(struct command *command, cl_int status);

/* A part is a task or a transfer. Times are 0 where unknown. */
void command_add_part(struct command *command);
void command_end_part(struct command *command, cl_int status, uint64_t start, uint64_t end);

/* place.c: issues the command's tasks, and sets @task. */
void command_place(struct command *command);

#endif
