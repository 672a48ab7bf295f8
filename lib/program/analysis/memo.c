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

static void add_touch(struct memo_entry *entry, struct touch touch, struct byte_range range)
{
	touch.box = box_of_range(range.start, range.end - range.start);
	if (range.start < range.end)
		vector_push(&entry->touches, touch);
}

static void add_touches(struct memo_entry *entry, uint32_t argument, bool assumed,
			const struct footprint *footprint)
{
	struct byte_range read = footprint->read, write = footprint->write;
	bool folded = read.start < read.end && write.start <= read.start && read.end <= write.end;
	uint8_t mode = ACCESS_WRITE | (folded || !footprint->overwrites ? ACCESS_READ : 0);

	if (!folded)
		add_touch(entry, (struct touch){ argument, ACCESS_READ, .assumed = false }, read);
	add_touch(entry, (struct touch){ argument, mode, .assumed = assumed }, write);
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
