// SPDX-License-Identifier: MIT
/* Checks the arguments of the commands on buffers. */
#include <string.h>

#include "opencl/mem.h"

static cl_int check_host_move(const struct enqueue *call, enum operation_type type, cl_mem buffer,
			      const void *ptr)
{
	cl_int error = enqueue_check(call);

	if (!error)
		error = mem_check_use(call->queue, buffer, false);
	if (!error && !ptr)
		error = refuse(CL_INVALID_VALUE, "the host pointer is NULL");
	return error ? error :
		       mem_check_host_access(buffer, type == OPERATION_READ,
					     type == OPERATION_WRITE);
}

static cl_int move(const struct enqueue *call, enum operation_type type, cl_mem buffer,
		   const struct place *place, const size_t region[3], const struct host_side *host)
{
	(buffer->parent ?: buffer)->was_read |= type == OPERATION_READ;
	return enqueue_move(call, type, place, region, host);
}

/* OpenCL 2.1 dropped the error for a size of 0. */
static cl_int enqueue_nothing(const struct enqueue *call, cl_mem buffer)
{
	return enqueue(call, operation_marker("marker", &(struct memory *){ &buffer->memory }, 1));
}

static cl_int move_range(const struct enqueue *call, enum operation_type type, cl_mem buffer,
			 size_t offset, size_t size, const void *ptr)
{
	struct host_side host = { .base = (char *)ptr, .box = box_of_range(0, size) };
	cl_int error = check_host_move(call, type, buffer, ptr);
	struct place place;

	if (error)
		return error;
	if (!size && offset <= buffer->memory.layout.size)
		return enqueue_nothing(call, buffer);
	error = buffer_place(buffer, offset, size, &place);
	return error ?: move(call, type, buffer, &place, (size_t[]){ size, 1, 1 }, &host);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
			   size_t size, void *ptr, cl_uint wait_count, const cl_event *wait_list,
			   cl_event *event)
{
	const struct enqueue call = { queue,   wait_count, wait_list, event, CL_COMMAND_READ_BUFFER,
				      blocking };
	API_CALL(wait_list, event);

	return move_range(&call, OPERATION_READ, buffer, offset, size, ptr);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
			    size_t size, const void *ptr, cl_uint wait_count,
			    const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = {
		queue, wait_count, wait_list, event, CL_COMMAND_WRITE_BUFFER, blocking
	};
	API_CALL(wait_list, event);

	return move_range(&call, OPERATION_WRITE, buffer, offset, size, ptr);
}

/* One side of a rectangular command, as the application gave it. */
struct rectangle {
	const size_t *origin;
	size_t row_pitch, slice_pitch;
};

static cl_int rectangle_box(const struct rectangle *rectangle, const size_t *region, uint64_t limit,
			    struct box *box)
{
	const size_t *origin = rectangle->origin;
	unsigned __int128 offset, slice;

	if (!origin || !region || !region[0] || !region[1] || !region[2])
		return refuse(CL_INVALID_VALUE, "no origin, or an empty region");
	*box = (struct box){ 0,
			     region[0],
			     region[1],
			     region[2],
			     rectangle->row_pitch ? rectangle->row_pitch : region[0],
			     rectangle->slice_pitch };
	slice = (unsigned __int128)box->row_pitch * box->rows;
	if (!box->slice_pitch)
		box->slice_pitch = (uint64_t)slice;
	if (box->row_pitch < box->width || box->slice_pitch < slice ||
	    box->slice_pitch % box->row_pitch)
		return refuse(
			CL_INVALID_VALUE,
			"a pitch is too small, or the slice pitch is no multiple of the row pitch");
	offset = (unsigned __int128)origin[2] * box->slice_pitch;
	if (offset <= limit)
		offset += (unsigned __int128)origin[1] * box->row_pitch + origin[0];
	box->offset = (uint64_t)offset;
	if (offset > limit || !box_fits(box, limit))
		return refuse(CL_INVALID_VALUE, "the region is not within %lu bytes", limit);
	return CL_SUCCESS;
}

static cl_int buffer_rectangle(cl_mem buffer, const struct rectangle *rectangle,
			       const size_t *region, struct place *end)
{
	cl_int error = rectangle_box(rectangle, region, buffer->memory.layout.size, &end->box);

	if (error)
		return error;
	end->memory = &buffer->memory;
	end->box.offset += buffer->memory.box.offset;
	end->row_pitch = end->box.row_pitch;
	end->slice_pitch = end->box.slice_pitch;
	memcpy(end->origin, rectangle->origin, sizeof(end->origin));
	return CL_SUCCESS;
}

static cl_int move_rectangle(const struct enqueue *call, enum operation_type type, cl_mem buffer,
			     const struct rectangle *in_buffer, const struct rectangle *in_host,
			     const size_t *region, const void *ptr)
{
	struct host_side host = { .base = (char *)ptr };
	cl_int error = check_host_move(call, type, buffer, ptr);
	struct place end;

	if (!error)
		error = buffer_rectangle(buffer, in_buffer, region, &end);
	if (!error)
		error = rectangle_box(in_host, region, PTRDIFF_MAX, &host.box);
	return error ?: move(call, type, buffer, &end, region, &host);
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
			       const size_t *origin, const size_t *host_origin,
			       const size_t *region, size_t row_pitch, size_t slice_pitch,
			       size_t host_row_pitch, size_t host_slice_pitch, void *ptr,
			       cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = {
		queue, wait_count, wait_list, event, CL_COMMAND_READ_BUFFER_RECT, blocking
	};
	API_CALL(origin, host_origin, region, wait_list, event);

	return move_rectangle(&call, OPERATION_READ, buffer,
			      &(struct rectangle){ origin, row_pitch, slice_pitch },
			      &(struct rectangle){ host_origin, host_row_pitch, host_slice_pitch },
			      region, ptr);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
				const size_t *origin, const size_t *host_origin,
				const size_t *region, size_t row_pitch, size_t slice_pitch,
				size_t host_row_pitch, size_t host_slice_pitch, const void *ptr,
				cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = {
		queue, wait_count, wait_list, event, CL_COMMAND_WRITE_BUFFER_RECT, blocking
	};
	API_CALL(origin, host_origin, region, wait_list, event);

	return move_rectangle(&call, OPERATION_WRITE, buffer,
			      &(struct rectangle){ origin, row_pitch, slice_pitch },
			      &(struct rectangle){ host_origin, host_row_pitch, host_slice_pitch },
			      region, ptr);
}

static cl_int check_copy(const struct enqueue *call, cl_mem source, cl_mem target)
{
	cl_int error = enqueue_check(call);

	if (!error)
		error = mem_check_use(call->queue, source, false);
	return error ? error : mem_check_use(call->queue, target, false);
}

cl_int enqueue_copy(const struct enqueue *call, const struct place *from, const struct place *to,
		    const size_t region[3])
{
	struct copy copy = { *from,
			     *to,
			     { region[0], region[1], region[2] },
			     call->type == CL_COMMAND_COPY_BUFFER ? PASS_FIRST_TIME : PASS_NEVER };

	if (from->memory->root == to->memory->root && boxes_overlap(&from->box, &to->box))
		return refuse(CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
	return enqueue(call, operation_copy("copy", &copy));
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem source, cl_mem target,
			   size_t source_offset, size_t target_offset, size_t size,
			   cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = { queue, wait_count, wait_list, event, CL_COMMAND_COPY_BUFFER,
				      false };
	struct place from, to;
	cl_int error;
	API_CALL(wait_list, event);

	error = check_copy(&call, source, target);
	if (!error && !size && source_offset <= memory_size(&source->memory) &&
	    target_offset <= memory_size(&target->memory))
		return enqueue_nothing(&call, target);
	if (!error)
		error = buffer_place(source, source_offset, size, &from);
	if (!error)
		error = buffer_place(target, target_offset, size, &to);
	return error ?: enqueue_copy(&call, &from, &to, (size_t[]){ size, 1, 1 });
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem source, cl_mem target,
			       const size_t *source_origin, const size_t *target_origin,
			       const size_t *region, size_t source_row_pitch,
			       size_t source_slice_pitch, size_t target_row_pitch,
			       size_t target_slice_pitch, cl_uint wait_count,
			       const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = {
		queue, wait_count, wait_list, event, CL_COMMAND_COPY_BUFFER_RECT, false
	};
	struct rectangle in_source = { source_origin, source_row_pitch, source_slice_pitch };
	struct rectangle in_target = { target_origin, target_row_pitch, target_slice_pitch };
	struct place from, to;
	cl_int error;
	API_CALL(source_origin, target_origin, region, wait_list, event);

	error = check_copy(&call, source, target);
	if (!error)
		error = buffer_rectangle(source, &in_source, region, &from);
	if (!error)
		error = buffer_rectangle(target, &in_target, region, &to);
	if (error)
		return error;
	if (source == target &&
	    (from.box.row_pitch != to.box.row_pitch || from.box.slice_pitch != to.box.slice_pitch))
		return refuse(CL_INVALID_VALUE, "a copy within one buffer needs equal pitches");
	return enqueue_copy(&call, &from, &to, region);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
			   size_t pattern_size, size_t offset, size_t size, cl_uint wait_count,
			   const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = { queue, wait_count, wait_list, event, CL_COMMAND_FILL_BUFFER,
				      false };
	struct fill fill = { .region = { size, 1, 1 }, .pattern_size = pattern_size };
	cl_int error;
	API_CALL(pattern, wait_list, event);

	error = enqueue_check(&call);
	if (!error)
		error = mem_check_use(queue, buffer, false);
	if (error)
		return error;
	if (!pattern || !pattern_size || pattern_size > sizeof(cl_long16) ||
	    (pattern_size & (pattern_size - 1)) || (offset | size) % pattern_size)
		return refuse(
			CL_INVALID_VALUE,
			"the pattern's size must be a power of two up to 128 that divides the offset and the size");
	if (!size && offset <= buffer->memory.layout.size)
		return enqueue_nothing(&call, buffer);
	memcpy(fill.pattern, pattern, pattern_size);
	return buffer_place(buffer, offset, size, &fill.to) ?:
							      enqueue(&call, operation_fill(&fill));
}
