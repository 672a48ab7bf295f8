/* SPDX-License-Identifier: MIT */
/*
 * Slots in the memory that two processes of one node share. One fills them
 * while the other empties them, so a transfer takes about as long as one copy.
 * Only payload lies there: messages say which slot holds what.
 */
#ifndef SNUCL_PROTOCOL_RING_H
#define SNUCL_PROTOCOL_RING_H

#include "base/base.h"
#include "fabric/fabric.h"

/* Each end fills its own half of the memory. */
#define RING_SLOTS 8
#define RING_SLOT_SIZE (FABRIC_SHARED_SIZE / 2 / RING_SLOTS)

struct ring {
	/* True at exactly one end. */
	bool upper_half;
	uint64_t filled, emptied;
};

static inline bool ring_has_room(const struct ring *ring)
{
	return ring->filled - ring->emptied < RING_SLOTS;
}

/* Returns the slot. @cold: the bytes are among too many to stay in a cache. */
uint64_t ring_fill(struct ring *ring, char *shared, const void *bytes, size_t size, bool cold);
/* False if there is no such slot. */
bool ring_empty(const char *shared, uint64_t slot, void *bytes, size_t size, bool cold);
/* The other end has emptied the oldest slot. False if none was full. */
bool ring_on_emptied(struct ring *ring);

#endif
