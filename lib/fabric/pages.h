/* SPDX-License-Identifier: MIT */
/*
 * Memory of the application's whose pages the module watches. It is mapped twice: the program
 * uses the view, where stale pages are withheld and written ones are noted, and the library uses
 * the store, which does neither. Pages cost nothing until they are touched.
 *
 * Offsets and sizes are whole pages. Functions that can fail return a negative errno.
 */
#ifndef SNUCL_FABRIC_PAGES_H
#define SNUCL_FABRIC_PAGES_H

#include "fabric/fabric.h"

struct fabric_pages;

/*
 * Maps @size bytes at @view, all SNUCL_PAGE_ABSENT. Returns -EOPNOTSUPP if @device is not the
 * module's, or the module is too old, and -EEXIST if anything is mapped there.
 */
int fabric_pages_map(const struct fabric_device *device, void *view, size_t size,
		     struct fabric_pages **pages);
char *fabric_pages_store(const struct fabric_pages *pages);
/* In the child of a fork, which has neither mapping. */
void fabric_pages_abandon(struct fabric_pages *pages);

/*
 * SNUCL_PAGE_ABSENT    frees the pages and forgets that they were written. A touch is fatal, in
 *                      the store too.
 * SNUCL_PAGE_PRESENT   the view shows the store's bytes, at first zeros. Wakes those who wait.
 * SNUCL_PAGE_WITHHELD  a touch of the view sleeps, and is reported by fabric_pages_next_fault().
 *                      The bytes stay, and so does the note that a page was written. Returns
 *                      -EBUSY, with the whole range left as it was, if a present page of it is
 *                      pinned, through either mapping. An exchange does not sleep: its channel
 *                      fails with EFAULT.
 * SNUCL_PAGE_LOST      a touch of the view gives SIGBUS, also to those who wait.
 *
 * The cost follows the pages that were ever touched, not @size.
 */
int fabric_pages_set(struct fabric_pages *pages, uint64_t offset, uint64_t size,
		     enum snucl_page_state state);

/*
 * Lists the pages of a range that were written through the view since they were last listed, in
 * order, and returns how many @ranges it filled. If that is @room, there may be more beyond the
 * last. A write that comes after the call is noted anew. Pinned pages always count as written.
 * With nothing written, the cost does not depend on @size.
 */
int fabric_pages_take_written(struct fabric_pages *pages, uint64_t offset, uint64_t size,
			      struct snucl_page_range *ranges, unsigned int room);

/*
 * Blocks until a thread sleeps on a withheld page, and gives each such sleep once. Needs no lock.
 */
int fabric_pages_next_fault(struct fabric_pages *pages, uint64_t *offset);

/* Adds to the pages that sysfs shows as fetched and as written back. */
void fabric_pages_count(struct fabric_pages *pages, uint64_t fetched, uint64_t written_back);

#endif
