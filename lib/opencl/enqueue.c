// SPDX-License-Identifier: MIT
/* The frame of every command, and the commands that are nothing more. */
#include "opencl/queue.h"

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
	if (device_is_lost(call->queue->queue.device))
		return refuse(STATUS_LOST, "%s was lost", device_name(call->queue->queue.device));
	return check_host_memory(0);
}

struct command *enqueue_begin(const struct enqueue *call, const struct operation *operation)
{
	struct command *command = command_create(&call->queue->queue, operation);

	command->watched = call->event || call->blocking;
	command->timed = call->event && (call->queue->properties & CL_QUEUE_PROFILING_ENABLE);
	if (call->event)
		event_create(call->queue, call->type, command);
	return command;
}

struct command_list enqueue_wait_list(const struct enqueue *call)
{
	struct command_list wait_list = {};

	for (cl_uint i = 0; i < call->wait_count; i++)
		vector_push(&wait_list, call->wait_list[i]->command);
	return wait_list;
}

cl_int enqueue_conclude(const struct enqueue *call, struct command *command)
{
	cl_event event = call->event ? handle_of(command->owner, _cl_event) : NULL;
	cl_int error = CL_SUCCESS;

	if (call->blocking) {
		/* Another thread may release it meanwhile. */
		hold(call->queue);
		error = api_synchronise(command_wait(command));
		if (error)
			log_refusal(error, "the command failed on %s, or what it needs was lost",
				    device_name(call->queue->queue.device));
		drop(call->queue);
	}
	command_put(command);
	if (event && error)
		handle_release(event, EVENT);
	else if (event)
		*call->event = event;
	return error;
}

cl_int enqueue_end(const struct enqueue *call, struct command *command)
{
	struct command_list wait_list = enqueue_wait_list(call);

	command_submit(command, wait_list.items, wait_list.count);
	vector_free(&wait_list);
	return enqueue_conclude(call, command);
}

cl_int enqueue(const struct enqueue *call, const struct operation *operation)
{
	return enqueue_end(call, enqueue_begin(call, operation));
}

struct command *enqueue_step(const struct enqueue *call, struct command *step)
{
	struct command_list wait_list = enqueue_wait_list(call);

	step->internal = true;
	command_submit(step, wait_list.items, wait_list.count);
	vector_free(&wait_list);
	return step;
}

cl_int enqueue_after(const struct enqueue *call, struct command *step,
		     const struct operation *operation)
{
	struct command *command = enqueue_begin(call, operation);

	command_submit(command, &step, 1);
	command_put(step);
	return enqueue_conclude(call, command);
}

cl_int enqueue_pair(const struct enqueue *call, const struct operation *first,
		    const struct operation *second)
{
	return enqueue_after(call, enqueue_step(call, command_create(&call->queue->queue, first)),
			     second);
}

static cl_int enqueue_marker(const struct enqueue *call)
{
	struct command *command;
	cl_int error = enqueue_check(call);

	if (error)
		return error;
	command = enqueue_begin(call, operation_marker("marker", NULL, 0));
	command->awaits_queue = !call->wait_count;
	command->blocks_queue = call->type == CL_COMMAND_BARRIER;
	return enqueue_end(call, command);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint wait_count,
				   const cl_event *wait_list, cl_event *event)
{
	API_CALL(wait_list, event);

	return enqueue_marker(
		&(struct enqueue){ queue, wait_count, wait_list, event, CL_COMMAND_MARKER, false });
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint wait_count,
				    const cl_event *wait_list, cl_event *event)
{
	API_CALL(wait_list, event);

	return enqueue_marker(&(struct enqueue){ queue, wait_count, wait_list, event,
						 CL_COMMAND_BARRIER, false });
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event *event)
{
	API_CALL(event);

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
	API_CALL(events);

	if (!handle_is(queue, QUEUE))
		return refuse_handle(QUEUE);
	if (!count || !events)
		return refuse(CL_INVALID_VALUE, "there are no events to wait for");
	error = enqueue_marker(
		&(struct enqueue){ queue, count, events, .type = CL_COMMAND_BARRIER });
	return error == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : error;
}
