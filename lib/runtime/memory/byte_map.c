// SPDX-License-Identifier: MIT
#include "runtime/memory/byte_map.h"

#include <string.h>

#include "runtime/memory/record.h"

/* What a box may cost and still suit the map: stripes in a band, and rows taken one by one. */
#define MAX_STRIPES 1024
#define MAX_SINGLE_ROWS 1024

struct stripe {
	/* It begins where the one before it ends, and the last ends at the period. */
	uint64_t end;
	struct record *record;
};

/* One with several stripes is longer than its period, so none of them is empty. */
struct band {
	/* Its key is the band's start. */
	struct tree_node node;
	struct list in_map;
	uint64_t end, period;
	size_t count;
	/* Points to @plain, if that is the only one. */
	struct stripe *stripes, plain;
};

/* Rows that all lie between the same two multiples of their pitch, or a single range. */
struct comb {
	uint64_t offset, width, rows, pitch;
};

static uint64_t start_of(const struct band *band)
{
	return band->node.key;
}

static struct band *band_at(const struct byte_map *map, const struct list *node)
{
	return node == &map->bands ? NULL : container_of(node, struct band, in_map);
}

static bool contains(const struct band *band, uint64_t offset)
{
	return band && start_of(band) <= offset && offset < band->end;
}

static struct band *find(struct byte_map *map, uint64_t offset)
{
	struct band *band = map->recent;

	if (!contains(band, offset))
		band = band_at(map,
			       offset < start_of(band) ? band->in_map.prev : band->in_map.next);
	if (!contains(band, offset))
		band = container_of(tree_floor(map->root, offset), struct band, node);
	return map->recent = band;
}

static void drop_stripes(struct band *band)
{
	for (size_t i = 0; i < band->count; i++)
		record_put(band->stripes[i].record);
	if (band->stripes != &band->plain)
		free(band->stripes);
}

/* Takes over the reference. */
static void make_plain(struct band *band, struct record *record)
{
	band->plain = (struct stripe){ 1, record };
	band->stripes = &band->plain;
	band->period = band->count = 1;
}

static struct band *add_band(struct byte_map *map, struct list *after, uint64_t start, uint64_t end,
			     struct record *record)
{
	struct band *band = pool_take(sizeof(*band));

	band->node.key = start;
	band->end = end;
	make_plain(band, record_get(record));
	tree_insert(&map->root, &band->node);
	list_append(after->next, &band->in_map);
	return band;
}

void byte_map_init(struct byte_map *map, uint64_t size)
{
	*map = (struct byte_map){};
	list_init(&map->bands);
	map->recent = add_band(map, &map->bands, 0, size, NULL);
}

void byte_map_destroy(struct byte_map *map)
{
	struct band *band;

	list_for_each(band, &map->bands, in_map) {
		drop_stripes(band);
		pool_give(band, sizeof(*band));
	}
}

bool byte_map_is_empty(const struct byte_map *map)
{
	return map->bands.next == map->bands.prev && map->recent->count == 1 &&
	       !map->recent->stripes->record;
}

void byte_map_prefetch(const struct byte_map *map)
{
	prefetch(map->recent, sizeof(struct band));
	prefetch(map->recent->stripes->record, sizeof(struct record) + 2 * sizeof(struct claim));
}

static size_t stripe_at(const struct band *band, uint64_t residue)
{
	size_t low = 0, high = band->count - 1;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (band->stripes[middle].end <= residue)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Repeats the stripes of @from to fill @period. @band must have none of its own. */
static void repeat_stripes(struct band *band, const struct band *from, uint64_t period)
{
	size_t count = from->count == 1 ? 1 : period / from->period * from->count;
	struct stripe *stripes = must_realloc(NULL, count * sizeof(*stripes));

	for (size_t i = 0; i < count; i++) {
		const struct stripe *stripe = &from->stripes[i % from->count];

		stripes[i] = (struct stripe){ i / from->count * from->period + stripe->end,
					      record_get(stripe->record) };
	}
	stripes[count - 1].end = period;
	band->stripes = stripes;
	band->count = count;
	band->period = period;
}

static void change_period(struct band *band, uint64_t period)
{
	struct band old = *band;

	if (band->stripes == &band->plain)
		old.stripes = &old.plain;
	repeat_stripes(band, &old, period);
	drop_stripes(&old);
}

/* Makes plain bands of one that has become too short for its stripes. */
static void flatten(struct byte_map *map, struct band *band)
{
	struct band old = *band, *last = NULL;

	if (band->count == 1 || band->end - start_of(band) > band->period)
		return;
	for (uint64_t at = start_of(&old), end; at < old.end; at = end) {
		const struct stripe *stripe = &old.stripes[stripe_at(&old, at % old.period)];

		end = min_u64(at - at % old.period + stripe->end, old.end);
		if (last) {
			last = add_band(map, &last->in_map, at, end, stripe->record);
		} else {
			last = band;
			band->end = end;
			make_plain(band, record_get(stripe->record));
		}
	}
	drop_stripes(&old);
}

/* Cuts @band so that @offset starts one. Returns whether it had to. */
static bool cut(struct byte_map *map, struct band *band, uint64_t offset)
{
	struct band *rest;

	if (offset <= start_of(band) || offset >= band->end)
		return false;
	rest = add_band(map, &band->in_map, offset, band->end,
			band->count == 1 ? band->stripes->record : NULL);
	band->end = offset;
	if (band->count > 1) {
		repeat_stripes(rest, band, band->period);
		flatten(map, rest);
		flatten(map, band);
	}
	return true;
}

/* Returns the index of the stripe that now starts at @residue. */
static size_t cut_stripe(struct band *band, uint64_t residue)
{
	size_t index;

	if (residue == band->period)
		return band->count;
	index = stripe_at(band, residue);
	if (residue == (index ? band->stripes[index - 1].end : 0))
		return index;
	band->stripes = must_realloc(band->stripes, ++band->count * sizeof(*band->stripes));
	memmove(&band->stripes[index + 1], &band->stripes[index],
		(band->count - index - 1) * sizeof(*band->stripes));
	band->stripes[index].end = residue;
	record_get(band->stripes[index].record);
	return index + 1;
}

static void visit_stripe(struct band *band, size_t index, cell_visitor visit, void *context)
{
	uint64_t from = index ? band->stripes[index - 1].end : 0, to = band->stripes[index].end;
	uint64_t start = start_of(band), period = band->period, row = start - start % period;
	struct cell cell;
	struct box *next = cell.boxes;

	if (band->count == 1) {
		*next++ = box_of_range(start, band->end - start);
	} else {
		if (row + from < start) {
			if (start < row + to)
				*next++ = box_of_range(start, row + to - start);
			row += period;
		}
		if (row + to <= band->end) {
			uint64_t rows = (band->end - row - to) / period + 1;

			*next++ = box_tight(&(struct box){ row + from, to - from, rows, 1, period,
							   rows * period });
			row += rows * period;
		}
		if (row + from < band->end)
			*next++ = box_of_range(row + from, band->end - row - from);
	}
	cell.record = &band->stripes[index].record;
	cell.box_count = next - cell.boxes;
	visit(context, &cell);
}

static uint64_t comb_end(const struct comb *comb)
{
	return comb->offset + (comb->rows - 1) * comb->pitch + comb->width;
}

/* The comb's first byte at or after @offset, which may lie beyond its end. */
static uint64_t next_byte(const struct comb *comb, uint64_t offset)
{
	uint64_t column = (offset - comb->offset) % comb->pitch;

	return column < comb->width ? offset : offset - column + comb->pitch;
}

/* The part of a band that the comb's rows lie in, from the one with the byte @at. */
struct overlap {
	uint64_t start, end;
	/* The period that can hold both as stripes, or 0. */
	uint64_t period;
};

static struct overlap overlap_of(const struct band *band, const struct comb *comb, uint64_t at)
{
	uint64_t pitch = comb->pitch, repeats, period;
	struct overlap overlap = {
		.start = max_u64(start_of(band), at - at % pitch),
		.end = min_u64(band->end, ALIGN_UP(comb_end(comb), pitch)),
	};

	repeats = pitch / common_divisor(pitch, band->period);
	if (comb->rows == 1 || __builtin_mul_overflow(repeats, band->period, &period) ||
	    period >= overlap.end - overlap.start || period / pitch > MAX_STRIPES)
		return overlap;
	if (band->count <= 1 || repeats == 1 || repeats <= MAX_STRIPES / band->count)
		overlap.period = period;
	return overlap;
}

static void visit_as_stripes(struct band *band, const struct comb *comb, uint64_t period,
			     cell_visitor visit, void *context)
{
	if (period != band->period)
		change_period(band, period);
	for (uint64_t from = comb->offset % comb->pitch; from < period; from += comb->pitch) {
		size_t index = cut_stripe(band, from), end = cut_stripe(band, from + comb->width);

		while (index < end)
			visit_stripe(band, index++, visit, context);
	}
}

static void visit_comb(struct byte_map *map, const struct comb *comb, cell_visitor visit,
		       void *context)
{
	for (uint64_t at = comb->offset, end = comb_end(comb); at < end;) {
		struct band *band = find(map, at);
		struct overlap overlap = { at, end, 0 };

		if (comb->rows > 1)
			overlap = overlap_of(band, comb, at);
		if (comb->rows > 1 && !overlap.period)
			overlap = (struct overlap){
				at, at - (at - comb->offset) % comb->pitch + comb->width, 0
			};
		if (cut(map, band, overlap.end) || cut(map, band, overlap.start))
			continue;
		if (overlap.period)
			visit_as_stripes(band, comb, overlap.period, visit, context);
		else
			for (size_t i = 0; i < band->count; i++)
				visit_stripe(band, i, visit, context);
		at = comb->rows > 1 ? next_byte(comb, band->end) : band->end;
	}
}

/* A box is a comb for each slice, or else for each row, and two where rows cross a multiple. */
static uint64_t comb_count(const struct box *box)
{
	return 2 * (box->slices <= MAX_SINGLE_ROWS ? box->slices : min_u64(box->slices, box->rows));
}

static bool nth_comb(const struct box *box, uint64_t n, struct comb *comb)
{
	uint64_t room;

	if (comb_count(box) == 2 * box->slices)
		*comb = (struct comb){ box_row(box, 0, n / 2), box->width, box->rows,
				       box->row_pitch };
	else
		*comb = (struct comb){ box_row(box, n / 2, 0), box->width, box->slices,
				       box->slice_pitch };
	room = comb->rows > 1 ? comb->pitch - comb->offset % comb->pitch : comb->width;
	if (n % 2 == 0) {
		comb->width = min_u64(comb->width, room);
		return true;
	}
	if (comb->width <= room)
		return false;
	comb->offset += room;
	comb->width -= room;
	return true;
}

void byte_map_visit(struct byte_map *map, const struct box *box, cell_visitor visit, void *context)
{
	struct band *band = find(map, box->offset);
	struct box tight;
	struct comb comb;

	/* Most commands use just the bytes that an earlier one did. */
	if (band->count == 1 && start_of(band) == box->offset &&
	    band->end == box->offset + box->width && box->rows == 1 && box->slices == 1) {
		struct cell cell;

		cell.record = &band->stripes->record;
		cell.box_count = 1;
		cell.boxes[0] = box_of_range(box->offset, box->width);
		visit(context, &cell);
		return;
	}
	tight = box_tight(box);
	for (uint64_t n = 0; n < comb_count(&tight); n++)
		if (nth_comb(&tight, n, &comb))
			visit_comb(map, &comb, visit, context);
}

/* The rows that would have to be taken one by one, beyond the few that any band may cost. */
static uint64_t single_rows(struct byte_map *map, const struct comb *comb)
{
	uint64_t rows = 0;

	for (uint64_t at = comb->offset; at < comb_end(comb);) {
		struct band *band = find(map, at);
		struct overlap overlap = overlap_of(band, comb, at);

		if (band->count > 1 && (!overlap.period || band->count > MAX_STRIPES))
			rows += (overlap.end - overlap.start) / comb->pitch;
		at = next_byte(comb, min_u64(band->end, comb_end(comb)));
	}
	return rows;
}

bool byte_map_suits(struct byte_map *map, const struct box *box)
{
	struct box tight;
	struct comb comb;
	uint64_t rows;

	if (box_is_range(box))
		return true;
	tight = box_tight(box);
	rows = comb_count(&tight) / 2;
	for (uint64_t n = 0; n < comb_count(&tight) && rows <= MAX_SINGLE_ROWS; n++)
		if (nth_comb(&tight, n, &comb))
			rows += single_rows(map, &comb);
	return rows <= MAX_SINGLE_ROWS;
}

static void tidy_stripes(struct band *band)
{
	struct stripe *kept = band->stripes;

	record_settle(&kept->record);
	for (struct stripe *stripe = kept + 1; stripe < band->stripes + band->count; stripe++) {
		record_settle(&stripe->record);
		if (records_equal(kept->record, stripe->record)) {
			kept->end = stripe->end;
			record_put(stripe->record);
		} else {
			*++kept = *stripe;
		}
	}
	band->count = kept + 1 - band->stripes;
	if (band->count == 1 && band->stripes != &band->plain) {
		make_plain(band, kept->record);
		free(kept);
	}
}

static bool bands_alike(const struct band *a, const struct band *b)
{
	if (a->period != b->period || a->count != b->count)
		return false;
	for (size_t i = 0; i < a->count; i++)
		if (a->stripes[i].end != b->stripes[i].end ||
		    !records_equal(a->stripes[i].record, b->stripes[i].record))
			return false;
	return true;
}

/* Stripes are cut beyond a box's span, so it goes on outward for as long as bands join. */
void byte_map_tidy(struct byte_map *map, const struct box *box)
{
	struct band *kept = find(map, box->offset), *band;
	uint64_t end = box_end(box);

	kept = band_at(map, kept->in_map.prev) ?: kept;
	tidy_stripes(kept);
	while ((band = band_at(map, kept->in_map.prev)) && bands_alike(band, kept))
		kept = band;
	map->recent = kept;
	for (struct list *next = kept->in_map.next; (band = band_at(map, next));) {
		next = band->in_map.next;
		tidy_stripes(band);
		if (bands_alike(kept, band)) {
			kept->end = band->end;
			tree_remove(&map->root, &band->node);
			list_remove(&band->in_map);
			drop_stripes(band);
			pool_give(band, sizeof(*band));
		} else if (start_of(band) < end) {
			kept = band;
		} else {
			break;
		}
	}
}
