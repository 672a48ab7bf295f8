/* SPDX-License-Identifier: MIT */
/* Hands out runs of addresses, the lowest first, so that page tables stay small. */
#ifndef SNUCL_BASE_ADDRESS_RANGE_H
#define SNUCL_BASE_ADDRESS_RANGE_H

#include "base/vector.h"

struct address_gap {
	uint64_t start, end;
};

struct address_range {
	/* All from @next to @end is free, and so are the gaps below, which are in order and apart. */
	uint64_t next, end;
	vector(struct address_gap) gaps;
};

/* 0 if there is no room. */
uint64_t address_range_take(struct address_range *range, uint64_t size);
void address_range_give(struct address_range *range, uint64_t start, uint64_t size);

#endif
