/* SPDX-License-Identifier: MIT */
/*
 * A lane is one in-order queue of the driver, with what is on it. The worker
 * resolves dependencies itself, so an out-of-order queue is just more lanes.
 */
#ifndef SNUCL_WORKER_LANE_H
#define SNUCL_WORKER_LANE_H

#include "worker/worker.h"

#define MAX_LANES 4
#define MAX_UNMARKED 64

struct lane {
	cl_command_queue handle;
	struct list submissions;
	size_t depth;
	/* On the list of lanes that have submissions. */
	struct list busy;
	bool unflushed;
	/* How many submissions at its end are unmarked. */
	unsigned int unmarked;
	/* How often a command has failed on the device, and the last status. */
	unsigned int faults;
	cl_int fault;
};

struct queue {
	struct object object;
	bool profiling, out_of_order;
	unsigned int turn;
	struct lane lanes[MAX_LANES];
};

struct submission {
	/* Called when it and all before it on the lane have ended. */
	void (*done)(struct submission *submission);
	/* Without an event it only keeps its place. The lane releases it after done(). */
	cl_event event;
	/* The driver has it without an event, so the lane's next event stands for it. */
	bool unmarked;
	cl_int status;
	/* Something waits for its end, which must then wake the worker. */
	bool awaited;
	bool armed;
	struct list node;
};

bool on_queue(struct link *link, struct reader *body);
struct queue *queue_find(uint64_t id);
/* For the worker's own transfers. */
struct queue *queue_for_transfers(void);
/* Always empty, so that a blocking call waits behind nothing. NULL if the driver refuses it. */
cl_command_queue queue_for_waiting(void);

/* An idle lane if there is one. Its handle is NULL if the driver refused to make it. */
struct lane *queue_pick_lane(struct queue *queue);
void lane_submit(struct lane *lane, struct submission *submission);
/* Whether further work had better wait in the worker. */
bool lane_is_deep(const struct lane *lane);

bool lanes_are_busy(void);
void lanes_flush(void);
/* Calls done() for what has ended, and returns whether anything had. */
bool lanes_poll(void);
/* Of what has ended. The driver takes its time over that, so the reports should leave first. */
void lanes_release_events(void);
/* Has the next end that matters call fabric_wake(); false if it is not safe to sleep. */
bool lanes_arm(void);

#endif
