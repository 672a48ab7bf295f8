// SPDX-License-Identifier: MIT
/* Creating buffers and sub-buffers. No device hears of one before it is used. */
#include "opencl/mem.h"
#include "runtime/shared/allocation.h"

cl_int buffer_range(cl_mem buffer, size_t offset, size_t size, struct box *box)
{
	*box = box_of_range(offset, size);
	if (!box_fits(box, buffer->memory.layout.size))
		return refuse(CL_INVALID_VALUE, "%zu bytes at %zu are none, or not within %lu",
			      size, offset, buffer->memory.layout.size);
	box->offset += buffer->memory.box.offset;
	return CL_SUCCESS;
}

cl_int buffer_place(cl_mem buffer, size_t offset, size_t size, struct place *place)
{
	*place = (struct place){ &buffer->memory, .origin = { offset } };
	return buffer_range(buffer, offset, size, &place->box);
}

static cl_int buffer_create(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
			    cl_mem *buffer)
{
	struct memory_layout layout = { .type = CL_MEM_OBJECT_BUFFER, .size = size };
	struct allocation *allocation =
		flags & CL_MEM_USE_HOST_PTR ? allocation_at(host_ptr) : NULL;
	struct box box = box_of_range(0, size);
	cl_int error = handle_check(context, CONTEXT);

	if (!error)
		error = mem_check_flags(&flags, host_ptr, NULL);
	if (!error)
		error = mem_check_size(context, size, CL_INVALID_BUFFER_SIZE);
	if (error)
		return error;
	if (allocation) {
		box.offset = (char *)host_ptr - allocation->memory.address;
		if (!box_fits(&box, memory_size(&allocation->memory)))
			return refuse(CL_INVALID_BUFFER_SIZE,
				      "the buffer reaches beyond the shared memory at %p",
				      host_ptr);
		*buffer = mem_create_over(context, flags, &layout, &box, &allocation->memory);
		return CL_SUCCESS;
	}
	*buffer = mem_create(context, flags, &layout, &box, NULL);
	error = mem_fill(*buffer, host_ptr, &box);
	if (error)
		drop(*buffer);
	return error;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
		      cl_int *errcode_ret)
{
	cl_mem buffer = NULL;
	cl_int error;
	API_CALL(copied_from(flags, host_ptr), errcode_ret);

	error = buffer_create(context, flags, size, host_ptr, &buffer);
	return created(buffer, error, errcode_ret);
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
				    cl_mem_flags flags, size_t size, void *host_ptr,
				    cl_int *errcode_ret)
{
	cl_mem buffer = NULL;
	cl_int error;
	API_CALL(properties, copied_from(flags, host_ptr), errcode_ret);

	error = mem_check_properties(properties);
	if (!error)
		error = buffer_create(context, flags, size, host_ptr, &buffer);
	if (!error)
		buffer->has_properties = properties;
	return created(buffer, error, errcode_ret);
}

static cl_int check_sub_buffer(cl_mem buffer, cl_mem_flags *flags, cl_buffer_create_type type,
			       const cl_buffer_region *region, struct box *box)
{
	cl_int error;

	if (!handle_is(buffer, MEM) || mem_is_image(buffer) || buffer->parent)
		return refuse(CL_INVALID_MEM_OBJECT, "not a live buffer, or a sub-buffer itself");
	error = mem_check_flags(flags, NULL, buffer);
	if (error)
		return error;
	if (type != CL_BUFFER_CREATE_TYPE_REGION || !region)
		return refuse(CL_INVALID_VALUE, "a sub-buffer needs a region");
	if (!region->size)
		return refuse(CL_INVALID_BUFFER_SIZE, "the region is empty");
	error = buffer_range(buffer, region->origin, region->size, box);
	if (error)
		return error;
	for (cl_uint i = 0; i < buffer->context->device_count; i++)
		if (!(region->origin % buffer->context->devices[i]->limits.base_alignment))
			return CL_SUCCESS;
	return refuse(CL_MISALIGNED_SUB_BUFFER_OFFSET, "no device can start a buffer at offset %zu",
		      region->origin);
}

cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type,
			 const void *region, cl_int *errcode_ret)
{
	struct memory_layout layout = { .type = CL_MEM_OBJECT_BUFFER };
	struct box box;
	cl_int error;
	API_CALL(region, errcode_ret);

	error = check_sub_buffer(buffer, &flags, type, region, &box);
	if (error)
		return created(NULL, error, errcode_ret);
	box.offset -= buffer->memory.box.offset;
	layout.origin = box.offset;
	layout.size = box.width;
	return created(mem_create(buffer->context, flags, &layout, &box, buffer), CL_SUCCESS,
		       errcode_ret);
}
