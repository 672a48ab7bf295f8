// SPDX-License-Identifier: MIT
#include "opencl/queue.h"

#include <stdio.h>

#define HOST_PROPERTIES (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)
#define DEVICE_PROPERTIES (CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT)

static void destroy_queue(struct object *object)
{
	cl_command_queue queue = handle_of(object, _cl_command_queue);

	queue_destroy(&queue->queue);
	drop(queue->device);
	drop(queue->context);
	bytes_free(&queue->property_list);
	handle_free(queue);
}

/* The first failure of a chain speaks for the rest. */
static void notify_failure(struct queue *queue, const struct command *command)
{
	char text[256];

	if (command->status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
		return;
	snprintf(text, sizeof(text), "command %s on %s failed with error %d",
		 command->operation->name, device_name(queue->device), command->status);
	if (log_enabled())
		log_line("%s", text);
	context_notify(container_of(queue, struct _cl_command_queue, queue)->context, text);
}

static cl_command_queue queue_create(cl_context context, cl_device_id device,
				     struct device *running, cl_command_queue_properties properties)
{
	cl_command_queue queue = handle_create(sizeof(*queue), QUEUE, destroy_queue);

	queue->context = hold(context);
	queue->device = hold(device);
	queue->properties = properties;
	queue_init(&queue->queue, &queue->handle.object, running,
		   properties & CL_QUEUE_PROFILING_ENABLE,
		   properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
	queue->queue.on_failure = notify_failure;
	return queue;
}

static cl_int check_properties(cl_device_id device, cl_command_queue_properties properties,
			       cl_command_queue_properties known)
{
	if (properties & ~known)
		return refuse(CL_INVALID_VALUE, "unknown queue properties %#lx",
			      properties & ~known);
	if (properties & ~(device->limits.queue_properties & HOST_PROPERTIES))
		return refuse(CL_INVALID_QUEUE_PROPERTIES, "the device has no queues with %#lx",
			      properties);
	return CL_SUCCESS;
}

/* Held. A sub-device that is in the context only through its parent is started now. */
static struct device *find_running(cl_context context, cl_device_id device)
{
	char reason[SNUCL_REASON_SIZE];
	struct device *running;

	if (context_lists(context, device))
		return device_get(context_device(context, device));
	running = device_connect(device, reason);
	if (!running)
		log_line("cannot use a sub-device of %s: %s", device->described->desc.node, reason);
	return running;
}

static cl_int create_queue(cl_context context, cl_device_id device,
			   cl_command_queue_properties properties,
			   cl_command_queue_properties known, cl_command_queue *result)
{
	struct device *running;
	cl_int error;

	if (!handle_is(context, CONTEXT))
		return refuse_handle(CONTEXT);
	if (!context_device(context, device))
		return refuse(CL_INVALID_DEVICE, "the device is not one of the context's");
	error = check_properties(device, properties, known);
	if (error)
		return error;
	running = find_running(context, device);
	if (!running)
		return CL_OUT_OF_RESOURCES;
	*result = queue_create(context, device, running, properties);
	device_put(running);
	return CL_SUCCESS;
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
				      cl_command_queue_properties properties, cl_int *errcode_ret)
{
	cl_command_queue queue = NULL;
	cl_int error;
	API_CALL(errcode_ret);

	error = create_queue(context, device, properties, HOST_PROPERTIES, &queue);
	return created(queue, error, errcode_ret);
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
						    const cl_queue_properties *list,
						    cl_int *errcode_ret)
{
	const cl_queue_properties *at = list, *properties = NULL, *size = NULL;
	cl_command_queue queue = NULL;
	cl_int error = CL_SUCCESS;
	API_CALL(list, errcode_ret);

	for (; !error && at && at[0]; at += 2) {
		if (at[0] == CL_QUEUE_PROPERTIES && !properties)
			properties = at + 1;
		else if (at[0] == CL_QUEUE_SIZE && !size)
			size = at + 1;
		else
			error = refuse(CL_INVALID_VALUE, "property %#lx is unknown or repeated",
				       at[0]);
	}
	if (!error && size && !(properties && (*properties & CL_QUEUE_ON_DEVICE)))
		error = refuse(CL_INVALID_VALUE, "only a device-side queue has a size");
	if (!error)
		error = create_queue(context, device, properties ? *properties : 0,
				     HOST_PROPERTIES | DEVICE_PROPERTIES, &queue);
	if (!error && list)
		bytes_append(&queue->property_list, list, (at + 1 - list) * sizeof(*at));
	return created(queue, error, errcode_ret);
}

cl_int clRetainCommandQueue(cl_command_queue queue)
{
	API_CALL();

	return handle_retain(queue, QUEUE);
}

cl_int clReleaseCommandQueue(cl_command_queue queue)
{
	API_CALL();

	runtime_flush();
	return handle_release(queue, QUEUE);
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t size,
			     void *value, size_t *size_ret)
{
	const struct query query = { size, value, size_ret };
	API_CALL(value, size_ret);

	if (!handle_is(queue, QUEUE))
		return refuse_handle(QUEUE);
	switch (name) {
	case CL_QUEUE_CONTEXT:
		return answer_as(&query, cl_context, queue->context);
	case CL_QUEUE_DEVICE:
		return answer_as(&query, cl_device_id, queue->device);
	case CL_QUEUE_REFERENCE_COUNT:
		return answer_as(&query, cl_uint, queue->handle.references);
	case CL_QUEUE_PROPERTIES:
		return answer_as(&query, cl_command_queue_properties, queue->properties);
	case CL_QUEUE_PROPERTIES_ARRAY:
		return answer(&query, queue->property_list.data, queue->property_list.size);
	case CL_QUEUE_DEVICE_DEFAULT:
		return answer_as(&query, cl_command_queue, NULL);
	case CL_QUEUE_SIZE:
		return refuse(CL_INVALID_COMMAND_QUEUE, "only a device-side queue has a size");
	default:
		return refuse_query(name);
	}
}

cl_int clFlush(cl_command_queue queue)
{
	API_CALL();

	runtime_flush();
	return handle_check(queue, QUEUE);
}

static cl_int finish(cl_command_queue queue)
{
	cl_int error = api_synchronise(queue_finish(&((cl_command_queue)hold(queue))->queue));

	if (error)
		log_refusal(error, "a command on %s failed", device_name(queue->queue.device));
	drop(queue);
	/* The specification leaves clFinish() no other way to say so. */
	return error && error != CL_MEM_OBJECT_ALLOCATION_FAILURE ? CL_OUT_OF_RESOURCES : error;
}

cl_int clFinish(cl_command_queue queue)
{
	API_CALL();

	return handle_is(queue, QUEUE) ? finish(queue) : refuse_handle(QUEUE);
}

cl_int clSetCommandQueueProperty(cl_command_queue queue, cl_command_queue_properties properties,
				 cl_bool enable, cl_command_queue_properties *old_properties)
{
	cl_int error;
	API_CALL(old_properties);

	if (!handle_is(queue, QUEUE))
		return refuse_handle(QUEUE);
	error = check_properties(queue->device, properties, HOST_PROPERTIES);
	if (!error)
		error = finish(queue);
	if (error)
		return error;
	if (old_properties)
		*old_properties = queue->properties;
	queue->properties =
		enable ? queue->properties | properties : queue->properties & ~properties;
	/* The queue's old properties may stay with the device, but each task brings its order and timing. */
	queue->queue.profiling |= !!(queue->properties & CL_QUEUE_PROFILING_ENABLE);
	queue->queue.out_of_order = !!(queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
	return CL_SUCCESS;
}
