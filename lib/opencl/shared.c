// SPDX-License-Identifier: MIT
/* Allocating, freeing and asking about shared memory. No device hears of any before it is used. */
#include "opencl/shared.h"

#include <string.h>

#include "protocol/addresses.h"
#include "runtime/graph/loan.h"

#define PLACEMENT_FLAGS \
	(CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL)

struct request {
	cl_context context;
	cl_device_id device;
	enum allocation_kind kind;
	cl_unified_shared_memory_type_intel type;
	cl_mem_flags kernel_access;
	cl_mem_alloc_flags_intel flags;
	size_t size;
	cl_uint alignment;
};

bool context_has_shared_memory(cl_context context)
{
	for (cl_uint i = 0; i < context->device_count; i++)
		if (context->devices[i]->limits.shared_memory)
			return true;
	return false;
}

cl_int device_check_shared_memory(cl_device_id device)
{
	if (device->limits.shared_memory)
		return CL_SUCCESS;
	return refuse(CL_INVALID_OPERATION, "the device has no shared memory");
}

struct shared_memory *shared_find(cl_context context, const void *pointer)
{
	struct allocation *allocation = allocation_at(pointer);

	if (!allocation || allocation->is_freed || shared_of(allocation)->context != context)
		return NULL;
	return shared_of(allocation);
}

static void destroy_shared(struct object *object)
{
	struct shared_memory *shared = container_of(object, struct shared_memory, object);

	mappings_forget(&shared->mappings, &shared->allocation.memory);
	allocation_destroy(&shared->allocation);
	if (shared->device)
		drop(shared->device);
	drop(shared->context);
	free(shared);
}

static cl_int check_request(const struct request *request)
{
	cl_context context = request->context;

	if (!handle_is(context, CONTEXT))
		return refuse_handle(CONTEXT);
	if ((request->device || request->kind == ALLOCATION_DEVICE) &&
	    !context_device(context, request->device))
		return refuse(CL_INVALID_DEVICE, "the device is not of the context");
	if (request->device ? !request->device->limits.shared_memory :
			      !context_has_shared_memory(context))
		return refuse(CL_INVALID_OPERATION, "no such device has shared memory");
	if (request->alignment & (request->alignment - 1) || request->alignment > SHARED_UNIT)
		return refuse(CL_INVALID_VALUE, "the alignment must be a power of two up to %zu",
			      SHARED_UNIT);
	return mem_check_size(context, request->size, CL_INVALID_BUFFER_SIZE) ?:
										check_host_memory(0);
}

/* The program cannot be told why, so a cause that is not its own is always logged. */
static cl_int refuse_mapping(int cause, size_t size)
{
	if (cause == ENOMEM)
		return refuse(CL_OUT_OF_HOST_MEMORY, "no memory for %zu shared bytes", size);
	log_line("cannot allocate %zu bytes of shared memory from %#llx to %#llx: %s", size,
		 SHARED_START, SHARED_END,
		 cause == EEXIST ? "the program has a mapping of its own there" :
		 cause == ENOSPC ? "all addresses are taken" :
				   strerror(cause));
	return CL_OUT_OF_RESOURCES;
}

static void *allocate(const struct request *request, cl_int *errcode_ret)
{
	cl_int error = check_request(request);
	struct shared_memory *shared;
	int cause;

	if (error)
		return returned(NULL, error, errcode_ret);
	shared = must_zalloc(sizeof(*shared));
	object_init(&shared->object, destroy_shared);
	cause = allocation_init(&shared->allocation, &shared->object, request->kind, request->size,
				mem_kernel_access(request->kernel_access),
				request->context->devices[0]->described);
	if (cause) {
		free(shared);
		return returned(NULL, refuse_mapping(cause, request->size), errcode_ret);
	}
	shared->context = hold(request->context);
	shared->device = request->device ? hold(request->device) : NULL;
	shared->type = request->type;
	shared->flags = request->flags;
	list_append(&shared->context->allocations, &shared->in_context);
	return returned(shared->allocation.memory.address, CL_SUCCESS, errcode_ret);
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
	struct request request = { context, .type = CL_MEM_TYPE_UNKNOWN_INTEL,
				   .kernel_access = flags & KERNEL_ACCESS_FLAGS, .size = size,
				   .alignment = alignment };
	API_CALL();

	if (flags & ~(cl_svm_mem_flags)(KERNEL_ACCESS_FLAGS | CL_MEM_SVM_FINE_GRAIN_BUFFER) ||
	    request.kernel_access & (request.kernel_access - 1)) {
		log_refusal(CL_INVALID_VALUE,
			    "the flags %#lx are unknown, exclusive, or ask for atomics", flags);
		return NULL;
	}
	request.kind = flags & CL_MEM_SVM_FINE_GRAIN_BUFFER || loans_are_wanted() ?
			       ALLOCATION_FINE :
			       ALLOCATION_COARSE;
	return allocate(&request, NULL);
}

static cl_int take_properties(struct request *request, const cl_mem_properties_intel *properties)
{
	cl_mem_alloc_flags_intel known = CL_MEM_ALLOC_WRITE_COMBINED_INTEL;

	if (!properties || !properties[0])
		return CL_SUCCESS;
	if (properties[0] != CL_MEM_ALLOC_FLAGS_INTEL || properties[2])
		return refuse(CL_INVALID_PROPERTY, "the only property is CL_MEM_ALLOC_FLAGS_INTEL");
	if (request->type == CL_MEM_TYPE_SHARED_INTEL)
		known |= PLACEMENT_FLAGS;
	request->flags = properties[1];
	if (request->flags & ~known || (request->flags & PLACEMENT_FLAGS) == PLACEMENT_FLAGS)
		return refuse(CL_INVALID_PROPERTY, "the flags %#lx do not suit this allocation",
			      request->flags);
	return CL_SUCCESS;
}

static void *allocate_unified(struct request request, const cl_mem_properties_intel *properties,
			      cl_int *errcode_ret)
{
	cl_int error = take_properties(&request, properties);

	return error ? returned(NULL, error, errcode_ret) : allocate(&request, errcode_ret);
}

void *clHostMemAllocINTEL(cl_context context, const cl_mem_properties_intel *properties,
			  size_t size, cl_uint alignment, cl_int *errcode_ret)
{
	API_CALL(properties, errcode_ret);

	return allocate_unified((struct request){ context, NULL, ALLOCATION_FINE,
						  CL_MEM_TYPE_HOST_INTEL, .size = size,
						  .alignment = alignment },
				properties, errcode_ret);
}

void *clDeviceMemAllocINTEL(cl_context context, cl_device_id device,
			    const cl_mem_properties_intel *properties, size_t size,
			    cl_uint alignment, cl_int *errcode_ret)
{
	API_CALL(properties, errcode_ret);

	return allocate_unified((struct request){ context, device, ALLOCATION_DEVICE,
						  CL_MEM_TYPE_DEVICE_INTEL, .size = size,
						  .alignment = alignment },
				properties, errcode_ret);
}

void *clSharedMemAllocINTEL(cl_context context, cl_device_id device,
			    const cl_mem_properties_intel *properties, size_t size,
			    cl_uint alignment, cl_int *errcode_ret)
{
	API_CALL(properties, errcode_ret);

	return allocate_unified((struct request){ context, device, ALLOCATION_FINE,
						  CL_MEM_TYPE_SHARED_INTEL, .size = size,
						  .alignment = alignment },
				properties, errcode_ret);
}

cl_int shared_check_start(cl_context context, const void *pointer)
{
	struct shared_memory *shared = shared_find(context, pointer);

	if (!pointer || (shared && shared->allocation.memory.address == pointer))
		return CL_SUCCESS;
	return refuse(CL_INVALID_VALUE, "no live allocation of the context begins at %p", pointer);
}

cl_int shared_free(cl_context context, void *pointer)
{
	cl_int error = handle_check(context, CONTEXT) ?: shared_check_start(context, pointer);
	struct shared_memory *shared;

	if (error || !pointer)
		return error;
	shared = shared_find(context, pointer);
	shared->allocation.is_freed = true;
	list_remove(&shared->in_context);
	object_put(&shared->object);
	return CL_SUCCESS;
}

void clSVMFree(cl_context context, void *pointer)
{
	API_CALL();

	if (shared_free(context, pointer) && !log_enabled())
		log_line("clSVMFree: no live allocation of the context begins at %p", pointer);
}

cl_int clMemFreeINTEL(cl_context context, void *pointer)
{
	API_CALL();

	return shared_free(context, pointer);
}

/* The program's reference is left, and the waiting call's. */
static bool is_unused(void *context)
{
	const struct shared_memory *shared = context;

	return shared->object.references <= 2 + shared->buffer_count + shared->allocation.pins;
}

cl_int clMemBlockingFreeINTEL(cl_context context, void *pointer)
{
	struct shared_memory *shared;
	cl_int error;
	API_CALL();

	error = handle_check(context, CONTEXT) ?: shared_check_start(context, pointer);
	if (error || !pointer)
		return error;
	shared = shared_find(context, pointer);
	object_get(&shared->object);
	runtime_wait(is_unused, shared);
	error = shared_free(context, pointer);
	object_put(&shared->object);
	return api_synchronise(error);
}

cl_int clGetMemAllocInfoINTEL(cl_context context, const void *pointer, cl_mem_info_intel name,
			      size_t size, void *value, size_t *size_ret)
{
	static const struct shared_memory none = { .type = CL_MEM_TYPE_UNKNOWN_INTEL };
	const struct query query = { size, value, size_ret };
	const struct shared_memory *shared;
	const struct memory *memory;
	API_CALL(value, size_ret);

	if (!handle_is(context, CONTEXT))
		return refuse_handle(CONTEXT);
	shared = shared_find(context, pointer) ?: &none;
	memory = &shared->allocation.memory;
	if (shared->type == none.type || pointer == memory->address + memory_size(memory))
		shared = &none;
	switch (name) {
	case CL_MEM_ALLOC_TYPE_INTEL:
		return answer_as(&query, cl_unified_shared_memory_type_intel, shared->type);
	case CL_MEM_ALLOC_BASE_PTR_INTEL:
		return answer_as(&query, void *, shared->allocation.memory.address);
	case CL_MEM_ALLOC_SIZE_INTEL:
		return answer_as(&query, size_t, memory_size(&shared->allocation.memory));
	case CL_MEM_ALLOC_DEVICE_INTEL:
		return answer_as(&query, cl_device_id, shared->device);
	case CL_MEM_ALLOC_FLAGS_INTEL:
		return answer_as(&query, cl_mem_alloc_flags_intel, shared->flags);
	default:
		return refuse_query(name);
	}
}
