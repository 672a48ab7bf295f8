/* SPDX-License-Identifier: MIT */
/*
 * A command is one submission of an operation. It is placed, that is, turned
 * into tasks, as soon as everything that it waits for has been. A user event
 * counts as placed only once it is set, so whatever waits for one stays here
 * and nothing gets ordered behind it.
 *
 * Holders keep the order among tasks. The graph here only makes commands end
 * in that order too, whichever reports arrive first.
 */
#ifndef SNUCL_RUNTIME_GRAPH_COMMAND_H
#define SNUCL_RUNTIME_GRAPH_COMMAND_H

#include "runtime/graph/operation.h"
#include "runtime/graph/queue.h"
#include "runtime/graph/tally.h"

enum edge_kind {
	/* From an earlier command of the queue. */
	EDGE_ORDER,
	/* From the wait list, so failure spreads along it. */
	EDGE_EVENT,
	/* From a map to its unmap. */
	EDGE_MAP,
};

struct edge {
	struct command *waiter;
	/* NULL once it has ended. */
	struct command *awaited;
	enum edge_kind kind;
	/* The waiter is not even placed until then. */
	bool holds_back;
	struct list node;
};

struct command {
	unsigned int references;
	/* Both are NULL for a user event, and are held until the command ends. */
	struct queue *queue;
	const struct operation *operation;

	/* These may be set before submission. */
	/* Held until the command ends. @changed is called after each change of @status. */
	struct object *owner;
	void (*changed)(struct command *command);
	/* The program has its event or blocks on it; it wants its times. */
	bool watched, timed;
	/* A marker or a barrier with no wait list; any barrier. */
	bool awaits_queue, blocks_queue;
	/* A step of the runtime's own. The program hears of it through commands that wait for it. */
	bool internal;
	/* For an unmap. It need only last until the submission. */
	struct command *map;

	/* As CL_EVENT_COMMAND_EXECUTION_STATUS. */
	cl_int status;
	uint64_t queued_at, placed_at, started_at, ended_at;

	uint64_t serial;
	cl_int error;
	/* A user event that it waits for has failed, so it touches nothing. */
	bool cancelled;
	bool wait_list_failed, map_failed;
	/* With @awaits_queue: the queue's failures as of the submission. */
	struct witness witness;
	/* Most have one, and need no allocation. */
	struct edge *edges, only_edge;
	/* How many of them keep it from being placed, and from ending. */
	size_t edge_count, unplaced, unended;
	/* Its tasks that have not ended, and its output that is not yet written. */
	size_t parts;
	/* When the last command that it waited for ended. */
	uint64_t not_before;
	/* While it is placed: on each of its workers, a task that ends after its others there. */
	struct task_list ends;
	/* Held, once some waiter has wanted it: a task that ends after all of those. */
	struct task *last_end;
	/* Its tasks that failed to start, until the program has heard of that. */
	struct task_list unstarted;
	/* For a launch that is placed. */
	struct tally tally;
	/* For a launch on a joined device, from when it could be placed. */
	struct bill *bill;
	/* The planner is putting it off. */
	bool deferred;
	/* For the program's writes to fine-grained memory: see shared/twin.c. */
	bool has_refreshed, has_published;
	/* Once it has failed, @in_queue is its place among the unreported. */
	struct list waiters, in_queue, in_worklist;
};

DEFINE_VECTOR(command_list, struct command *);

static inline bool command_is_placed(const struct command *command)
{
	return command->queue ? command->status <= CL_SUBMITTED : command->status <= CL_COMPLETE;
}

/* Takes over the reference to @operation. */
struct command *command_create(struct queue *queue, const struct operation *operation);
struct command *command_get(struct command *command);
void command_put(struct command *command);

/* Drops the lock to wait if its queue has too much in flight. */
void command_submit(struct command *command, struct command *const *wait_list, size_t count);
/* Drops the lock. Returns the final status, which counts as reported. */
cl_int command_wait(struct command *command);

/* The program has seen its status. If it never started, the old bytes may come back. */
void command_forgive(struct command *command);
/* The same, and its queue need not report it again. */
void command_report(struct command *command);

struct command *user_event_create(void);
void user_event_set(struct command *command, cl_int status);

void command_add_part(struct command *command);
void command_end_part(struct command *command);
/* For the part that is @task. Times are 0 where unknown. */
void command_end_task(struct command *command, struct task *task, uint64_t start, uint64_t end);

#endif
