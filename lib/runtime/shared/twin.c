// SPDX-License-Identifier: MIT
#include "runtime/shared/twin.h"

#include <string.h>

#include "runtime/memory/directory.h"
#include "runtime/shared/pages.h"
#include "runtime/shared/refresh.h"

static char *twin_at(const struct allocation *allocation, uint64_t offset)
{
	return allocation->memory.host.bytes + offset;
}

static bool has_changed(struct allocation *allocation, size_t page)
{
	struct box box = page_box(allocation, page);

	if (allocation->written[page] &&
	    (!page_bytes(allocation, page) ||
	     !memcmp(page_bytes(allocation, page), twin_at(allocation, box.offset), box.width)))
		allocation->written[page] = false;
	return allocation->written[page];
}

static void publish_pages(struct allocation *allocation, struct page_run run)
{
	struct box all = pages_box(allocation, run);

	for (size_t page = run.first; page < run.end; page++) {
		struct box box = page_box(allocation, page);

		memcpy(twin_at(allocation, box.offset), page_bytes(allocation, page), box.width);
	}
	host_copy_publish(&allocation->memory, &all);
}

/* This may cut the directory into many entries, so it is only for pages that cannot be had whole. */
static void publish_bytes(struct allocation *allocation, size_t page)
{
	struct box box = page_box(allocation, page);
	const char *own = page_bytes(allocation, page);
	char *twin = twin_at(allocation, box.offset);

	for (size_t start = 0, end = 0; start < box.width; start = ++end) {
		struct box changed;

		for (; end < box.width && own[end] != twin[end]; end++)
			twin[end] = own[end];
		changed = box_of_range(box.offset + start, end - start);
		if (end > start)
			host_copy_publish(&allocation->memory, &changed);
	}
}

/* Bytes on their way to the host would land on top of the published ones. */
static bool publish_run(struct allocation *allocation, struct page_run run, struct command *command)
{
	struct box box = pages_box(allocation, run);
	enum host_standing standing = directory_host_standing(&allocation->memory, &box);

	if (standing == HOST_RECEIVES || (standing == HOST_LACKS && !command->has_refreshed)) {
		refresh_for_command(allocation, run, command);
		return false;
	}
	if (standing == HOST_HOLDS)
		publish_pages(allocation, run);
	else
		for (size_t page = run.first; page < run.end; page++)
			publish_bytes(allocation, page);
	memset(allocation->written + run.first, false, run.end - run.first);
	pages_count(allocation, 0, run.end - run.first);
	return true;
}

static bool publish(struct allocation *allocation, struct page_run all, struct command *command)
{
	const uint8_t *written = allocation->written, *next;
	bool is_done = true;

	pages_collect_written(allocation, all);
	while (all.first < all.end &&
	       (next = memchr(written + all.first, true, all.end - all.first))) {
		struct page_run run = { next - written, next - written };

		while (run.end < all.end && has_changed(allocation, run.end))
			run.end++;
		if (run.first < run.end)
			is_done &= publish_run(allocation, run, command);
		all.first = run.end + 1;
	}
	return is_done;
}

static bool publish_all(struct command *command)
{
	const struct operation *operation = command->operation;
	bool is_done = true;

	for (size_t i = 0; i < operation->access_count; i++) {
		const struct access *access = &operation->accesses[i];

		if (access->mode && memory_is_fine_grained(access->memory))
			is_done &= publish(allocation_of(access->memory), pages_under(&access->box),
					   command);
	}
	return is_done;
}

bool twin_publish_for(struct command *command)
{
	while (!command->has_published && !command->parts) {
		command->has_published = command->cancelled || publish_all(command);
		command->has_refreshed = true;
	}
	return command->has_published;
}

/* Other threads may be writing the bytes beside these, so no other byte is stored. */
static void store_changes(volatile char *own, const char *twin, const char *new, size_t size)
{
	for (size_t at = 0, step; at < size; at += step) {
		step = min_u64(size - at, sizeof(uint64_t));
		if (step == sizeof(uint64_t) && !memcmp(twin + at, new + at, sizeof(uint64_t)))
			continue;
		for (size_t i = at; i < at + step; i++)
			if (twin[i] != new[i])
				own[i] = new[i];
	}
}

void twin_merge(struct allocation *allocation, const struct box *box, const char *packed)
{
	size_t pages = 0, last = SIZE_MAX;

	for (uint64_t done = 0, size; done < box_size(box); done += size) {
		uint64_t offset = box_part(box, done, 1).offset, within = offset % page_size();
		size_t page = offset / page_size();
		char *own = page_bytes(allocation, page), *twin = twin_at(allocation, offset);

		size = min_u64(box->width - done % box->width, page_size() - within);
		if (own && allocation->states[page] == PAGE_WITHHELD && !allocation->written[page])
			memcpy(own + within, packed + done, size);
		else if (own)
			store_changes(own + within, twin, packed + done, size);
		memcpy(twin, packed + done, size);
		pages += page != last;
		last = page;
	}
	pages_count(allocation, pages, 0);
}
