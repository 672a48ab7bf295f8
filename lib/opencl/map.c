// SPDX-License-Identifier: MIT
/* A map makes the host's copy of some bytes current, and an unmap makes it the newest. */
#include "opencl/mem.h"
#include "runtime/shared/allocation.h"

struct mapping {
	struct box box;
	unsigned int mode;
	/* Held. */
	struct command *map;
	/* A ring of those with the same pointer. */
	struct list ring;
};

static void add_mapping(struct mappings *mappings, const void *pointer, const struct mapping *new)
{
	struct mapping *oldest = table_get(&mappings->by_pointer, (uintptr_t)pointer);
	struct mapping *mapping = must_copy(new, sizeof(*new));

	list_init(&mapping->ring);
	if (oldest)
		list_append(&oldest->ring, &mapping->ring);
	else
		table_add(&mappings->by_pointer, (uintptr_t)pointer, mapping);
	mappings->count++;
}

/* The oldest with that pointer, or NULL. */
static struct mapping *take_mapping(struct mappings *mappings, const void *pointer)
{
	struct mapping *mapping = table_remove(&mappings->by_pointer, (uintptr_t)pointer);

	if (!mapping)
		return NULL;
	if (!list_empty(&mapping->ring))
		table_add(&mappings->by_pointer, (uintptr_t)pointer,
			  list_first(&mapping->ring, struct mapping, ring));
	list_remove(&mapping->ring);
	mappings->count--;
	return mapping;
}

/* The host's copy is the memory at the address, so a copy to a mapped address must go there. */
static bool maps_in_place(const struct memory *memory)
{
	return allocation_of(memory) && allocation_of(memory)->kind == ALLOCATION_COARSE;
}

static void forget_place(const struct mapping *mapping, const struct memory *memory)
{
	if (maps_in_place(memory))
		allocation_note_unmap(allocation_of(memory), &mapping->box);
}

static void free_mapping(struct mapping *mapping)
{
	command_put(mapping->map);
	free(mapping);
}

void mappings_forget(struct mappings *mappings, struct memory *memory)
{
	struct mapping *oldest;

	table_for_each(oldest, &mappings->by_pointer) {
		while (!list_empty(&oldest->ring)) {
			struct mapping *younger = list_pop(&oldest->ring, struct mapping, ring);

			forget_place(younger, memory);
			free_mapping(younger);
		}
		forget_place(oldest, memory);
		free_mapping(oldest);
	}
	table_free(&mappings->by_pointer);
}

/* Of fine-grained memory, either is no more than a point of synchronisation. */
static const struct operation *operation_for(enum operation_type type, struct memory *memory,
					     const struct mapping *mapping)
{
	if (memory_is_fine_grained(memory))
		return operation_marker(type == OPERATION_MAP ? "map" : "unmap", &memory, 1);
	return operation_mapping(type, memory, &mapping->box, mapping->mode);
}

static cl_int check_flags(cl_map_flags flags)
{
	if (flags != CL_MAP_WRITE_INVALIDATE_REGION &&
	    (flags & ~(cl_map_flags)(CL_MAP_READ | CL_MAP_WRITE)))
		return refuse(CL_INVALID_VALUE, "the map flags %#lx are unknown or exclusive",
			      flags);
	return CL_SUCCESS;
}

cl_int mappings_map(struct mappings *mappings, const struct enqueue *call, struct memory *memory,
		    cl_map_flags flags, const struct box *box, uint64_t host_offset, void **pointer)
{
	bool discards = flags == CL_MAP_WRITE_INVALIDATE_REGION;
	struct mapping mapping = { *box, .mode = (discards ? 0 : ACCESS_READ) |
						 (flags == CL_MAP_READ ? 0 : ACCESS_WRITE) };
	bool pins = !memory_is_fine_grained(memory);
	struct memory *root = memory->root;
	cl_int error = check_flags(flags);

	if (error)
		return error;
	if (pins && !host_copy_pin(root, box))
		return refuse(CL_MAP_FAILURE, "no memory or address space for the mapping");
	*pointer = (pins ? root->host.bytes : root->address) + host_offset;
	mapping.map = enqueue_begin(call, operation_for(OPERATION_MAP, memory, &mapping));
	/* Another thread may release it meanwhile. */
	object_get(memory->object);
	error = enqueue_end(call, command_get(mapping.map));
	if (!error && maps_in_place(memory))
		allocation_note_map(allocation_of(memory), box);
	if (error && pins)
		host_copy_unpin(root, box);
	if (error)
		command_put(mapping.map);
	else
		add_mapping(mappings, *pointer, &mapping);
	object_put(memory->object);
	return error;
}

cl_int mappings_unmap(struct mappings *mappings, const struct enqueue *call, struct memory *memory,
		      const void *pointer)
{
	struct mapping *mapping = take_mapping(mappings, pointer);
	struct command *unmap;
	cl_int error;

	if (!mapping)
		return refuse(CL_INVALID_VALUE, "%p is not a mapping of that memory", pointer);
	forget_place(mapping, memory);
	unmap = enqueue_begin(call, operation_for(OPERATION_UNMAP, memory, mapping));
	unmap->map = mapping->map;
	error = enqueue_end(call, unmap);
	free_mapping(mapping);
	return error;
}

static cl_int map(const struct enqueue *call, cl_mem mem, cl_map_flags flags, const struct box *box,
		  const struct box *host_box, void **pointer)
{
	cl_int error = check_flags(flags);

	if (!error)
		error = mem_check_host_access(mem, flags & CL_MAP_READ,
					      flags & ~(cl_map_flags)CL_MAP_READ);
	return error ?:
		       mappings_map(&mem->mappings, call, &mem->memory, flags, box,
				    host_box->offset, pointer);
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
	API_CALL(wait_list, event, errcode_ret);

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
	API_CALL(origin, region, row_pitch, slice_pitch, wait_list, event, errcode_ret);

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
	cl_int error;
	API_CALL(wait_list, event);

	error = enqueue_check(&call);
	if (!error)
		error = mem_check_use(queue, mem, handle_is(mem, MEM) && mem_is_image(mem));
	return error ?: mappings_unmap(&mem->mappings, &call, &mem->memory, pointer);
}
