// SPDX-License-Identifier: MIT
/*
 * Building, compiling and linking. Each costs one round trip, to all of its
 * devices at once, and is over when the call returns, callback or not.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "opencl/program.h"
#include "opencl/targets.h"

DEFINE_VECTOR(header_list, struct bundle_file);

typedef void(CL_CALLBACK *build_callback)(cl_program program, void *data);

static cl_int check_call(cl_uint device_count, const cl_device_id *devices, build_callback notify,
			 const void *data)
{
	if (!device_count != !devices)
		return refuse(CL_INVALID_VALUE, "the device list and its length disagree");
	if (data && !notify)
		return refuse(CL_INVALID_VALUE, "there is data for a callback, but no callback");
	return CL_SUCCESS;
}

static cl_int choose_devices(struct build_call *call, cl_uint count, const cl_device_id *devices)
{
	cl_program program = call->program;

	for (cl_uint i = 0; i < count; i++)
		if (!program_device(program, devices[i]))
			return refuse(CL_INVALID_DEVICE, "device %u is not one of the program's",
				      i);
	for (cl_uint i = 0; i < program->device_count; i++) {
		struct program_device *entry = &program->devices[i];
		bool chosen = !count;

		for (cl_uint k = 0; k < count; k++)
			chosen |= program_device(program, devices[k])->device == entry->device;
		if (chosen && entry->building)
			return refuse(CL_INVALID_OPERATION, "the program is being built for %s",
				      device_name(entry->running));
		if (chosen)
			vector_push(&call->entries, entry);
	}
	return CL_SUCCESS;
}

static void mark_building(const struct build_call *call, bool building)
{
	struct program_device **entry;

	vector_for_each(entry, &call->entries)
		(*entry)->building = building;
}

static void replace_text(char **text, const char *value)
{
	free(*text);
	*text = must_strdup(value ? value : "");
}

/* Programs rely on the drivers that give it unasked, so it is hidden only where that is known. */
static bool drops_argument_info(const struct build_call *call, cl_device_id device)
{
	return call->program->source && call->options &&
	       !strstr(call->options, "-cl-kernel-arg-info") && driver_is_pocl(device);
}

void call_begin_entry(struct build_call *call, struct program_device *entry, struct build *build)
{
	entry->status = CL_BUILD_IN_PROGRESS;
	entry->hides_arguments = drops_argument_info(call, entry->device);
	replace_text(&entry->options, call->options);
	entry->pending = build;
	call->started = true;
}

void call_start_entry(struct build_call *call, struct program_device *entry,
		      const struct build_input *input)
{
	call_begin_entry(call, entry, build_start(entry->running, input));
}

void call_start_given(struct build_call *call, struct program_device *entry, enum build_step step)
{
	call_begin_entry(call, entry, entry_start_binary(entry, step, call->options, false));
	if (entry->given.for_parts.size && call_wants_parts(entry))
		call_begin_parts(entry, entry_start_binary(entry, step, call->options, true));
}

cl_int call_failure(const struct build_call *call)
{
	if (call->step == BUILD_LINK)
		return CL_LINK_PROGRAM_FAILURE;
	return call->step == BUILD_COMPILE ? CL_COMPILE_PROGRAM_FAILURE : CL_BUILD_PROGRAM_FAILURE;
}

static bool knows_arguments(const struct kernel_list *list)
{
	for (size_t k = 0; k < list->count; k++)
		for (size_t i = 0; i < list->kernels[k].limits.argument_count; i++)
			if (list->kernels[k].arguments[i].traits.kind == ARGUMENT_UNKNOWN)
				return false;
	return true;
}

void recall_arguments(struct kernel_list *list, const void *encoded, size_t size)
{
	struct kernel_list stored = {};
	struct bytes merged = {};

	kernel_list_decode(&stored, encoded, size);
	for (size_t k = 0; k < list->count; k++) {
		struct kernel_info *kernel = &list->kernels[k];
		const struct kernel_info *source = kernel_list_find(&stored, kernel->name);

		if (!source || source->limits.argument_count != kernel->limits.argument_count)
			source = kernel;
		if (source != kernel && !kernel->limits.required_size[0])
			memcpy(kernel->limits.required_size, source->limits.required_size,
			       sizeof(source->limits.required_size));
		put_kernel_info(&merged, kernel);
		for (size_t i = 0; i < source->limits.argument_count; i++)
			put_argument_info(&merged, &source->arguments[i]);
	}
	kernel_list_free(list);
	kernel_list_decode(list, merged.data, merged.size);
	kernel_list_free(&stored);
	bytes_free(&merged);
}

static cl_int finish_entry(struct build_call *call, struct program_device *entry)
{
	const struct binary *given = &entry->given;
	struct build *build = entry->pending;
	cl_int error = build_wait(build);

	entry->pending = NULL;
	/* For the driver, what snuclc has linked is a build. */
	if (error == CL_BUILD_PROGRAM_FAILURE ||
	    (error == CL_INVALID_BINARY && call->program->il.size))
		error = call_failure(call);
	replace_text(&entry->log, build->log);
	if (!error && given->kernels.size)
		recall_arguments(&build->kernels, given->kernels.data, given->kernels.size);
	if (!error && !knows_arguments(&build->kernels)) {
		replace_text(
			&entry->log,
			"SnuCL: the driver does not tell the kinds of this program's kernel arguments; build it from source\n");
		error = call_failure(call);
	}
	call_finish_parts(call, entry, error ? NULL : build);
	entry->status = error ? CL_BUILD_ERROR : CL_BUILD_SUCCESS;
	if (error) {
		object_put(&build->object);
		if (call->program->source || call->program->il.size)
			program_set_build(entry, NULL);
		return refuse(error, "it failed on %s: %s", device_name(entry->running),
			      entry->log);
	}
	analyses_deliver(call, entry, build);
	program_set_build(entry, build);
	return CL_SUCCESS;
}

static cl_int finish_entries(struct build_call *call)
{
	cl_int first_error = CL_SUCCESS;
	struct program_device **entry;

	vector_for_each(entry, &call->entries) {
		cl_int error = finish_entry(call, *entry);

		if (!first_error)
			first_error = error;
	}
	return first_error;
}

static cl_int start_from_source(struct build_call *call, const struct bundle_file *headers,
				unsigned int header_count)
{
	cl_program program = call->program;
	struct bundle bundle, for_parts = {};
	size_t workers = 0;
	struct program_device **entry;
	int error;

	vector_for_each(entry, &call->entries)
		workers += (*entry)->running->member_count * (1 + call_wants_parts(*entry));
	/* The bundle has a copy, as may the analysis, and a worker's batch for each build. */
	if (check_host_memory((2 + workers) * program->source_size))
		return CL_OUT_OF_HOST_MEMORY;
	runtime_unlock();
	error = bundle_create(&bundle, program->source, program->source_size,
			      call->options ? call->options : "", headers, header_count);
	runtime_lock();
	if (error == -E2BIG)
		return refuse(CL_OUT_OF_RESOURCES, "the program has over %d headers or %u bytes",
			      BUNDLE_MAX_FILES, BUNDLE_MAX_BYTES);
	if (error)
		return refuse(CL_OUT_OF_HOST_MEMORY, "no memory for the program's headers");
	analyses_add_source(call, &bundle);
	analyses_start(call);
	call_start_bundle(call, &bundle,
			  call_bundle_for_parts(call, &bundle, &for_parts) ? &for_parts : NULL);
	analyses_wait(call);
	bundle_destroy(&for_parts);
	bundle_destroy(&bundle);
	return CL_SUCCESS;
}

static void start_from_binaries(struct build_call *call)
{
	struct program_device **entry;

	vector_for_each(entry, &call->entries)
		call_start_given(call, *entry, call->step);
}

struct build_notification {
	struct errand callback;
	build_callback notify;
	cl_program program;
	void *data;
};

static void run_notification(struct errand *callback)
{
	struct build_notification *notification =
		container_of(callback, struct build_notification, callback);

	notification->notify(notification->program, notification->data);
	runtime_lock();
	drop(notification->program);
	runtime_unlock();
	free(notification);
}

static void end_call(struct build_call *call, build_callback notify, void *data)
{
	struct build_notification notification = {
		{ .run = run_notification }, notify, call->program, data
	};

	if (notify && call->started) {
		hold(call->program);
		api_defer(must_copy(&notification, sizeof(notification)));
	}
	analyses_free(&call->analyses);
	vector_free(&call->entries);
}

static cl_int run_call(struct build_call *call, cl_uint device_count, const cl_device_id *devices,
		       const struct header_list *headers, build_callback notify, void *data)
{
	cl_program program = call->program;
	cl_int error = check_call(device_count, devices, notify, data);

	if (!error)
		error = choose_devices(call, device_count, devices);
	if (!error && program->kernel_count)
		error = refuse(CL_INVALID_OPERATION, "the program has kernels");
	if (!error && !program->source && !program->il.size &&
	    (program->linked || call->step == BUILD_COMPILE))
		error = refuse(CL_INVALID_OPERATION, "the program has no source");
	if (!error) {
		mark_building(call, true);
		if (program->source)
			error = start_from_source(call, headers->items, headers->count);
		else if (program->il.size)
			call_start_il(call);
		else
			start_from_binaries(call);
		if (!error)
			error = finish_entries(call);
		mark_building(call, false);
	}
	end_call(call, notify, data);
	return error;
}

cl_int clBuildProgram(cl_program program, cl_uint device_count, const cl_device_id *devices,
		      const char *options, build_callback notify, void *data)
{
	struct build_call call = { program, BUILD_EXECUTABLE, .options = options };
	API_CALL(devices, options);

	if (!handle_is(program, PROGRAM))
		return refuse_handle(PROGRAM);
	return run_call(&call, device_count, devices, &(struct header_list){}, notify, data);
}

cl_int clCompileProgram(cl_program program, cl_uint device_count, const cl_device_id *devices,
			const char *options, cl_uint header_count, const cl_program *headers,
			const char **header_names, build_callback notify, void *data)
{
	struct build_call call = { program, BUILD_COMPILE, .options = options };
	struct header_list embedded = {};
	cl_int error;
	API_CALL(devices, options, headers, header_names);

	api_reach((const void *const *)header_names, header_count);
	error = handle_check(program, PROGRAM);
	if (!error && (!header_count != !headers || !header_count != !header_names))
		error = refuse(CL_INVALID_VALUE,
			       "the headers, their names and their number disagree");
	for (cl_uint i = 0; !error && i < header_count; i++) {
		if (!handle_is(headers[i], PROGRAM) || !headers[i]->source || !header_names[i])
			error = refuse(CL_INVALID_VALUE, "header %u has no source or no name", i);
		else
			vector_push(&embedded, (struct bundle_file){ (char *)header_names[i],
								     headers[i]->source,
								     headers[i]->source_size });
	}
	if (!error)
		error = run_call(&call, device_count, devices, &embedded, notify, data);
	vector_free(&embedded);
	return error;
}

/* Adds the inputs' builds for the device to @builds: those of all inputs, or of none. */
static cl_int gather_inputs(const struct program_device *linked, cl_uint count,
			    const cl_program *inputs, struct build_list *builds)
{
	size_t found = 0;

	for (cl_uint i = 0; i < count; i++) {
		struct program_device *entry = program_device(inputs[i], linked->device);
		struct build *build =
			entry && entry->running == linked->running ? entry->build : NULL;

		if ((entry && entry->building) ||
		    (build && build->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE))
			return refuse(CL_INVALID_OPERATION,
				      "input %u is no compiled object or library", i);
		if (build) {
			vector_push(builds, build);
			found++;
		}
	}
	if (found && found < count)
		return refuse(CL_INVALID_OPERATION, "only some inputs are compiled for a device");
	return CL_SUCCESS;
}

static cl_int link_inputs(struct build_call *call, cl_uint count, const cl_program *inputs)
{
	struct build **next, **build;
	struct program_device **entry;
	struct build_list builds = {};
	cl_int error = CL_SUCCESS;

	for (cl_uint i = 0; !error && i < call->program->device_count; i++) {
		size_t before = builds.count;

		error = gather_inputs(&call->program->devices[i], count, inputs, &builds);
		if (builds.count > before)
			vector_push(&call->entries, &call->program->devices[i]);
	}
	if (!error && !builds.count)
		error = refuse(CL_INVALID_OPERATION, "no input is compiled");
	if (!error) {
		vector_for_each(build, &builds)
			object_get(&(*build)->object);
		next = builds.items;
		vector_for_each(entry, &call->entries) {
			if (!call_link_modules(call, *entry, next, count)) {
				call_start_entry(call, *entry,
						 &(struct build_input){ BUILD_LINK, call->options,
									.inputs = next,
									.input_count = count });
				call_link_parts(call, *entry, next, count);
			}
			analyses_add_link(call, *entry, next, count);
			next += count;
		}
		analyses_start(call);
		call_start_modules(call);
		analyses_wait(call);
		error = finish_entries(call);
		vector_for_each(build, &builds)
			object_put(&(*build)->object);
	}
	vector_free(&builds);
	return error;
}

cl_program clLinkProgram(cl_context context, cl_uint device_count, const cl_device_id *devices,
			 const char *options, cl_uint input_count, const cl_program *inputs,
			 build_callback notify, void *data, cl_int *errcode_ret)
{
	struct build_call call = { .step = BUILD_LINK, .options = options };
	cl_int error;
	API_CALL(devices, options, inputs, errcode_ret);

	error = handle_check(context, CONTEXT);
	if (!error)
		error = check_call(device_count, devices, notify, data);
	if (!error && (!input_count || !inputs))
		error = refuse(CL_INVALID_VALUE, "there is nothing to link");
	for (cl_uint i = 0; !error && i < input_count; i++)
		if (!handle_is(inputs[i], PROGRAM) || inputs[i]->context != context)
			error = refuse(CL_INVALID_PROGRAM, "input %u is no program of this context",
				       i);
	for (cl_uint i = 0; !error && i < device_count; i++)
		if (!context_device(context, devices[i]))
			error = refuse(CL_INVALID_DEVICE, "device %u is not one of the context's",
				       i);
	if (error)
		return created(NULL, error, errcode_ret);

	call.program = devices ? program_create(context, device_count, devices) :
				 program_create(context, context->device_count, context->devices);
	call.program->linked = true;
	error = link_inputs(&call, input_count, inputs);
	end_call(&call, notify, data);
	/* After a failed link, the program is the way to the log. */
	if (error && error != CL_LINK_PROGRAM_FAILURE) {
		drop(call.program);
		call.program = NULL;
	}
	if (errcode_ret)
		*errcode_ret = error;
	return call.program;
}
