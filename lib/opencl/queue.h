/* SPDX-License-Identifier: MIT */
/* Queues, events, and what every clEnqueue...() shares. */
#ifndef SNUCL_OPENCL_QUEUE_H
#define SNUCL_OPENCL_QUEUE_H

#include "opencl/context.h"
#include "runtime/graph/command.h"

struct _cl_command_queue {
	struct handle handle;
	cl_context context;
	cl_device_id device;
	cl_command_queue_properties properties;
	struct bytes property_list;
	struct queue queue;
};

struct _cl_event {
	struct handle handle;
	cl_context context;
	cl_command_queue queue;
	cl_command_type type;
	struct list callbacks;
	/* Held. It holds the event in turn, from its submission to its end. */
	struct command *command;
};

/* For a command that has yet to be submitted. */
cl_event event_create(cl_command_queue queue, cl_command_type type, struct command *command);

/* The arguments that all enqueueing calls have. */
struct enqueue {
	cl_command_queue queue;
	cl_uint wait_count;
	const cl_event *wait_list;
	cl_event *event;
	cl_command_type type;
	bool blocking;
};

cl_int enqueue_check(const struct enqueue *call);
/* Once all checks have passed. Takes over @operation, and costs a round trip only if the call blocks. */
cl_int enqueue(const struct enqueue *call, const struct operation *operation);
/* The same in two steps, between which the command may be changed. The second puts it. */
struct command *enqueue_begin(const struct enqueue *call, const struct operation *operation);
cl_int enqueue_end(const struct enqueue *call, struct command *command);
/* For a call of two commands. The first takes the wait list, and the second puts it, and has the event. */
struct command *enqueue_step(const struct enqueue *call, struct command *step);
cl_int enqueue_after(const struct enqueue *call, struct command *step,
		     const struct operation *operation);
cl_int enqueue_pair(const struct enqueue *call, const struct operation *first,
		    const struct operation *second);
/* For a command that is submitted by other means: what the second step does before and after. */
struct command_list enqueue_wait_list(const struct enqueue *call);
cl_int enqueue_conclude(const struct enqueue *call, struct command *command);

#endif
