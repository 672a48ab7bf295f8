// SPDX-License-Identifier: MIT
/* Kernels exist only here: a launch carries all of its arguments. */
#include <stdlib.h>
#include <string.h>

#include "opencl/mem.h"
#include "opencl/program.h"
#include "program/analysis/memo.h"
#include "runtime/shared/allocation.h"

cl_ulong kernel_local_memory(cl_kernel kernel, const struct kernel_info *info)
{
	cl_ulong size = info->limits.local_memory;

	for (size_t i = 0; i < info->limits.argument_count; i++)
		if (info->arguments[i].traits.kind == ARGUMENT_LOCAL &&
		    __builtin_add_overflow(size, kernel->arguments[i].number, &size))
			return CL_ULONG_MAX;
	return size;
}

static void destroy_kernel(struct object *object)
{
	cl_kernel kernel = handle_of(object, _cl_kernel);
	struct kernel *launched;

	for (size_t i = 0; kernel->arguments && i < kernel->info->limits.argument_count; i++)
		bytes_free(&kernel->arguments[i].value);
	free(kernel->arguments);
	bytes_free(&kernel->indirect.svm);
	bytes_free(&kernel->indirect.usm);
	vector_for_each(launched, &kernel->launched)
		footprint_memo_free(launched->memo);
	vector_free(&kernel->launched);
	kernel->program->kernel_count--;
	drop(kernel->program);
	handle_free(kernel);
}

const struct kernel_info *kernel_in_build(cl_kernel kernel, const struct build *build)
{
	const struct kernel_info *info = kernel_list_find(&build->kernels, kernel->info->name);

	return kernels_take_the_same(info, kernel->info) ? info : NULL;
}

cl_int kernel_for_queue(cl_kernel kernel, cl_command_queue queue, struct kernel **built)
{
	struct program_device *entry;
	const struct kernel_info *info;
	struct build *build;
	cl_int error;

	vector_for_each(*built, &kernel->launched)
		if ((*built)->build->device == queue->queue.device)
			return CL_SUCCESS;
	entry = program_serving(kernel->program, queue->device);
	if (!entry)
		return refuse(CL_INVALID_PROGRAM_EXECUTABLE,
			      "the kernel is not built for the device");
	error = program_build_on(kernel->program, entry, queue->queue.device, &build);
	if (error)
		return error;
	info = kernel_in_build(kernel, build);
	if (!info)
		return refuse(CL_INVALID_PROGRAM_EXECUTABLE,
			      "the device's build has no such kernel");
	*built = vector_push(&kernel->launched,
			     (struct kernel){ build, info,
					      analysis_kernel(build->analysis, info->name,
							      info->limits.argument_count),
					      NULL });
	return CL_SUCCESS;
}

/* A program cannot be rebuilt while it has kernels, so they can point into its builds. */
static cl_int create_kernel(cl_program program, const char *name, cl_kernel *result)
{
	cl_kernel kernel = handle_create(sizeof(*kernel), KERNEL, destroy_kernel);
	bool consistent = true;

	kernel->program = hold(program);
	program->kernel_count++;
	for (cl_uint i = 0; i < program->device_count; i++) {
		struct build *build = program_executable(&program->devices[i]);
		const struct kernel_info *info =
			build ? kernel_list_find(&build->kernels, name) : NULL;

		if (!kernel->info)
			kernel->info = info;
		if (build)
			consistent &= kernels_take_the_same(info, kernel->info);
	}
	if (!consistent || !kernel->info) {
		cl_int error = kernel->info ? CL_INVALID_KERNEL_DEFINITION : CL_INVALID_KERNEL_NAME;

		drop(kernel);
		return refuse(error, "kernel %s is missing, or differs between devices", name);
	}
	kernel->arguments =
		must_zalloc(kernel->info->limits.argument_count * sizeof(struct kernel_argument));
	*result = kernel;
	return CL_SUCCESS;
}

static cl_int check_built(cl_program program)
{
	if (!handle_is(program, PROGRAM))
		return refuse_handle(PROGRAM);
	if (!program_kernels(program))
		return refuse(CL_INVALID_PROGRAM_EXECUTABLE, "the program is not built");
	return CL_SUCCESS;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *errcode_ret)
{
	cl_kernel kernel = NULL;
	cl_int error;
	API_CALL(name, errcode_ret);

	error = check_built(program);
	if (!error)
		error = name ? create_kernel(program, name, &kernel) :
			       refuse(CL_INVALID_VALUE, "the kernel's name is NULL");
	return created(kernel, error, errcode_ret);
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *kernels,
				cl_uint *count_ret)
{
	const struct kernel_list *list;
	cl_uint count = 0;
	cl_int error;
	API_CALL(kernels, count_ret);

	error = check_built(program);
	if (error)
		return error;
	list = program_kernels(program);
	for (size_t i = 0; i < list->count; i++) {
		cl_kernel kernel = NULL;

		/* Those that differ between devices are left out. */
		if (create_kernel(program, list->kernels[i].name, &kernel))
			continue;
		if (kernels && count < room)
			kernels[count] = kernel;
		else
			drop(kernel);
		count++;
	}
	if (kernels && count > room) {
		while (room--)
			drop(kernels[room]);
		return refuse(CL_INVALID_VALUE, "there is no room for %u kernels", count);
	}
	if (count_ret)
		*count_ret = count;
	return CL_SUCCESS;
}

static void copy_indirect_access(struct indirect_access *to, const struct indirect_access *from)
{
	*to = (struct indirect_access){ .host = from->host,
					.device = from->device,
					.shared = from->shared };
	bytes_append(&to->svm, from->svm.data, from->svm.size);
	bytes_append(&to->usm, from->usm.data, from->usm.size);
}

cl_kernel clCloneKernel(cl_kernel source, cl_int *errcode_ret)
{
	cl_kernel clone = NULL;
	cl_int error;
	API_CALL(errcode_ret);

	error = handle_check(source, KERNEL);
	if (!error)
		error = create_kernel(source->program, source->info->name, &clone);
	for (size_t i = 0; !error && i < source->info->limits.argument_count; i++) {
		const struct kernel_argument *argument = &source->arguments[i];

		clone->arguments[i].set = argument->set;
		clone->arguments[i].number = argument->number;
		clone->arguments[i].pointer = argument->pointer;
		bytes_append(&clone->arguments[i].value, argument->value.data,
			     argument->value.size);
	}
	if (!error)
		copy_indirect_access(&clone->indirect, &source->indirect);
	return created(clone, error, errcode_ret);
}

cl_int clRetainKernel(cl_kernel kernel)
{
	API_CALL();

	return handle_retain(kernel, KERNEL);
}

cl_int clReleaseKernel(cl_kernel kernel)
{
	API_CALL();

	return handle_release(kernel, KERNEL);
}

static cl_int set_value(struct kernel_argument *argument, const struct argument_traits *traits,
			size_t size, const void *value)
{
	if (!value)
		return refuse(CL_INVALID_ARG_VALUE, "the value is NULL");
	if (!size || size < traits->min_size || size > traits->max_size)
		return refuse(CL_INVALID_ARG_SIZE, "the argument does not take %zu bytes", size);
	argument->value.size = 0;
	bytes_append(&argument->value, value, size);
	return CL_SUCCESS;
}

static cl_int set_local(struct kernel_argument *argument, size_t size, const void *value)
{
	if (value)
		return refuse(CL_INVALID_ARG_VALUE, "local memory takes no value");
	if (!size)
		return refuse(CL_INVALID_ARG_SIZE, "local memory needs a size");
	argument->number = size;
	return CL_SUCCESS;
}

static cl_int check_image_argument(const struct argument_traits *traits, cl_mem image)
{
	if ((traits->access == CL_KERNEL_ARG_ACCESS_READ_ONLY &&
	     (image->flags & CL_MEM_WRITE_ONLY)) ||
	    (traits->access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY &&
	     (image->flags & CL_MEM_READ_ONLY)))
		return refuse(CL_INVALID_ARG_VALUE, "the image's flags forbid the kernel's access");
	return CL_SUCCESS;
}

static cl_int set_object(cl_context context, struct kernel_argument *argument,
			 const struct argument_traits *traits, size_t size, const void *value)
{
	void *object = NULL;
	cl_int error;

	if (size != sizeof(object))
		return refuse(CL_INVALID_ARG_SIZE, "the argument is a handle, not %zu bytes", size);
	if (!value && traits->kind != ARGUMENT_BUFFER)
		return refuse(CL_INVALID_ARG_VALUE, "the value is NULL");
	if (value)
		memcpy(&object, value, sizeof(object));
	if (allocation_around(object))
		return refuse(CL_INVALID_MEM_OBJECT,
			      "a pointer to shared memory needs clSetKernelArgSVMPointer");

	if (traits->kind == ARGUMENT_SAMPLER) {
		if (!handle_is(object, SAMPLER) || ((cl_sampler)object)->context != context)
			return refuse(CL_INVALID_SAMPLER, "not a sampler of the kernel's context");
	} else if (object || traits->kind == ARGUMENT_IMAGE) {
		cl_mem mem = object;

		if (!handle_is(mem, MEM) || mem->context != context ||
		    mem_is_image(mem) != (traits->kind == ARGUMENT_IMAGE))
			return refuse(CL_INVALID_MEM_OBJECT, "not %s of the kernel's context",
				      traits->kind == ARGUMENT_IMAGE ? "an image" : "a buffer");
		error = mem_is_image(mem) ? check_image_argument(traits, mem) : CL_SUCCESS;
		if (error)
			return error;
		memory_prefetch(&mem->memory);
	}
	argument->number = object ? ((struct handle *)object)->object.id : 0;
	argument->pointer = NULL;
	return CL_SUCCESS;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
	const struct argument_traits *traits;
	struct kernel_argument *argument;
	cl_int error;
	API_CALL(value);

	if (!handle_is(kernel, KERNEL))
		return refuse_handle(KERNEL);
	if (index >= kernel->info->limits.argument_count)
		return refuse(CL_INVALID_ARG_INDEX, "%s has no argument %u", kernel->info->name,
			      index);
	traits = &kernel->info->arguments[index].traits;
	argument = &kernel->arguments[index];
	if (traits->kind == ARGUMENT_VALUE)
		error = set_value(argument, traits, size, value);
	else if (traits->kind == ARGUMENT_LOCAL)
		error = set_local(argument, size, value);
	else if (traits->kind == ARGUMENT_UNSUPPORTED)
		error = refuse(CL_INVALID_ARG_VALUE,
			       "pipes and device-side queues are not supported");
	else
		error = set_object(kernel->program->context, argument, traits, size, value);
	argument->set |= !error;
	return error;
}
