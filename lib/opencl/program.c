// SPDX-License-Identifier: MIT
/* Creating programs, and asking about them. */
#include "opencl/program.h"

#include <stdlib.h>
#include <string.h>

void program_set_build(struct program_device *entry, struct build *build)
{
	if (entry->build)
		object_put(&entry->build->object);
	while (entry->inherited.count)
		object_put(&vector_pop(&entry->inherited)->object);
	vector_free(&entry->inherited);
	entry->build = build;
	bytes_free(&entry->saved);
}

static void destroy_program(struct object *object)
{
	cl_program program = handle_of(object, _cl_program);

	for (cl_uint i = 0; i < program->device_count; i++) {
		program_set_build(&program->devices[i], NULL);
		entry_forget_binary(&program->devices[i]);
		free(program->devices[i].options);
		free(program->devices[i].log);
		drop(program->devices[i].device);
	}
	free(program->source);
	bytes_free(&program->il);
	bytes_free(&program->specialized);
	drop(program->context);
	handle_free(program);
}

cl_program program_create(cl_context context, cl_uint device_count, const cl_device_id *devices)
{
	cl_program program =
		handle_create(sizeof(*program) + device_count * sizeof(struct program_device),
			      PROGRAM, destroy_program);

	program->context = hold(context);
	program->device_count = device_count;
	for (cl_uint i = 0; i < device_count; i++) {
		program->devices[i].device = hold(devices[i]);
		program->devices[i].running = context_device(context, devices[i]);
		program->devices[i].status = CL_BUILD_NONE;
	}
	return program;
}

struct program_device *program_device(cl_program program, cl_device_id device)
{
	for (; handle_is(device, DEVICE); device = device->parent)
		for (cl_uint i = 0; i < program->device_count; i++)
			if (program->devices[i].device == device)
				return &program->devices[i];
	return NULL;
}

struct build *program_executable(const struct program_device *entry)
{
	return !entry->building && entry->status == CL_BUILD_SUCCESS &&
			       entry->build->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE ?
		       entry->build :
		       NULL;
}

const struct kernel_list *program_kernels(cl_program program)
{
	for (cl_uint i = 0; i < program->device_count; i++)
		if (program_executable(&program->devices[i]))
			return &program->devices[i].build->kernels;
	return NULL;
}

static cl_int join_source(cl_uint count, const char **strings, const size_t *lengths,
			  struct bytes *source)
{
	if (!count || !strings)
		return refuse(CL_INVALID_VALUE, "there is no source");
	for (cl_uint i = 0; i < count; i++) {
		size_t length;

		if (!strings[i])
			return refuse(CL_INVALID_VALUE, "string %u is NULL", i);
		length = lengths && lengths[i] ? lengths[i] : strlen(strings[i]);
		if (length > BUNDLE_MAX_BYTES - source->size)
			return refuse(CL_OUT_OF_RESOURCES, "the source is longer than %u bytes",
				      BUNDLE_MAX_BYTES);
		/* A growing text is held twice for a moment. */
		if (check_host_memory(2 * (source->size + length)))
			return CL_OUT_OF_HOST_MEMORY;
		bytes_append(source, strings[i], length);
	}
	*(char *)bytes_reserve(source, 1) = '\0';
	return CL_SUCCESS;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
				     const size_t *lengths, cl_int *errcode_ret)
{
	struct bytes source = {};
	cl_program program;
	cl_int error;
	API_CALL(strings, lengths, errcode_ret);

	api_reach((const void *const *)strings, count);
	error = handle_check(context, CONTEXT);
	if (!error)
		error = join_source(count, strings, lengths, &source);
	if (error) {
		bytes_free(&source);
		return created(NULL, error, errcode_ret);
	}
	program = program_create(context, context->device_count, context->devices);
	program->source = source.data;
	program->source_size = source.size;
	return created(program, CL_SUCCESS, errcode_ret);
}

static cl_int start_loading(struct program_device *entry, const unsigned char *bytes, size_t size)
{
	cl_int error = bytes && size ? entry_take_binary(entry, bytes, size) :
				       refuse(CL_INVALID_VALUE, "a binary is empty");

	if (!error)
		entry->build = entry_start_binary(entry, BUILD_LOAD, NULL, false);
	return error;
}

/* A round trip: only the driver can tell whether a binary is one of its own. */
static cl_int load_binaries(cl_program program, const size_t *lengths,
			    const unsigned char **binaries, cl_int *binary_status)
{
	cl_int *statuses = must_zalloc(program->device_count * sizeof(*statuses));
	cl_int error = CL_SUCCESS;

	for (cl_uint i = 0; i < program->device_count; i++)
		statuses[i] = start_loading(&program->devices[i], binaries[i], lengths[i]);
	for (cl_uint i = 0; i < program->device_count; i++) {
		struct program_device *entry = &program->devices[i];

		if (entry->build)
			statuses[i] = build_wait(entry->build);
		if (entry->build && statuses[i])
			log_refusal(statuses[i], "%s refused the binary%s%s",
				    device_name(entry->running), *entry->build->log ? ": " : "",
				    entry->build->log);
		if (binary_status)
			binary_status[i] = statuses[i];
		if (!error)
			error = statuses[i];
	}
	free(statuses);
	return error;
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
				     const size_t *lengths, const unsigned char **binaries,
				     cl_int *binary_status, cl_int *errcode_ret)
{
	cl_program program;
	cl_int error;
	API_CALL(devices, lengths, binaries, binary_status, errcode_ret);

	api_reach((const void *const *)binaries, count);
	error = handle_check(context, CONTEXT);
	if (!error && (!count || !devices || !lengths || !binaries))
		error = refuse(CL_INVALID_VALUE, "devices, lengths or binaries are missing");
	for (cl_uint i = 0; !error && i < count; i++)
		if (!context_device(context, devices[i]))
			error = refuse(CL_INVALID_DEVICE, "device %u is not one of the context's",
				       i);
	if (error)
		return created(NULL, error, errcode_ret);
	program = program_create(context, count, devices);
	error = load_binaries(program, lengths, binaries, binary_status);
	if (error)
		drop(program);
	return created(program, error, errcode_ret);
}

cl_int clRetainProgram(cl_program program)
{
	API_CALL();

	return handle_retain(program, PROGRAM);
}

cl_int clReleaseProgram(cl_program program)
{
	API_CALL();

	return handle_release(program, PROGRAM);
}

/* As PoCL does, we ask no room for the devices after these; bfgminer leaves none. */
static cl_uint count_to_last_binary(cl_program program)
{
	cl_uint count = program->device_count;

	while (count && !program->devices[count - 1].build)
		count--;
	return count;
}

static cl_int answer_binaries(const struct query *query, cl_program program, bool sizes_only)
{
	size_t size = program->device_count * sizeof(void *);
	size_t room = min_u64(query->size, size) / sizeof(void *);
	cl_int error = CL_SUCCESS;

	_Static_assert(sizeof(size_t) == sizeof(void *), "both answers have one size");
	if (query->value && (!room || room < count_to_last_binary(program)))
		return refuse(CL_INVALID_VALUE, "the answer needs %zu bytes", size);
	if (query->size_ret)
		*query->size_ret = size;
	if (!sizes_only)
		api_reach(query->value, room);
	for (cl_uint i = 0; query->value && !error && i < room; i++) {
		const struct bytes *saved = &program->devices[i].saved;

		error = entry_save_binary(&program->devices[i]);
		if (sizes_only)
			((size_t *)query->value)[i] = saved->size;
		else if (saved->size && ((char **)query->value)[i])
			memcpy(((char **)query->value)[i], saved->data, saved->size);
	}
	return error;
}

static cl_int answer_devices(const struct query *query, cl_program program)
{
	struct device_list devices = {};
	cl_int error;

	for (cl_uint i = 0; i < program->device_count; i++)
		vector_push(&devices, program->devices[i].device);
	error = answer(query, devices.items, devices.count * sizeof(cl_device_id));
	vector_free(&devices);
	return error;
}

static cl_int answer_kernels(const struct query *query, cl_program program, bool count_only)
{
	const struct kernel_list *list = program_kernels(program);
	struct bytes names = {};
	cl_int error;

	if (!list)
		return refuse(CL_INVALID_PROGRAM_EXECUTABLE, "the program is not built");
	if (count_only)
		return answer_as(query, size_t, list->count);
	for (size_t i = 0; i < list->count; i++)
		bytes_printf(&names, i ? ";%s" : "%s", list->kernels[i].name);
	error = answer_string(query, names.data);
	bytes_free(&names);
	return error;
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t size, void *value,
			size_t *size_ret)
{
	const struct query query = { size, value, size_ret };
	API_CALL(value, size_ret);

	if (!handle_is(program, PROGRAM))
		return refuse_handle(PROGRAM);
	switch (name) {
	case CL_PROGRAM_REFERENCE_COUNT:
		return answer_as(&query, cl_uint, program->handle.references);
	case CL_PROGRAM_CONTEXT:
		return answer_as(&query, cl_context, program->context);
	case CL_PROGRAM_NUM_DEVICES:
		return answer_as(&query, cl_uint, program->device_count);
	case CL_PROGRAM_DEVICES:
		return answer_devices(&query, program);
	case CL_PROGRAM_SOURCE:
		return answer_string(&query, program->source);
	case CL_PROGRAM_IL:
		return answer(&query, program->il.data, program->il.size);
	case CL_PROGRAM_BINARY_SIZES:
	case CL_PROGRAM_BINARIES:
		return answer_binaries(&query, program, name == CL_PROGRAM_BINARY_SIZES);
	case CL_PROGRAM_NUM_KERNELS:
	case CL_PROGRAM_KERNEL_NAMES:
		return answer_kernels(&query, program, name == CL_PROGRAM_NUM_KERNELS);
	case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
	case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
		return answer_as(&query, cl_bool, CL_FALSE);
	default:
		return refuse_query(name);
	}
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name,
			     size_t size, void *value, size_t *size_ret)
{
	const struct query query = { size, value, size_ret };
	struct program_device *entry;
	API_CALL(value, size_ret);

	if (!handle_is(program, PROGRAM))
		return refuse_handle(PROGRAM);
	entry = program_device(program, device);
	if (!entry)
		return refuse(CL_INVALID_DEVICE, "the device is not one of the program's");
	switch (name) {
	case CL_PROGRAM_BUILD_STATUS:
		return answer_as(&query, cl_build_status,
				 entry->building ? CL_BUILD_IN_PROGRESS : entry->status);
	case CL_PROGRAM_BUILD_OPTIONS:
		return answer_string(&query, entry->options);
	case CL_PROGRAM_BUILD_LOG:
		return answer_string(&query, entry->log);
	case CL_PROGRAM_BINARY_TYPE:
		return answer_as(&query, cl_program_binary_type,
				 entry->build ? entry->build->type : CL_PROGRAM_BINARY_TYPE_NONE);
	case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
		return answer_as(&query, size_t, entry->build ? entry->build->globals_size : 0);
	default:
		return refuse_query(name);
	}
}
