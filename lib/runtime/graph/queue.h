/* SPDX-License-Identifier: MIT */
/* A queue orders its commands, and keeps their failures until the program has heard of them. */
#ifndef SNUCL_RUNTIME_GRAPH_QUEUE_H
#define SNUCL_RUNTIME_GRAPH_QUEUE_H

#include "runtime/plan/device.h"

struct queue {
	struct object *object;
	/* Held. */
	struct device *device;
	bool profiling, out_of_order;
	/* If set, called for each command that fails. */
	void (*on_failure)(struct queue *queue, const struct command *command);

	/* The commands that have not ended, oldest first, and how many are placed and not. */
	struct list commands;
	size_t placed, held_back;
	/* What the placed ones cost. */
	size_t credit_used;
	/* On a joined device: its placed launches, and how many nanoseconds they should take. */
	size_t billed;
	uint64_t forecast;
	/* The commands that wait for one of those to end, and how many wait for that or for parts. */
	struct list paced;
	size_t deferred;
	/* Out of order: the barrier that new commands wait for. */
	struct command *barrier;
	/* In order: when the last command ended, and for each member, the last task there; held. */
	uint64_t last_ended_at;
	/* On a joined device: when the library learnt of the last end. */
	uint64_t last_retired_at;
	struct task **tails;

	/* The failed commands that no call has reported, each held. */
	struct list unreported;
	/* How many have ever joined them, and the last one's error. */
	uint64_t failure_count;
	cl_int last_error;
};

void queue_init(struct queue *queue, struct object *object, struct device *device, bool profiling,
		bool out_of_order);
void queue_destroy(struct queue *queue);
/* An in-order queue that no program sees. Put its object to free it. */
struct queue *queue_create_private(struct device *device);

static inline struct planner *queue_planner(const struct queue *queue)
{
	return queue->device->members[0]->planner;
}

static inline bool queue_runs_on(const struct queue *queue, const struct holder *holder)
{
	return device_member_index(queue->device, holder) < queue->device->member_count;
}

/*
 * Drops the lock, and waits for the commands submitted so far. Fails if one of
 * them has failed, and that was unreported when the call began.
 */
cl_int queue_finish(struct queue *queue);

/* A view of the queue's failures from one moment, which later reports do not change. */
struct witness {
	uint64_t failure_count;
	cl_int error;
};

struct witness queue_witness(const struct queue *queue);
/* A failure that was unreported at that moment or has happened since, or 0. */
cl_int queue_verdict(const struct queue *queue, const struct witness *witness);
void queue_note_failure(struct queue *queue, struct command *command);
/* The program is about to hear of the failures of all commands older than @serial. */
void queue_report(struct queue *queue, uint64_t serial);

#endif
