// SPDX-License-Identifier: MIT
#include "base/byte_set.h"

#define NO_JOIN UINT64_MAX
#define MAX_SEARCHED_OVERFLOWS 4

/* Pitches that two boxes are measured in, so that they compare axis by axis. */
struct grid {
	unsigned int axes;
	/* Rising, from 1. */
	uint64_t pitches[3];
};

/* The cells of a grid from low[] up to high[]. An axis may run on into the next one's cells. */
struct cells {
	int64_t low[3], high[3];
	/* They hold the box's bytes and no others. */
	bool exact;
};

/* From a set's first byte to before @end. No join reaches outside it. */
struct span {
	uint64_t start, end;
};

struct join {
	struct box box;
	/* 0 only if the box is the union. Otherwise an estimate of the bytes that it adds. */
	uint64_t excess;
};

/* One stride that holds all sums of two. */
static struct stride blend(struct stride a, struct stride b)
{
	uint64_t pitch = common_divisor(b.pitch, a.pitch);

	return (struct stride){ pitch,
				(a.pitch * (a.count - 1) + b.pitch * (b.count - 1)) / pitch + 1 };
}

/* Sorts the strides, and blends those whose sums leave no gap. Returns how many are left. */
static unsigned int simplify(struct stride *strides, unsigned int count)
{
	unsigned int kept = 1;

	for (unsigned int i = 1; i < count; i++) {
		struct stride stride = strides[i];
		unsigned int at = i;

		for (; at && strides[at - 1].pitch > stride.pitch; at--)
			strides[at] = strides[at - 1];
		strides[at] = stride;
	}
	for (unsigned int i = 1; i < count; i++) {
		struct stride *last = &strides[kept - 1], next = strides[i];

		if (!last->pitch)
			*last = next;
		else if (next.pitch <= last->pitch * last->count && next.pitch % last->pitch == 0)
			last->count += next.pitch / last->pitch * (next.count - 1);
		else if (next.count > 1)
			strides[kept++] = next;
	}
	return kept;
}

static void blend_closest(struct stride *strides, unsigned int count)
{
	unsigned int best = 0;
	double least = 0;

	for (unsigned int i = 0; i + 1 < count; i++) {
		double growth = (double)blend(strides[i], strides[i + 1]).count /
				(double)strides[i].count / (double)strides[i + 1].count;

		if (!i || growth < least) {
			least = growth;
			best = i;
		}
	}
	strides[best] = blend(strides[best], strides[best + 1]);
	strides[best + 1] = strides[count - 1];
}

bool box_around_strides(struct box *box, uint64_t offset, struct stride *strides,
			unsigned int count)
{
	bool exact = true;

	count = simplify(strides, count);
	while (count > 3 || (count == 3 && strides[2].pitch % strides[1].pitch)) {
		blend_closest(strides, count);
		count = simplify(strides, count - 1);
		exact = false;
	}
	*box = box_of_range(offset, strides[0].count);
	if (count > 1) {
		box->rows = strides[1].count;
		box->row_pitch = strides[1].pitch;
		box->slice_pitch = box->rows * box->row_pitch;
	}
	if (count > 2) {
		box->slices = strides[2].count;
		box->slice_pitch = strides[2].pitch;
	}
	return exact;
}

static struct grid grid_of(const struct box *box)
{
	return (struct grid){ 1 + (box->rows > 1) + (box->slices > 1),
			      { 1, box->row_pitch, box->slice_pitch } };
}

static void repeat_cells(struct cells *cells, const struct grid *grid, uint64_t pitch,
			 uint64_t count)
{
	unsigned int axis = grid->axes - 1;

	if (count == 1)
		return;
	while (axis && pitch % grid->pitches[axis])
		axis--;
	cells->exact &= pitch == grid->pitches[axis];
	cells->high[axis] += (int64_t)(pitch / grid->pitches[axis] * (count - 1));
}

/* Cells that hold @box, if it starts at cell 0. */
static struct cells cells_of(const struct box *box, const struct grid *grid)
{
	struct cells cells = { .high = { (int64_t)box->width, 1, 1 }, .exact = true };

	repeat_cells(&cells, grid, box->row_pitch, box->rows);
	repeat_cells(&cells, grid, box->slice_pitch, box->slices);
	return cells;
}

bool box_holds(const struct box *outer, const struct box *inner)
{
	const uint64_t room[3] = { outer->width, outer->rows, outer->slices };
	uint64_t distance = inner->offset - outer->offset;
	struct cells cells;
	struct grid grid;

	if (inner->offset < outer->offset || box_end(inner) > box_end(outer))
		return false;
	if (outer->rows == 1)
		return true;
	if (inner->width > outer->width)
		return false;
	grid = grid_of(outer);
	cells = cells_of(inner, &grid);
	for (unsigned int axis = grid.axes; axis--; distance %= grid.pitches[axis])
		if (distance / grid.pitches[axis] + cells.high[axis] > room[axis])
			return false;
	return true;
}

bool byte_set_holds(const struct byte_set *set, const struct box *box)
{
	for (unsigned int i = 0; i < set->count; i++)
		if (box_holds(&set->boxes[i], box))
			return true;
	return false;
}

static int64_t nearest_quotient(int64_t dividend, int64_t divisor)
{
	dividend += divisor / 2;
	return dividend / divisor - (dividend % divisor < 0);
}

/* Moves @cells on by @distance bytes, in the way that leaves them closest to @other. */
static void move_cells(struct cells *cells, const struct cells *other, const struct grid *grid,
		       int64_t distance)
{
	for (unsigned int axis = grid->axes; axis--;) {
		int64_t pitch = (int64_t)grid->pitches[axis], longer_by = 0, steps;

		for (unsigned int inner = 0; inner < axis; inner++)
			longer_by += (cells->high[inner] - other->high[inner]) *
				     (int64_t)grid->pitches[inner];
		steps = axis ? nearest_quotient(distance + longer_by / 2, pitch) : distance;
		cells->low[axis] += steps;
		cells->high[axis] += steps;
		distance -= steps * pitch;
	}
}

static uint64_t reach(const struct box *box)
{
	return box_end(box) - box->offset;
}

static bool is_better(const struct join *join, const struct join *than)
{
	return join->excess < than->excess ||
	       (join->excess == than->excess && join->excess != NO_JOIN &&
		reach(&join->box) < reach(&than->box));
}

/* Improves on @best if it can. Without a @span, only by a join that is exact. */
static void join_in_grid(struct join *best, const struct box *a, const struct box *b,
			 const struct grid *grid, const struct span *span)
{
	struct cells first = cells_of(a, grid), second = cells_of(b, grid);
	bool exact = first.exact && second.exact;
	uint64_t shared = exact, needed;
	int64_t offset = (int64_t)a->offset;
	unsigned int unequal_axes = 0;
	struct stride strides[3];
	struct join join;

	if (!exact && !span)
		return;
	move_cells(&second, &first, grid, (int64_t)(b->offset - a->offset));
	for (unsigned int axis = 0; axis < grid->axes; axis++) {
		int64_t low = second.low[axis] < 0 ? second.low[axis] : 0;
		int64_t high =
			second.high[axis] > first.high[axis] ? second.high[axis] : first.high[axis];
		int64_t overlap =
			first.high[axis] + second.high[axis] - second.low[axis] - (high - low);

		unequal_axes += overlap != high - low;
		exact &= overlap >= 0 && unequal_axes <= 1;
		shared *= overlap > 0 ? overlap : 0;
		offset += low * (int64_t)grid->pitches[axis];
		strides[axis] = (struct stride){ grid->pitches[axis], high - low };
	}
	if ((!exact && !span) || offset < 0)
		return;
	exact &= box_around_strides(&join.box, offset, strides, grid->axes);
	if (!exact && (!span || join.box.offset < span->start || box_end(&join.box) > span->end))
		return;
	needed = box_size(a) + box_size(b) - shared;
	join.excess = exact ? 0 : max_u64(box_size(&join.box), needed + 1) - needed;
	if (is_better(&join, best))
		*best = join;
}

static bool same_pitches(const struct box *a, const struct box *b)
{
	return a->rows > 1 && b->rows > 1 && a->row_pitch == b->row_pitch &&
	       (a->slices > 1 ? a->slice_pitch : 0) == (b->slices > 1 ? b->slice_pitch : 0);
}

static bool same_shape(const struct box *a, const struct box *b)
{
	return a->width == b->width && a->rows == b->rows && a->slices == b->slices;
}

/* @a starts no later than @b. */
static void join_as_range(struct join *join, const struct box *a, const struct box *b,
			  const struct span *span)
{
	uint64_t size = max_u64(box_end(a), box_end(b)) - a->offset;
	uint64_t needed = box_size(a) + box_size(b);

	join->box = box_of_range(a->offset, size);
	if (a->rows == 1 && b->rows == 1 && size <= needed)
		join->excess = 0;
	else
		join->excess = span ? max_u64(size, needed + 1) - needed : NO_JOIN;
}

/*
 * The best box around two. Without a @span it must be exact. With
 * @new_pitch, their distance may become a pitch.
 */
static struct join join_boxes(const struct box *a, const struct box *b, const struct span *span,
			      bool new_pitch)
{
	uint64_t distance = b->offset - a->offset;
	struct grid grid;
	struct join best;

	if (b->offset < a->offset)
		return join_boxes(b, a, span, new_pitch);
	join_as_range(&best, a, b, span);
	if (b->rows > 1 && !same_pitches(a, b)) {
		grid = grid_of(b);
		join_in_grid(&best, a, b, &grid, span);
	}
	grid = grid_of(a);
	if (a->rows > 1)
		join_in_grid(&best, a, b, &grid, span);
	if (!best.excess || !new_pitch || grid.axes == 3 || distance < 2 ||
	    (!span && !same_shape(a, b)))
		return best;
	grid.pitches[grid.axes++] = distance;
	if (grid.axes == 3 && distance < a->row_pitch) {
		grid.pitches[1] = distance;
		grid.pitches[2] = a->row_pitch;
	}
	join_in_grid(&best, a, b, &grid, span);
	return best;
}

static void remove_box(struct byte_set *set, unsigned int index)
{
	set->boxes[index] = set->boxes[--set->count];
}

/* Moves into @box all that join it exactly on the pitches that they have. */
static void absorb(struct byte_set *set, struct box *box)
{
	for (unsigned int i = set->count; i--;) {
		const struct box *other = &set->boxes[i];
		struct join join = { *other, 0 };

		if (box_holds(box, other)) {
			remove_box(set, i);
			continue;
		}
		if (!box_holds(other, box))
			join = join_boxes(other, box, NULL, false);
		if (join.excess)
			continue;
		*box = join.box;
		remove_box(set, i);
		i = set->count;
	}
}

/* Makes the best join among the boxes of @set and @extra, which is then the result. */
static bool join_closest(struct byte_set *set, struct box *extra, const struct span *span)
{
	struct join best = { .excess = NO_JOIN };
	unsigned int first = 0, second = 0;

	for (unsigned int j = set->count; j && best.excess; j--) {
		const struct box *box = j == set->count ? extra : &set->boxes[j];

		for (unsigned int i = 0; i < j; i++) {
			struct join join =
				join_boxes(&set->boxes[i], box, best.excess ? span : NULL, true);

			if (is_better(&join, &best)) {
				best = join;
				first = i;
				second = j;
			}
		}
	}
	set->overflows += best.excess && set->count == BYTE_SET_MAX_BOXES;
	if (best.excess == NO_JOIN)
		return false;
	if (second < set->count)
		set->boxes[second] = *extra;
	remove_box(set, first);
	*extra = best.box;
	absorb(set, extra);
	return true;
}

static uint64_t distance_between(const struct box *a, const struct box *b)
{
	return max_u64(a->offset, b->offset) - min_u64(a->offset, b->offset);
}

static bool join_nearest(struct byte_set *set, const struct box *box, const struct span *span)
{
	struct box *nearest = set->boxes;
	struct join join;

	for (struct box *other = set->boxes; other < set->boxes + set->count; other++)
		if (distance_between(other, box) < distance_between(nearest, box))
			nearest = other;
	join = join_boxes(nearest, box, span, true);
	if (join.excess != NO_JOIN)
		*nearest = join.box;
	return join.excess != NO_JOIN;
}

static bool add(struct byte_set *set, struct box box, const struct span *span)
{
	if (byte_set_holds(set, &box))
		return true;
	if (set->count == BYTE_SET_MAX_BOXES && set->overflows >= MAX_SEARCHED_OVERFLOWS)
		return join_nearest(set, &box, span);
	absorb(set, &box);
	if (set->count == BYTE_SET_MAX_BOXES && !join_closest(set, &box, span))
		return false;
	set->boxes[set->count++] = box;
	return true;
}

void byte_set_add(struct byte_set *set, const struct box *box)
{
	struct span span = { box->offset, box_end(box) };

	for (unsigned int i = 0; i < set->count; i++) {
		span.start = min_u64(span.start, set->boxes[i].offset);
		span.end = max_u64(span.end, box_end(&set->boxes[i]));
	}
	add(set, *box, &span);
}

bool byte_set_add_exactly(struct byte_set *set, const struct box *box)
{
	return add(set, *box, NULL);
}

static void sort_boxes(struct byte_set *set)
{
	for (unsigned int i = 1; i < set->count; i++) {
		struct box box = set->boxes[i];
		unsigned int at = i;

		for (; at && set->boxes[at - 1].offset > box.offset; at--)
			set->boxes[at] = set->boxes[at - 1];
		set->boxes[at] = box;
	}
}

void byte_set_compact(struct byte_set *set)
{
	for (bool joined = set->count > 1; joined;) {
		struct box last;

		sort_boxes(set);
		last = set->boxes[--set->count];
		joined = join_closest(set, &last, NULL);
		set->boxes[set->count++] = last;
	}
}
