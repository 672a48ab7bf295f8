// SPDX-License-Identifier: MIT
/* Pointers to shared memory as a kernel's arguments, and the allocations that it reaches beyond those. */
#include <string.h>

#include "opencl/program.h"
#include "opencl/shared.h"

static cl_int check_kernel(cl_kernel kernel)
{
	if (!handle_is(kernel, KERNEL))
		return refuse_handle(KERNEL);
	if (!context_has_shared_memory(kernel->program->context))
		return refuse(CL_INVALID_OPERATION, "no device of the context has shared memory");
	return CL_SUCCESS;
}

static cl_int set_pointer(cl_kernel kernel, cl_uint index, const void *pointer)
{
	cl_int error = check_kernel(kernel);

	if (error)
		return error;
	if (index >= kernel->info->limits.argument_count)
		return refuse(CL_INVALID_ARG_INDEX, "%s has no argument %u", kernel->info->name,
			      index);
	if (kernel->info->arguments[index].traits.kind != ARGUMENT_BUFFER)
		return refuse(CL_INVALID_ARG_VALUE,
			      "argument %u of %s is no pointer to global or constant memory", index,
			      kernel->info->name);
	kernel->arguments[index] = (struct kernel_argument){ .set = true, .pointer = pointer };
	return CL_SUCCESS;
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void *pointer)
{
	API_CALL();

	return set_pointer(kernel, index, pointer);
}

cl_int clSetKernelArgMemPointerINTEL(cl_kernel kernel, cl_uint index, const void *pointer)
{
	API_CALL();

	return set_pointer(kernel, index, pointer);
}

static cl_int set_pointers(struct bytes *pointers, size_t size, const void *value)
{
	if (size % sizeof(void *) || (size && !value))
		return refuse(CL_INVALID_VALUE, "%zu bytes are no list of pointers", size);
	if (check_host_memory(size))
		return CL_OUT_OF_HOST_MEMORY;
	pointers->size = 0;
	bytes_append(pointers, value, size);
	return CL_SUCCESS;
}

static cl_int set_flag(bool *flag, size_t size, const cl_bool *value)
{
	if (size != sizeof(*value) || !value)
		return refuse(CL_INVALID_VALUE, "the value must be a cl_bool");
	*flag = *value;
	return CL_SUCCESS;
}

static cl_int refuse_system_memory(size_t size, const cl_bool *value)
{
	bool is_wanted = false;
	cl_int error = set_flag(&is_wanted, size, value);

	return is_wanted ? refuse(CL_INVALID_OPERATION, "no device reaches the system's memory") :
			   error;
}

/* DPC++ sets these in every context of a platform that has the extension. */
static bool is_indirect_flag(cl_kernel_exec_info name)
{
	return name >= CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL &&
	       name <= CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL;
}

cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t size,
			   const void *value)
{
	cl_int error;
	API_CALL(value);

	error = is_indirect_flag(name) ? handle_check(kernel, KERNEL) : check_kernel(kernel);
	if (error)
		return error;
	switch (name) {
	case CL_KERNEL_EXEC_INFO_SVM_PTRS:
		return set_pointers(&kernel->indirect.svm, size, value);
	case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL:
		return set_pointers(&kernel->indirect.usm, size, value);
	case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL:
		return set_flag(&kernel->indirect.host, size, value);
	case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL:
		return set_flag(&kernel->indirect.device, size, value);
	case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
		return set_flag(&kernel->indirect.shared, size, value);
	case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
		return refuse_system_memory(size, value);
	default:
		return refuse(CL_INVALID_VALUE, "a kernel has no setting %#x", name);
	}
}

/* Guarded by the lock, and kept to spare each launch an allocation. */
static struct {
	vector(struct memory *) memories;
	uint64_t id;
} reach_set;

static void reach(struct allocation *allocation)
{
	if (!allocation || shared_of(allocation)->listed_in == reach_set.id)
		return;
	shared_of(allocation)->listed_in = reach_set.id;
	vector_push(&reach_set.memories, &allocation->memory);
}

/* Any word may be a pointer, even in a packed structure. */
static void reach_words(const char *bytes, size_t size, size_t step)
{
	for (size_t at = 0; at + sizeof(void *) <= size; at += step) {
		void *pointer;

		memcpy(&pointer, bytes + at, sizeof(pointer));
		reach(allocation_at(pointer));
	}
}

static bool allows(const struct indirect_access *indirect, const struct shared_memory *shared)
{
	return (shared->type == CL_MEM_TYPE_HOST_INTEL && indirect->host) ||
	       (shared->type == CL_MEM_TYPE_DEVICE_INTEL && indirect->device) ||
	       (shared->type == CL_MEM_TYPE_SHARED_INTEL && indirect->shared);
}

/* Its pointer arguments count as whole already. */
static void reach_indirectly(cl_kernel kernel, const struct argument *arguments)
{
	const struct indirect_access *indirect = &kernel->indirect;
	struct shared_memory *shared;

	for (size_t i = 0; i < kernel->info->limits.argument_count; i++)
		if (arguments[i].kind == ARGUMENT_VALUE)
			reach_words(arguments[i].value, arguments[i].size, 1);
	reach_words(indirect->svm.data, indirect->svm.size, sizeof(void *));
	reach_words(indirect->usm.data, indirect->usm.size, sizeof(void *));
	if (indirect->host || indirect->device || indirect->shared)
		list_for_each(shared, &kernel->program->context->allocations, in_context)
			if (allows(indirect, shared))
				reach(&shared->allocation);
}

static void resolve_pointer(struct argument *argument)
{
	struct allocation *allocation = allocation_at(argument->pointer);

	argument->memory = allocation ? &allocation->memory : NULL;
}

/* False if one of them is neither NULL nor in an allocation. */
static bool resolve_inner_pointers(const struct kernel *built, bool has_addresses,
				   struct argument *arguments)
{
	const struct inner_pointer *inner;
	size_t count = analysis_inner_pointers(built->analysis, &inner);

	for (size_t i = 0; i < count; i++, inner++) {
		const struct argument *holder = &arguments[inner->argument];
		struct argument *next = &arguments[built->info->limits.argument_count + i];

		if (!has_addresses || holder->kind != ARGUMENT_VALUE ||
		    inner->byte + sizeof(next->pointer) > holder->size)
			return false;
		memcpy(&next->pointer, (const char *)holder->value + inner->byte,
		       sizeof(next->pointer));
		resolve_pointer(next);
		if (next->pointer && !next->memory)
			return false;
	}
	return true;
}

/* Over an allocation, a buffer is a pointer like any other, and may lead beyond its own bytes. */
static void resolve_buffer(struct argument *argument)
{
	const struct memory *buffer = argument->memory;

	if (!allocation_of(buffer))
		return;
	argument->pointer = buffer->root->address + buffer->box.offset;
	if (memory_size(buffer) < memory_size(buffer->root))
		reach(allocation_of(buffer));
}

cl_int kernel_resolve_pointers(cl_kernel kernel, const struct kernel *built, cl_device_id device,
			       struct argument *arguments, struct reach_list *reached)
{
	bool has_addresses = device->limits.shared_memory, is_astray;

	reach_set.memories.count = 0;
	reach_set.id++;
	for (size_t i = 0; i < kernel->info->limits.argument_count; i++) {
		struct argument *argument = &arguments[i];

		if (argument->pointer && !has_addresses)
			return device_check_shared_memory(device);
		if (argument->pointer)
			resolve_pointer(argument);
		else if (argument->kind == ARGUMENT_BUFFER && argument->memory && has_addresses)
			resolve_buffer(argument);
	}
	is_astray = !resolve_inner_pointers(built, has_addresses, arguments);
	if (has_addresses && !list_empty(&kernel->program->context->allocations) &&
	    (is_astray || analysis_follows_pointers(built->analysis)))
		reach_indirectly(kernel, arguments);
	*reached = (struct reach_list){ reach_set.memories.items, reach_set.memories.count,
					is_astray };
	return CL_SUCCESS;
}
