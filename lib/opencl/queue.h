/* SPDX-License-Identifier: MIT */
/* Queues, events, and what every clEnqueue...() shares. */
#ifndef SNUCL_OPENCL_QUEUE_H
#define SNUCL_OPENCL_QUEUE_H

#include "opencl/context.h"
#include "runtime/command.h"

struct _cl_command_queue {
	struct handle handle;
	cl_context context;
	cl_device_id device;
	cl_command_queue_properties properties;
	struct bytes property_list;
	struct queue queue;
};

cl_command_queue queue_create(cl_context context, cl_device_id device,
			      cl_command_queue_properties properties);

/* Every command has one, whether or not the application asks for it. */
struct _cl_event {
	struct handle handle;
	cl_context context;
	cl_command_queue queue;
	cl_command_type type;
	struct list callbacks;
	struct command command;
};

/* @queue is NULL for a user event. */
cl_event event_create(cl_context context, cl_command_queue queue, cl_command_type type);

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
/* Once all checks have passed: describe the work in the command, then end the call. */
struct command *enqueue_begin(const struct enqueue *call, enum task_op op);
/* Costs a round trip only if the call blocks. */
cl_int enqueue_end(const struct enqueue *call, struct command *command);

#endif
