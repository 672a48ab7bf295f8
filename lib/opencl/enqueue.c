// SPDX-License-Identifier: MIT
/* The frame of every command, and the commands that are nothing more. */
#include <CL/cl_ext_collective.h>

#include "opencl/mem.h"

cl_int enqueue_check(const struct enqueue *call)
{
	if (!handle_is(call->queue, QUEUE))
		return refuse_handle(QUEUE);
	if (!call->wait_count != !call->wait_list)
		return refuse(CL_INVALID_EVENT_WAIT_LIST, "the wait list and its length disagree");
	for (cl_uint i = 0; i < call->wait_count; i++) {
		if (!handle_is(call->wait_list[i], EVENT))
			return refuse(CL_INVALID_EVENT_WAIT_LIST, "entry %u is not a live event",
				      i);
		if (call->wait_list[i]->context != call->queue->context)
			return refuse(CL_INVALID_CONTEXT, "event %u is of another context", i);
	}
	if (call->queue->queue.remote->lost)
		return refuse(STATUS_LOST, "%s was lost", call->queue->queue.remote->name);
	return CL_SUCCESS;
}

static const char *name_of(cl_command_type type, enum task_op op)
{
	static const char *const collectives[] = { "all-to-all", "broadcast",	   "scatter",
						   "gather",	 "all-gather",	   "reduce",
						   "all-reduce", "reduce-scatter", "scan" };

	if (type - CL_COMMAND_ALLTOALL_BUFFER < ARRAY_SIZE(collectives))
		return collectives[type - CL_COMMAND_ALLTOALL_BUFFER];
	if (type == CL_COMMAND_MAP_BUFFER || type == CL_COMMAND_MAP_IMAGE)
		return "map";
	if (type == CL_COMMAND_UNMAP_MEM_OBJECT)
		return "unmap";
	if (type == CL_COMMAND_MIGRATE_MEM_OBJECTS)
		return "migrate";
	return (const char *[TASK_COUNT]){
		[TASK_MARKER] = "marker", [TASK_SEND] = "read", [TASK_RECEIVE] = "write",
		[TASK_COPY] = "copy",	  [TASK_FILL] = "fill", [TASK_LAUNCH] = "kernel",
	}[op];
}

struct command *enqueue_begin(const struct enqueue *call, enum task_op op)
{
	struct command *command =
		&event_create(call->queue->context, call->queue, call->type)->command;

	command->op = op;
	command->name = name_of(call->type, op);
	command->watched = call->event || call->blocking;
	command->timed = call->event && (call->queue->properties & CL_QUEUE_PROFILING_ENABLE);
	return command;
}

cl_int enqueue_end(const struct enqueue *call, struct command *command)
{
	cl_event event = container_of(command, struct _cl_event, command);
	struct bytes wait_list = {};
	cl_int error = CL_SUCCESS;

	for (cl_uint i = 0; i < call->wait_count; i++)
		bytes_push(&wait_list, struct command *, &call->wait_list[i]->command);
	sharing_lend(event);
	command_submit(command, (struct command **)wait_list.data, call->wait_count);
	bytes_free(&wait_list);
	if (call->blocking)
		error = command_wait(command) ?: sharing_collect();
	if (error)
		log_refusal(error, "the command failed on %s, or what it needs was lost",
			    command->queue->remote->name);
	if (call->event && !error)
		*call->event = event;
	else
		handle_release(event, EVENT);
	return error;
}

static cl_int enqueue_marker(const struct enqueue *call)
{
	struct command *command;
	cl_int error = enqueue_check(call);

	if (error)
		return error;
	command = enqueue_begin(call, TASK_MARKER);
	command->awaits_queue = !call->wait_count;
	command->blocks_queue = call->type == CL_COMMAND_BARRIER;
	return enqueue_end(call, command);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint wait_count,
				   const cl_event *wait_list, cl_event *event)
{
	API_CALL();

	return enqueue_marker(
		&(struct enqueue){ queue, wait_count, wait_list, event, CL_COMMAND_MARKER, false });
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint wait_count,
				    const cl_event *wait_list, cl_event *event)
{
	API_CALL();

	return enqueue_marker(&(struct enqueue){ queue, wait_count, wait_list, event,
						 CL_COMMAND_BARRIER, false });
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event *event)
{
	API_CALL();

	if (!handle_is(queue, QUEUE))
		return refuse_handle(QUEUE);
	if (!event)
		return refuse(CL_INVALID_VALUE, "a marker needs an event");
	return enqueue_marker(
		&(struct enqueue){ queue, .event = event, .type = CL_COMMAND_MARKER });
}

cl_int clEnqueueBarrier(cl_command_queue queue)
{
	API_CALL();

	return enqueue_marker(&(struct enqueue){ queue, .type = CL_COMMAND_BARRIER });
}

cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *events)
{
	cl_int error;
	API_CALL();

	if (!handle_is(queue, QUEUE))
		return refuse_handle(QUEUE);
	if (!count || !events)
		return refuse(CL_INVALID_VALUE, "there are no events to wait for");
	error = enqueue_marker(
		&(struct enqueue){ queue, count, events, .type = CL_COMMAND_BARRIER });
	return error == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : error;
}
