// SPDX-License-Identifier: MIT
/*
 * Preloaded into an OpenCL program, on any platform, this appends a line to $STOPWATCH_FILE at exit:
 * the seconds from the first enqueue to the end of the last blocking call, how many bytes the
 * program read from its devices, and a digest of them. The time of digesting is left out.
 *
 * It also makes runs comparable: any device passes for the type asked for, and srand() always
 * gets the same seed. It expects in-order queues, and calls from one thread at a time.
 */
#include <CL/cl.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"

#pragma GCC visibility push(default)

#define MAX_UNFINISHED 4096
#define MAX_QUEUES 64

#define NEXT(function)                                      \
	({                                                  \
		static typeof(&(function)) next;            \
                                                            \
		if (!next)                                  \
			next = dlsym(RTLD_NEXT, #function); \
		next;                                       \
	})

struct read {
	cl_command_queue queue;
	const char *bytes;
	size_t size;
};

static uint64_t first_ns, elapsed_ns, digesting_ns;
static uint64_t digest, digested;
/* Reads that may not have ended. Any beyond these are not digested. */
static struct read unfinished[MAX_UNFINISHED];
static size_t unfinished_count;
/* Those that have had a command since they were last known to be empty. */
static cl_command_queue busy[MAX_QUEUES];
static size_t busy_count;

static void add_to_digest(const struct read *read)
{
	for (size_t at = 0; at < read->size; at += sizeof(uint64_t)) {
		uint64_t word = 0;

		if (read->size - at >= sizeof(word))
			memcpy(&word, read->bytes + at, sizeof(word));
		else
			memcpy(&word, read->bytes + at, read->size - at);
		digest = (digest ^ digest >> 29 ^ word) * 0x9e3779b97f4a7c15;
	}
	digested += read->size;
}

static size_t find_busy(cl_command_queue queue)
{
	size_t index = 0;

	while (index < busy_count && busy[index] != queue)
		index++;
	return index;
}

static void start(cl_command_queue queue)
{
	if (!first_ns)
		first_ns = monotonic_ns();
	if (find_busy(queue) == busy_count && busy_count < MAX_QUEUES)
		busy[busy_count++] = queue;
}

static void stop(void)
{
	if (first_ns)
		elapsed_ns = monotonic_ns() - first_ns - digesting_ns;
}

/* Programs finish their queues once more as they clean up, long after the work. */
static void emptied(cl_command_queue queue)
{
	size_t index = find_busy(queue), kept = 0;
	uint64_t now = monotonic_ns();

	if (index < busy_count || busy_count == MAX_QUEUES)
		stop();
	if (index < busy_count)
		busy[index] = busy[--busy_count];
	for (size_t i = 0; i < unfinished_count; i++) {
		if (unfinished[i].queue == queue)
			add_to_digest(&unfinished[i]);
		else
			unfinished[kept++] = unfinished[i];
	}
	unfinished_count = kept;
	if (first_ns)
		digesting_ns += monotonic_ns() - now;
}

static cl_int enqueued(cl_int status, cl_bool blocking, struct read read)
{
	if (!status && read.size && unfinished_count < MAX_UNFINISHED)
		unfinished[unfinished_count++] = read;
	if (!status && blocking)
		emptied(read.queue);
	return status;
}

__attribute__((destructor)) static void report(void)
{
	const char *path = getenv("STOPWATCH_FILE");
	FILE *file = path && elapsed_ns ? fopen(path, "ae") : NULL;

	if (!file)
		return;
	fprintf(file, "%.9f %" PRIu64 " %016" PRIx64 "\n", (double)elapsed_ns / 1e9, digested,
		digest);
	fclose(file);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

#define WAITS cl_uint count, const cl_event *list, cl_event *event
#define STARTED(function, ...) \
	(start(queue), NEXT(function)(queue, __VA_ARGS__, count, list, event))

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
			      const size_t *offset, const size_t *global, const size_t *local,
			      WAITS)
{
	return STARTED(clEnqueueNDRangeKernel, kernel, dimensions, offset, global, local);
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, WAITS)
{
	return STARTED(clEnqueueTask, kernel);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
			   size_t to_offset, size_t size, WAITS)
{
	return STARTED(clEnqueueCopyBuffer, from, to, from_offset, to_offset, size);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
			   size_t pattern_size, size_t offset, size_t size, WAITS)
{
	return STARTED(clEnqueueFillBuffer, buffer, pattern, pattern_size, offset, size);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
			    size_t size, const void *bytes, WAITS)
{
	cl_int status = STARTED(clEnqueueWriteBuffer, buffer, blocking, offset, size, bytes);

	/* It may return before earlier commands have ended. */
	if (blocking)
		stop();
	return status;
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
			   size_t size, void *bytes, WAITS)
{
	return enqueued(STARTED(clEnqueueReadBuffer, buffer, blocking, offset, size, bytes),
			blocking, (struct read){ queue, bytes, size });
}

cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
			  const size_t *origin, const size_t *region, size_t row_pitch,
			  size_t slice_pitch, void *bytes, WAITS)
{
	cl_int status = STARTED(clEnqueueReadImage, image, blocking, origin, region, row_pitch,
				slice_pitch, bytes);

	return enqueued(status, blocking, (struct read){ .queue = queue });
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
			 cl_map_flags flags, size_t offset, size_t size, WAITS, cl_int *status)
{
	void *bytes;

	start(queue);
	bytes = NEXT(clEnqueueMapBuffer)(queue, buffer, blocking, flags, offset, size, count, list,
					 event, status);
	enqueued(!bytes, blocking,
		 (struct read){ queue, bytes, blocking && flags & CL_MAP_READ ? size : 0 });
	return bytes;
}

cl_int clFinish(cl_command_queue queue)
{
	return enqueued(NEXT(clFinish)(queue), CL_TRUE, (struct read){ .queue = queue });
}

cl_int clWaitForEvents(cl_uint count, const cl_event *list)
{
	cl_int status = NEXT(clWaitForEvents)(count, list);

	stop();
	/* Nothing tells which reads have ended, and whose memory the program may now free. */
	unfinished_count = 0;
	return status;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
		      cl_device_id *devices, cl_uint *count)
{
	cl_int status = NEXT(clGetDeviceIDs)(platform, type, room, devices, count);

	if (status != CL_DEVICE_NOT_FOUND)
		return status;
	return NEXT(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, room, devices, count);
}

cl_context clCreateContextFromType(const cl_context_properties *properties, cl_device_type type,
				   void (*notify)(const char *, const void *, size_t, void *),
				   void *data, cl_int *status)
{
	cl_int found;
	/* PoCL returns a context even when it fails. */
	cl_context context = NEXT(clCreateContextFromType)(properties, type, notify, data, &found);

	if (found == CL_DEVICE_NOT_FOUND)
		return NEXT(clCreateContextFromType)(properties, CL_DEVICE_TYPE_ALL, notify, data,
						     status);
	if (status)
		*status = found;
	return context;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

void srand(unsigned int seed)
{
	NEXT(srand)(1);
}
