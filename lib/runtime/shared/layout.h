/* SPDX-License-Identifier: MIT */
/* Chooses the addresses of allocations, by the rule of SHARED_BLOCK. */
#ifndef SNUCL_RUNTIME_SHARED_LAYOUT_H
#define SNUCL_RUNTIME_SHARED_LAYOUT_H

#include "base/address_range.h"

struct address_layout {
	struct address_range blocks;
	/* What is free in the blocks of small allocations. Those serve no other purpose again. */
	struct address_range within;
};

#define LAYOUT_INIT(first, last)                            \
	{                                                   \
		.blocks = {.next = (first), .end = (last) } \
	}

/* 0 if there is no room. */
uint64_t layout_take(struct address_layout *layout, uint64_t extent);
void layout_give(struct address_layout *layout, uint64_t address, uint64_t extent);

#endif
