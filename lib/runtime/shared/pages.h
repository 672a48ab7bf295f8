/* SPDX-License-Identifier: MIT */
/*
 * The program's pages of a fine-grained allocation. With the module they are watched: it
 * withholds stale ones and notes written ones. Otherwise they are plain memory, which is
 * never withheld, and all of which may have been written.
 */
#ifndef SNUCL_RUNTIME_SHARED_PAGES_H
#define SNUCL_RUNTIME_SHARED_PAGES_H

#include <unistd.h>

#include "runtime/shared/allocation.h"

enum page_state {
	PAGE_PRESENT,
	/* Present, after it was withheld. */
	PAGE_FETCHED,
	PAGE_WITHHELD,
	/* A touch gives SIGBUS. */
	PAGE_LOST,
};

/* Has the module watch the allocations that follow, if it can. It is asked only once. */
bool pages_watch(const struct fabric_device *device);
/* Blocks, without the lock, until a thread waits for a withheld page. NULL if none ever will. */
char *pages_next_fault(void);
void pages_after_fork(void);

/* Returns an errno. */
int pages_map(struct allocation *allocation);
void pages_unmap(struct allocation *allocation);

/* Where the library reaches a page, without a fault. NULL in the child of a fork that has none. */
char *page_bytes(const struct allocation *allocation, size_t page);
/* Brings @written up to date. Whoever then makes a page equal to its twin clears its entry. */
void pages_collect_written(struct allocation *allocation, struct page_run run);

/* False if they are not watched, or if the kernel has pinned one. */
bool pages_withhold(struct allocation *allocation, struct page_run run);
void pages_show(struct allocation *allocation, struct page_run run);
void pages_lose(struct allocation *allocation, struct page_run run);
/* For sysfs. */
void pages_count(const struct allocation *allocation, size_t fetched, size_t written_back);

static inline size_t page_size(void)
{
	return getpagesize();
}

static inline struct page_run pages_under(const struct box *box)
{
	return (struct page_run){ box->offset / page_size(), (box_end(box) - 1) / page_size() + 1 };
}

/* The last page may reach beyond the allocation. */
static inline struct box pages_box(const struct allocation *allocation, struct page_run run)
{
	uint64_t start = run.first * page_size();

	return box_of_range(
		start, min_u64(run.end * page_size(), memory_size(&allocation->memory)) - start);
}

static inline struct box page_box(const struct allocation *allocation, size_t page)
{
	return pages_box(allocation, (struct page_run){ page, page + 1 });
}

#endif
