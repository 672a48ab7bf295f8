/* SPDX-License-Identifier: MIT */
/*
 * A box is slices of rows of bytes: the shape of every transfer. An image
 * counts as its pixels packed tightly, so boxes describe images too.
 */
#ifndef SNUCL_BASE_BOX_H
#define SNUCL_BASE_BOX_H

#include <stdbool.h>

#include "base/base.h"

struct box {
	uint64_t offset;
	uint64_t width, rows, slices;
	uint64_t row_pitch, slice_pitch;
};

static inline struct box box_of_range(uint64_t offset, uint64_t size)
{
	return (struct box){ offset, size, 1, 1, size, size };
}

static inline uint64_t box_size(const struct box *box)
{
	return box->width * box->rows * box->slices;
}

static inline uint64_t box_row(const struct box *box, uint64_t row, uint64_t slice)
{
	return box->offset + slice * box->slice_pitch + row * box->row_pitch;
}

static inline uint64_t box_end(const struct box *box)
{
	return box_row(box, box->rows - 1, box->slices - 1) + box->width;
}

static inline bool box_is_range(const struct box *box)
{
	return box_end(box) - box->offset == box_size(box);
}

static inline struct box box_span(const struct box *box)
{
	return box_of_range(box->offset, box_end(box) - box->offset);
}

/* The same bytes in as few dimensions as its pitches allow. */
struct box box_tight(const struct box *box);
/* Of two tight boxes that share no byte: adds @next to @box, if it is the next bytes, rows or slice of that. */
bool box_append(struct box *box, const struct box *next);

/* Whether it is not empty, its rows do not overlap, and it ends by @limit. */
bool box_fits(const struct box *box, uint64_t limit);

bool boxes_overlap(const struct box *a, const struct box *b);

/* Copy between a box within @base and the same bytes packed tightly. */
void box_pack(const struct box *box, const void *base, void *packed);
void box_unpack(const struct box *box, void *base, const void *packed);

/*
 * The largest part of @box, of at most @limit bytes, that is a box itself and
 * starts @done bytes in, where @done is the sum of the parts before it.
 */
struct box box_part(const struct box *box, uint64_t done, uint64_t limit);

#endif
