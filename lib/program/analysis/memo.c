// SPDX-License-Identifier: MIT
#include "program/analysis/memo.h"

#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"

#define MEMO_SIZE 16

struct memo_entry {
	/* All that the footprints depend on. */
	struct bytes key;
	struct bytes footprints;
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

const struct footprint *analysis_footprints(struct footprint_memo **place,
					    const struct kernel_analysis *kernel,
					    const struct launch_geometry *geometry,
					    const struct launch_argument *arguments,
					    const uint64_t *buffer_sizes, size_t count)
{
	struct footprint_memo *memo = *place ?: must_zalloc(sizeof(*memo));
	struct memo_entry *entry;

	*place = memo;
	make_key(&memo->key, geometry, arguments, buffer_sizes, count);
	for (entry = memo->entries; entry < memo->entries + MEMO_SIZE; entry++)
		if (entry->key.size == memo->key.size &&
		    !memcmp(entry->key.data, memo->key.data, memo->key.size))
			return (struct footprint *)entry->footprints.data;

	entry = &memo->entries[memo->misses++ % MEMO_SIZE];
	entry->key.size = entry->footprints.size = 0;
	bytes_append(&entry->key, memo->key.data, memo->key.size);
	for (size_t i = 0; i < count; i++) {
		struct footprint footprint = {};

		if (buffer_sizes[i])
			analysis_footprint(kernel, i, geometry, arguments, buffer_sizes[i],
					   &footprint);
		bytes_push(&entry->footprints, struct footprint, footprint);
	}
	return (struct footprint *)entry->footprints.data;
}

void footprint_memo_free(struct footprint_memo *memo)
{
	if (!memo)
		return;
	for (int i = 0; i < MEMO_SIZE; i++) {
		bytes_free(&memo->entries[i].key);
		bytes_free(&memo->entries[i].footprints);
	}
	bytes_free(&memo->key);
	free(memo);
}
