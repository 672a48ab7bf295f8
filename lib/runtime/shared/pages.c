// SPDX-License-Identifier: MIT
#include "runtime/shared/pages.h"

#include <string.h>

#include "fabric/pages.h"
#include "protocol/addresses.h"
#include "runtime/guest.h"

static struct fabric_pages *watched;
static bool has_asked;

bool pages_watch(const struct fabric_device *device)
{
	int error;

	if (has_asked)
		return false;
	has_asked = true;
	error = fabric_pages_map(device, (void *)FINE_GRAINED_START,
				 SHARED_END - FINE_GRAINED_START, &watched);
	if (!error)
		return true;
	watched = NULL;
	if (error != -EOPNOTSUPP)
		log_line(
			"the module cannot map shared memory (%s), so it is copied at each point of synchronisation",
			strerror(-error));
	return false;
}

char *pages_next_fault(void)
{
	uint64_t offset;

	return fabric_pages_next_fault(watched, &offset) ? NULL :
							   (char *)FINE_GRAINED_START + offset;
}

void pages_after_fork(void)
{
	if (watched)
		fabric_pages_abandon(watched);
	watched = NULL;
}

static bool is_orphan(const struct allocation *allocation)
{
	return allocation->is_watched && allocation->generation != process_generation();
}

static uint64_t offset_of(const struct allocation *allocation, size_t page)
{
	return (uintptr_t)allocation->memory.address - FINE_GRAINED_START + page * page_size();
}

static size_t size_of(struct page_run run)
{
	return (run.end - run.first) * page_size();
}

static struct page_run all_of(const struct allocation *allocation)
{
	return (struct page_run){ 0,
				  shared_extent(memory_size(&allocation->memory)) / page_size() };
}

static int tell_module(const struct allocation *allocation, struct page_run run,
		       enum snucl_page_state state)
{
	if (is_orphan(allocation))
		return 0;
	return -fabric_pages_set(watched, offset_of(allocation, run.first), size_of(run), state);
}

/* To go on would show the program stale bytes, or leave a thread asleep for ever. */
static void insist(bool succeeded, int error)
{
	if (succeeded)
		return;
	log_line("cannot change the pages of shared memory: %s", strerror(error));
	abort();
}

static void make_module(const struct allocation *allocation, struct page_run run,
			enum snucl_page_state state)
{
	int error = tell_module(allocation, run, state);

	insist(!error, error);
}

static void set_states(struct allocation *allocation, struct page_run run, enum page_state state)
{
	memset(allocation->states + run.first, state, run.end - run.first);
}

int pages_map(struct allocation *allocation)
{
	struct page_run all = all_of(allocation);
	struct memory *memory = &allocation->memory;
	int error;

	allocation->is_watched = watched;
	allocation->generation = process_generation();
	allocation->states = calloc(2, all.end);
	if (!allocation->states)
		return ENOMEM;
	allocation->written = allocation->states + all.end;
	if (watched)
		error = tell_module(allocation, all, SNUCL_PAGE_PRESENT);
	else
		error = shared_map(memory->address, memory_size(memory), PROT_READ | PROT_WRITE);
	if (error)
		free(allocation->states);
	return error;
}

void pages_unmap(struct allocation *allocation)
{
	struct page_run all = all_of(allocation);

	if (allocation->is_watched)
		make_module(allocation, all, SNUCL_PAGE_ABSENT);
	else
		munmap(allocation->memory.address, size_of(all));
	if (allocation->hidden)
		munmap(allocation->hidden, size_of(all));
	free(allocation->states);
}

char *page_bytes(const struct allocation *allocation, size_t page)
{
	if (is_orphan(allocation))
		return NULL;
	if (allocation->is_watched)
		return fabric_pages_store(watched) + offset_of(allocation, page);
	return (allocation->states[page] == PAGE_LOST ? allocation->hidden :
							allocation->memory.address) +
	       page * page_size();
}

void pages_collect_written(struct allocation *allocation, struct page_run run)
{
	struct snucl_page_range ranges[64];
	int count = ARRAY_SIZE(ranges);

	if (!allocation->is_watched) {
		memset(allocation->written + run.first, true, run.end - run.first);
		return;
	}
	while (!is_orphan(allocation) && count == ARRAY_SIZE(ranges) && run.first < run.end) {
		count = fabric_pages_take_written(watched, offset_of(allocation, run.first),
						  size_of(run), ranges, ARRAY_SIZE(ranges));
		insist(count >= 0, -count);
		for (int i = 0; i < count; i++) {
			size_t first = (ranges[i].offset - offset_of(allocation, 0)) / page_size();

			run.first = first + ranges[i].size / page_size();
			memset(allocation->written + first, true, run.first - first);
		}
	}
}

bool pages_withhold(struct allocation *allocation, struct page_run run)
{
	if (!allocation->is_watched || tell_module(allocation, run, SNUCL_PAGE_WITHHELD))
		return false;
	set_states(allocation, run, PAGE_WITHHELD);
	pages_collect_written(allocation, run);
	return true;
}

static char *map_anywhere(size_t size)
{
	char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	insist(bytes != MAP_FAILED, errno);
	return bytes;
}

/* Beyond the end of a file, a touch gives SIGBUS. */
static void hide(struct allocation *allocation, struct page_run run)
{
	size_t offset = run.first * page_size();
	char *place = allocation->memory.address + offset;
	int empty = memfd_create("snucl-lost", MFD_CLOEXEC);

	insist(empty >= 0 && !mprotect(place, size_of(run), PROT_READ), errno);
	if (!allocation->hidden)
		allocation->hidden = map_anywhere(size_of(all_of(allocation)));
	memcpy(allocation->hidden + offset, place, size_of(run));
	insist(mmap(place, size_of(run), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, empty,
		    0) == place,
	       errno);
	close(empty);
}

/* In one step, so that no thread sees the pages without their bytes. */
static void reveal(struct allocation *allocation, struct page_run run)
{
	size_t offset = run.first * page_size(), size = size_of(run);
	char *place = allocation->memory.address + offset;
	char *copy = memcpy(map_anywhere(size), allocation->hidden + offset, size);

	insist(mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, place) == place, errno);
}

static void for_each_run(struct allocation *allocation, struct page_run all, bool lost,
			 void (*change)(struct allocation *allocation, struct page_run run))
{
	for (struct page_run run = { all.first, all.first }; run.first < all.end;
	     run.first = ++run.end) {
		while (run.end < all.end && (allocation->states[run.end] == PAGE_LOST) == lost)
			run.end++;
		if (run.first < run.end)
			change(allocation, run);
	}
}

void pages_show(struct allocation *allocation, struct page_run run)
{
	if (allocation->is_watched)
		make_module(allocation, run, SNUCL_PAGE_PRESENT);
	else if (allocation->hidden)
		for_each_run(allocation, run, true, reveal);
	set_states(allocation, run, PAGE_FETCHED);
}

void pages_lose(struct allocation *allocation, struct page_run run)
{
	if (allocation->is_watched)
		make_module(allocation, run, SNUCL_PAGE_LOST);
	else
		for_each_run(allocation, run, false, hide);
	set_states(allocation, run, PAGE_LOST);
}

void pages_count(const struct allocation *allocation, size_t fetched, size_t written_back)
{
	if (allocation->is_watched && !is_orphan(allocation))
		fabric_pages_count(watched, fetched, written_back);
}
