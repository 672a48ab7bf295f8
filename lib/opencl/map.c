// SPDX-License-Identifier: MIT
/* A map is a read into the memory's mirror on this node, and an unmap a write from it. */
#include <stdlib.h>
#include <sys/mman.h>

#include "opencl/mem.h"

struct mapping {
	struct box box;
	struct host_side host;
	bool writes;
	struct list node;
};

cl_uint mem_map_count(cl_mem mem)
{
	cl_uint count = 0;

	for (struct list *node = mem->mappings.next; node != &mem->mappings; node = node->next)
		count++;
	return count;
}

void mem_forget_mappings(cl_mem mem)
{
	while (!list_empty(&mem->mappings))
		free(list_pop(&mem->mappings, struct mapping, node));
}

static cl_int make_mirror(cl_mem root)
{
	void *mirror;

	if (root->mirror)
		return CL_SUCCESS;
	/* Only the pages that get mapped will ever take memory. */
	mirror = mmap(NULL, root->definition.size, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (mirror == MAP_FAILED)
		return refuse(CL_MAP_FAILURE, "no address space for the mapping: %m");
	root->mirror = mirror;
	return CL_SUCCESS;
}

static cl_int map(const struct enqueue *call, cl_mem mem, cl_map_flags flags, const struct box *box,
		  const struct box *host_box, void **pointer)
{
	bool discards = flags == CL_MAP_WRITE_INVALIDATE_REGION;
	struct mapping mapping = { .box = *box, .writes = flags != CL_MAP_READ };
	cl_int error;

	if (!discards && (flags & ~(cl_map_flags)(CL_MAP_READ | CL_MAP_WRITE)))
		return refuse(CL_INVALID_VALUE, "the map flags %#lx are unknown or exclusive",
			      flags);
	error = mem_check_host_access(mem, flags & CL_MAP_READ, flags & ~(cl_map_flags)CL_MAP_READ);
	if (!error)
		error = make_mirror(mem->root);
	if (error)
		return error;
	mapping.host = (struct host_side){ mem->root->mirror, *host_box, .is_map = true };
	if (discards)
		error = enqueue_end(call, enqueue_begin(call, TASK_MARKER));
	else
		error = enqueue_move(call, TASK_SEND, mem, box, &mapping.host);
	if (error)
		return error;
	list_append(&mem->mappings,
		    &((struct mapping *)must_copy(&mapping, sizeof(mapping)))->node);
	*pointer = mapping.host.base + host_box->offset;
	return CL_SUCCESS;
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
	return created(pointer, error, errcode_ret);
}

/* What the application is told to step by between slices or layers; 0 if there are none. */
static size_t layer_pitch(cl_mem image)
{
	if (image->definition.type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
		return image->host_box.row_pitch;
	return image->definition.depth || image->definition.array_size ?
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
		return created(NULL, error, errcode_ret);

	host_box = image_region_in(image, &image->host_box, origin, region);
	*row_pitch = host_box.row_pitch;
	if (slice_pitch)
		*slice_pitch = layer_pitch(image);
	error = map(&call, image, flags, &box, &host_box, &pointer);
	return created(pointer, error, errcode_ret);
}

static struct mapping *find_mapping(cl_mem mem, const void *pointer)
{
	struct mapping *mapping;

	list_for_each(mapping, &mem->mappings, node)
		if (mapping->host.base + mapping->host.box.offset == pointer)
			return mapping;
	return NULL;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem mem, void *pointer,
			       cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = {
		queue, wait_count, wait_list, event, CL_COMMAND_UNMAP_MEM_OBJECT, false
	};
	struct mapping *mapping;
	cl_int error;
	API_CALL();

	error = enqueue_check(&call);
	if (!error)
		error = mem_check_use(queue, mem, handle_is(mem, MEM) && mem_is_image(mem));
	if (error)
		return error;
	mapping = find_mapping(mem, pointer);
	if (!mapping)
		return refuse(CL_INVALID_VALUE, "%p is not a mapping of that memory object",
			      pointer);
	list_remove(&mapping->node);
	if (mapping->writes)
		error = enqueue_move(&call, TASK_RECEIVE, mem, &mapping->box, &mapping->host);
	else
		error = enqueue_end(&call, enqueue_begin(&call, TASK_MARKER));
	free(mapping);
	return error;
}
