// SPDX-License-Identifier: MIT
/*
 * Random kernels and launches, run by a model: no access may fall outside the
 * launch's touches, and a box that is said to be overwritten has no gap.
 *
 * Usage: model [FIRST_SEED [SEEDS]]
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "program/analysis/memo.h"
#include "support/random_kernel.h"

#define KERNELS_PER_SEED 250
#define LAUNCHES_PER_KERNEL 24
#define ARGUMENT_COUNT (BUFFER_COUNT + 1 + SCALAR_COUNT)

static uint64_t first_seed = 1, seed_count = 4;

static struct {
	uint64_t launches;
	/* Buffers that a launch touched, and those of them that have gaps. */
	uint64_t touched, bounded, exact, gapped, gapped_exact;
	/* Boxes. */
	uint64_t with_slices, overwritten, overwritten_rows;
} totals;

struct trial {
	uint64_t seed;
	const struct tree *body;
	const struct kernel_analysis *kernel;
	struct footprint_memo *memo;
	struct launch_geometry geometry;
	int64_t scalars[SCALAR_COUNT];
	uint64_t starts[BUFFER_COUNT];
	/* b comes within a structure. */
	bool inner;
	/* What the analysis is told, which may lack the local size. */
	struct launch_geometry told;
	struct observation seen;
};

static void choose_launch(struct trial *trial, uint64_t *random)
{
	static const int64_t edges[] = { -1,  -7,    100,	250,	       255,
					 256, 32760, INT32_MIN, INT32_MAX - 3, 1 << 30 };
	static const uint64_t offsets[] = { 1, 5, 250, INT32_MAX - 4, UINT32_MAX - 4 };
	struct launch_geometry *geometry = &trial->geometry;
	bool some_groups = !random_below(random, 3);

	*geometry = (struct launch_geometry){ .dimensions = 1 + random_below(random, 3) };
	for (unsigned int i = 0; i < 3; i++) {
		bool used = i < geometry->dimensions;
		unsigned int most = geometry->dimensions == 3 ? 3 : 4;
		uint64_t groups = used ? 1 + random_below(random, most) : 1;

		geometry->local[i] = used ? 1 + random_below(random, most) : 1;
		geometry->global[i] = groups * geometry->local[i];
		if (!random_below(random, 12))
			geometry->global[i] -= random_below(random, geometry->local[i]);
		if (used && !random_below(random, 4))
			geometry->offset[i] = offsets[random_below(random, ARRAY_SIZE(offsets))];
		if (!some_groups)
			continue;
		geometry->first_group[i] = random_below(random, groups);
		geometry->group_count[i] =
			1 + random_below(random, groups - geometry->first_group[i]);
	}
	trial->told = *geometry;
	if (!some_groups && !random_below(random, 4))
		trial->told.local[0] = trial->told.local[1] = trial->told.local[2] = 0;
	for (int i = 0; i < SCALAR_COUNT; i++)
		trial->scalars[i] = random_below(random, 8) ?
					    (int64_t)random_below(random, 13) :
					    edges[random_below(random, ARRAY_SIZE(edges))];
}

static void complain(const struct trial *trial, unsigned int buffer, uint64_t byte,
		     const char *fault)
{
	const struct launch_geometry *told = &trial->told;
	struct bytes text = {};

	tree_print(trial->body, "failing", trial->inner, &text);
	for (int i = 0; i < BUFFER_COUNT; i++)
		bytes_printf(&text, "%c starts at byte %" PRIu64 "\n", 'a' + i, trial->starts[i]);
	for (int i = 0; i < SCALAR_COUNT; i++)
		bytes_printf(&text, "v%d = %" PRId64 "\n", i, trial->scalars[i]);
	for (unsigned int i = 0; i < told->dimensions; i++)
		bytes_printf(&text,
			     "offset %" PRIu64 ", global %" PRIu64 ", local %" PRIu64 ", %" PRIu64
			     " groups from %" PRIu64 "\n",
			     told->offset[i], told->global[i], told->local[i], told->group_count[i],
			     told->first_group[i]);
	fputs(text.data, stderr);
	fail_msg("seed %" PRIu64 ": byte %" PRIu64 " of %c %s", trial->seed, byte, 'a' + buffer,
		 fault);
}

static void paint(bool *bytes, const struct box *box)
{
	for (uint64_t slice = 0; slice < box->slices; slice++)
		for (uint64_t row = 0; row < box->rows; row++)
			memset(bytes + box_row(box, row, slice), true, box->width);
}

/* The first byte that is in @a and not in @b, or MODEL_BUFFER_SIZE. */
static uint64_t first_only_in(const bool *a, const bool *b)
{
	uint64_t byte = 0;

	for (uint64_t x, y; byte < MODEL_BUFFER_SIZE; byte += sizeof(x)) {
		memcpy(&x, a + byte, sizeof(x));
		memcpy(&y, b + byte, sizeof(y));
		if (x & ~y)
			break;
	}
	while (byte < MODEL_BUFFER_SIZE && a[byte] <= b[byte])
		byte++;
	return byte;
}

static void require_within(const struct trial *trial, unsigned int buffer, const bool *inner,
			   const bool *outer, const char *fault)
{
	uint64_t byte = first_only_in(inner, outer);

	if (byte < MODEL_BUFFER_SIZE)
		complain(trial, buffer, byte, fault);
}

static void count_precision(const bool *seen, const bool *predicted)
{
	const bool *first = memchr(seen, true, MODEL_BUFFER_SIZE), *last;
	bool exact = !memcmp(seen, predicted, MODEL_BUFFER_SIZE), gapped;

	if (!first)
		return;
	last = memrchr(seen, true, MODEL_BUFFER_SIZE);
	gapped = memchr(first, false, last - first);
	totals.touched++;
	totals.bounded += !predicted[MODEL_BUFFER_SIZE - 1];
	totals.exact += exact;
	totals.gapped += gapped;
	totals.gapped_exact += gapped && exact;
}

static void check_form(const struct touch *touch)
{
	const struct box *box = &touch->box;

	assert_in_range(touch->mode, ACCESS_READ, ACCESS_READ | ACCESS_WRITE);
	assert_true(box_fits(box, MODEL_BUFFER_SIZE));
	assert_int_equal(box_is_range(box), box->rows == 1 && box->slices == 1);
	assert_true(box->slices == 1 || box->slice_pitch % box->row_pitch == 0);
	totals.with_slices += box->slices > 1;
	totals.overwritten += touch->mode == ACCESS_WRITE;
	totals.overwritten_rows += touch->mode == ACCESS_WRITE && box->rows > 1;
}

static unsigned int argument_of(const struct trial *trial, unsigned int buffer)
{
	return buffer && trial->inner ? ARGUMENT_COUNT : buffer;
}

static void check_buffer(const struct trial *trial, unsigned int buffer,
			 const struct touch *touches, size_t count)
{
	struct {
		bool fetched[MODEL_BUFFER_SIZE], written[MODEL_BUFFER_SIZE];
		bool overwritten[MODEL_BUFFER_SIZE];
	} said = {};

	for (size_t i = 0; i < count; i++) {
		const struct touch *touch = &touches[i];

		if (touch->argument != argument_of(trial, buffer))
			continue;
		check_form(touch);
		if (touch->mode & ACCESS_READ)
			paint(said.fetched, &touch->box);
		if (touch->mode & ACCESS_WRITE)
			paint(said.written, &touch->box);
		if (touch->mode == ACCESS_WRITE)
			paint(said.overwritten, &touch->box);
	}
	require_within(trial, buffer, trial->seen.read[buffer], said.fetched,
		       "is read, and in no box that is fetched");
	require_within(trial, buffer, trial->seen.written[buffer], said.written,
		       "is written, and in no box that is");
	require_within(trial, buffer, said.overwritten, trial->seen.written[buffer],
		       "is not written, and in a box that is overwritten");
	count_precision(trial->seen.written[buffer], said.written);
	if (!memchr(said.written, true, MODEL_BUFFER_SIZE))
		count_precision(trial->seen.read[buffer], said.fetched);
}

static void check_launch(struct trial *trial)
{
	struct launch_argument arguments[ARGUMENT_COUNT + 1] = {};
	const struct inner_pointer *inner;
	size_t inner_count = analysis_inner_pointers(trial->kernel, &inner);
	uint64_t sizes[ARGUMENT_COUNT + 1] = {};
	int32_t scalars[SCALAR_COUNT];
	const struct touch_list *touches;

	assert_in_range(inner_count, 0, trial->inner);
	assert_true(!inner_count || (inner->argument == 1 && inner->byte == INNER_BYTE));
	assert_false(analysis_follows_pointers(trial->kernel));
	for (unsigned int buffer = 0; buffer < BUFFER_COUNT; buffer++) {
		sizes[argument_of(trial, buffer)] = MODEL_BUFFER_SIZE;
		arguments[argument_of(trial, buffer)].offset = trial->starts[buffer];
	}
	for (int i = 0; i < SCALAR_COUNT; i++) {
		scalars[i] = trial->scalars[i];
		arguments[BUFFER_COUNT + 1 + i] =
			(struct launch_argument){ &scalars[i], .size = sizeof(scalars[i]) };
	}
	touches = analysis_touches(&trial->memo, trial->kernel,
				   &(struct launch_facts){ &trial->told, arguments, sizes,
							   ARGUMENT_COUNT + inner_count });
	for (size_t i = 1; i < touches->count; i++)
		assert_true(touches->items[i - 1].argument <= touches->items[i].argument);
	for (unsigned int buffer = 0; buffer < BUFFER_COUNT; buffer++)
		check_buffer(trial, buffer, touches->items, touches->count);
}

static uint64_t choose_start(uint64_t *random)
{
	static const uint64_t edges[] = { 1, 4, 22, MODEL_BUFFER_SIZE - 40, MODEL_BUFFER_SIZE };

	return random_below(random, 3) ? 4 * random_below(random, MODEL_BUFFER_SIZE / 8) :
					 edges[random_below(random, ARRAY_SIZE(edges))];
}

static void try_launches(struct trial *trial, uint64_t *random)
{
	for (int i = 0; i < LAUNCHES_PER_KERNEL; i++) {
		/* Every fourth repeats the one before, with pointers into the buffers' insides. */
		bool is_moved = i % 4 == 3;

		if (!is_moved)
			choose_launch(trial, random);
		for (int buffer = 0; buffer < BUFFER_COUNT; buffer++)
			trial->starts[buffer] = is_moved ? choose_start(random) : 0;
		if (!tree_run(trial->body, &trial->geometry, trial->scalars, trial->starts,
			      &trial->seen))
			continue;
		totals.launches++;
		check_launch(trial);
	}
	footprint_memo_free(trial->memo);
	trial->memo = NULL;
}

static void try_seed(uint64_t seed, enum family family)
{
	struct tree *bodies[KERNELS_PER_SEED];
	struct trial trial = { .seed = seed };
	char names[KERNELS_PER_SEED][8];
	struct analysis *analysis;
	struct bytes source = {};
	uint64_t random = seed;

	for (int i = 0; i < KERNELS_PER_SEED; i++) {
		snprintf(names[i], sizeof(names[i]), "k%d", i);
		bodies[i] = tree_generate(&random, family);
		tree_print(bodies[i], names[i], i % 2, &source);
	}
	analysis = analyze(source.data, "");
	for (int i = 0; i < KERNELS_PER_SEED; i++) {
		trial.body = bodies[i];
		trial.inner = i % 2;
		trial.kernel = analysis_kernel(analysis, names[i], ARGUMENT_COUNT);
		assert_non_null(trial.kernel);
		try_launches(&trial, &random);
		tree_free(bodies[i]);
	}
	analysis_free(analysis);
	bytes_free(&source);
}

static void try_seeds(uint64_t count, enum family family)
{
	memset(&totals, 0, sizeof(totals));
	for (uint64_t i = 0; i < count; i++)
		try_seed(first_seed + i, family);
	printf("# %" PRIu64 " launches, %" PRIu64 " sets of bytes: %" PRIu64 " bounded, %" PRIu64
	       " exact; %" PRIu64 " with gaps: %" PRIu64 " exact\n",
	       totals.launches, totals.touched, totals.bounded, totals.exact, totals.gapped,
	       totals.gapped_exact);
	printf("# %" PRIu64 " boxes with slices; %" PRIu64 " overwritten: %" PRIu64 " with rows\n",
	       totals.with_slices, totals.overwritten, totals.overwritten_rows);
	/* "The whole buffer" would pass every comparison above. */
	assert_true(totals.launches > count * KERNELS_PER_SEED * LAUNCHES_PER_KERNEL / 2);
	assert_true(totals.bounded > totals.touched * 2 / 3);
}

static void footprints_hold_every_access(void **state)
{
	try_seeds(seed_count, GENERAL);
	assert_true(totals.exact > totals.touched / 2);
	assert_true(totals.gapped_exact > totals.gapped / 2);
	assert_true(totals.with_slices > totals.touched / 20);
	assert_true(totals.overwritten > totals.touched / 8);
	assert_true(totals.overwritten_rows > totals.touched / 20);
}

static void so_do_those_of_indices_that_advance_under_a_test(void **state)
{
	try_seeds((seed_count + 1) / 2, PIXEL_WALKS);
	assert_true(totals.exact > totals.touched / 3);
	assert_true(totals.overwritten_rows > totals.touched / 20);
}

static void so_do_those_of_loops_with_a_fixed_course(void **state)
{
	try_seeds((seed_count + 1) / 2, FIXED_LOOPS);
	assert_true(totals.exact > totals.touched / 4);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		bench_test(footprints_hold_every_access),
		bench_test(so_do_those_of_indices_that_advance_under_a_test),
		bench_test(so_do_those_of_loops_with_a_fixed_course),
	};

	if (argc > 1)
		first_seed = strtoull(argv[1], NULL, 10);
	if (argc > 2)
		seed_count = strtoull(argv[2], NULL, 10);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
