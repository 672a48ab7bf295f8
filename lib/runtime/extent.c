// SPDX-License-Identifier: MIT
#include "runtime/extent.h"

#include <string.h>

/* How far back to look for an earlier reader of the same queue. */
#define RECENT_READERS 8

static struct extent_run all_extents(const struct extent_map *map)
{
	struct extent *first = (struct extent *)map->extents.data;

	return (struct extent_run){ first, first + bytes_count(&map->extents, struct extent) };
}

static void drop_tasks(struct extent *extent)
{
	struct task **reader;

	bytes_for_each(reader, &extent->readers)
		task_put(*reader);
	bytes_free(&extent->readers);
	task_put(extent->writer);
}

void extent_map_init(struct extent_map *map, uint64_t size, bool current)
{
	*map = (struct extent_map){};
	bytes_push(&map->extents, struct extent,
		   (struct extent){ .end = size, .current = current });
}

void extent_map_free(struct extent_map *map)
{
	struct extent *extent;

	bytes_for_each(extent, &map->extents)
		drop_tasks(extent);
	bytes_free(&map->extents);
}

struct extent *extent_at(const struct extent_map *map, uint64_t offset)
{
	struct extent_run run = all_extents(map);

	while (run.end - run.first > 1) {
		struct extent *middle = run.first + (run.end - run.first) / 2;

		if (middle->start <= offset)
			run.first = middle;
		else
			run.end = middle;
	}
	return run.first;
}

struct extent_run extents_over(const struct extent_map *map, uint64_t start, uint64_t end)
{
	return (struct extent_run){ extent_at(map, start), extent_at(map, end - 1) + 1 };
}

static void cut_at(struct extent_map *map, uint64_t offset)
{
	struct extent *left = extent_at(map, offset), *right;
	size_t index = left - all_extents(map).first;
	struct task **reader;

	if (offset == left->start || offset == left->end)
		return;
	bytes_grow(&map->extents, sizeof(*left));
	left = all_extents(map).first + index;
	right = left + 1;
	memmove(right, left, (all_extents(map).end - right) * sizeof(*left));
	left->end = right->start = offset;
	task_get(right->writer);
	right->readers = (struct bytes){};
	bytes_for_each(reader, &left->readers)
		if ((*reader)->status == TASK_PENDING)
			bytes_push(&right->readers, struct task *, task_get(*reader));
}

struct extent_run extents_cut(struct extent_map *map, uint64_t start, uint64_t end)
{
	cut_at(map, start);
	cut_at(map, end);
	return extents_over(map, start, end);
}

static void forget_ended_readers(struct extent *extent)
{
	struct task **reader, **kept = (struct task **)extent->readers.data;

	bytes_for_each(reader, &extent->readers) {
		if ((*reader)->status == TASK_PENDING)
			*kept++ = *reader;
		else
			task_put(*reader);
	}
	extent->readers.size = (char *)kept - extent->readers.data;
}

static void forget_ended(struct extent *extent)
{
	/* A failed writer stays, as the mark of lost bytes. */
	if (extent->writer && !extent->writer->status) {
		task_put(extent->writer);
		extent->writer = NULL;
	}
	/* A long list is swept only when it is full, or each use would cost its length. */
	if (bytes_count(&extent->readers, struct task *) <= RECENT_READERS ||
	    extent->readers.size == extent->readers.capacity)
		forget_ended_readers(extent);
}

static bool alike(const struct extent *a, const struct extent *b)
{
	return a->current == b->current && a->writer == b->writer &&
	       (!a->current || (a->depth == b->depth && a->served == b->served)) &&
	       a->readers.size == b->readers.size &&
	       (!a->readers.size || !memcmp(a->readers.data, b->readers.data, a->readers.size));
}

void extents_tidy(struct extent_map *map, uint64_t start, uint64_t end)
{
	struct extent_run run = extents_over(map, start ? start - 1 : 0, end + 1);
	struct extent *kept = run.first;

	forget_ended(kept);
	for (struct extent *extent = kept + 1; extent < run.end; extent++) {
		forget_ended(extent);
		if (alike(kept, extent)) {
			kept->end = extent->end;
			drop_tasks(extent);
		} else {
			*++kept = *extent;
		}
	}
	if (++kept == run.end)
		return;
	memmove(kept, run.end, (all_extents(map).end - run.end) * sizeof(*kept));
	map->extents.size -= (run.end - kept) * sizeof(*kept);
}

void extent_add_reader(struct extent *extent, struct task *task)
{
	struct task **readers = (struct task **)extent->readers.data;
	size_t count = bytes_count(&extent->readers, struct task *);

	for (size_t i = count; task->sequence && i-- && count - i <= RECENT_READERS;) {
		if (readers[i]->sequence == task->sequence) {
			task_get(task);
			task_put(readers[i]);
			readers[i] = task;
			return;
		}
	}
	bytes_push(&extent->readers, struct task *, task_get(task));
}

void extent_follow_users(const struct extent *extent, struct plan *plan)
{
	struct task **reader;

	plan_follow(plan, extent->writer);
	bytes_for_each(reader, &extent->readers)
		plan_follow(plan, *reader);
}

void extent_set_writer(struct extent *extent, struct task *task, uint32_t depth)
{
	task_get(task);
	drop_tasks(extent);
	extent->writer = task;
	extent->current = true;
	extent->depth = depth;
	extent->served = 0;
}
