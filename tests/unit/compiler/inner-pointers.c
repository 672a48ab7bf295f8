// SPDX-License-Identifier: MIT
/* Pointers within the values of arguments, which count as further arguments. */
#include <inttypes.h>
#include <string.h>

#include "program/analysis/conduct.h"
#include "program/analysis/memo.h"
#include "support/bench.h"

#define PARAMETER_COUNT 4
#define SIZE 1000
#define START 100

static const char preamble[] = "#define i get_global_id(0)\n"
			       "#define at(word) ((global int *)(word))\n"
			       "struct pair { int n; ulong first, second[2]; };\n";

/* In 8 work-items, with s.n = 3 and n = 1. Each pointer is START bytes into its buffer. */
struct example {
	/* Of a kernel (global int *a, struct pair s, ulong word, int n). */
	const char *body, *expected;
};

static void describe_touch(const struct kernel_analysis *kernel, const struct touch *touch,
			   struct bytes *text)
{
	static const char *const verbs[] = { NULL, "reads", "overwrites", "writes" };
	struct merger merger = analysis_conduct(kernel)->arguments[touch->argument].merger;
	const struct inner_pointer *inner;

	analysis_inner_pointers(kernel, &inner);
	if (touch->argument < PARAMETER_COUNT)
		bytes_printf(text, "; %u", touch->argument);
	else
		bytes_printf(text, "; %u+%u", inner[touch->argument - PARAMETER_COUNT].argument,
			     inner[touch->argument - PARAMETER_COUNT].byte);
	bytes_printf(text, " %s %" PRIu64 "..%" PRIu64, verbs[touch->mode], touch->box.offset,
		     box_end(&touch->box));
	if (touch->mode & ACCESS_WRITE)
		bytes_printf(text, " %s %u", merger.combination ? "combining" : "by", merger.width);
}

static void describe(const struct kernel_analysis *kernel, struct bytes *text)
{
	static const int32_t s[8] = { 3 }, n = 1;
	struct launch_argument arguments[PARAMETER_COUNT + MAX_INNER_POINTERS] = {
		{ .offset = START },
		{ s, .size = sizeof(s) },
		{ s, .size = sizeof(uint64_t) },
		{ &n, .size = sizeof(n) }
	};
	uint64_t sizes[ARRAY_SIZE(arguments)] = { SIZE };
	const struct inner_pointer *inner;
	size_t count = PARAMETER_COUNT + analysis_inner_pointers(kernel, &inner);
	struct touch_list touches = {};
	const struct touch *touch;

	bytes_printf(text, "%zu inner", count - PARAMETER_COUNT);
	if (analysis_follows_pointers(kernel)) {
		bytes_printf(text, "; follows");
		return;
	}
	assert_null(analysis_conduct(kernel)->obstacle.text);
	for (size_t i = PARAMETER_COUNT; i < count; i++) {
		arguments[i].offset = START;
		sizes[i] = SIZE;
	}
	analysis_list_touches(
		kernel,
		&(struct launch_facts){ &(struct launch_geometry){ 1, .global = { 8, 1, 1 } },
					arguments, sizes, count },
		&touches);
	vector_for_each(touch, &touches)
		describe_touch(kernel, touch, text);
	vector_free(&touches);
}

static void they_have_footprints_and_mergers(void **state)
{
	static const struct example examples[] = {
		{ "at(s.first)[i] = a[i];",
		  "1 inner; 0 reads 100..132; 1+8 overwrites 100..132 by 4" },
		{ "at(s.second[1])[-s.n] = *at(s.first) + at(s.first)[1];",
		  "2 inner; 1+8 reads 100..108; 1+24 overwrites 88..92 by 4" },
		{ "at(word)[a[i]] = 1;", "1 inner; 0 reads 100..132; 2+0 writes 0..1000 by 4" },
		{ "struct pair copy = s; copy.n = 2; *at(copy.first) = 1;",
		  "1 inner; 1+8 overwrites 100..104 by 4" },
		{ "atomic_inc(at(s.first) + 1);", "1 inner; 1+8 writes 104..108 combining 4" },
		{ "*at((global char *)s.first + n) = 1;", "1 inner; 1+8 overwrites 101..105 by 0" },
		{ "*at(n ? s.first : word) = 1;",
		  "2 inner; 1+8 writes 100..104 by 4; 2+0 writes 100..104 by 4" },
		{ "*(n ? at(word) : a) = 1;", "1 inner; 2+0 writes 100..104 by 4" },
		{ "*(global int *global *)a = at(s.first) + 1;",
		  "0 inner; 0 overwrites 100..108 by 8" },
		{ "*at(s.second[n]) = 1;", "0 inner; follows" },
		{ "*at(s.first + n) = 1;", "0 inner; follows" },
		{ "*at(s.n) = 1;", "0 inner; follows" },
		{ "*at(n ? s.first : *(global ulong *)a) = 1;", "1 inner; follows" },
		{ "s.second[n] = 0; *at(s.second[0]) = 1;", "0 inner; follows" },
		{ "**(global int *global *)s.first = 1;", "1 inner; follows" },
	};
	struct bytes source = {}, text = {};
	struct analysis *analysis;
	unsigned int wrong = 0;

	bytes_printf(&source, "%s", preamble);
	for (size_t i = 0; i < ARRAY_SIZE(examples); i++)
		bytes_printf(
			&source,
			"kernel void k%zu(global int *a, struct pair s, ulong word, int n) { %s }\n",
			i, examples[i].body);
	analysis = analyze(source.data, "");
	for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
		const struct kernel_analysis *kernel;

		text.size = 0;
		bytes_printf(&text, "k%zu", i);
		kernel = analysis_kernel(analysis, text.data, PARAMETER_COUNT);
		assert_non_null(kernel);
		text.size = 0;
		describe(kernel, &text);
		if (strcmp(text.data, examples[i].expected) != 0) {
			print_error("%s\n\t%s, not %s\n", examples[i].body, text.data,
				    examples[i].expected);
			wrong++;
		}
	}
	analysis_free(analysis);
	bytes_free(&source);
	bytes_free(&text);
	assert_int_equal(wrong, 0);
}

static void those_beyond_the_limit_are_followed(void **state)
{
	struct bytes source = {};
	const struct inner_pointer *inner;
	struct analysis *analysis;

	bytes_printf(&source, "struct many { ulong words[64]; };\n");
	for (int count = MAX_INNER_POINTERS; count <= MAX_INNER_POINTERS + 1; count++) {
		bytes_printf(&source, "kernel void k%d(struct many s) {", count);
		for (int i = 0; i < count; i++)
			bytes_printf(&source, "*(global int *)s.words[%d] = 1;", i);
		bytes_printf(&source, "}\n");
	}
	analysis = analyze(source.data, "");
	assert_int_equal(analysis_inner_pointers(analysis_kernel(analysis, "k62", 1), &inner), 62);
	assert_false(analysis_follows_pointers(analysis_kernel(analysis, "k62", 1)));
	assert_int_equal(analysis_inner_pointers(analysis_kernel(analysis, "k63", 1), &inner), 62);
	assert_true(analysis_follows_pointers(analysis_kernel(analysis, "k63", 1)));
	assert_int_equal(analysis_inner_pointers(NULL, &inner), 0);
	analysis_free(analysis);
	bytes_free(&source);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		bench_test(they_have_footprints_and_mergers),
		bench_test(those_beyond_the_limit_are_followed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
