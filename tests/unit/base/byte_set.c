// SPDX-License-Identifier: MIT
/*
 * Random boxes, compared with a map of single bytes.
 *
 * Usage: byte_set [FIRST_SEED [SEEDS]]
 */
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "../../support/random.h"
#include "base/byte_set.h"

#include <cmocka.h>

#define SIZE 2048
#define MAX_STRIDES 5

#define require(condition)                                                  \
	do {                                                                \
		if (!(condition))                                           \
			fail_msg("seed %" PRIu64 ": %s", seed, #condition); \
	} while (0)

struct map {
	bool has[SIZE];
};

static uint64_t first_seed = 1, seed_count = 3000, seed, random_state;

static uint64_t below(uint64_t count)
{
	return next_random(&random_state) % count;
}

#define for_each_seed() \
	for (seed = first_seed; random_state = seed, seed < first_seed + seed_count; seed++)

static void paint(struct map *map, const struct box *box)
{
	require(box_fits(box, SIZE));
	require(box->rows == 1 ? box->slices == 1 : box->row_pitch > box->width);
	require(box->slices == 1 || (box->slice_pitch % box->row_pitch == 0 &&
				     box->slice_pitch > box->rows * box->row_pitch));
	for (uint64_t slice = 0; slice < box->slices; slice++)
		for (uint64_t row = 0; row < box->rows; row++)
			memset(map->has + box_row(box, row, slice), true, box->width);
}

static struct map map_of(const struct box *boxes, unsigned int count)
{
	struct map map = {};

	for (unsigned int i = 0; i < count; i++)
		paint(&map, &boxes[i]);
	return map;
}

static bool includes(struct map outer, struct map inner)
{
	bool missing = false;

	for (size_t i = 0; i < SIZE; i++)
		missing |= inner.has[i] > outer.has[i];
	return !missing;
}

static bool same(struct map a, struct map b)
{
	return !memcmp(&a, &b, sizeof(a));
}

static void paint_sums(struct map *map, uint64_t offset, const struct stride *strides,
		       unsigned int count)
{
	if (!count) {
		map->has[offset] = true;
		return;
	}
	for (uint64_t i = 0; i < strides->count; i++)
		paint_sums(map, offset + i * strides->pitch, strides + 1, count - 1);
}

static void a_box_holds_its_strides(void **state)
{
	uint64_t exact_count = 0;

	for_each_seed()
	{
		unsigned int count = 1 + below(MAX_STRIDES), run = below(count);
		uint64_t offset = below(10), unit = 1 + below(4);
		struct stride strides[MAX_STRIDES];
		struct map sums = {};
		struct box box;
		bool exact;

		for (unsigned int i = 0; i < count; i++) {
			strides[i].pitch = i == run ? 1 : unit * below(3) * (1 + below(20));
			strides[i].count = 1 + below(4);
		}
		paint_sums(&sums, offset, strides, count);
		exact = box_around_strides(&box, offset, strides, count);
		require(includes(map_of(&box, 1), sums));
		require(box.offset == offset && sums.has[box_end(&box) - 1]);
		require(!exact || same(map_of(&box, 1), sums));
		exact_count += exact && box.rows > 1;
	}
	assert_true(exact_count > seed_count / 5);
}

/* Most boxes of one seed are tiles of one array, so that many continue each other. */
static struct box random_box(void)
{
	uint64_t row_pitch = 3 + seed % 10, slice_pitch = row_pitch * (3 + seed / 10 % 6);
	uint64_t variety = 1 + seed / 60 % 4;
	struct box box;

	do {
		struct stride strides[] = { { 1, 1 + seed % 3 },
					    { row_pitch, 1 + seed / 3 % 3 },
					    { slice_pitch, 1 + seed / 9 % 2 } };
		uint64_t offset = seed % 2 ? 0 : SIZE - 3 * slice_pitch;

		for (size_t i = 0; i < ARRAY_SIZE(strides); i++) {
			offset += below(2 * variety) * strides[i].pitch;
			strides[i].count += below(variety) * below(2);
			if (i && !below(12))
				strides[i].pitch = below(2) ? 2 * strides[i].pitch : below(100);
		}
		box_around_strides(&box, below(10) ? offset : below(SIZE), strides, 3);
	} while (box_end(&box) > SIZE);
	return box;
}

static void holding_is_never_claimed_wrongly(void **state)
{
	uint64_t held = 0, claimed = 0;

	for_each_seed()
	{
		struct box outer = random_box();

		require(box_holds(&outer, &outer));
		for (int i = 0; i < 20; i++) {
			struct box inner = random_box();
			bool truth = includes(map_of(&outer, 1), map_of(&inner, 1));

			require(truth || !box_holds(&outer, &inner));
			held += truth;
			claimed += box_holds(&outer, &inner);
		}
	}
	assert_true(claimed > seed_count / 4 && claimed > held * 9 / 10);
}

static void compact_and_compare(struct byte_set set)
{
	struct map before = map_of(set.boxes, set.count);

	byte_set_compact(&set);
	require(same(map_of(set.boxes, set.count), before));
	for (unsigned int i = 1; i < set.count; i++)
		require(set.boxes[i - 1].offset <= set.boxes[i].offset);
}

static void a_set_loses_no_byte_and_gains_only_when_full(void **state)
{
	uint64_t widened = 0;

	for_each_seed()
	{
		struct byte_set set = {};

		for (uint64_t left = 1 + below(30); left; left--) {
			struct map expected = map_of(set.boxes, set.count), found;
			bool full = set.count == BYTE_SET_MAX_BOXES;
			struct box box = random_box();

			paint(&expected, &box);
			byte_set_add(&set, &box);
			require(set.count <= BYTE_SET_MAX_BOXES);
			found = map_of(set.boxes, set.count);
			require(full ? includes(found, expected) : same(found, expected));
			widened += !same(found, expected);
		}
		compact_and_compare(set);
	}
	assert_true(widened > seed_count / 4);
}

static void a_join_stays_between_the_first_and_the_last_byte(void **state)
{
	for_each_seed()
	{
		uint64_t start = UINT64_MAX, end = 0;
		struct byte_set set = {};

		for (uint64_t left = 9 + below(30); left; left--) {
			struct box box = random_box();

			start = min_u64(start, box.offset);
			end = max_u64(end, box_end(&box));
			byte_set_add(&set, &box);
			for (unsigned int i = 0; i < set.count; i++)
				require(set.boxes[i].offset >= start &&
					box_end(&set.boxes[i]) <= end);
		}
	}
}

static void an_exact_set_gains_no_other_byte(void **state)
{
	uint64_t refused = 0;

	for_each_seed()
	{
		struct byte_set set = {};
		struct map expected = {};

		for (uint64_t left = 1 + below(30); left; left--) {
			struct box box = random_box();

			if (byte_set_add_exactly(&set, &box)) {
				paint(&expected, &box);
			} else {
				require(set.count == BYTE_SET_MAX_BOXES);
				refused++;
			}
			require(same(map_of(set.boxes, set.count), expected));
		}
		compact_and_compare(set);
	}
	assert_true(refused > seed_count / 4);
}

static void the_layers_of_a_box_join_in_any_order(void **state)
{
	for_each_seed()
	{
		struct stride strides[] = { { 1, 1 + below(8) },
					    { 10, 2 + below(7) },
					    { 100, 2 + below(7) } };
		unsigned int axis = below(3), count = strides[axis].count, order[8] = {};
		struct byte_set set = {};
		struct box whole, layer;
		struct stride thin[3];

		memcpy(thin, strides, sizeof(thin));
		thin[axis].count = 1;
		for (unsigned int i = 0; i < count; i++) {
			unsigned int other = below(i + 1);

			order[i] = order[other];
			order[other] = i;
		}
		box_around_strides(&layer, 0, thin, 3);
		for (unsigned int i = 0; i < count; i++) {
			layer.offset = order[i] * strides[axis].pitch;
			byte_set_add(&set, &layer);
		}
		byte_set_compact(&set);
		box_around_strides(&whole, 0, strides, 3);
		require(set.count == 1 && !memcmp(set.boxes, &whole, sizeof(whole)));
	}
}

static void a_full_set_joins_the_closest_pair(void **state)
{
	const struct box left = { 5, 2, 10, 1, 100, 1000 }, right = { 8, 3, 10, 1, 100, 1000 };
	const struct box both = { 5, 6, 10, 1, 100, 1000 };
	struct byte_set set = {};
	uint64_t size = 0;

	byte_set_add(&set, &left);
	byte_set_add(&set, &right);
	for (uint64_t i = 1; i < BYTE_SET_MAX_BOXES; i++) {
		struct box far = box_of_range((BYTE_SET_MAX_END >> i) + i, 100 * i);

		byte_set_add(&set, &far);
		size += far.width;
	}
	assert_true(byte_set_holds(&set, &both));
	for (unsigned int i = 0; i < set.count; i++)
		size -= box_size(&set.boxes[i]);
	assert_int_equal(size + box_size(&both), 0);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_box_holds_its_strides),
		cmocka_unit_test(holding_is_never_claimed_wrongly),
		cmocka_unit_test(a_set_loses_no_byte_and_gains_only_when_full),
		cmocka_unit_test(a_join_stays_between_the_first_and_the_last_byte),
		cmocka_unit_test(an_exact_set_gains_no_other_byte),
		cmocka_unit_test(the_layers_of_a_box_join_in_any_order),
		cmocka_unit_test(a_full_set_joins_the_closest_pair),
	};

	if (argc > 1)
		first_seed = strtoull(argv[1], NULL, 10);
	if (argc > 2)
		seed_count = strtoull(argv[2], NULL, 10);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
