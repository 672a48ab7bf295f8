/* SPDX-License-Identifier: MIT */
/*
 * Where the host keeps a root's bytes: in the program's own memory, or in ours,
 * which appears with the first contents or the first map. Ours is given back
 * block by block, once workers have all that is in a block and the cache is full.
 */
#ifndef SNUCL_RUNTIME_MEMORY_HOST_COPY_H
#define SNUCL_RUNTIME_MEMORY_HOST_COPY_H

#include "base/box.h"
#include "base/list.h"

struct action;
struct memory;
struct planner;

struct host_block {
	struct memory *memory;
	struct list in_cache;
	unsigned int pins;
	/* It may take memory. */
	bool resident;
};

struct host_copy {
	char *bytes;
	/* The root's box there. Only an image in the program's memory can have other pitches. */
	struct box layout;
	/* NULL unless the bytes are ours. Those of less than a block have @sole_block. */
	struct host_block *blocks, sole_block;
	/* How many maps it has. */
	size_t pins;
	/* The id of the last moment when it may have changed behind the directory's back. */
	uint64_t trusted_since;
};

/* Storage of up to a page is as large as its alignment, which is one of so many powers of two. */
#define HOST_TINY_SIZES 6

/* The blocks that the host may have no need of, the oldest first. */
struct host_cache {
	struct list blocks;
	uint64_t size, limit, block_size;
	/* Freed storage of those sizes. Each begins with the address of the next. */
	void *spares[HOST_TINY_SIZES];
	size_t spare_size;
};

/* These two give a new root its first contents, which lie in @layout at @bytes. */
void host_copy_borrow(struct memory *memory, char *bytes, const struct box *layout);
/* Drops the lock while it copies. False without memory. */
bool host_copy_fill(struct memory *memory, const char *bytes, const struct box *layout);
/* The host has changed @box, and holds it alone from now on. */
void host_copy_publish(struct memory *memory, const struct box *box);
void host_copy_destroy(struct memory *memory);

static inline bool host_copy_is_borrowed(const struct host_copy *copy)
{
	return copy->bytes && !copy->blocks;
}

/* Keeps @box in place, for a map. False without memory. */
bool host_copy_pin(struct memory *memory, const struct box *box);
void host_copy_unpin(struct memory *memory, const struct box *box);

/* Turns an action on a box of @memory into one on the host's copy of it. */
void host_copy_address(const struct memory *memory, bool writes, struct action *action);

/* Workers may now have all that the host has in @box. */
void host_copy_offer(struct memory *memory, const struct box *box);
void host_cache_trim(struct planner *planner);
/* Carries out an ACTION_DISCARD. Needs no lock. */
void host_copy_discard(const struct action *action, uint64_t block_size);

#endif
