// SPDX-License-Identifier: MIT
/* Makes a driver refuse or fail what picky.h lists, as NVIDIA's and Intel's do. */
#include "picky.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "stand_in.h"

#define MAX_MARKS 64
#define ANY_ARGUMENT CL_UINT_MAX

static cl_icd_dispatch real;

/* The buffers that starve a command, and the arguments of kernels that do. */
static struct mark {
	const void *object;
	cl_uint argument;
} marks[MAX_MARKS];
static size_t mark_count;
static pthread_mutex_t marks_lock = PTHREAD_MUTEX_INITIALIZER;

static _Atomic(cl_kernel) faulting_kernel;
static _Atomic(cl_command_queue) faulted_queue;

static void set_mark(const void *object, cl_uint argument, bool starves)
{
	pthread_mutex_lock(&marks_lock);
	for (size_t i = mark_count; i--;)
		if (marks[i].object == object &&
		    (argument == ANY_ARGUMENT || marks[i].argument == argument))
			marks[i] = marks[--mark_count];
	if (starves && mark_count == MAX_MARKS)
		abort();
	if (starves)
		marks[mark_count++] = (struct mark){ object, argument };
	pthread_mutex_unlock(&marks_lock);
}

static bool is_marked(const void *object)
{
	bool found = false;

	pthread_mutex_lock(&marks_lock);
	for (size_t i = 0; i < mark_count; i++)
		found |= marks[i].object == object;
	pthread_mutex_unlock(&marks_lock);
	return found;
}

static bool is_word(const void *value, size_t size, cl_uint word)
{
	return value && size == sizeof(word) && !memcmp(value, &word, size);
}

static bool is_named(cl_kernel kernel, const char *prefix)
{
	char name[64] = "";

	real.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof(name), name, NULL);
	return !strncmp(name, prefix, strlen(prefix));
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void *value,
			      size_t *size_ret)
{
	cl_int error = real.clGetDeviceInfo(device, name, size, value, size_ret);

	if (!error && value && name == CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT)
		*(cl_bool *)value = CL_TRUE;
	return error;
}

static cl_int get_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
			     size_t size, void *value, size_t *size_ret)
{
	cl_int error = real.clGetKernelWorkGroupInfo(kernel, device, name, size, value, size_ret);

	if (!error && value && name == CL_KERNEL_WORK_GROUP_SIZE && is_named(kernel, "narrow"))
		*(size_t *)value = NARROW_REPORTED;
	/* As NVIDIA's driver does. */
	if (!error && value && name == CL_KERNEL_LOCAL_MEM_SIZE && is_named(kernel, "narrow"))
		*(cl_ulong *)value += 1;
	return error;
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
			    cl_int *error)
{
	cl_mem buffer = real.clCreateBuffer(context, flags, size, host, error);

	if (buffer)
		set_mark(buffer, ANY_ARGUMENT, size == STARVING_SIZE);
	return buffer;
}

static cl_int release_memory(cl_mem memory)
{
	set_mark(memory, ANY_ARGUMENT, false);
	return real.clReleaseMemObject(memory);
}

static cl_int release_kernel(cl_kernel kernel)
{
	set_mark(kernel, ANY_ARGUMENT, false);
	return real.clReleaseKernel(kernel);
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
	cl_mem buffer = NULL;
	cl_uint count = 0;

	if (value && size == sizeof(buffer))
		memcpy(&buffer, value, size);
	real.clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof(count), &count, NULL);
	set_mark(kernel, index,
		 is_marked(buffer) || (index + 1 == count && is_word(value, size, STARVING)));
	if (index + 1 == count && is_word(value, size, FAULTING))
		faulting_kernel = kernel;
	return real.clSetKernelArg(kernel, index, size, value);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
		     const size_t *offset, const size_t *global, const size_t *local, WAITS)
{
	static __thread cl_event kept;
	bool uneven = false;
	size_t items = 1;

	for (cl_uint i = 0; local && i < dimensions; i++) {
		items *= local[i];
		uneven |= local[i] && global[i] % local[i];
	}
	if (items > NARROW_RUNS && is_named(kernel, "narrow"))
		return CL_OUT_OF_RESOURCES;
	if (uneven && !is_named(kernel, "uneven"))
		return CL_INVALID_WORK_GROUP_SIZE;
	if (is_marked(kernel))
		return CL_MEM_OBJECT_ALLOCATION_FAILURE;
	if (kernel == faulting_kernel) {
		faulting_kernel = NULL;
		faulted_queue = queue;
	}
	/* PoCL 3.1 aborts if a user event cancels a command whose own event nobody holds. */
	if (count && !event) {
		if (kept)
			real.clReleaseEvent(kept);
		kept = NULL;
		event = &kept;
	}
	return real.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global,
					   uneven ? NULL : local, count, waits, event);
}

static cl_int get_event_info(cl_event event, cl_event_info name, size_t size, void *value,
			     size_t *size_ret)
{
	cl_int error = real.clGetEventInfo(event, name, size, value, size_ret);
	cl_command_queue queue = NULL;

	if (error || !faulted_queue || name != CL_EVENT_COMMAND_EXECUTION_STATUS || !value ||
	    *(cl_int *)value != CL_COMPLETE)
		return error;
	real.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, NULL);
	if (queue == faulted_queue)
		*(cl_int *)value = CL_OUT_OF_RESOURCES;
	return CL_SUCCESS;
}

static cl_int release_event(cl_event event)
{
	cl_command_queue queue = NULL;

	if (faulted_queue)
		real.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue,
				    NULL);
	if (queue && queue == faulted_queue)
		faulted_queue = NULL;
	return real.clReleaseEvent(event);
}

static cl_int fill(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size,
		   size_t offset, size_t size, WAITS)
{
	if (is_marked(buffer) || is_word(pattern, pattern_size, STARVING))
		return CL_MEM_OBJECT_ALLOCATION_FAILURE;
	return real.clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset, size, count,
					waits, event);
}

static cl_int write_range(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
			  size_t size, const void *host, WAITS)
{
	if (is_marked(buffer))
		return CL_MEM_OBJECT_ALLOCATION_FAILURE;
	return real.clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, host, count, waits,
					 event);
}

static cl_int copy_range(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
			 size_t to_offset, size_t size, WAITS)
{
	if (is_marked(from) || is_marked(to))
		return CL_MEM_OBJECT_ALLOCATION_FAILURE;
	return real.clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size, count, waits,
					event);
}

void make_picky(cl_icd_dispatch *table)
{
	real = *table;
	table->clGetDeviceInfo = get_device_info;
	table->clGetKernelWorkGroupInfo = get_group_info;
	table->clCreateBuffer = create_buffer;
	table->clReleaseMemObject = release_memory;
	table->clReleaseKernel = release_kernel;
	table->clSetKernelArg = set_argument;
	table->clEnqueueNDRangeKernel = launch;
	table->clGetEventInfo = get_event_info;
	table->clReleaseEvent = release_event;
	table->clEnqueueFillBuffer = fill;
	table->clEnqueueWriteBuffer = write_range;
	table->clEnqueueCopyBuffer = copy_range;
}
