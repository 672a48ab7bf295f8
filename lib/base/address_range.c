// SPDX-License-Identifier: MIT
#include "base/address_range.h"

#include <string.h>

static void remove_gap(struct address_range *range, size_t index)
{
	struct address_gap *gap = &range->gaps.items[index];

	memmove(gap, gap + 1, (--range->gaps.count - index) * sizeof(*gap));
}

uint64_t address_range_take(struct address_range *range, uint64_t size)
{
	uint64_t start = range->next;

	for (size_t i = 0; i < range->gaps.count; i++) {
		struct address_gap *gap = &range->gaps.items[i];

		if (gap->end - gap->start < size)
			continue;
		start = gap->start;
		gap->start += size;
		if (gap->start == gap->end)
			remove_gap(range, i);
		return start;
	}
	if (range->end - start < size)
		return 0;
	range->next += size;
	return start;
}

void address_range_give(struct address_range *range, uint64_t start, uint64_t size)
{
	struct address_gap new = { start, start + size }, *gaps = range->gaps.items;
	size_t index = range->gaps.count;

	while (index && gaps[index - 1].start > start)
		index--;
	if (index < range->gaps.count && gaps[index].start == new.end) {
		new.end = gaps[index].end;
		remove_gap(range, index);
	}
	if (index && gaps[index - 1].end == new.start) {
		new.start = gaps[--index].start;
		remove_gap(range, index);
	}
	if (new.end == range->next) {
		range->next = new.start;
		return;
	}
	vector_push(&range->gaps, new);
	gaps = range->gaps.items;
	memmove(gaps + index + 1, gaps + index, (range->gaps.count - 1 - index) * sizeof(new));
	gaps[index] = new;
}
