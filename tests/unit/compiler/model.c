// SPDX-License-Identifier: MIT
/*
 * Random kernels and launches, run by a model: no access may fall outside its
 * footprint, and a range that is said to be overwritten has no gap.
 *
 * Usage: model [FIRST_SEED [SEEDS]]
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/random_kernel.h"

#define KERNELS_PER_SEED 250
#define LAUNCHES_PER_KERNEL 24

static uint64_t first_seed = 1, seed_count = 4;

static struct {
	uint64_t launches, touched, bounded, exact, overwritten;
} totals;

struct trial {
	uint64_t seed;
	const struct tree *body;
	const struct kernel_analysis *kernel;
	struct launch_geometry geometry;
	int64_t scalars[SCALAR_COUNT];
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

	*geometry = (struct launch_geometry){ .dimensions = 1 + random_below(random, 2) };
	for (unsigned int i = 0; i < 3; i++) {
		bool used = i < geometry->dimensions;
		uint64_t groups = used ? 1 + random_below(random, 4) : 1;

		geometry->local[i] = used ? 1 + random_below(random, 4) : 1;
		geometry->global[i] = groups * geometry->local[i];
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

static void complain(const struct trial *trial, unsigned int buffer, const char *verb,
		     struct byte_range seen, struct byte_range predicted)
{
	const struct launch_geometry *told = &trial->told;
	struct bytes text = {};

	tree_print(trial->body, "failing", &text);
	for (int i = 0; i < SCALAR_COUNT; i++)
		bytes_printf(&text, "v%d = %" PRId64 "\n", i, trial->scalars[i]);
	for (unsigned int i = 0; i < told->dimensions; i++)
		bytes_printf(&text,
			     "offset %" PRIu64 ", global %" PRIu64 ", local %" PRIu64 ", %" PRIu64
			     " groups from %" PRIu64 "\n",
			     told->offset[i], told->global[i], told->local[i], told->group_count[i],
			     told->first_group[i]);
	fputs(text.data, stderr);
	fail_msg("seed %" PRIu64 ": %c %s %" PRIu64 "..%" PRIu64 ", predicted %" PRIu64
		 "..%" PRIu64,
		 trial->seed, 'a' + buffer, verb, seen.start, seen.end, predicted.start,
		 predicted.end);
}

static void compare(const struct trial *trial, unsigned int buffer, const char *verb,
		    struct byte_range seen, struct byte_range predicted)
{
	if (!seen.end)
		return;
	if (seen.start < predicted.start || seen.end > predicted.end)
		complain(trial, buffer, verb, seen, predicted);
	totals.touched++;
	totals.bounded += predicted.end < MODEL_BUFFER_SIZE;
	totals.exact += seen.start == predicted.start && seen.end == predicted.end;
}

static void check_buffer(const struct trial *trial, unsigned int buffer)
{
	struct launch_argument arguments[BUFFER_COUNT + 1 + SCALAR_COUNT] = {};
	int32_t scalars[SCALAR_COUNT];
	struct footprint footprint;

	for (int i = 0; i < SCALAR_COUNT; i++) {
		scalars[i] = trial->scalars[i];
		arguments[BUFFER_COUNT + 1 + i] =
			(struct launch_argument){ &scalars[i], sizeof(scalars[i]) };
	}
	analysis_footprint(trial->kernel, buffer, &trial->told, arguments, MODEL_BUFFER_SIZE,
			   &footprint);
	compare(trial, buffer, "is read at", trial->seen.read[buffer], footprint.read);
	compare(trial, buffer, "is written at", trial->seen.write[buffer], footprint.write);
	if (!footprint.overwrites)
		return;
	for (uint64_t byte = footprint.write.start; byte < footprint.write.end; byte++)
		if (!trial->seen.written[buffer][byte])
			complain(trial, buffer, "has a gap at",
				 (struct byte_range){ byte, byte + 1 }, footprint.write);
	totals.overwritten++;
}

static void try_launches(struct trial *trial, uint64_t *random)
{
	for (int i = 0; i < LAUNCHES_PER_KERNEL; i++) {
		choose_launch(trial, random);
		if (!tree_run(trial->body, &trial->geometry, trial->scalars, &trial->seen))
			continue;
		totals.launches++;
		for (unsigned int buffer = 0; buffer < BUFFER_COUNT; buffer++)
			check_buffer(trial, buffer);
	}
}

static void try_seed(uint64_t seed)
{
	struct tree *bodies[KERNELS_PER_SEED];
	struct trial trial = { .seed = seed };
	char names[KERNELS_PER_SEED][8];
	struct analysis *analysis;
	struct bytes source = {};
	uint64_t random = seed;

	for (int i = 0; i < KERNELS_PER_SEED; i++) {
		snprintf(names[i], sizeof(names[i]), "k%d", i);
		bodies[i] = tree_generate(&random);
		tree_print(bodies[i], names[i], &source);
	}
	analysis = analyze(source.data, "");
	for (int i = 0; i < KERNELS_PER_SEED; i++) {
		trial.body = bodies[i];
		trial.kernel = analysis_kernel(analysis, names[i], BUFFER_COUNT + 1 + SCALAR_COUNT);
		assert_non_null(trial.kernel);
		try_launches(&trial, &random);
		tree_free(bodies[i]);
	}
	analysis_free(analysis);
	bytes_free(&source);
}

static void footprints_hold_every_access(void **state)
{
	for (uint64_t i = 0; i < seed_count; i++)
		try_seed(first_seed + i);
	printf("# %" PRIu64 " launches, %" PRIu64 " ranges: %" PRIu64 " bounded, %" PRIu64
	       " exact, %" PRIu64 " overwritten\n",
	       totals.launches, totals.touched, totals.bounded, totals.exact, totals.overwritten);
	/* "The whole buffer" would pass every comparison above. */
	assert_true(totals.launches > seed_count * KERNELS_PER_SEED * LAUNCHES_PER_KERNEL / 2);
	assert_true(totals.bounded > totals.touched * 2 / 3);
	assert_true(totals.exact > totals.touched / 2);
	assert_true(totals.overwritten > totals.touched / 8);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = { bench_test(footprints_hold_every_access) };

	if (argc > 1)
		first_seed = strtoull(argv[1], NULL, 10);
	if (argc > 2)
		seed_count = strtoull(argv[2], NULL, 10);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
