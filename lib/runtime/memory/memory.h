/* SPDX-License-Identifier: MIT */
/* A buffer or an image, or a view of a buffer. Only a root has bytes of its own. */
#ifndef SNUCL_RUNTIME_MEMORY_MEMORY_H
#define SNUCL_RUNTIME_MEMORY_MEMORY_H

#include "base/byte_set.h"
#include "runtime/memory/byte_map.h"
#include "runtime/memory/host_copy.h"
#include "runtime/plan/task.h"

/* What a driver is told to make. All after @flags is for images. */
struct memory_layout {
	cl_mem_object_type type;
	/* @origin is a sub-buffer's place in its parent. */
	uint64_t origin, size;
	/* How kernels may use it. */
	cl_mem_flags flags;
	uint32_t channel_order, channel_type, pixel_size;
	uint64_t width, height, depth, array_size;
	uint64_t row_pitch, slice_pitch;
};

struct memory {
	struct object *object;
	struct memory_layout layout;
	/* A view holds its parent, and its bytes are @box of its root. A root is its own. */
	struct memory *parent, *root;
	struct box box;

	/* The rest is for roots. */
	struct planner *planner;
	/* Of an allocation (shared/allocation.h): where it lies in every process. */
	char *address;
	struct byte_map directory;
	struct list replicas;
	struct host_copy host;
	struct loan *loan;
	/* The program has released it. */
	bool abandoned;
};

/* With ACCESS_READ: the task may change its holder's copy, but another task makes the newest. */
#define ACCESS_SPOIL 4U

/* What a task does to a box of a root. */
struct access {
	struct memory *memory;
	/* Without a mode, the memory needs storage and nothing more. */
	unsigned int mode;
	/* For a launch: the index of the argument. */
	uint32_t argument;
	struct box box;
};

DEFINE_VECTOR(access_list, struct access);

/* @box is relative to @parent, if there is one. */
void memory_init(struct memory *memory, struct object *object, struct planner *planner,
		 const struct memory_layout *layout, const struct box *box, struct memory *parent);
void memory_destroy(struct memory *memory);
/* It will soon be used. Among thousands, it would miss the cache on one block after another. */
void memory_prefetch(const struct memory *memory);
/* A buffer that no program sees. Put its object to free it. */
struct memory *memory_create_scratch(struct planner *planner, uint64_t size);

static inline uint64_t memory_size(const struct memory *memory)
{
	return memory->layout.size;
}

static inline bool memory_is_image(const struct memory *memory)
{
	return memory->layout.type != CL_MEM_OBJECT_BUFFER;
}

/* The next part of @box, @done bytes in, that can be one transfer to or from a root. */
struct box memory_next_piece(const struct memory *memory, const struct box *box, uint64_t done);

/* replica.c: a replica is a worker's storage for a root. It is for all of it. */

/* Gives @worker one, if it has none, which will not be evicted for the command @serial. */
void replica_use(struct memory *memory, struct holder *worker, uint64_t serial);
/* Evicts what the worker has no room for, as far as that loses nothing. */
void replicas_make_room(struct holder *worker, uint64_t serial);
/* Whether @worker has had one ever since the id @moment. It may be gone altogether. */
bool replica_exists_since(const struct memory *memory, const struct holder *worker,
			  uint64_t moment);
bool replicas_are_only_on(const struct memory *memory, const struct holder *worker);
/* Where the replica, which must exist, holds the task that makes sure of its storage. */
struct task **replica_reservation(const struct memory *memory, const struct holder *worker);
void replicas_destroy(struct memory *memory);

#endif
