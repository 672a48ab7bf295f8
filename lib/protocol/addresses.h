/* SPDX-License-Identifier: MIT */
/* The addresses of shared memory, which Linux gives to nothing else unless it is asked to. */
#ifndef SNUCL_PROTOCOL_ADDRESSES_H
#define SNUCL_PROTOCOL_ADDRESSES_H

#include <errno.h>
#include <stdbool.h>
#include <sys/mman.h>

#include "base/base.h"

#define SHARED_START 0x300000000000ULL
#define FINE_GRAINED_START 0x310000000000ULL
#define SHARED_END 0x320000000000ULL

/* An allocation begins and ends at a multiple of this: no node has larger pages. */
#define SHARED_UNIT (64 * KiB)

/*
 * NVIDIA's driver gives out addresses in such blocks, and needs the next one free meanwhile. So an
 * allocation lies within one block or has several to itself, and the block after those is not used.
 */
#define SHARED_BLOCK (32 * MiB)

static inline bool is_fine_grained_address(const void *pointer)
{
	return (uintptr_t)pointer - FINE_GRAINED_START < SHARED_END - FINE_GRAINED_START;
}

/* It has a byte to spare, so that a pointer to its end is not one to the next. */
static inline uint64_t shared_extent(uint64_t size)
{
	return ALIGN_UP(size + 1, SHARED_UNIT);
}

static inline bool shared_fits(uint64_t address, uint64_t size)
{
	return address >= SHARED_START && address < SHARED_END && address % SHARED_UNIT == 0 &&
	       size < SHARED_END - address;
}

/* Maps zeros for an allocation of @size bytes. Returns an errno: EEXIST if something is there. */
static inline int shared_map(void *address, uint64_t size, int protection)
{
	void *mapped = mmap(address, shared_extent(size), protection,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

	if (mapped == MAP_FAILED)
		return errno;
	if (mapped == address)
		return 0;
	/* Emulators and sandboxes may take the address for a hint. */
	munmap(mapped, shared_extent(size));
	return EEXIST;
}

#endif
