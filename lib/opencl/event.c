// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include <CL/cl_ext_snucl.h>

#include "opencl/queue.h"
#include "runtime/shared/refresh.h"

struct event_callback {
	struct errand callback;
	void(CL_CALLBACK *notify)(cl_event event, cl_int status, void *data);
	void *data;
	/* Held once the callback is posted. */
	cl_event event;
	cl_int status;
	unsigned int generation;
};

static void destroy_event(struct object *object)
{
	cl_event event = handle_of(object, _cl_event);

	/* Only a user event that was never set has any left. */
	while (!list_empty(&event->callbacks))
		free(list_pop(&event->callbacks, struct event_callback, callback.node));
	command_put(event->command);
	if (event->queue)
		drop(event->queue);
	drop(event->context);
	handle_free(event);
}

/* The program is about to see the status, and may then look at what the command has written. */
static cl_int disclose(cl_event event)
{
	cl_int status = event->command->status;

	command_forgive(event->command);
	if (status <= CL_COMPLETE)
		refresh_all();
	return status;
}

static void disclose_to_callback(cl_event event)
{
	API_CALL();

	disclose(event);
}

static void run_event_callback(struct errand *callback)
{
	struct event_callback *call = container_of(callback, struct event_callback, callback);

	if (call->status <= CL_COMPLETE)
		disclose_to_callback(call->event);
	assert_unlocked();
	if (call->generation == process_generation())
		call->notify(call->event, call->status, call->data);
	callback_drop(call->event);
	free(call);
}

static void post_due_callbacks(cl_event event)
{
	cl_int status = event->command->status;
	struct event_callback *call;

	for (cl_int due = CL_SUBMITTED; due >= CL_COMPLETE && due >= status; due--) {
		list_for_each(call, &event->callbacks, callback.node) {
			if (call->status != due)
				continue;
			list_remove(&call->callback.node);
			call->event = hold(event);
			call->status = status < 0 ? status : due;
			errand_post(ERRAND_CALLBACK, &call->callback);
		}
	}
}

static void status_changed(struct command *command)
{
	post_due_callbacks(handle_of(command->owner, _cl_event));
}

/* Takes over the reference to @command. */
static cl_event create(cl_context context, cl_command_type type, struct command *command)
{
	cl_event event = handle_create(sizeof(*event), EVENT, destroy_event);

	event->context = hold(context);
	event->type = type;
	list_init(&event->callbacks);
	event->command = command;
	command->owner = &event->handle.object;
	command->changed = status_changed;
	return event;
}

cl_event event_create(cl_command_queue queue, cl_command_type type, struct command *command)
{
	cl_event event = create(queue->context, type, command_get(command));

	event->queue = hold(queue);
	return event;
}

cl_event clCreateUserEvent(cl_context context, cl_int *errcode_ret)
{
	API_CALL(errcode_ret);

	if (!handle_is(context, CONTEXT))
		return created(NULL, refuse_handle(CONTEXT), errcode_ret);
	return created(create(context, CL_COMMAND_USER, user_event_create()), CL_SUCCESS,
		       errcode_ret);
}

cl_int clSetUserEventStatus(cl_event event, cl_int status)
{
	API_CALL();

	if (!handle_is(event, EVENT) || event->queue)
		return refuse(CL_INVALID_EVENT, "not a live user event");
	if (status > CL_COMPLETE)
		return refuse(CL_INVALID_VALUE, "the status must be CL_COMPLETE or negative");
	if (event->command->status <= CL_COMPLETE)
		return refuse(CL_INVALID_OPERATION, "the event has been set already");
	user_event_set(event->command, status);
	return CL_SUCCESS;
}

cl_int clRetainEvent(cl_event event)
{
	API_CALL();

	return handle_retain(event, EVENT);
}

cl_int clReleaseEvent(cl_event event)
{
	API_CALL();

	return handle_release(event, EVENT);
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
	cl_int error = CL_SUCCESS;
	API_CALL(events);

	if (!count || !events)
		return refuse(CL_INVALID_VALUE, "there are no events to wait for");
	for (cl_uint i = 0; i < count; i++) {
		if (!handle_is(events[i], EVENT))
			return refuse_handle(EVENT);
		if (events[i]->context != events[0]->context)
			return refuse(CL_INVALID_CONTEXT, "the events are of different contexts");
	}
	/* A callback may release them meanwhile. */
	for (cl_uint i = 0; i < count; i++)
		hold(events[i]);
	/* The last is mostly the latest, which makes it one wait. */
	for (cl_uint i = count; i--;)
		if (command_wait(events[i]->command))
			error = refuse(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
				       "event %u failed with %d", i, events[i]->command->status);
	for (cl_uint i = 0; i < count; i++)
		drop(events[i]);
	return api_synchronise(error);
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t size, void *value,
		      size_t *size_ret)
{
	const struct query query = { size, value, size_ret };
	API_CALL(value, size_ret);

	if (!handle_is(event, EVENT))
		return refuse_handle(EVENT);
	switch (name) {
	case CL_EVENT_COMMAND_QUEUE:
		return answer_as(&query, cl_command_queue, event->queue);
	case CL_EVENT_CONTEXT:
		return answer_as(&query, cl_context, event->context);
	case CL_EVENT_COMMAND_TYPE:
		return answer_as(&query, cl_command_type, event->type);
	case CL_EVENT_REFERENCE_COUNT:
		return answer_as(&query, cl_uint, event->handle.references);
	case CL_EVENT_COMMAND_EXECUTION_STATUS:
		if (event->command->status > CL_COMPLETE && event->queue)
			runtime_poll();
		return answer_as(&query, cl_int,
				 value && size >= sizeof(cl_int) ? disclose(event) : CL_QUEUED);
	case CL_EVENT_MEMBERS_SNUCL:
		return answer_as(&query, cl_uint, event->command->tally.members);
	default:
		return refuse_query(name);
	}
}

cl_int clSetEventCallback(cl_event event, cl_int status,
			  void(CL_CALLBACK *notify)(cl_event, cl_int, void *), void *data)
{
	struct event_callback *call;
	API_CALL();

	if (!handle_is(event, EVENT))
		return refuse_handle(EVENT);
	if (!notify || status < CL_COMPLETE || status > CL_SUBMITTED)
		return refuse(CL_INVALID_VALUE, "no callback, or no such status");
	if (check_host_memory(0))
		return CL_OUT_OF_HOST_MEMORY;
	call = must_zalloc(sizeof(*call));
	*call = (struct event_callback){ { .run = run_event_callback }, notify, data, NULL, status,
					 process_generation() };
	list_append(&event->callbacks, &call->callback.node);
	post_due_callbacks(event);
	return CL_SUCCESS;
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t size, void *value,
			       size_t *size_ret)
{
	const struct query query = { size, value, size_ret };
	API_CALL(value, size_ret);

	if (!handle_is(event, EVENT))
		return refuse_handle(EVENT);
	if (!event->command->timed || event->command->status != CL_COMPLETE)
		return refuse(CL_PROFILING_INFO_NOT_AVAILABLE,
			      "the command is not complete, or its queue does not profile");
	switch (name) {
	case CL_PROFILING_COMMAND_QUEUED:
		return answer_as(&query, cl_ulong, event->command->queued_at);
	case CL_PROFILING_COMMAND_SUBMIT:
		return answer_as(&query, cl_ulong, event->command->placed_at);
	case CL_PROFILING_COMMAND_START:
		return answer_as(&query, cl_ulong, event->command->started_at);
	case CL_PROFILING_COMMAND_END:
	case CL_PROFILING_COMMAND_COMPLETE:
		return answer_as(&query, cl_ulong, event->command->ended_at);
	default:
		return refuse_query(name);
	}
}
