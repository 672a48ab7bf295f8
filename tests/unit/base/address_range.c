// SPDX-License-Identifier: MIT
/* Random takes and gives, compared with a map of single addresses. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

#include "base/address_range.h"

#include <cmocka.h>

#define START 16
#define END 400
#define SLOTS 40

static bool taken[END];

static uint64_t lowest_fit(uint64_t size)
{
	for (uint64_t start = START; start + size <= END; start++)
		if (!memchr(taken + start, true, size))
			return start;
	return 0;
}

static void the_lowest_run_that_fits_is_taken(void **state)
{
	struct address_range range = { .next = START, .end = END };
	struct address_gap held[SLOTS] = {};
	unsigned int seed = 1, refusals = 0;

	for (int step = 0; step < 100000; step++) {
		struct address_gap *slot = &held[rand_r(&seed) % SLOTS];
		uint64_t size = slot->start ? slot->end - slot->start : 1U + rand_r(&seed) % 40;

		if (slot->start) {
			address_range_give(&range, slot->start, size);
			memset(taken + slot->start, false, size);
			slot->start = 0;
			continue;
		}
		slot->start = address_range_take(&range, size);
		slot->end = slot->start + size;
		assert_int_equal(slot->start, lowest_fit(size));
		memset(taken + slot->start, true, slot->start ? size : 0);
		refusals += !slot->start;
	}
	assert_true(refusals);
	vector_free(&range.gaps);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(the_lowest_run_that_fits_is_taken) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
