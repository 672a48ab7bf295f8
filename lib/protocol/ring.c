// SPDX-License-Identifier: MIT
#include "protocol/ring.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>

/* Spares reading the target into the cache. memcpy() does so only for far larger sizes. */
static void copy_past_cache(char *to, const char *from, size_t size)
{
	size_t done = min_u64(-(uintptr_t)to % sizeof(__m128i), size);

	memcpy(to, from, done);
	for (; size - done >= sizeof(__m128i); done += sizeof(__m128i))
		_mm_stream_si128((__m128i *)(to + done), _mm_loadu_si128((__m128i *)(from + done)));
	memcpy(to + done, from + done, size - done);
	_mm_sfence();
}
#else
#define copy_past_cache memcpy
#endif

uint64_t ring_fill(struct ring *ring, char *shared, const void *bytes, size_t size)
{
	uint64_t slot = ring->filled++ % RING_SLOTS + (ring->upper_half ? RING_SLOTS : 0);

	memcpy(shared + slot * RING_SLOT_SIZE, bytes, size);
	return slot;
}

bool ring_empty(const char *shared, uint64_t slot, void *bytes, size_t size, bool cold)
{
	if (slot / RING_SLOTS > 1)
		return false;
	if (cold)
		copy_past_cache(bytes, shared + slot * RING_SLOT_SIZE, size);
	else
		memcpy(bytes, shared + slot * RING_SLOT_SIZE, size);
	return true;
}

bool ring_on_emptied(struct ring *ring)
{
	if (ring->emptied == ring->filled)
		return false;
	ring->emptied++;
	return true;
}
