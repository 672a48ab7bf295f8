// SPDX-License-Identifier: MIT
#include "base/box.h"

#include <string.h>

/* Adds @count - 1 steps of @pitch to @span, unless they overlap or overflow. */
static bool extend(uint64_t *span, uint64_t count, uint64_t pitch)
{
	uint64_t steps;

	return count && (count == 1 || pitch >= *span) &&
	       !__builtin_mul_overflow(count - 1, pitch, &steps) &&
	       !__builtin_add_overflow(*span, steps, span);
}

bool box_fits(const struct box *box, uint64_t limit)
{
	uint64_t span = box->width;

	return span && extend(&span, box->rows, box->row_pitch) &&
	       extend(&span, box->slices, box->slice_pitch) && span <= limit &&
	       box->offset <= limit - span;
}

struct box box_tight(const struct box *box)
{
	struct box tight = *box;

	if (box_is_range(box))
		return box_span(box);
	if (tight.rows == 1 || tight.row_pitch == tight.width) {
		tight.width *= tight.rows;
		tight.rows = tight.slices;
		tight.row_pitch = tight.slice_pitch;
		tight.slices = 1;
	} else if (tight.slice_pitch == tight.rows * tight.row_pitch) {
		tight.rows *= tight.slices;
		tight.slices = 1;
	}
	if (tight.slices == 1)
		tight.slice_pitch = tight.rows * tight.row_pitch;
	return tight;
}

static bool append_columns(struct box *box, const struct box *next)
{
	if (next->offset != box->offset + box->width || next->rows != box->rows ||
	    next->slices != box->slices)
		return false;
	if (box->rows > 1 &&
	    (next->row_pitch != box->row_pitch || next->slice_pitch != box->slice_pitch))
		return false;
	box->width += next->width;
	return true;
}

static bool append_rows(struct box *box, const struct box *next)
{
	uint64_t pitch = box->rows > 1 ? box->row_pitch : next->offset - box->offset;

	if (box->slices > 1 || next->offset != box->offset + box->rows * pitch ||
	    (next->rows > 1 && next->row_pitch != pitch))
		return false;
	box->rows += next->rows;
	box->row_pitch = pitch;
	return true;
}

/* Drivers take only a slice pitch that is a multiple of the row pitch. */
static bool append_slice(struct box *box, const struct box *next)
{
	uint64_t pitch = box->slices > 1 ? box->slice_pitch : next->offset - box->offset;

	if (box->rows == 1 || next->rows != box->rows || next->row_pitch != box->row_pitch ||
	    next->offset != box->offset + box->slices * pitch || pitch % box->row_pitch)
		return false;
	box->slices++;
	box->slice_pitch = pitch;
	return true;
}

bool box_append(struct box *box, const struct box *next)
{
	bool may_stack =
		next->width == box->width && next->slices == 1 && next->offset >= box_end(box);

	if (!append_columns(box, next) &&
	    !(may_stack && (append_rows(box, next) || append_slice(box, next))))
		return false;
	*box = box_tight(box);
	return true;
}

static uint64_t nth_row(const struct box *box, uint64_t n)
{
	return box_row(box, n % box->rows, n / box->rows);
}

/* How many of its rows end at or before @offset. */
static uint64_t rows_before(const struct box *box, uint64_t offset)
{
	uint64_t beyond_first, slice = 0, row = 0;

	if (offset < box->offset + box->width)
		return 0;
	beyond_first = offset - box->offset - box->width;
	if (box->slices > 1)
		slice = min_u64(beyond_first / box->slice_pitch, box->slices - 1);
	if (box->rows > 1)
		row = min_u64((beyond_first - slice * box->slice_pitch) / box->row_pitch,
			      box->rows - 1);
	return slice * box->rows + row + 1;
}

/* All of its rows start at offsets that are equal modulo this; 0 if it has one row. */
static uint64_t period_of(const struct box *box)
{
	return common_divisor(box->rows == 1 ? 0 : box->row_pitch,
			      box->slices == 1 ? 0 : box->slice_pitch);
}

/* Columns of one matrix are told apart without a walk along their rows. */
static bool differ_in_residue(const struct box *a, const struct box *b)
{
	uint64_t period = common_divisor(period_of(a), period_of(b)), distance;

	if (!period)
		return false;
	distance = (b->offset % period + period - a->offset % period) % period;
	return distance >= a->width && distance + b->width <= period;
}

bool boxes_overlap(const struct box *a, const struct box *b)
{
	uint64_t i = 0, j = 0;

	if (box_end(a) <= b->offset || box_end(b) <= a->offset || differ_in_residue(a, b))
		return false;
	while (i < a->rows * a->slices && j < b->rows * b->slices) {
		if (nth_row(a, i) + a->width <= nth_row(b, j))
			i = rows_before(a, nth_row(b, j));
		else if (nth_row(b, j) + b->width <= nth_row(a, i))
			j = rows_before(b, nth_row(a, i));
		else
			return true;
	}
	return false;
}

void box_pack(const struct box *box, const void *base, void *packed)
{
	for (uint64_t slice = 0; slice < box->slices; slice++)
		for (uint64_t row = 0; row < box->rows; row++)
			packed = mempcpy(packed, (const char *)base + box_row(box, row, slice),
					 box->width);
}

void box_unpack(const struct box *box, void *base, const void *packed)
{
	const char *from = packed;

	for (uint64_t slice = 0; slice < box->slices; slice++)
		for (uint64_t row = 0; row < box->rows; row++, from += box->width)
			memcpy((char *)base + box_row(box, row, slice), from, box->width);
}

struct box box_part(const struct box *box, uint64_t done, uint64_t limit)
{
	uint64_t column = done % box->width, row = done / box->width % box->rows;
	uint64_t slice_size = box->width * box->rows, slice = done / slice_size;
	struct box part = *box;

	part.offset = box_row(box, row, slice) + column;
	part.slices = 1;
	if (column || limit < box->width) {
		part.width = min_u64(box->width - column, limit);
		part.rows = 1;
	} else if (row || limit < slice_size) {
		part.rows = min_u64(box->rows - row, limit / box->width);
	} else {
		part.slices = min_u64(box->slices - slice, limit / slice_size);
	}
	return part;
}
