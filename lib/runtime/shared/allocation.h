/* SPDX-License-Identifier: MIT */
/* An allocation is a buffer that has one address in the application and in all its workers. */
#ifndef SNUCL_RUNTIME_SHARED_ALLOCATION_H
#define SNUCL_RUNTIME_SHARED_ALLOCATION_H

#include "runtime/memory/memory.h"

struct fabric_device;

/* How the program gets at the bytes. */
enum allocation_kind {
	/* Only by commands. */
	ALLOCATION_DEVICE,
	/* By maps: the host's copy lies at the address. */
	ALLOCATION_COARSE,
	/* At any time: its own pages lie at the address, and the host's copy is their twin. */
	ALLOCATION_FINE,
};

/* The pages from @first to before @end. */
struct page_run {
	size_t first, end;
};

struct allocation {
	struct memory memory;
	enum allocation_kind kind;
	struct tree_node by_address;
	/* The program has freed it. Its address stays taken while commands or buffers hold it. */
	bool is_freed;
	/* The ranges that the program has asked to map, and not yet to unmap. */
	vector(struct box) mapped;

	/* The rest is for fine-grained ones. These belong to pages.c. */
	bool is_watched;
	unsigned int generation;
	/* For each page: its enum page_state, and whether it may differ from the twin. */
	uint8_t *states, *written;
	/* Where the bytes of lost pages are kept, unless they are watched. */
	char *hidden;

	/* These belong to refresh.c. What ended commands have written, and when the last was placed. */
	struct page_run stale;
	uint64_t written_at;
	struct list in_stale;
	/* While it has any, no page is withheld. */
	unsigned int pins;
	bool told_of_loss;
};

/*
 * Returns an errno. @device is any of the context's, and tells whether there is a module.
 * Nothing is left to destroy after a failure.
 */
int allocation_init(struct allocation *allocation, struct object *object, enum allocation_kind kind,
		    uint64_t size, cl_mem_flags kernel_access, const struct fabric_device *device);
void allocation_destroy(struct allocation *allocation);

/* The one that @pointer points into or just beyond, even if it is freed, or NULL. */
struct allocation *allocation_at(const void *pointer);
/* The one whose pages hold @pointer, which may lie beyond its bytes. */
struct allocation *allocation_around(const void *pointer);

/* NULL unless the root of @memory is one. */
static inline struct allocation *allocation_of(const struct memory *memory)
{
	return memory->root->address ? container_of(memory->root, struct allocation, memory) : NULL;
}

static inline bool memory_is_fine_grained(const struct memory *memory)
{
	return memory->root->address && allocation_of(memory)->kind == ALLOCATION_FINE;
}

void allocation_note_map(struct allocation *allocation, const struct box *box);
void allocation_note_unmap(struct allocation *allocation, const struct box *box);
/* Whether some of @box is the program's, to use like any memory of its own. */
bool allocation_is_mapped(const struct allocation *allocation, const struct box *box);

#endif
