// SPDX-License-Identifier: MIT
/* Buffers, images and their views on the driver. */
#include "worker/memory.h"

#include <stdlib.h>
#include <string.h>

#include "protocol/addresses.h"
#include "worker/lane.h"
#include "worker/svm/svm.h"

/* Smaller buffers are not worth a mapping of their own. */
#define MIN_REGION_SIZE (256 * KiB)

/* A driver takes longer over a small buffer than over a launch, so some are kept. */
#define MAX_SPARE_SIZE (64 * KiB)
#define MAX_SPARE_BYTES (16 * MiB)
#define MIN_SPARE_COST (4 * KiB)

struct spare {
	cl_mem handle;
	char *storage;
};

DEFINE_VECTOR(spare_stack, struct spare);

/* For each size, a struct spare_stack. */
static struct table spares;
static size_t spare_bytes;

static bool keep_spare(struct memory *memory)
{
	size_t size = memory->definition.size, cost = max_u64(size, MIN_SPARE_COST);
	struct spare_stack *stack = table_get(&spares, size);

	if (memory->definition.address || memory->untouched || memory->parent ||
	    memory_is_image(memory) || size > MAX_SPARE_SIZE ||
	    spare_bytes + cost > MAX_SPARE_BYTES)
		return false;
	if (!stack) {
		stack = must_zalloc(sizeof(*stack));
		table_add(&spares, size, stack);
	}
	vector_push(stack, (struct spare){ memory->handle, memory->storage });
	memory->storage = NULL;
	spare_bytes += cost;
	return true;
}

static bool take_spare(struct memory *memory)
{
	size_t size = memory->definition.size;
	struct spare_stack *stack = table_get(&spares, size);

	if (memory->definition.address || !stack || !stack->count)
		return false;
	spare_bytes -= max_u64(size, MIN_SPARE_COST);
	memory->storage = vector_last(stack)->storage;
	memory->handle = vector_pop(stack).handle;
	return true;
}

static char *address_of(const struct memory *memory)
{
	return (char *)(uintptr_t)memory->definition.address;
}

static char *map_at_address(const struct memory *memory)
{
	size_t size = memory->definition.size;
	char *address = address_of(memory);
	int error = shared_map(address, size, PROT_READ | PROT_WRITE);

	if (error) {
		notice("cannot map %zu bytes of shared memory at %p: %s", size, address,
		       error == EEXIST ? "the driver uses that address" : strerror(error));
		return NULL;
	}
	/* As for any region; see fabric_map_private(). */
	madvise(address, shared_extent(size), MADV_DONTFORK);
	if (size >= 2 * MiB)
		madvise(address, shared_extent(size), MADV_HUGEPAGE);
	return address;
}

static void free_storage(struct memory *memory)
{
	if (memory->storage && address_of(memory))
		munmap(memory->storage, shared_extent(memory->definition.size));
	else if (memory->storage && memory->definition.size >= MIN_REGION_SIZE)
		fabric_unmap_region(memory->storage, memory->definition.size);
	else
		free(memory->storage);
	memory->storage = NULL;
}

static bool has_tasks(const struct memory *memory)
{
	unsigned int users = memory->object.users;
	struct memory *view;

	list_for_each(view, &memory->views, sibling)
		users -= !has_tasks(view);
	return users;
}

static struct memory *sibling_at(const struct list *node)
{
	return container_of(node, struct memory, sibling);
}

static bool is_overlapped_by_younger(const struct memory *view)
{
	const struct msg_memory *own = &view->definition;

	for (struct list *at = view->sibling.next; at != &view->parent->views; at = at->next) {
		const struct memory *other = sibling_at(at);
		uint64_t origin = other->definition.origin;

		if (other->handle && origin < own->origin + own->size &&
		    own->origin < origin + other->definition.size)
			return true;
	}
	return false;
}

static void evict(struct memory *memory);

/* NVIDIA's driver may crash unless sub-buffers that overlap are released youngest first. */
static void evict_younger(struct memory *view)
{
	if (worker.shares_memory || !is_overlapped_by_younger(view))
		return;
	for (struct list *at = view->parent->views.prev; at != &view->sibling; at = at->prev)
		if (!has_tasks(sibling_at(at)))
			evict(sibling_at(at));
}

static void evict(struct memory *memory)
{
	struct memory *view;

	if (memory->parent && memory->handle)
		evict_younger(memory);
	list_for_each(view, &memory->views, sibling)
		evict(view);
	if (memory->handle && !keep_spare(memory))
		cl->clReleaseMemObject(memory->handle);
	if (memory->slab)
		slab_put(memory->slab);
	memory->handle = NULL;
	memory->slab = NULL;
	memory->evictions++;
	memory->untouched = false;
	free_storage(memory);
}

static void destroy_memory(struct object *object)
{
	struct memory *memory = container_of(object, struct memory, object);

	evict(memory);
	list_remove(&memory->sibling);
	if (memory->parent)
		memory->parent->object.users--;
	free(memory);
}

static const struct object_type memory_type = { destroy_memory };

bool on_memory(struct link *link, struct reader *body)
{
	const struct msg_memory *definition = take(body, struct msg_memory);
	struct memory *parent = definition ? object_find(definition->parent, &memory_type) : NULL;
	struct memory *memory;

	/* The deepest view is an image of a sub-buffer. */
	if (!definition || (definition->parent && !parent) ||
	    (parent && parent->parent && parent->parent->parent) ||
	    (definition->address && !shared_fits(definition->address, definition->size)) ||
	    (definition->type != CL_MEM_OBJECT_BUFFER &&
	     (!definition->pixel_size || !definition->row_pitch || !definition->slice_pitch)))
		return false;
	if (definition->address && !worker.takes_addresses && !worker.has_slabs) {
		if (!steering_suits(worker.device))
			return false;
		worker.has_slabs = true;
	}
	memory = must_zalloc(sizeof(*memory));
	memory->definition = *definition;
	memory->parent = parent;
	list_init(&memory->views);
	list_init(&memory->sibling);
	if (parent) {
		list_append(&parent->views, &memory->sibling);
		parent->object.users++;
	}
	return object_add(definition->id, &memory->object, &memory_type);
}

bool on_evict(struct link *link, struct reader *body)
{
	struct memory *memory = object_find(take_u64(body), &memory_type);

	/* The library does not wait for a kernel that has it as an unused argument. */
	if (memory && !has_tasks(memory))
		evict(memory);
	return memory;
}

static cl_int create_buffer(struct memory *memory)
{
	cl_mem_flags flags = CL_MEM_READ_WRITE;
	size_t size = memory->definition.size;
	cl_int error;

	if (worker.has_slabs && address_of(memory)) {
		memory->handle = slab_make_buffer(address_of(memory), size, &memory->slab);
		return memory->handle ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE;
	}
	if (take_spare(memory))
		return CL_SUCCESS;
	if (worker.shares_memory) {
		if (address_of(memory))
			memory->storage = map_at_address(memory);
		else if (size >= MIN_REGION_SIZE)
			memory->storage = fabric_map_private(size);
		else
			memory->storage =
				aligned_alloc(worker.alignment, ALIGN_UP(size, worker.alignment));
		if (!memory->storage)
			return CL_MEM_OBJECT_ALLOCATION_FAILURE;
		flags |= CL_MEM_USE_HOST_PTR;
	}
	memory->handle = cl->clCreateBuffer(worker.context, flags, size, memory->storage, &error);
	if (error)
		free_storage(memory);
	memory->untouched = !error && !memory->storage;
	return error;
}

static cl_int create_sub_buffer(struct memory *memory)
{
	cl_buffer_region region = { memory->definition.origin, memory->definition.size };
	cl_int error;

	memory->handle = cl->clCreateSubBuffer(memory->parent->handle, CL_MEM_READ_WRITE,
					       CL_BUFFER_CREATE_TYPE_REGION, &region, &error);
	return error;
}

static cl_int create_image(struct memory *memory)
{
	const struct msg_memory *definition = &memory->definition;
	cl_image_format format = { definition->channel_order, definition->channel_type };
	cl_image_desc desc = {
		.image_type = definition->type,
		.image_width = definition->width,
		.image_height = definition->height,
		.image_depth = definition->depth,
		.image_array_size = definition->array_size,
	};
	size_t pixel_size = 0;
	cl_int error;

	if (memory_slab(memory)) {
		notice("the driver cannot use an image of a buffer over shared memory");
		return CL_INVALID_OPERATION;
	}
	if (memory->parent) {
		desc.buffer = memory->parent->handle;
		if (definition->type == CL_MEM_OBJECT_IMAGE2D)
			desc.image_row_pitch = definition->row_pitch;
	}
	memory->handle =
		cl->clCreateImage(worker.context, definition->flags, &format, &desc, NULL, &error);
	if (error)
		return error;
	/* Staging is sized by the definition's pixels, and filled by the driver's. */
	cl->clGetImageInfo(memory->handle, CL_IMAGE_ELEMENT_SIZE, sizeof(pixel_size), &pixel_size,
			   NULL);
	if (pixel_size <= definition->pixel_size)
		return CL_SUCCESS;
	evict(memory);
	return CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
}

cl_int memory_allocate(struct memory *buffer)
{
	cl_command_queue queue = buffer->untouched ? queue_for_waiting() : NULL;
	cl_int error;

	if (!queue)
		return CL_SUCCESS;
	error = cl->clEnqueueMigrateMemObjects(queue, 1, &buffer->handle, 0, 0, NULL, NULL) ?:
			cl->clFinish(queue);
	buffer->untouched = error;
	return error ? unstarted(CL_MEM_OBJECT_ALLOCATION_FAILURE) : CL_SUCCESS;
}

/*
 * NVIDIA's driver allocates at first use. If that is through a sub-buffer, it
 * loses what other queues do to the rest of the buffer meanwhile.
 */
static void allocate_before_views(struct memory *buffer)
{
	if (!list_empty(&buffer->views))
		memory_allocate(buffer);
}

static cl_int materialise(struct memory *memory)
{
	cl_int error;

	if (memory->handle)
		return CL_SUCCESS;
	error = memory->parent ? materialise(memory->parent) : CL_SUCCESS;
	if (error)
		return error;
	if (memory->parent) {
		allocate_before_views(memory->parent);
		list_remove(&memory->sibling);
		list_append(&memory->parent->views, &memory->sibling);
	}
	if (memory_is_image(memory))
		return create_image(memory);
	return memory->parent ? create_sub_buffer(memory) : create_buffer(memory);
}

cl_int memory_reserve(uint64_t id, struct object_list *held, struct memory **memory)
{
	cl_int error;

	*memory = object_find(id, &memory_type);
	if (!*memory)
		return CL_INVALID_MEM_OBJECT;
	object_hold(&(*memory)->object, held);
	error = materialise(*memory);
	if (error == CL_OUT_OF_HOST_MEMORY || error == CL_OUT_OF_RESOURCES)
		error = CL_MEM_OBJECT_ALLOCATION_FAILURE;
	return unstarted(error);
}

cl_int memory_use(uint64_t id, struct object_list *held, struct memory **memory)
{
	cl_int error = memory_reserve(id, held, memory);

	if (error)
		return error;
	/* The same kernel may take one of its views next. */
	allocate_before_views(*memory);
	(*memory)->untouched = false;
	return CL_SUCCESS;
}
