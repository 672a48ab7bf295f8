// SPDX-License-Identifier: MIT
/* Keeps a slab under each allocation. protocol/addresses.h says why two never collide. */
#include <stdlib.h>
#include <string.h>

#include "protocol/addresses.h"
#include "worker/lane.h"
#include "worker/svm/svm.h"

/* The driver takes 20 ms over a block, so some are kept for the next allocation. */
#define MAX_IDLE_BYTES (4 * SHARED_BLOCK)
#define ZEROS_SIZE (4 * MiB)

DEFINE_VECTOR(plug_list, cl_mem);

/* By their starts. */
static struct table slabs;
/* The longest unused first. */
static struct list idle_slabs = LIST_INIT(idle_slabs);
static size_t idle_bytes;

static void free_idle(struct slab *slab)
{
	slab_kernels_forget_all();
	steered_free(worker.context, slab->start, slab->size);
	table_remove(&slabs, (uintptr_t)slab->start);
	list_remove(&slab->idle);
	idle_bytes -= slab->size;
	free(slab);
}

static void free_idle_within(uintptr_t start, uintptr_t end)
{
	struct slab *slab;

	list_for_each(slab, &idle_slabs, idle)
		if ((uintptr_t)slab->start < end && start < (uintptr_t)slab->start + slab->size)
			free_idle(slab);
}

/*
 * The driver puts small buffers behind large ones, and keeps all of those addresses until the last
 * is gone. Buffers of @size take up such holes, until one has needed new addresses.
 */
static void plug_holes(struct plug_list *plugs, size_t size)
{
	cl_command_queue queue = queue_for_waiting();
	unsigned int before = steering_reservations();
	cl_ulong room = 0;

	cl->clGetDeviceInfo(worker.device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof(room), &room, NULL);
	while (queue && plugs->count < room / size) {
		cl_mem plug =
			cl->clCreateBuffer(worker.context, CL_MEM_READ_WRITE, size, NULL, NULL);

		if (!plug)
			return;
		if (cl->clEnqueueMigrateMemObjects(queue, 1, &plug, 0, 0, NULL, NULL) ||
		    cl->clFinish(queue) || steering_reservations() != before) {
			cl->clReleaseMemObject(plug);
			return;
		}
		vector_push(plugs, plug);
	}
}

static int allocate(char *start, size_t size)
{
	int error = steered_alloc(worker.context, start, size);
	struct plug_list plugs = {};
	cl_mem *plug;

	if (error != EAGAIN)
		return error;
	plug_holes(&plugs, size);
	error = steered_alloc(worker.context, start, size);
	vector_for_each(plug, &plugs)
		cl->clReleaseMemObject(*plug);
	vector_free(&plugs);
	return error;
}

/* It is idle at first. */
static struct slab *create_slab(char *start, size_t size)
{
	struct slab *slab;
	int error;

	free_idle_within((uintptr_t)start, (uintptr_t)start + size + SHARED_BLOCK);
	error = table_get(&slabs, (uintptr_t)start) ? EEXIST : allocate(start, size);
	if (error == ENOMEM && idle_bytes) {
		free_idle_within(SHARED_START, SHARED_END);
		error = allocate(start, size);
	}
	if (error) {
		notice("cannot allocate %zu bytes of shared memory at %p: %s", size, start,
		       error == ENOMEM ? "the driver has no memory" :
					 "the driver chose another address");
		return NULL;
	}
	slab = must_zalloc(sizeof(*slab));
	*slab = (struct slab){ .start = start, .size = size };
	table_add(&slabs, (uintptr_t)start, slab);
	list_append(&idle_slabs, &slab->idle);
	idle_bytes += size;
	return slab;
}

static struct slab *slab_get(char *address, size_t size)
{
	size_t offset = (uintptr_t)address % SHARED_BLOCK;
	/* Whole blocks, or the driver would put other buffers into the rest. */
	size_t needed = ALIGN_UP(offset + shared_extent(size), SHARED_BLOCK);
	struct slab *slab = table_get(&slabs, (uintptr_t)address - offset);

	if (!slab || slab->size != needed)
		slab = create_slab(address - offset, needed);
	if (slab && !slab->users++) {
		list_remove(&slab->idle);
		idle_bytes -= slab->size;
	}
	return slab;
}

void slab_put(struct slab *slab)
{
	if (--slab->users)
		return;
	list_append(&idle_slabs, &slab->idle);
	idle_bytes += slab->size;
	if (slab->size > MAX_IDLE_BYTES)
		free_idle(slab);
	while (idle_bytes > MAX_IDLE_BYTES)
		free_idle(list_first(&idle_slabs, struct slab, idle));
}

/* A store of zero to a new fine-grained page changes nothing, so it is never sent here. */
static bool clear(cl_mem buffer, size_t size)
{
	static char zeros[ZEROS_SIZE];
	cl_command_queue queue = queue_for_waiting();
	cl_int error = CL_SUCCESS;

	if (!queue)
		return false;
	for (size_t at = 0; at < size && !error; at += ZEROS_SIZE)
		error = cl->clEnqueueWriteBuffer(queue, buffer, CL_FALSE, at,
						 min_u64(size - at, ZEROS_SIZE), zeros, 0, NULL,
						 NULL);
	return !cl->clFinish(queue) && !error;
}

cl_mem slab_make_buffer(char *address, size_t size, struct slab **slab)
{
	cl_mem buffer;

	*slab = slab_get(address, size);
	if (!*slab)
		return NULL;
	buffer = cl->clCreateBuffer(worker.context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, size,
				    address, NULL);
	if (buffer && clear(buffer, size))
		return buffer;
	if (buffer)
		cl->clReleaseMemObject(buffer);
	slab_put(*slab);
	*slab = NULL;
	return NULL;
}
