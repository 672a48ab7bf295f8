// SPDX-License-Identifier: MIT
#include "protocol/ring.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>

#define LINE 64
#define PAGE (4 * KiB)
#define BLOCK (4 * PAGE)

static void stream_line(char *to, const char *from)
{
	_mm_prefetch(from + BLOCK, _MM_HINT_T1);
	for (size_t at = 0; at < LINE; at += sizeof(__m128i))
		_mm_stream_si128((__m128i *)(to + at), _mm_loadu_si128((__m128i *)(from + at)));
}

/* Spares reading the target into the cache. memcpy() does so only for far larger sizes. */
static void copy_past_cache(char *to, const char *from, size_t size)
{
	size_t done = min_u64(-(uintptr_t)to % LINE, size);
	/*
	 * A Xeon reads ahead within a page only, so it copies several side by side. Zen 3 mistakes
	 * such loads for the stores before them, and takes ten times as long.
	 */
	size_t stride = __builtin_cpu_is("intel") ? PAGE : BLOCK;

	memcpy(to, from, done);
	for (; size - done >= BLOCK; done += BLOCK)
		for (size_t line = done; line < done + stride; line += LINE)
			for (size_t at = line; at < done + BLOCK; at += stride)
				stream_line(to + at, from + at);
	memcpy(to + done, from + done, size - done);
	_mm_sfence();
}

/* A Xeon's core reads a slot sooner from memory than from another core's cache; an EPYC's, later. */
#define slots_bypass_cache() __builtin_cpu_is("intel")
#else
#define copy_past_cache memcpy
#define slots_bypass_cache() false
#endif

static void copy(void *to, const void *from, size_t size, bool cold)
{
	if (cold)
		copy_past_cache(to, from, size);
	else
		memcpy(to, from, size);
}

uint64_t ring_fill(struct ring *ring, char *shared, const void *bytes, size_t size, bool cold)
{
	uint64_t slot = ring->filled++ % RING_SLOTS + (ring->upper_half ? RING_SLOTS : 0);

	copy(shared + slot * RING_SLOT_SIZE, bytes, size, cold && slots_bypass_cache());
	return slot;
}

bool ring_empty(const char *shared, uint64_t slot, void *bytes, size_t size, bool cold)
{
	if (slot / RING_SLOTS > 1)
		return false;
	copy(bytes, shared + slot * RING_SLOT_SIZE, size, cold);
	return true;
}

bool ring_on_emptied(struct ring *ring)
{
	if (ring->emptied == ring->filled)
		return false;
	ring->emptied++;
	return true;
}
