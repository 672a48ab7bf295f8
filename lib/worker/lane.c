// SPDX-License-Identifier: MIT
#include "worker/lane.h"

#include <stdlib.h>

/* The most submissions that end without waking the worker. */
#define MAX_UNNOTICED 256
/* A CPU's driver takes longer for each command when it holds very many. */
#define CPU_LANE_DEPTH 4096

static struct list busy_lanes = LIST_INIT(busy_lanes);
static vector(cl_event) ended_events;

static struct queue *create_queue(bool profiling, bool out_of_order)
{
	struct queue *queue = must_zalloc(sizeof(*queue));

	queue->profiling = profiling;
	queue->out_of_order = out_of_order;
	for (int i = 0; i < MAX_LANES; i++) {
		list_init(&queue->lanes[i].submissions);
		list_init(&queue->lanes[i].busy);
	}
	return queue;
}

static void destroy_queue(struct object *object)
{
	struct queue *queue = container_of(object, struct queue, object);

	for (int i = 0; i < MAX_LANES; i++) {
		list_remove(&queue->lanes[i].busy);
		if (queue->lanes[i].handle)
			cl->clReleaseCommandQueue(queue->lanes[i].handle);
	}
	free(queue);
}

static const struct object_type queue_type = { destroy_queue };

bool on_queue(struct link *link, struct reader *body)
{
	const struct msg_queue *message = take(body, struct msg_queue);

	return message &&
	       object_add(message->id,
			  &create_queue(message->profiling, message->out_of_order)->object,
			  &queue_type);
}

struct queue *queue_find(uint64_t id)
{
	return object_find(id, &queue_type);
}

struct queue *queue_for_transfers(void)
{
	static struct queue *queue;

	if (!queue)
		queue = create_queue(false, true);
	return queue;
}

cl_command_queue queue_for_waiting(void)
{
	static cl_command_queue queue;

	if (!queue)
		queue = cl->clCreateCommandQueue(worker.context, worker.device, 0, NULL);
	return queue;
}

struct lane *queue_pick_lane(struct queue *queue)
{
	struct lane *lane = queue->lanes;

	if (queue->out_of_order) {
		while (lane < queue->lanes + MAX_LANES && !list_empty(&lane->submissions))
			lane++;
		if (lane == queue->lanes + MAX_LANES)
			lane = &queue->lanes[queue->turn++ % MAX_LANES];
	}
	if (!lane->handle)
		lane->handle = cl->clCreateCommandQueue(
			worker.context, worker.device,
			queue->profiling ? CL_QUEUE_PROFILING_ENABLE : 0, NULL);
	return lane;
}

/* What was queued behind a command that failed on the device may have used its results. */
static void fail_lane(struct lane *lane, cl_int status)
{
	struct submission *submission;

	notice("a command failed on the device: status %d", status);
	lane->faults++;
	lane->fault = status;
	list_for_each(submission, &lane->submissions, node)
		if (!submission->status)
			submission->status = status;
}

/* Gives the last submission an event that stands for the unmarked ones. */
static void mark(struct lane *lane)
{
	struct submission *last = list_last(&lane->submissions, struct submission, node);

	if (!last->event && cl->clEnqueueMarkerWithWaitList(lane->handle, 0, NULL, &last->event) &&
	    cl->clFinish(lane->handle))
		fail_lane(lane, CL_OUT_OF_RESOURCES);
	last->unmarked = false;
	lane->unmarked = 0;
	lane->unflushed = true;
}

void lane_submit(struct lane *lane, struct submission *submission)
{
	if (list_empty(&lane->busy))
		list_append(&busy_lanes, &lane->busy);
	list_append(&lane->submissions, &submission->node);
	lane->depth++;
	lane->unflushed |= submission->event != NULL;
	if (submission->unmarked)
		lane->unmarked++;
	else if (lane->unmarked)
		mark(lane);
}

bool lane_is_deep(const struct lane *lane)
{
	return worker.shares_memory && lane->depth >= CPU_LANE_DEPTH;
}

static void flush_lane(struct lane *lane)
{
	if (lane->unmarked)
		mark(lane);
	if (lane->unflushed)
		cl->clFlush(lane->handle);
	lane->unflushed = false;
}

bool lanes_are_busy(void)
{
	return !list_empty(&busy_lanes);
}

void lanes_flush(void)
{
	struct lane *lane;

	list_for_each(lane, &busy_lanes, busy)
		flush_lane(lane);
}

static cl_int status_of(cl_event event)
{
	cl_int status = CL_COMPLETE, error = CL_SUCCESS;

	if (event)
		error = cl->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status),
					   &status, NULL);
	return error ? error : status;
}

static struct submission *first_marked(struct lane *lane)
{
	struct submission *submission;

	list_for_each(submission, &lane->submissions, node)
		if (!submission->unmarked)
			return submission;
	return NULL;
}

static void end_up_to(struct lane *lane, struct submission *last)
{
	cl_event event = last->event;
	bool more;

	do {
		struct submission *first = list_pop(&lane->submissions, struct submission, node);

		lane->depth--;
		more = first != last;
		first->done(first);
	} while (more);
	if (event)
		vector_push(&ended_events, event);
}

void lanes_release_events(void)
{
	cl_event *event;

	vector_for_each(event, &ended_events)
		cl->clReleaseEvent(*event);
	ended_events.count = 0;
}

static bool poll_lane(struct lane *lane)
{
	struct submission *marked;
	bool ended = false;

	while ((marked = first_marked(lane))) {
		cl_int status = status_of(marked->event);

		if (status > CL_COMPLETE)
			break;
		/* It may have failed before, but its event speaks for those ahead of it too. */
		if (status < 0 && (!marked->status || marked->node.prev != &lane->submissions))
			fail_lane(lane, status);
		end_up_to(lane, marked);
		ended = true;
	}
	return ended;
}

bool lanes_poll(void)
{
	struct lane *lane;
	bool ended = false;

	list_for_each(lane, &busy_lanes, busy) {
		ended |= poll_lane(lane);
		if (list_empty(&lane->submissions))
			list_remove(&lane->busy);
	}
	return ended;
}

static void CL_CALLBACK wake_worker(cl_event event, cl_int status, void *context)
{
	fabric_wake(worker.fabric);
}

static bool arm_lane(struct lane *lane)
{
	struct submission *submission, *chosen = NULL;
	unsigned int count = 0;
	bool matters = false;

	list_for_each(submission, &lane->submissions, node) {
		matters |= submission->armed || submission->awaited || ++count == MAX_UNNOTICED;
		if (submission->event)
			chosen = submission;
		if (!submission->unmarked && (matters || !chosen))
			break;
	}
	if (!chosen)
		return false;
	if (!chosen->armed)
		chosen->armed =
			!cl->clSetEventCallback(chosen->event, CL_COMPLETE, wake_worker, NULL);
	/* Some drivers never call back for an event that ended a moment ago, or failed. */
	return chosen->armed && status_of(chosen->event) > CL_COMPLETE;
}

bool lanes_arm(void)
{
	struct lane *lane;

	list_for_each(lane, &busy_lanes, busy)
		if (!arm_lane(lane))
			return false;
	return true;
}
