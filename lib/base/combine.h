/* SPDX-License-Identifier: MIT */
/* How the results of parts that may write the same bytes become one. */
#ifndef SNUCL_BASE_COMBINE_H
#define SNUCL_BASE_COMBINE_H

#include <stdbool.h>

#include "base/base.h"

/* Program binaries store these numbers. */
enum combination {
	/* Plain stores: an element that a part has changed replaces the old one. */
	COMBINE_CHANGED,
	/* The rest are commutative atomics. Subtracting and counting are adding. */
	COMBINE_ADD,
	COMBINE_XOR,
	COMBINE_AND,
	COMBINE_OR,
	COMBINE_MIN,
	COMBINE_MAX,
	COMBINE_SIGNED_MIN,
	COMBINE_SIGNED_MAX,
	COMBINE_COUNT
};

struct merger {
	uint8_t combination;
	/* Of an element, in bytes; 0 if the writes cannot be merged. */
	uint8_t width;
};

static inline bool merger_is_valid(struct merger merger)
{
	return merger.combination < COMBINE_COUNT &&
	       (merger.width == 1 || merger.width == 2 || merger.width == 4 || merger.width == 8);
}

/*
 * Adds to @ours what another part did to @before, which gave @theirs. All three
 * have @size bytes, and are aligned to the width.
 */
void combine(struct merger merger, void *ours, const void *theirs, const void *before, size_t size);

#endif
