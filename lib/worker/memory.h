/* SPDX-License-Identifier: MIT */
#ifndef SNUCL_WORKER_MEMORY_H
#define SNUCL_WORKER_MEMORY_H

#include "worker/worker.h"

struct memory {
	struct object object;
	struct msg_memory definition;
	struct memory *parent;
	/* Those with a handle are in the order in which they got it. */
	struct list views;
	struct list sibling;
	/* Both appear at first use. @storage is the buffer's bytes, if we can reach them. */
	cl_mem handle;
	char *storage;
	/* What the handle lies over, if anything. */
	struct slab *slab;
	/* Tells its handles apart, though the driver may give the same address again. */
	uint64_t evictions;
	/* The driver has the buffer, but no command on it yet. */
	bool untouched;
};

bool on_memory(struct link *link, struct reader *body);
bool on_evict(struct link *link, struct reader *body);

/* Finds the memory, holds it, and gives it storage. Returns a task's status. */
cl_int memory_reserve(uint64_t id, struct object_list *held, struct memory **memory);
/* The same, for a command that goes to the driver at once. */
cl_int memory_use(uint64_t id, struct object_list *held, struct memory **memory);
/* Waits until a driver that allocates only at the first use has done so. Returns a task's status. */
cl_int memory_allocate(struct memory *buffer);

static inline struct slab *memory_slab(const struct memory *memory)
{
	return memory->parent ? memory_slab(memory->parent) : memory->slab;
}

static inline bool memory_is_image(const struct memory *memory)
{
	return memory->definition.type != CL_MEM_OBJECT_BUFFER;
}

/*
 * access.c: @queue is in order, and @event is that of the last call made on it.
 * They return a task's status.
 */

/* Has the driver copy between @box and the same bytes packed at @bytes. */
cl_int memory_enqueue_access(struct memory *memory, const struct box *box, void *bytes, bool write,
			     cl_command_queue queue, cl_event *event);
/* Between two buffers. */
cl_int memory_enqueue_copy(const struct memory *from, const struct memory *to,
			   const struct task_copy *copy, cl_command_queue queue, cl_event *event);

#endif
