// SPDX-License-Identifier: MIT
#include "worker/staging.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "worker/lane.h"

/* Equal slots, cut from chunks of MAX_TRANSFER_SIZE that stay pinned for good. */
struct pinned_pool {
	size_t min_size, slot_size;
	unsigned int chunks_left;
	vector(void *) idle;
};

/* Pinning spares a small move the driver's thread, and a large one its copy. */
static struct pinned_pool small_pool = { .slot_size = 4 * KiB, .chunks_left = 2 };
static struct pinned_pool large_pool = { .min_size = 512 * KiB,
					 .slot_size = MAX_TRANSFER_SIZE,
					 .chunks_left = 32 };

/* An integrated GPU's driver may give a mapping of the device, which an adapter cannot pin. */
static bool is_ordinary_memory(char *chunk)
{
	char byte;

	/* This call pins pages too. */
	return process_vm_readv(getpid(), &(struct iovec){ &byte, 1 }, 1,
				&(struct iovec){ chunk, 1 }, 1, 0) > 0 ||
	       errno != EFAULT;
}

/* Mapping a host-allocated buffer is OpenCL's way to get pinned memory. */
static char *pin_chunk(void)
{
	/* They are kept for good, which a leak checker must be able to see. */
	static vector(cl_mem) pinned;
	cl_command_queue queue = queue_for_waiting();
	cl_mem buffer = NULL;
	char *chunk;

	if (queue)
		buffer = cl->clCreateBuffer(worker.context, CL_MEM_ALLOC_HOST_PTR,
					    MAX_TRANSFER_SIZE, NULL, NULL);
	if (!buffer)
		return NULL;
	chunk = cl->clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
				       MAX_TRANSFER_SIZE, 0, NULL, NULL, NULL);
	if (chunk && !is_ordinary_memory(chunk)) {
		cl->clEnqueueUnmapMemObject(queue, buffer, chunk, 0, NULL, NULL);
		cl->clFinish(queue);
		chunk = NULL;
	}
	if (chunk)
		vector_push(&pinned, buffer);
	else
		cl->clReleaseMemObject(buffer);
	return chunk;
}

static void grow(struct pinned_pool *pool)
{
	/* A CPU needs no pinning, but fresh pages would cost it more than the copy. */
	char *chunk = worker.shares_memory ? fabric_map_private(MAX_TRANSFER_SIZE) : pin_chunk();

	pool->chunks_left--;
	for (size_t at = 0; chunk && at < MAX_TRANSFER_SIZE; at += pool->slot_size)
		vector_push(&pool->idle, chunk + at);
}

static bool take_pinned(struct staging *staging, size_t size)
{
	struct pinned_pool *pool = size > small_pool.slot_size ? &large_pool : &small_pool;

	if (size < pool->min_size)
		return false;
	if (!pool->idle.count && pool->chunks_left)
		grow(pool);
	if (!pool->idle.count)
		return false;
	*staging = (struct staging){ vector_pop(&pool->idle), pool };
	return true;
}

bool staging_get(struct staging *staging, size_t size)
{
	if ((worker.shares_memory && size < large_pool.min_size) || !take_pinned(staging, size))
		*staging = (struct staging){ .bytes = malloc(size) };
	return staging->bytes;
}

void staging_pin(struct staging *staging, size_t size)
{
	void *unpinned = staging->bytes;

	if (!take_pinned(staging, size))
		return;
	memcpy(staging->bytes, unpinned, size);
	free(unpinned);
}

void staging_put(struct staging *staging)
{
	if (staging->pool)
		vector_push(&staging->pool->idle, staging->bytes);
	else
		free(staging->bytes);
}
