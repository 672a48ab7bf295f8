// SPDX-License-Identifier: MIT
#include "program/analysis/memo.h"

#include <stdlib.h>
#include <string.h>

#include "base/vector.h"
#include "program/analysis/format.h"

#define MEMO_SIZE 16

struct memo_entry {
	/* All that the touches depend on. */
	struct bytes key;
	vector(struct touch) touches;
};

struct footprint_memo {
	struct bytes key;
	struct memo_entry entries[MEMO_SIZE];
	uint64_t misses;
};

static void make_key(struct bytes *key, const struct launch_geometry *geometry,
		     const struct launch_argument *arguments, const uint64_t *buffer_sizes,
		     size_t count)
{
	key->size = 0;
	/* What differs most often comes first. */
	for (size_t i = 0; i < count; i++) {
		put_u64(key, arguments[i].value ? arguments[i].size : buffer_sizes[i]);
		if (arguments[i].value)
			put_field(key, arguments[i].value, arguments[i].size);
	}
	put_u64(key, geometry->dimensions);
	bytes_append(key, (const char *)geometry + offsetof(struct launch_geometry, offset),
		     sizeof(*geometry) - offsetof(struct launch_geometry, offset));
}

static void add_set(struct memo_entry *entry, struct touch touch, struct byte_set *set)
{
	byte_set_compact(set);
	for (unsigned int i = 0; i < set->count; i++) {
		touch.box = set->boxes[i];
		vector_push(&entry->touches, touch);
	}
}

/* Moves the box that holds @inner, if there is one. */
static bool move_holder(struct byte_set *from, struct byte_set *to, const struct box *inner)
{
	for (unsigned int i = 0; i < from->count; i++) {
		if (box_holds(&from->boxes[i], inner)) {
			to->boxes[to->count++] = from->boxes[i];
			from->boxes[i] = from->boxes[--from->count];
			return true;
		}
	}
	return false;
}

static void add_touches(struct memo_entry *entry, uint32_t argument, bool assumed,
			const struct footprint *footprint)
{
	struct byte_set read = {}, overwritten = {}, updated = {};

	for (unsigned int i = 0; i < footprint->write.count; i++) {
		const struct box *box = &footprint->write.boxes[i];
		struct byte_set *set =
			byte_set_holds(&footprint->overwritten, box) ? &overwritten : &updated;

		set->boxes[set->count++] = *box;
	}
	for (unsigned int i = 0; i < footprint->read.count; i++) {
		const struct box *box = &footprint->read.boxes[i];

		if (!byte_set_holds(&updated, box) && !move_holder(&overwritten, &updated, box))
			read.boxes[read.count++] = *box;
	}
	add_set(entry, (struct touch){ argument, ACCESS_READ, .assumed = false }, &read);
	add_set(entry, (struct touch){ argument, ACCESS_READ | ACCESS_WRITE, .assumed = assumed },
		&updated);
	add_set(entry, (struct touch){ argument, ACCESS_WRITE, .assumed = assumed }, &overwritten);
}

static struct memo_entry *find_entry(struct footprint_memo *memo)
{
	for (struct memo_entry *entry = memo->entries; entry < memo->entries + MEMO_SIZE; entry++)
		if (entry->key.size == memo->key.size &&
		    !memcmp(entry->key.data, memo->key.data, memo->key.size))
			return entry;
	return NULL;
}

const struct touch *
analysis_touches(struct footprint_memo **place, const struct kernel_analysis *kernel,
		 const struct launch_geometry *geometry, const struct launch_argument *arguments,
		 const uint64_t *buffer_sizes, size_t count, size_t *touch_count)
{
	struct footprint_memo *memo = *place ?: must_zalloc(sizeof(*memo));
	struct memo_entry *entry;

	*place = memo;
	make_key(&memo->key, geometry, arguments, buffer_sizes, count);
	entry = find_entry(memo);
	if (!entry) {
		entry = &memo->entries[memo->misses++ % MEMO_SIZE];
		entry->key.size = entry->touches.count = 0;
		bytes_append(&entry->key, memo->key.data, memo->key.size);
		for (size_t i = 0; i < count; i++) {
			struct footprint footprint;

			if (!buffer_sizes[i])
				continue;
			analysis_footprint(kernel, i, geometry, arguments, buffer_sizes[i],
					   &footprint);
			add_touches(entry, i, !kernel || kernel->arguments[i].whole & ACCESS_WRITE,
				    &footprint);
		}
	}
	*touch_count = entry->touches.count;
	return entry->touches.items;
}

void footprint_memo_free(struct footprint_memo *memo)
{
	if (!memo)
		return;
	for (int i = 0; i < MEMO_SIZE; i++) {
		bytes_free(&memo->entries[i].key);
		vector_free(&memo->entries[i].touches);
	}
	bytes_free(&memo->key);
	free(memo);
}
