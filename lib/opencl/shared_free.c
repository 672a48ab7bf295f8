// SPDX-License-Identifier: MIT
/*
 * clEnqueueSVMFree is a marker whose end frees the pointers, and a second one with the event.
 * The program's own function runs on the thread for callbacks, and the second waits for that too.
 */
#include "opencl/shared.h"

struct freeing {
	struct object object;
	/* Held. */
	cl_command_queue queue;
	void(CL_CALLBACK *function)(cl_command_queue queue, cl_uint count, void *pointers[],
				    void *data);
	void *data;
	unsigned int generation;
	struct errand callback;
	/* Held, if there is a function: a user event that is set once that has returned. */
	struct command *returned;
	cl_uint count;
	void **pointers;
};

static void destroy_freeing(struct object *object)
{
	struct freeing *freeing = container_of(object, struct freeing, object);

	if (freeing->returned)
		command_put(freeing->returned);
	drop(freeing->queue);
	free(freeing->pointers);
	free(freeing);
}

static void begin_function(void)
{
	API_CALL();

	api_synchronise(CL_SUCCESS);
}

static void end_function(struct freeing *freeing)
{
	API_CALL();

	user_event_set(freeing->returned, CL_COMPLETE);
	object_put(&freeing->object);
}

static void run_function(struct errand *callback)
{
	struct freeing *freeing = container_of(callback, struct freeing, callback);

	begin_function();
	freeing->function(freeing->queue, freeing->count, freeing->pointers, freeing->data);
	end_function(freeing);
}

static void marker_changed(struct command *marker)
{
	struct freeing *freeing = container_of(marker->owner, struct freeing, object);

	if (marker->status > CL_COMPLETE)
		return;
	if (!freeing->function) {
		for (cl_uint i = 0; !marker->status && i < freeing->count; i++)
			shared_free(freeing->queue->context, freeing->pointers[i]);
	} else if (marker->status || freeing->generation != process_generation()) {
		user_event_set(freeing->returned, CL_COMPLETE);
	} else {
		object_get(&freeing->object);
		freeing->callback.run = run_function;
		errand_post(ERRAND_CALLBACK, &freeing->callback);
	}
}

static cl_int enqueue_freeing(const struct enqueue *call, struct freeing *freeing)
{
	struct command *marker =
		command_create(&call->queue->queue, operation_marker("free", NULL, 0));
	struct command *last = enqueue_begin(call, operation_marker("free", NULL, 0));

	object_init(&freeing->object, destroy_freeing);
	freeing->returned = freeing->function ? user_event_create() : NULL;
	marker->owner = &freeing->object;
	marker->changed = marker_changed;
	marker->watched = true;
	enqueue_step(call, marker);
	command_submit(last, (struct command *[]){ marker, freeing->returned },
		       freeing->returned ? 2 : 1);
	command_put(marker);
	object_put(&freeing->object);
	return enqueue_conclude(call, last);
}

cl_int clEnqueueSVMFree(cl_command_queue queue, cl_uint count, void *pointers[],
			void(CL_CALLBACK *function)(cl_command_queue, cl_uint, void *[], void *),
			void *data, cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = { queue, wait_count,	  wait_list,
				      event, CL_COMMAND_SVM_FREE, false };
	struct freeing *freeing;
	cl_int error;
	API_CALL(pointers, wait_list, event);

	error = enqueue_check(&call) ?: device_check_shared_memory(queue->device);
	if (!error && !count != !pointers)
		error = refuse(CL_INVALID_VALUE, "the pointers and their number disagree");
	for (cl_uint i = 0; !error && !function && i < count; i++)
		error = shared_check_start(queue->context, pointers[i]);
	if (error)
		return error;
	freeing = must_zalloc(sizeof(*freeing));
	*freeing = (struct freeing){
		.queue = hold(queue),
		.function = function,
		.data = data,
		.generation = process_generation(),
		.count = count,
		.pointers = count ? must_copy(pointers, count * sizeof(*pointers)) : NULL,
	};
	return enqueue_freeing(&call, freeing);
}
