// SPDX-License-Identifier: MIT
#include "worker/staging.h"

#include <stdlib.h>

/* Below this, the driver's own copy from pageable memory is as fast. */
#define MIN_PINNED_SIZE (512 * KiB)
#define MAX_PINNED_CHUNKS 32

static struct staging idle_chunks[MAX_PINNED_CHUNKS];
static unsigned int idle_count, chunk_count;

/* Mapping a host-allocated buffer is OpenCL's way to get pinned memory. */
static bool pin_chunk(struct staging *staging)
{
	/* A queue of its own, so that the blocking map waits behind nothing. */
	static cl_command_queue queue;

	if (!queue)
		queue = cl->clCreateCommandQueue(worker.context, worker.device, 0, NULL);
	if (!queue || chunk_count == MAX_PINNED_CHUNKS)
		return false;
	staging->pinned = cl->clCreateBuffer(worker.context, CL_MEM_ALLOC_HOST_PTR,
					     MAX_TRANSFER_SIZE, NULL, NULL);
	if (!staging->pinned)
		return false;
	staging->bytes =
		cl->clEnqueueMapBuffer(queue, staging->pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
				       0, MAX_TRANSFER_SIZE, 0, NULL, NULL, NULL);
	if (!staging->bytes) {
		cl->clReleaseMemObject(staging->pinned);
		return false;
	}
	chunk_count++;
	return true;
}

bool staging_get(struct staging *staging, size_t size)
{
	if (size >= MIN_PINNED_SIZE && idle_count)
		*staging = idle_chunks[--idle_count];
	else if (size < MIN_PINNED_SIZE || !pin_chunk(staging))
		*staging = (struct staging){ .bytes = malloc(size) };
	return staging->bytes;
}

void staging_put(struct staging *staging)
{
	if (staging->pinned)
		idle_chunks[idle_count++] = *staging;
	else
		free(staging->bytes);
}
