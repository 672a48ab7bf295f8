/* SPDX-License-Identifier: MIT */
/*
 * Placement: which workers hold the newest copy of which bytes of a buffer or
 * an image, and the transfers that bring a task what it reads.
 */
#ifndef SNUCL_RUNTIME_MEMORY_H
#define SNUCL_RUNTIME_MEMORY_H

#include "base/byte_set.h"
#include "runtime/extent.h"

struct replica {
	/* NULL for the seed. */
	struct remote *remote;
	struct memory *memory;
	struct extent_map map;
	struct list in_memory, in_remote;
	/* The command that used it last. */
	uint64_t used_by;
};

struct memory {
	struct object *object;
	/* All of it. Transfers keep to an image's rows and slices. */
	struct box shape;
	struct list replicas;
	/* The first contents, on this node until workers need them. */
	char *seed;
	bool owns_seed;
	unsigned int seed_readers;
};

struct access {
	struct memory *memory;
	/* Without a mode, the memory needs storage and nothing more. */
	unsigned int mode;
	struct box box;
};

/* When a copy of one range may go from its holder straight into the target. */
enum passage {
	PASS_NEVER,
	/* Bytes that are wanted again get a replica, which others can copy from. */
	PASS_FIRST_TIME,
	PASS_ALWAYS,
};

void memory_init(struct memory *memory, struct object *object, const struct box *shape);
void memory_destroy(struct memory *memory);
/* If @owned, @seed is from seed_allocate(), and is freed once it is outdated. */
void memory_set_seed(struct memory *memory, void *seed, bool owned);
/* Makes the application's @seed the only current copy. No task may be using the memory. */
void memory_reseed(struct memory *memory, void *seed);

/* Whether nothing was ever put into @box, or all of it is still the seed at @address. */
bool memory_needs_no_read(const struct memory *memory, const struct box *box, const void *address);

/*
 * For each task, prepare all its accesses, issue it, then commit them.
 * Preparing fetches what is missing, and adds what must come first to @plan.
 */
void access_prepare(const struct access *access, struct plan *plan);
void access_commit(const struct access *access, struct remote *remote, struct task *task);

/* fetch.c: issues the transfers that make the range current in @replica. */
void replica_fetch(struct replica *replica, uint64_t start, uint64_t end, struct plan *plan);
/* Whether all of @from is elsewhere, and @remote has no storage for its memory. */
bool memory_can_pass(const struct access *from, const struct remote *remote, enum passage passage);
/* Then this moves its next piece, @done bytes in, into the range of @to. */
struct task *memory_pass(const struct access *from, const struct access *to, uint64_t done,
			 struct plan *plan);
/* A worker that has the newest byte at @offset, or NULL. */
struct remote *memory_holder(const struct memory *memory, uint64_t offset);
/* Whether the extent has the newest bytes, or will have if nothing fails. */
bool replica_holds(const struct replica *replica, const struct extent *extent);

/* For fetch.c and memory.c. */
void memory_drop_unused_seed(struct memory *memory);

#endif
