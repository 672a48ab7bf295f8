// SPDX-License-Identifier: MIT
/* Makes a driver look like a GPU with memory of its own, and gives it the faults of NVIDIA's. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "stand_in.h"

#define MAX_OBJECTS 64

static cl_icd_dispatch real;

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void *value,
			      size_t *size_ret)
{
	cl_int error = real.clGetDeviceInfo(device, name, size, value, size_ret);

	if (!error && value && name == CL_DEVICE_TYPE)
		*(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
	if (!error && value && name == CL_DEVICE_HOST_UNIFIED_MEMORY)
		*(cl_bool *)value = CL_FALSE;
	return error;
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
			    const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
			    void *data)
{
	char source[4096] = "";

	real.clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof(source), source, NULL);
	/* A kernel that takes nothing. */
	if (strstr(source, "(void)") && strstr(options, "-cl-kernel-arg-info"))
		return CL_BUILD_PROGRAM_FAILURE;
	/* PoCL accepts any handle for any argument, so it must go on naming their kinds. */
	return real.clBuildProgram(program, count, devices, *options ? options : NULL, notify,
				   data);
}

/* NVIDIA's come so late that a worker must not wait for them. */
static cl_int never_call_back(cl_event event, cl_int status,
			      void(CL_CALLBACK *notify)(cl_event, cl_int, void *), void *data)
{
	return CL_SUCCESS;
}

/* Buffers that no command has named yet. */
static cl_mem unused[MAX_OBJECTS];

static cl_mem *find_unused(cl_mem buffer)
{
	for (size_t i = 0; i < MAX_OBJECTS; i++)
		if (unused[i] == buffer)
			return &unused[i];
	return NULL;
}

static cl_mem use(cl_mem buffer)
{
	cl_mem *slot = find_unused(buffer);

	if (slot)
		*slot = NULL;
	return buffer;
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
			    cl_int *error)
{
	cl_mem buffer = real.clCreateBuffer(context, flags, size, host, error);
	cl_mem *slot = find_unused(NULL);

	if (slot)
		*slot = buffer;
	return buffer;
}

static cl_int migrate(cl_command_queue queue, cl_uint buffer_count, const cl_mem *buffers,
		      cl_mem_migration_flags flags, WAITS)
{
	use(buffers[0]);
	return real.clEnqueueMigrateMemObjects(queue, buffer_count, buffers, flags, count, waits,
					       event);
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
	if (value && size == sizeof(cl_mem))
		use(*(const cl_mem *)value);
	return real.clSetKernelArg(kernel, index, size, value);
}

static cl_int write_range(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
			  size_t size, const void *host, WAITS)
{
	return real.clEnqueueWriteBuffer(queue, use(buffer), blocking, offset, size, host, count,
					 waits, event);
}

static cl_int fill(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size,
		   size_t offset, size_t size, WAITS)
{
	return real.clEnqueueFillBuffer(queue, use(buffer), pattern, pattern_size, offset, size,
					count, waits, event);
}

static cl_int copy_range(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
			 size_t to_offset, size_t size, WAITS)
{
	return real.clEnqueueCopyBuffer(queue, from, use(to), from_offset, to_offset, size, count,
					waits, event);
}

static cl_int copy_pixels(cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t *origin,
			  const size_t *region, size_t offset, WAITS)
{
	return real.clEnqueueCopyImageToBuffer(queue, image, use(buffer), origin, region, offset,
					       count, waits, event);
}

/* The gap after the last row, and after the last slice, must lie in the buffer too. */
static bool has_room(cl_mem buffer, const size_t *origin, const size_t *region, size_t row_pitch,
		     size_t slice_pitch)
{
	size_t size = 0;

	slice_pitch = slice_pitch ? slice_pitch : region[1] * row_pitch;
	real.clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof(size), &size, NULL);
	return slice_pitch <= size &&
	       origin[0] + origin[1] * row_pitch + origin[2] * slice_pitch +
			       (region[2] > 1 ? region[2] * slice_pitch : region[1] * row_pitch) <=
		       size;
}

static cl_int read_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
			const size_t *origin, const size_t *host_origin, const size_t *region,
			size_t row_pitch, size_t slice_pitch, size_t host_row_pitch,
			size_t host_slice_pitch, void *host, WAITS)
{
	if (!has_room(buffer, origin, region, row_pitch, slice_pitch))
		return CL_INVALID_VALUE;
	return real.clEnqueueReadBufferRect(queue, buffer, blocking, origin, host_origin, region,
					    row_pitch, slice_pitch, host_row_pitch,
					    host_slice_pitch, host, count, waits, event);
}

static cl_int write_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
			 const size_t *origin, const size_t *host_origin, const size_t *region,
			 size_t row_pitch, size_t slice_pitch, size_t host_row_pitch,
			 size_t host_slice_pitch, const void *host, WAITS)
{
	if (!has_room(buffer, origin, region, row_pitch, slice_pitch))
		return CL_INVALID_VALUE;
	return real.clEnqueueWriteBufferRect(queue, use(buffer), blocking, origin, host_origin,
					     region, row_pitch, slice_pitch, host_row_pitch,
					     host_slice_pitch, host, count, waits, event);
}

static cl_int copy_rect(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
			const size_t *to_origin, const size_t *region, size_t from_row_pitch,
			size_t from_slice_pitch, size_t to_row_pitch, size_t to_slice_pitch, WAITS)
{
	if (!has_room(from, from_origin, region, from_row_pitch, from_slice_pitch) ||
	    !has_room(to, to_origin, region, to_row_pitch, to_slice_pitch))
		return CL_INVALID_VALUE;
	return real.clEnqueueCopyBufferRect(queue, from, use(to), from_origin, to_origin, region,
					    from_row_pitch, from_slice_pitch, to_row_pitch,
					    to_slice_pitch, count, waits, event);
}

/* Oldest first. */
static struct view {
	cl_mem handle, parent;
	size_t start, end;
} views[MAX_OBJECTS];
static size_t view_count;

static cl_mem create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
				const void *info, cl_int *error)
{
	const cl_buffer_region *region = info;
	cl_mem handle = real.clCreateSubBuffer(parent, flags, type, info, error);

	/* What the real driver does here is to lose a write now and then. */
	if (find_unused(parent) || view_count == MAX_OBJECTS)
		abort();
	views[view_count++] =
		(struct view){ handle, parent, region->origin, region->origin + region->size };
	return handle;
}

static cl_int release_memory(cl_mem memory)
{
	struct view *view = views, *end = views + view_count;

	while (view < end && view->handle != memory)
		view++;
	if (view == end)
		return real.clReleaseMemObject(use(memory));
	for (const struct view *younger = view + 1; younger < end; younger++)
		if (younger->parent == view->parent && younger->start < view->end &&
		    view->start < younger->end)
			abort();
	memmove(view, view + 1, (end - view - 1) * sizeof(*view));
	view_count--;
	return real.clReleaseMemObject(memory);
}

void make_discrete(cl_icd_dispatch *table)
{
	real = *table;
	table->clGetDeviceInfo = get_device_info;
	table->clBuildProgram = build_program;
	table->clSetEventCallback = never_call_back;
	table->clEnqueueReadBufferRect = read_rect;
	table->clEnqueueCopyBufferRect = copy_rect;
	table->clCreateBuffer = create_buffer;
	table->clEnqueueWriteBufferRect = write_rect;
	table->clEnqueueMigrateMemObjects = migrate;
	table->clSetKernelArg = set_argument;
	table->clEnqueueWriteBuffer = write_range;
	table->clEnqueueFillBuffer = fill;
	table->clEnqueueCopyBuffer = copy_range;
	table->clEnqueueCopyImageToBuffer = copy_pixels;
	table->clCreateSubBuffer = create_sub_buffer;
	table->clReleaseMemObject = release_memory;
}
