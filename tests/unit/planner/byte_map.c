// SPDX-License-Identifier: MIT
/* The byte map against a plain array, and how few entries it takes. */
#include <string.h>

#include "runtime/memory/record.h"
#include "support/fake.h"

#define SIZE 6000
#define COLOURS 4

/* A record's colour is the depth of its one claim, and NULL is colour 0. */
static uint8_t colours[SIZE], visits[SIZE];
static struct byte_map map;
static size_t cells;

static uint8_t colour_of(const struct record *record)
{
	return record ? record->claims[0].depth : 0;
}

static void paint(void *colour, const struct cell *cell)
{
	struct claim claim = { fake.workers[0], .is_copy = true, .depth = (uintptr_t)colour };

	record_put(*cell->record);
	*cell->record = NULL;
	record_edit(cell->record, 1)->written = true;
	record_add_claim(*cell->record, &claim);
}

static void compare(void *unused, const struct cell *cell)
{
	assert_int_not_equal(cell->box_count, 0);
	for (const struct box *box = cell->boxes; box < cell->boxes + cell->box_count; box++) {
		assert_true(box_fits(box, SIZE));
		for (uint64_t n = 0; n < box_size(box); n++) {
			if (colour_of(*cell->record) != colours[box_byte(box, n)])
				fail_msg("byte %lu has the wrong record", box_byte(box, n));
			visits[box_byte(box, n)]++;
		}
	}
}

static void check_box(const struct box *box)
{
	static const uint8_t none[SIZE];

	byte_map_visit(&map, box, compare, NULL);
	for (uint64_t n = 0; n < box_size(box); n++)
		visits[box_byte(box, n)]--;
	assert_memory_equal(visits, none, SIZE);
}

static void count(void *unused, const struct cell *cell)
{
	cells++;
}

static size_t cells_in(struct box box)
{
	cells = 0;
	byte_map_visit(&map, &box, count, NULL);
	return cells;
}

static void paint_box(struct box box, uintptr_t colour)
{
	byte_map_visit(&map, &box, paint, (void *)colour);
	byte_map_tidy(&map, &box);
}

static void each_byte_is_visited_once_with_its_record(void **state)
{
	for (int round = 0; round < 200; round++) {
		byte_map_init(&map, SIZE);
		memset(colours, 0, sizeof(colours));
		for (int step = 0; step < 30; step++) {
			struct box box = random_box(SIZE);
			uintptr_t colour = 1 + pick(COLOURS);

			check_box(&box);
			if (pick(3)) {
				byte_map_visit(&map, &box, paint, (void *)colour);
				for (uint64_t n = 0; n < box_size(&box); n++)
					colours[box_byte(&box, n)] = colour;
			}
			if (pick(4))
				byte_map_tidy(&map, &box);
		}
		check_box(&(struct box){ 0, SIZE, 1, 1, SIZE, SIZE });
		paint_box(box_of_range(0, SIZE), 1);
		assert_int_equal(cells_in(box_of_range(0, SIZE)), 1);
		byte_map_destroy(&map);
	}
}

static struct box columns(uint64_t first, uint64_t width, uint64_t rows, uint64_t pitch)
{
	return (struct box){ first, width, rows, 1, pitch, rows * pitch };
}

static void a_column_is_one_entry(void **state)
{
	const uint64_t rows = MiB, pitch = 4096;

	byte_map_init(&map, rows * pitch);
	for (uint64_t i = 0; i < 4; i++)
		paint_box(columns(i * pitch / 4, pitch / 4, rows, pitch), 1 + i);
	assert_int_equal(cells_in(box_of_range(0, rows * pitch)), 4);
	assert_int_equal(cells_in(columns(100, 4, rows, pitch)), 1);
	/* Every other row's. */
	assert_int_equal(cells_in(columns(2000, 4, rows / 2, 2 * pitch)), 1);
	for (uint64_t i = 0; i < 4; i++)
		paint_box(columns(i * pitch / 4, pitch / 4, rows, pitch), 1);
	assert_int_equal(cells_in(box_of_range(0, rows * pitch)), 1);
	byte_map_destroy(&map);
}

static void many_rows_across_the_stripes_do_not_suit(void **state)
{
	const struct box few = columns(0, 4, 1000, 4099), many = columns(0, 4, 100000, 4099);

	byte_map_init(&map, 1024 * MiB);
	assert_true(byte_map_suits(&map, &many));
	paint_box(columns(0, 8, 256 * KiB, 4096), 1);
	assert_true(byte_map_suits(&map, &few));
	assert_false(byte_map_suits(&map, &many));
	byte_map_destroy(&map);
}

static void appended_boxes_hold_exactly_the_bytes_of_both(void **state)
{
	unsigned int appended = 0;

	for (int round = 0; round < 20000; round++) {
		struct box whole = random_box(SIZE), first, rest, both;

		whole = box_tight(&whole);
		first = box_part(&whole, 0, 1 + pick(box_size(&whole)));
		if (box_size(&first) == box_size(&whole))
			continue;
		rest = box_part(&whole, box_size(&first), 1 + pick(box_size(&whole)));
		rest.offset += pick(4) ? 0 : pick(SIZE - box_end(&rest) + 1);
		both = first = box_tight(&first);
		rest = box_tight(&rest);
		if (!box_append(&both, &rest))
			continue;
		appended++;
		assert_true(box_fits(&both, SIZE));
		memset(visits, 0, sizeof(visits));
		for (uint64_t n = 0; n < box_size(&both); n++)
			visits[box_byte(&both, n)] = 1;
		for (uint64_t n = 0; n < box_size(&first); n++)
			visits[box_byte(&first, n)]--;
		for (uint64_t n = 0; n < box_size(&rest); n++)
			visits[box_byte(&rest, n)]--;
		assert_memory_equal(visits, (uint8_t[SIZE]){}, SIZE);
	}
	assert_in_range(appended, 5000, 20000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_byte_is_visited_once_with_its_record),
		cmocka_unit_test(a_column_is_one_entry),
		cmocka_unit_test(many_rows_across_the_stripes_do_not_suit),
		cmocka_unit_test(appended_boxes_hold_exactly_the_bytes_of_both),
	};
	int failed;

	fake_open(1, 1, 0, 0);
	failed = cmocka_run_group_tests(tests, NULL, NULL);
	fake_close();
	return failed;
}
