// SPDX-License-Identifier: MIT
#include "opencl/context.h"

#include <stdlib.h>

static struct device *find_listed(cl_context context, cl_device_id device)
{
	for (cl_uint i = 0; i < context->device_count; i++)
		if (context->devices[i] == device)
			return context->running[i];
	return NULL;
}

bool context_lists(cl_context context, cl_device_id device)
{
	return find_listed(context, device);
}

struct device *context_device(cl_context context, cl_device_id device)
{
	struct device *running = NULL;

	for (; !running && handle_is(device, DEVICE); device = device->parent)
		running = find_listed(context, device);
	return running;
}

bool context_wants_analysis(cl_context context)
{
	return context->device_count > 1 || context->devices[0]->members.count > 1 ||
	       !list_empty(&context->allocations);
}

bool context_has_images(cl_context context)
{
	for (cl_uint i = 0; i < context->device_count; i++)
		if (context->devices[i]->limits.images)
			return true;
	return false;
}

struct notification {
	struct errand callback;
	/* Held, so that its destructors come later. */
	cl_context context;
	char *text;
};

static void run_notification(struct errand *callback)
{
	struct notification *notification = container_of(callback, struct notification, callback);
	cl_context context = notification->context;

	context->notify(notification->text, NULL, 0, context->notify_data);
	callback_drop(context);
	free(notification->text);
	free(notification);
}

void context_notify(cl_context context, const char *text)
{
	struct notification *notification;

	if (!context->notify || context->generation != process_generation())
		return;
	notification = must_zalloc(sizeof(*notification));
	*notification = (struct notification){ { .run = run_notification },
					       hold(context),
					       must_strdup(text) };
	errand_post(ERRAND_CALLBACK, &notification->callback);
}

static void destroy_context(struct object *object)
{
	cl_context context = handle_of(object, _cl_context);

	adders_free(&context->adders);
	for (cl_uint i = 0; i < context->device_count; i++) {
		device_put(context->running[i]);
		drop(context->devices[i]);
	}
	destructors_run(&context->destructors, context, NULL);
	free(context->devices);
	free(context->running);
	bytes_free(&context->properties);
	handle_free(context);
}

static cl_int keep_properties(cl_context context, const cl_context_properties *properties)
{
	const cl_context_properties *at = properties;

	for (; at && at[0]; at += 2) {
		if (at[0] != CL_CONTEXT_PLATFORM && at[0] != CL_CONTEXT_INTEROP_USER_SYNC)
			return refuse(CL_INVALID_PROPERTY, "context property %#lx is not supported",
				      at[0]);
		for (const cl_context_properties *earlier = properties; earlier < at; earlier += 2)
			if (earlier[0] == at[0])
				return refuse(CL_INVALID_PROPERTY, "property %#lx is given twice",
					      at[0]);
		if (at[0] == CL_CONTEXT_PLATFORM && at[1] != (cl_context_properties)&the_platform)
			return refuse_handle(PLATFORM);
		if (at[0] == CL_CONTEXT_INTEROP_USER_SYNC && at[1] != CL_TRUE && at[1] != CL_FALSE)
			return refuse(CL_INVALID_PROPERTY, "user synchronisation is true or false");
	}
	if (properties)
		bytes_append(&context->properties, properties, (at + 1 - properties) * sizeof(*at));
	return CL_SUCCESS;
}

static cl_int add_device(cl_context context, cl_device_id device)
{
	char reason[SNUCL_REASON_SIZE];
	struct device *running;

	if (context_lists(context, device))
		return CL_SUCCESS;
	running = device_connect(device, reason);
	if (!running) {
		log_line("cannot use a device of %s: %s", device->described->desc.node, reason);
		return CL_DEVICE_NOT_AVAILABLE;
	}
	context->devices[context->device_count] = hold(device);
	context->running[context->device_count++] = running;
	return CL_SUCCESS;
}

static cl_context
create_context(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
	       void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *), void *data,
	       cl_int *errcode_ret)
{
	cl_context context;
	cl_int error;

	if (!devices || !count || (data && !notify))
		return created(NULL,
			       refuse(CL_INVALID_VALUE, "no devices, or data with no callback"),
			       errcode_ret);
	context = handle_create(sizeof(*context), CONTEXT, destroy_context);
	context->devices = must_zalloc(count * sizeof(cl_device_id));
	context->running = must_zalloc(count * sizeof(struct device *));
	context->notify = notify;
	context->notify_data = data;
	context->generation = process_generation();
	list_init(&context->destructors);
	list_init(&context->allocations);

	error = keep_properties(context, properties);
	for (cl_uint i = 0; !error && i < count; i++)
		error = handle_check(devices[i], DEVICE);
	for (cl_uint i = 0; !error && i < count; i++)
		error = add_device(context, devices[i]);
	if (error)
		drop(context);
	return created(context, error, errcode_ret);
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint num_devices,
			   const cl_device_id *devices,
			   void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *),
			   void *data, cl_int *errcode_ret)
{
	API_CALL(properties, devices, errcode_ret);

	return create_context(properties, num_devices, devices, notify, data, errcode_ret);
}

cl_context clCreateContextFromType(const cl_context_properties *properties, cl_device_type type,
				   void(CL_CALLBACK *notify)(const char *, const void *, size_t,
							     void *),
				   void *data, cl_int *errcode_ret)
{
	struct device_list found = {};
	cl_context context;
	cl_int error;
	API_CALL(properties, errcode_ret);

	error = platform_find_devices(type, &found);
	if (error)
		return created(NULL, error, errcode_ret);
	context = create_context(properties, found.count, found.items, notify, data, errcode_ret);
	vector_free(&found);
	return context;
}

cl_int clRetainContext(cl_context context)
{
	API_CALL();

	return handle_retain(context, CONTEXT);
}

cl_int clReleaseContext(cl_context context)
{
	API_CALL();

	return handle_release(context, CONTEXT);
}

cl_int clGetContextInfo(cl_context context, cl_context_info name, size_t size, void *value,
			size_t *size_ret)
{
	const struct query query = { size, value, size_ret };
	API_CALL(value, size_ret);

	if (!handle_is(context, CONTEXT))
		return refuse_handle(CONTEXT);
	switch (name) {
	case CL_CONTEXT_REFERENCE_COUNT:
		return answer_as(&query, cl_uint, context->handle.references);
	case CL_CONTEXT_NUM_DEVICES:
		return answer_as(&query, cl_uint, context->device_count);
	case CL_CONTEXT_DEVICES:
		return answer(&query, context->devices,
			      context->device_count * sizeof(cl_device_id));
	case CL_CONTEXT_PROPERTIES:
		return answer(&query, context->properties.data, context->properties.size);
	default:
		return refuse_query(name);
	}
}

cl_int clSetContextDestructorCallback(cl_context context,
				      void(CL_CALLBACK *notify)(cl_context, void *), void *data)
{
	API_CALL();

	if (!handle_is(context, CONTEXT))
		return refuse_handle(CONTEXT);
	if (!notify)
		return refuse(CL_INVALID_VALUE, "the callback is NULL");
	destructors_add(&context->destructors, (void (*)(void *, void *))notify, data);
	return CL_SUCCESS;
}
