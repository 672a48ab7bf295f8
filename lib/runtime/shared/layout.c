// SPDX-License-Identifier: MIT
#include "runtime/shared/layout.h"

#include "protocol/addresses.h"

static uint64_t with_unused_block(uint64_t extent)
{
	return ALIGN_UP(extent, SHARED_BLOCK) + SHARED_BLOCK;
}

uint64_t layout_take(struct address_layout *layout, uint64_t extent)
{
	uint64_t address = address_range_take(&layout->within, extent);

	if (address)
		return address;
	address = address_range_take(&layout->blocks, with_unused_block(extent));
	if (address && extent < SHARED_BLOCK)
		address_range_give(&layout->within, address + extent, SHARED_BLOCK - extent);
	return address;
}

void layout_give(struct address_layout *layout, uint64_t address, uint64_t extent)
{
	if (extent <= SHARED_BLOCK)
		address_range_give(&layout->within, address, extent);
	else
		address_range_give(&layout->blocks, address, with_unused_block(extent));
}
