/* SPDX-License-Identifier: MIT */
/*
 * Some of a buffer's bytes, as a short list of boxes. A zeroed set is empty.
 *
 * Every box here is tight: a dense one is a plain range, rows do not touch,
 * and there are several slices only if there are several rows and the slices
 * do not continue them. The slice pitch is then a multiple of the row pitch.
 */
#ifndef SNUCL_BASE_BYTE_SET_H
#define SNUCL_BASE_BYTE_SET_H

#include "base/box.h"

/* What is done to bytes. ACCESS_WRITE alone promises that every one is written. */
#define ACCESS_READ 1U
#define ACCESS_WRITE 2U

#define BYTE_SET_MAX_BOXES 8
/* No box may end beyond this, so that sums of a few offsets cannot overflow. */
#define BYTE_SET_MAX_END ((uint64_t)1 << 59)

struct byte_set {
	unsigned int count;
	/* How often it was full and had no exact join. */
	unsigned int overflows;
	/* They may overlap. */
	struct box boxes[BYTE_SET_MAX_BOXES];
};

/* The offsets 0, pitch, 2 * pitch and so on: @count of them, and at least one. */
struct stride {
	uint64_t pitch, count;
};

/*
 * Finds a tight box that holds @offset plus every sum of one offset from each
 * stride, and has the same first and last byte. A run of bytes is a stride of
 * pitch 1, and one stride must be such. Returns true only if the box holds
 * nothing else. The strides are spent afterwards.
 */
bool box_around_strides(struct box *box, uint64_t offset, struct stride *strides,
			unsigned int count);

/* True only if every byte of @inner is in @outer. It can miss that when their pitches differ. */
bool box_holds(const struct box *outer, const struct box *inner);
/* Whether box_holds() for one of the set's boxes. */
bool byte_set_holds(const struct byte_set *set, const struct box *box);

/*
 * Adds a box, and joins those that continue each other. A full set makes room
 * by the join that takes in the fewest other bytes, all between its first and last.
 * That search is slow, so after a few times it settles for the nearest box.
 */
void byte_set_add(struct byte_set *set, const struct box *box);
/* Takes in no other byte. If there is no room for that, returns false and changes nothing. */
bool byte_set_add_exactly(struct byte_set *set, const struct box *box);

/*
 * Makes boxes of one shape the rows or slices of one box, and sorts by offset.
 * The bytes stay the same. It comes last, because boxes that are added later
 * can no longer fill the gaps.
 */
void byte_set_compact(struct byte_set *set);

#endif
