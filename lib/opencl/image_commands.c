// SPDX-License-Identifier: MIT
/* Checks the arguments of the commands on images. */
#include <string.h>

#include "opencl/mem.h"

static cl_int image_end(const struct enqueue *call, cl_mem image, const size_t *origin,
			const size_t *region, struct place *end)
{
	cl_int error = enqueue_check(call);

	if (!error)
		error = mem_check_use(call->queue, image, true);
	if (error)
		return error;
	*end = (struct place){ .memory = &image->memory };
	error = image_region(image, origin, region, &end->box);
	if (!error)
		memcpy(end->origin, origin, sizeof(end->origin));
	return error;
}

static cl_int move_pixels(const struct enqueue *call, enum operation_type type, cl_mem image,
			  const size_t *origin, const size_t *region, size_t row_pitch,
			  size_t slice_pitch, const void *ptr)
{
	struct host_side host = { .base = (char *)ptr };
	struct place end;
	cl_int error = image_end(call, image, origin, region, &end);

	if (!error && !ptr)
		error = refuse(CL_INVALID_VALUE, "the host pointer is NULL");
	if (!error)
		error = mem_check_host_access(image, type == OPERATION_READ,
					      type == OPERATION_WRITE);
	if (!error)
		error = image_host_layout(image->memory.layout.type, &end.box, row_pitch,
					  slice_pitch, CL_INVALID_VALUE, &host.box);
	return error ?: enqueue_move(call, type, &end, region, &host);
}

cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
			  const size_t *origin, const size_t *region, size_t row_pitch,
			  size_t slice_pitch, void *ptr, cl_uint wait_count,
			  const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = { queue,   wait_count, wait_list, event, CL_COMMAND_READ_IMAGE,
				      blocking };
	API_CALL(origin, region, wait_list, event);

	return move_pixels(&call, OPERATION_READ, image, origin, region, row_pitch, slice_pitch,
			   ptr);
}

cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
			   const size_t *origin, const size_t *region, size_t row_pitch,
			   size_t slice_pitch, const void *ptr, cl_uint wait_count,
			   const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = { queue,   wait_count, wait_list, event, CL_COMMAND_WRITE_IMAGE,
				      blocking };
	API_CALL(origin, region, wait_list, event);

	return move_pixels(&call, OPERATION_WRITE, image, origin, region, row_pitch, slice_pitch,
			   ptr);
}

cl_int clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *colour,
			  const size_t *origin, const size_t *region, cl_uint wait_count,
			  const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = { queue, wait_count, wait_list, event, CL_COMMAND_FILL_IMAGE,
				      false };
	struct fill fill = { .pattern_size = sizeof(cl_uint4) };
	cl_int error;
	API_CALL(colour, origin, region, wait_list, event);

	error = image_end(&call, image, origin, region, &fill.to);
	if (error)
		return error;
	if (!colour)
		return refuse(CL_INVALID_VALUE, "the colour is NULL");
	memcpy(fill.region, region, sizeof(fill.region));
	memcpy(fill.pattern, colour,
	       image->memory.layout.channel_order == CL_DEPTH ? sizeof(cl_float) :
								sizeof(cl_uint4));
	return enqueue(&call, operation_fill(&fill));
}

cl_int clEnqueueCopyImage(cl_command_queue queue, cl_mem source, cl_mem target,
			  const size_t *source_origin, const size_t *target_origin,
			  const size_t *region, cl_uint wait_count, const cl_event *wait_list,
			  cl_event *event)
{
	const struct enqueue call = { queue, wait_count, wait_list, event, CL_COMMAND_COPY_IMAGE,
				      false };
	struct place from, to;
	cl_int error;
	API_CALL(source_origin, target_origin, region, wait_list, event);

	error = image_end(&call, source, source_origin, region, &from);
	if (!error)
		error = image_end(&call, target, target_origin, region, &to);
	if (error)
		return error;
	if (source->memory.layout.channel_order != target->memory.layout.channel_order ||
	    source->memory.layout.channel_type != target->memory.layout.channel_type)
		return refuse(CL_IMAGE_FORMAT_MISMATCH, "the images' formats differ");
	return enqueue_copy(&call, &from, &to, region);
}

static cl_int copy_with_buffer(const struct enqueue *call, cl_mem image, const size_t *origin,
			       const size_t *region, cl_mem buffer, size_t offset)
{
	struct place pixels, bytes;
	cl_int error = image_end(call, image, origin, region, &pixels);

	if (!error)
		error = mem_check_use(call->queue, buffer, false);
	if (!error && image->parent == buffer)
		error = refuse(CL_INVALID_MEM_OBJECT, "the image is made of that very buffer");
	if (!error)
		error = buffer_place(buffer, offset, box_size(&pixels.box), &bytes);
	if (error)
		return error;
	if (call->type == CL_COMMAND_COPY_IMAGE_TO_BUFFER)
		return enqueue_copy(call, &pixels, &bytes, region);
	return enqueue_copy(call, &bytes, &pixels, region);
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
				  const size_t *origin, const size_t *region, size_t offset,
				  cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = {
		queue, wait_count, wait_list, event, CL_COMMAND_COPY_IMAGE_TO_BUFFER, false
	};
	API_CALL(origin, region, wait_list, event);

	return copy_with_buffer(&call, image, origin, region, buffer, offset);
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image,
				  size_t offset, const size_t *origin, const size_t *region,
				  cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = {
		queue, wait_count, wait_list, event, CL_COMMAND_COPY_BUFFER_TO_IMAGE, false
	};
	API_CALL(origin, region, wait_list, event);

	return copy_with_buffer(&call, image, origin, region, buffer, offset);
}
