// SPDX-License-Identifier: MIT
/* What buffers and images share. */
#include "opencl/mem.h"

#include "opencl/shared.h"
#include "runtime/memory/directory.h"
#include "runtime/plan/planner.h"
#include "runtime/shared/refresh.h"

static bool several(cl_mem_flags flags)
{
	return flags & (flags - 1);
}

static cl_int inherit_flags(cl_mem_flags *flags, cl_mem_flags parent)
{
	cl_mem_flags kernel = *flags & KERNEL_ACCESS_FLAGS, host = *flags & HOST_ACCESS_FLAGS;
	cl_mem_flags parent_kernel = parent & (CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY);
	cl_mem_flags parent_host = parent & HOST_ACCESS_FLAGS;

	if (*flags & HOST_POINTER_FLAGS)
		return refuse(CL_INVALID_VALUE, "a view takes no host pointer flags");
	if ((kernel && parent_kernel && kernel != parent_kernel) ||
	    (host && parent_host && host != parent_host && host != CL_MEM_HOST_NO_ACCESS))
		return refuse(CL_INVALID_VALUE, "a view cannot allow more than its buffer does");
	*flags |= (kernel ? 0 : parent & KERNEL_ACCESS_FLAGS) | (host ? 0 : parent_host) |
		  (parent & HOST_POINTER_FLAGS);
	return CL_SUCCESS;
}

cl_int mem_check_flags(cl_mem_flags *flags, const void *host_ptr, cl_mem parent)
{
	if (*flags & ~KNOWN_FLAGS)
		return refuse(CL_INVALID_VALUE, "unknown memory flags in %#lx", *flags);
	if (several(*flags & KERNEL_ACCESS_FLAGS) || several(*flags & HOST_ACCESS_FLAGS) ||
	    ((*flags & CL_MEM_USE_HOST_PTR) && several(*flags & HOST_POINTER_FLAGS)))
		return refuse(CL_INVALID_VALUE, "the memory flags %#lx exclude each other", *flags);
	if (parent)
		return inherit_flags(flags, parent->flags);
	if (!host_ptr != !(*flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)))
		return refuse(
			CL_INVALID_HOST_PTR,
			"a host pointer goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR");
	if (!*flags)
		*flags = CL_MEM_READ_WRITE;
	return CL_SUCCESS;
}

cl_int mem_check_properties(const cl_mem_properties *properties)
{
	if (properties && *properties)
		return refuse(CL_INVALID_PROPERTY, "memory property %#lx is unknown", *properties);
	return CL_SUCCESS;
}

cl_int mem_check_size(cl_context context, size_t size, cl_int error)
{
	for (cl_uint i = 0; size && i < context->device_count; i++)
		if (size <= context->devices[i]->limits.max_allocation)
			return CL_SUCCESS;
	return refuse(error, "no device of the context allocates %zu bytes", size);
}

/* On a driver that computes in place, the program may have looked for them in its own memory. */
static void warn_of_unread_writes(struct memory *root)
{
	uint64_t size = box_size(&root->box);
	uint64_t held = directory_bytes_held(root, &root->box, root->planner->host);

	if (held < size)
		log_line(
			"a CL_MEM_USE_HOST_PTR buffer is released, and %lu of its %lu bytes may be newer on a device than at %p; a program that reads them there must map them, or run with SNUCL_HOST_MEMORY=shared",
			size - held, size, root->host.bytes);
}

static void destroy_mem(struct object *object)
{
	cl_mem mem = handle_of(object, _cl_mem);

	if (mem->flags & CL_MEM_USE_HOST_PTR && !mem->memory.parent && !mem_is_image(mem) &&
	    !mem->was_read && log_enabled())
		warn_of_unread_writes(&mem->memory);
	mappings_forget(&mem->mappings, &mem->memory);
	if (mem->memory.parent && !mem->parent)
		shared_of(allocation_of(&mem->memory))->buffer_count--;
	if (mem->pinned)
		allocation_unpin(mem->pinned);
	destructors_run(&mem->destructors, mem, mem->context);
	memory_destroy(&mem->memory);
	drop(mem->context);
	handle_free(mem);
}

static cl_mem create(cl_context context, cl_mem_flags flags, const struct memory_layout *layout,
		     const struct box *box, struct memory *parent)
{
	cl_mem mem = handle_create(sizeof(*mem), MEM, destroy_mem);

	mem->context = hold(context);
	mem->flags = flags;
	list_init(&mem->destructors);
	memory_init(&mem->memory, &mem->handle.object, runtime_planner(), layout, box, parent);
	mem->memory.layout.flags = mem_kernel_access(flags);
	mem->host_box = mem->memory.box;
	handle_publish(mem);
	return mem;
}

cl_mem mem_create(cl_context context, cl_mem_flags flags, const struct memory_layout *layout,
		  const struct box *box, cl_mem parent)
{
	cl_mem mem = create(context, flags, layout, box, parent ? &parent->memory : NULL);

	mem->parent = parent;
	return mem;
}

cl_mem mem_create_over(cl_context context, cl_mem_flags flags, const struct memory_layout *layout,
		       const struct box *box, struct memory *allocation)
{
	shared_of(allocation_of(allocation))->buffer_count++;
	return create(context, flags, layout, box, allocation);
}

cl_int mem_fill(cl_mem mem, void *host_ptr, const struct box *host_box)
{
	if (mem->flags & CL_MEM_USE_HOST_PTR && host_ptr) {
		mem->pinned = allocation_at(host_ptr);
		if (mem->pinned && mem->pinned->kind == ALLOCATION_FINE)
			allocation_pin(mem->pinned);
		else
			mem->pinned = NULL;
		mem->host_box = *host_box;
		host_copy_borrow(&mem->memory, host_ptr, host_box);
	} else if (host_ptr && !host_copy_fill(&mem->memory, host_ptr, host_box)) {
		return refuse(CL_OUT_OF_HOST_MEMORY, "no memory for a copy of the host data");
	}
	return CL_SUCCESS;
}

struct memory **memories_of(const cl_mem *mems, size_t count)
{
	struct memory **memories = must_zalloc(count * sizeof(*memories));

	for (size_t i = 0; i < count; i++)
		memories[i] = &mems[i]->memory;
	return memories;
}

cl_int mem_check_use(cl_command_queue queue, cl_mem mem, bool image)
{
	const struct device_limits *limits = &queue->device->limits;

	if (!handle_is(mem, MEM) || mem_is_image(mem) != image)
		return refuse(CL_INVALID_MEM_OBJECT, "not a live %s", image ? "image" : "buffer");
	if (mem->context != queue->context)
		return refuse(CL_INVALID_CONTEXT, "the memory object is of another context");
	if (mem->memory.layout.origin % limits->base_alignment)
		return refuse(CL_MISALIGNED_SUB_BUFFER_OFFSET,
			      "this device needs sub-buffers at multiples of %zu bytes",
			      limits->base_alignment);
	/* With one device, creation has checked all this. */
	if (image && mem->context->device_count > 1)
		return image_check_device(queue->device, &mem->memory.layout);
	return CL_SUCCESS;
}

cl_int mem_check_host_access(cl_mem mem, bool reads, bool writes)
{
	if ((reads && (mem->flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS))) ||
	    (writes && (mem->flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS))))
		return refuse(CL_INVALID_OPERATION, "the memory's host access flags forbid that");
	return CL_SUCCESS;
}

cl_int clRetainMemObject(cl_mem mem)
{
	API_CALL();

	return handle_retain(mem, MEM);
}

cl_int clReleaseMemObject(cl_mem mem)
{
	API_CALL();

	if (handle_is(mem, MEM) && mem->handle.references == 1)
		mem->memory.abandoned = true;
	return handle_release(mem, MEM);
}

cl_int clSetMemObjectDestructorCallback(cl_mem mem, void(CL_CALLBACK *notify)(cl_mem, void *),
					void *data)
{
	API_CALL();

	if (!handle_is(mem, MEM))
		return refuse_handle(MEM);
	if (!notify)
		return refuse(CL_INVALID_VALUE, "the callback is NULL");
	destructors_add(&mem->destructors, (void (*)(void *, void *))notify, data);
	return CL_SUCCESS;
}

static void *host_pointer_of(cl_mem mem)
{
	const struct memory *root = mem->memory.root;

	if (!(mem->flags & CL_MEM_USE_HOST_PTR))
		return NULL;
	return (root->address ?: root->host.bytes) + mem->host_box.offset;
}

cl_int clGetMemObjectInfo(cl_mem mem, cl_mem_info name, size_t size, void *value, size_t *size_ret)
{
	const struct query query = { size, value, size_ret };
	API_CALL(value, size_ret);

	if (!handle_is(mem, MEM))
		return refuse_handle(MEM);
	switch (name) {
	case CL_MEM_TYPE:
		return answer_as(&query, cl_mem_object_type, mem->memory.layout.type);
	case CL_MEM_FLAGS:
		return answer_as(&query, cl_mem_flags, mem->flags);
	case CL_MEM_SIZE:
		return answer_as(&query, size_t,
				 mem_is_image(mem) ? mem->slice_pitch * mem->memory.box.slices :
						     mem->memory.layout.size);
	case CL_MEM_HOST_PTR:
		return answer_as(&query, void *, host_pointer_of(mem));
	case CL_MEM_MAP_COUNT:
		return answer_as(&query, cl_uint, mem->mappings.count);
	case CL_MEM_REFERENCE_COUNT:
		return answer_as(&query, cl_uint, mem->handle.references);
	case CL_MEM_CONTEXT:
		return answer_as(&query, cl_context, mem->context);
	case CL_MEM_ASSOCIATED_MEMOBJECT:
		return answer_as(&query, cl_mem, mem->parent);
	case CL_MEM_OFFSET:
		return answer_as(&query, size_t, mem->memory.layout.origin);
	case CL_MEM_USES_SVM_POINTER:
		return answer_as(&query, cl_bool,
				 allocation_of(&mem->memory) && !mem_is_image(mem));
	case CL_MEM_PROPERTIES:
		return answer(&query, &(cl_mem_properties){ 0 },
			      mem->has_properties ? sizeof(cl_mem_properties) : 0);
	default:
		return refuse_query(name);
	}
}
