/* SPDX-License-Identifier: MIT */
/*
 * A holder keeps bytes and runs tasks: a worker, or the host, which is the
 * application's own process. Its operations are all that the planner does to
 * the outside world.
 */
#ifndef SNUCL_RUNTIME_PLAN_HOLDER_H
#define SNUCL_RUNTIME_PLAN_HOLDER_H

#include "runtime/plan/gauge.h"
#include "runtime/runtime.h"

struct action;
struct draft;
struct holder;
struct memory;
struct task;

/* The host has only the first. */
struct holder_ops {
	/*
	 * Runs the task, which leads to task_end(). A worker is given it at once, with
	 * its dependencies, and does not end it in this call. The host is given it once
	 * they have ended, and may.
	 */
	void (*start)(struct holder *holder, struct task *task, const struct draft *draft,
		      const struct action *action);
	/* All tasks of a command are started. If @urgent, they must not wait for more. */
	void (*placed)(struct holder *holder, bool urgent);
	/* Frees the memory's storage. No task is using its bytes. */
	void (*evict)(struct holder *holder, const struct memory *memory);
	/* Forgets an object that object_introduce() was called for. */
	void (*release)(struct holder *holder, uint64_t id);
	void (*destroy)(struct holder *holder);
};

struct holder {
	const struct holder_ops *ops;
	struct planner *planner;
	/* 0 for the host. */
	uint32_t id;
	unsigned int references;
	/* Such as "node1/gpu0", and "node1". */
	const char *name, *node;
	/* Its memory is reached only through a driver's queue. */
	bool discrete;
	/* It is gone, with its bytes. Its pending tasks are ended, and it gets no more. */
	bool lost;
	size_t pending_tasks;
	/* Its compute units. */
	unsigned int units;
	struct gauge gauge;

	/* Its replicas, the longest unused first, and the sum of their sizes. */
	struct list replicas;
	uint64_t used, capacity;
	/* See directory_vote(). */
	uint64_t votes;
	/* Payload that has arrived. What the host sends is not counted. */
	uint64_t bytes_sent, bytes_received;
};

static inline void holder_init(struct holder *holder, const struct holder_ops *ops,
			       struct planner *planner, uint32_t id)
{
	*holder = (struct holder){
		.ops = ops, .planner = planner, .id = id, .references = 1, .name = "", .node = ""
	};
	list_init(&holder->replicas);
}

static inline bool holder_is_host(const struct holder *holder)
{
	return !holder->id;
}

static inline struct holder *holder_get(struct holder *holder)
{
	holder->references++;
	return holder;
}

static inline void holder_put(struct holder *holder)
{
	if (!--holder->references)
		holder->ops->destroy(holder);
}

#endif
