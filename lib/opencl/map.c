// SPDX-License-Identifier: MIT
/* A map makes the host's copy of some bytes current, and an unmap makes it the newest. */
#include "opencl/mem.h"

struct mapping {
	struct box box;
	unsigned int mode;
	/* Held. */
	struct command *map;
	/* A ring of those with the same pointer. */
	struct list ring;
};

static void add_mapping(cl_mem mem, const void *pointer, const struct mapping *new)
{
	struct mapping *oldest = table_get(&mem->mappings, (uintptr_t)pointer);
	struct mapping *mapping = must_copy(new, sizeof(*new));

	list_init(&mapping->ring);
	if (oldest)
		list_append(&oldest->ring, &mapping->ring);
	else
		table_add(&mem->mappings, (uintptr_t)pointer, mapping);
	mem->map_count++;
}

/* The oldest with that pointer, or NULL. */
static struct mapping *take_mapping(cl_mem mem, const void *pointer)
{
	struct mapping *mapping = table_remove(&mem->mappings, (uintptr_t)pointer);

	if (!mapping)
		return NULL;
	if (!list_empty(&mapping->ring))
		table_add(&mem->mappings, (uintptr_t)pointer,
			  list_first(&mapping->ring, struct mapping, ring));
	list_remove(&mapping->ring);
	mem->map_count--;
	return mapping;
}

static void free_mapping(struct mapping *mapping)
{
	command_put(mapping->map);
	free(mapping);
}

void mem_forget_mappings(cl_mem mem)
{
	struct mapping *oldest;

	table_for_each(oldest, &mem->mappings) {
		while (!list_empty(&oldest->ring))
			free_mapping(list_pop(&oldest->ring, struct mapping, ring));
		free_mapping(oldest);
	}
	table_free(&mem->mappings);
}

static cl_int map(const struct enqueue *call, cl_mem mem, cl_map_flags flags, const struct box *box,
		  const struct box *host_box, void **pointer)
{
	bool discards = flags == CL_MAP_WRITE_INVALIDATE_REGION;
	struct mapping mapping = { *box, .mode = (discards ? 0 : ACCESS_READ) |
						 (flags == CL_MAP_READ ? 0 : ACCESS_WRITE) };
	struct memory *root = mem->memory.root;
	cl_int error;

	if (!discards && (flags & ~(cl_map_flags)(CL_MAP_READ | CL_MAP_WRITE)))
		return refuse(CL_INVALID_VALUE, "the map flags %#lx are unknown or exclusive",
			      flags);
	error = mem_check_host_access(mem, flags & CL_MAP_READ, flags & ~(cl_map_flags)CL_MAP_READ);
	if (error)
		return error;
	if (!host_copy_pin(root, box))
		return refuse(CL_MAP_FAILURE, "no memory or address space for the mapping");
	*pointer = root->host.bytes + host_box->offset;
	mapping.map = enqueue_begin(
		call, operation_mapping(OPERATION_MAP, &mem->memory, box, mapping.mode));
	/* Another thread may release it meanwhile. */
	hold(mem);
	error = enqueue_end(call, command_get(mapping.map));
	if (error) {
		host_copy_unpin(root, box);
		command_put(mapping.map);
	} else {
		add_mapping(mem, *pointer, &mapping);
	}
	drop(mem);
	return error;
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
			 cl_map_flags flags, size_t offset, size_t size, cl_uint wait_count,
			 const cl_event *wait_list, cl_event *event, cl_int *errcode_ret)
{
	const struct enqueue call = { queue,   wait_count, wait_list, event, CL_COMMAND_MAP_BUFFER,
				      blocking };
	void *pointer = NULL;
	struct box box;
	cl_int error;
	API_CALL();

	error = enqueue_check(&call);
	if (!error)
		error = mem_check_use(queue, buffer, false);
	if (!error)
		error = buffer_range(buffer, offset, size, &box);
	if (!error)
		error = map(&call, buffer, flags, &box, &box, &pointer);
	return returned(pointer, error, errcode_ret);
}

/* What the application is told to step by between slices or layers; 0 if there are none. */
static size_t layer_pitch(cl_mem image)
{
	if (image->memory.layout.type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
		return image->host_box.row_pitch;
	return image->memory.layout.depth || image->memory.layout.array_size ?
		       image->host_box.slice_pitch :
		       0;
}

void *clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
			const size_t *origin, const size_t *region, size_t *row_pitch,
			size_t *slice_pitch, cl_uint wait_count, const cl_event *wait_list,
			cl_event *event, cl_int *errcode_ret)
{
	const struct enqueue call = { queue, wait_count,	   wait_list,
				      event, CL_COMMAND_MAP_IMAGE, blocking };
	struct box box, host_box;
	void *pointer = NULL;
	cl_int error;
	API_CALL();

	error = enqueue_check(&call);
	if (!error)
		error = mem_check_use(queue, image, true);
	if (!error)
		error = image_region(image, origin, region, &box);
	if (!error && (!row_pitch || (!slice_pitch && layer_pitch(image))))
		error = refuse(CL_INVALID_VALUE, "there is no room for the pitches");
	if (error)
		return returned(NULL, error, errcode_ret);

	host_box = image_region_in(image, &image->host_box, origin, region);
	*row_pitch = host_box.row_pitch;
	if (slice_pitch)
		*slice_pitch = layer_pitch(image);
	error = map(&call, image, flags, &box, &host_box, &pointer);
	return returned(pointer, error, errcode_ret);
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem mem, void *pointer,
			       cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = {
		queue, wait_count, wait_list, event, CL_COMMAND_UNMAP_MEM_OBJECT, false
	};
	struct mapping *mapping;
	struct command *unmap;
	cl_int error;
	API_CALL();

	error = enqueue_check(&call);
	if (!error)
		error = mem_check_use(queue, mem, handle_is(mem, MEM) && mem_is_image(mem));
	if (error)
		return error;
	mapping = take_mapping(mem, pointer);
	if (!mapping)
		return refuse(CL_INVALID_VALUE, "%p is not a mapping of that memory object",
			      pointer);
	unmap = enqueue_begin(&call, operation_mapping(OPERATION_UNMAP, &mem->memory, &mapping->box,
						       mapping->mode));
	unmap->map = mapping->map;
	error = enqueue_end(&call, unmap);
	free_mapping(mapping);
	return error;
}
