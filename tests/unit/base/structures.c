// SPDX-License-Identifier: MIT
/* Boxes and tables against plain arrays, on seeded random cases. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/table.h"
#include "base/box.h"

#include <cmocka.h>

#define CASES 20000
#define SPACE 512
#define IDS 300

static unsigned int seed = 1;

static uint64_t pick(uint64_t count)
{
	return rand_r(&seed) % count;
}

static struct box random_box(void)
{
	struct box box = { pick(64), 1 + pick(8), 1 + pick(5), 1 + pick(4), 0, 0 };

	box.row_pitch = box.width + pick(4);
	box.slice_pitch = box.row_pitch * box.rows + pick(4);
	return box;
}

/* Lists the offsets of the box's bytes, in order. */
static size_t enumerate(const struct box *box, uint16_t *offsets)
{
	size_t count = 0;

	for (uint64_t slice = 0; slice < box->slices; slice++)
		for (uint64_t row = 0; row < box->rows; row++)
			for (uint64_t column = 0; column < box->width; column++)
				offsets[count++] = box->offset + slice * box->slice_pitch +
						   row * box->row_pitch + column;
	return count;
}

static void boxes_overlap_where_their_bytes_do(void **state)
{
	for (int i = 0; i < CASES; i++) {
		struct box a = random_box(), b = random_box();
		bool taken[SPACE] = {}, shared = false;
		uint16_t offsets[SPACE];

		for (size_t k = enumerate(&a, offsets); k--;)
			taken[offsets[k]] = true;
		for (size_t k = enumerate(&b, offsets); k--;)
			shared |= taken[offsets[k]];
		assert_int_equal(boxes_overlap(&a, &b), shared);
	}
}

static void parts_cover_a_box_in_order(void **state)
{
	for (int i = 0; i < CASES; i++) {
		uint16_t whole[SPACE], parts[SPACE];
		struct box box = random_box();
		size_t count = enumerate(&box, whole), limit = 1 + pick(60), done = 0;
		uint64_t last = count ? whole[count - 1] : 0;

		assert_true(box_fits(&box, last + 1));
		assert_false(box_fits(&box, last));
		while (done < count) {
			struct box part = box_part(&box, done, limit);

			assert_in_range(box_size(&part), 1, limit);
			done += enumerate(&part, parts + done);
		}
		assert_int_equal(done, count);
		assert_memory_equal(parts, whole, count * sizeof(*whole));
	}
}

static void a_box_that_overflows_does_not_fit(void **state)
{
	assert_false(box_fits(&(struct box){ UINT64_MAX, 2, 1, 1, 2, 2 }, UINT64_MAX));
	assert_false(box_fits(&(struct box){ 0, 1, 3, 1, 1ULL << 63, 0 }, UINT64_MAX));
	assert_false(box_fits(&(struct box){ 0, 4, 2, 1, 3, 0 }, UINT64_MAX));
}

static void a_table_holds_what_an_array_does(void **state)
{
	static char values[IDS];
	void *expected[IDS] = {};
	struct table table = {};

	for (int i = 0; i < 10 * CASES; i++) {
		uint64_t id = pick(IDS), other = pick(IDS);

		if (expected[id])
			assert_ptr_equal(table_remove(&table, id), expected[id]);
		else
			table_add(&table, id, &values[id]);
		expected[id] = expected[id] ? NULL : &values[id];
		assert_ptr_equal(table_get(&table, other), expected[other]);
	}
	table_free(&table);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(boxes_overlap_where_their_bytes_do),
		cmocka_unit_test(parts_cover_a_box_in_order),
		cmocka_unit_test(a_box_that_overflows_does_not_fit),
		cmocka_unit_test(a_table_holds_what_an_array_does),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
