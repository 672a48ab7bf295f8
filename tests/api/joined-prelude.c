// SPDX-License-Identifier: MIT
/* Source that is built for parts and launched in parts, here by hand on one device, against whole. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "program/part.h"
#include "program/prelude.h"
#include "support/rig.h"

/* Six functions of four dimensions, and four more words. */
#define WORDS_PER_ITEM 28

static const struct bundle_file header = {
	"ids.h",
	"#define SIZE get_global_size\nuint groups(uint d) { return get_num_groups(d); }\n", 0
};

/* With a byte order mark. */
static const char ids[] =
	"\xef\xbb\xbf#include \"ids.h\"\n"
	"kernel void ids(global uint *out, uint first) {\n"
	"	size_t linear = get_global_id(0) + SIZE(0) * (get_global_id(1) + SIZE(1) * get_global_id(2));\n"
	"	global uint *to = out + 28 * (linear - first);\n"
	"	uint d = 0, e = 0;\n"
	"	if (linear < first) return;\n"
	"	for (; d < 4; e++) {\n"
	"		*to++ = get_global_id(d++);\n"
	"		*to++ = get_group_id(e);\n"
	"		*to++ = groups(e);\n"
	"		*to++ = SIZE(e);\n"
	"		*to++ = get_global_offset(e);\n"
	"		*to++ = get_local_id(e);\n"
	"	}\n"
	"	*to++ = get_work_dim();\n"
	"	*to++ = __LINE__;\n"
	"	*to++ = e + sizeof(get_global_id(0)) + 16 * sizeof(get_work_dim());\n"
	"	*to++ = LINEAR;\n"
	"}\n";

struct grid {
	cl_uint dimensions;
	size_t groups[3], local[3];
	/* Work-items before this one write nothing. */
	cl_uint first;
};

static struct bundle bundle_of(const char *source, const char *options)
{
	struct bundle_file own = { header.name, header.text, strlen(header.text) };
	struct bundle bundle;

	ok(bundle_create(&bundle, source, strlen(source), options, &own, 1));
	return bundle;
}

/* NULL if it does not compile. */
static cl_program compile_bundle(const struct bundle *bundle)
{
	cl_program program = made(clCreateProgramWithSource, rig.context, 1,
				  (const char **)&bundle->source, NULL);
	const char *name = bundle->file_count ? bundle->files[0].name : NULL;
	cl_program included = name ? made(clCreateProgramWithSource, rig.context, 1,
					  (const char **)&bundle->files[0].text, NULL) :
				     NULL;
	cl_int error = clCompileProgram(program, 0, NULL, bundle->options, !!name,
					name ? &included : NULL, name ? &name : NULL, NULL, NULL);

	if (included)
		ok(clReleaseProgram(included));
	if (!error)
		return program;
	ok(clReleaseProgram(program));
	return NULL;
}

static cl_program compile(const char *source, const char *options, bool for_parts)
{
	struct bundle plain = bundle_of(source, options), copy;
	const char *if_it_fails;
	cl_program program;

	assert_null(prelude_apply(&copy, &plain, &if_it_fails));
	program = compile_bundle(for_parts ? &copy : &plain);
	assert_non_null(program);
	bundle_destroy(&copy);
	bundle_destroy(&plain);
	return program;
}

/* With a second unit, which has its own copy of the prelude. */
static cl_kernel build_ids(const char *options, bool for_parts)
{
	cl_program units[] = { compile(ids, options, for_parts),
			       compile("uint other(void) { return get_global_id(0); }", options,
				       for_parts) };
	cl_program linked = made(clLinkProgram, rig.context, 0, NULL, NULL, 2, units, NULL, NULL);
	cl_kernel kernel = made(clCreateKernel, linked, "ids");

	release_each(cl_program, clReleaseProgram, units[0], units[1], linked);
	return kernel;
}

static size_t count_words(const struct grid *grid)
{
	size_t items = 1;

	for (int d = 0; d < 3; d++)
		items *= grid->groups[d] * grid->local[d];
	return (items - grid->first) * WORDS_PER_ITEM;
}

static void launch_part(cl_kernel kernel, const struct grid *grid, unsigned int cut, size_t first,
			size_t end)
{
	size_t offsets[3], global[3];

	part_offsets(first, grid->groups[cut], cut, grid->dimensions, offsets);
	for (unsigned int d = 0; d < 3; d++)
		global[d] = (d == cut ? end - first : grid->groups[d]) * grid->local[d];
	ok(clEnqueueNDRangeKernel(rig.queues[0], kernel, 3, offsets, global, grid->local, 0, NULL,
				  NULL));
}

/* Whole if @cut is 3. The caller frees the words. */
static cl_uint *run(cl_kernel kernel, const struct grid *grid, unsigned int cut)
{
	size_t count = count_words(grid), global[3];
	cl_uint *words = malloc(count * sizeof(*words));
	cl_mem out = counting_buffer(count, 1000 * cut);

	ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &out));
	ok(clSetKernelArg(kernel, 1, sizeof(grid->first), &grid->first));
	for (int d = 0; d < 3; d++)
		global[d] = grid->groups[d] * grid->local[d];
	if (cut == 3) {
		ok(clEnqueueNDRangeKernel(rig.queues[0], kernel, grid->dimensions, NULL, global,
					  grid->local, 0, NULL, NULL));
	} else {
		launch_part(kernel, grid, cut, 0, grid->groups[cut] - 2);
		launch_part(kernel, grid, cut, grid->groups[cut] - 2, grid->groups[cut]);
	}
	ok(clEnqueueReadBuffer(rig.queues[0], out, CL_TRUE, 0, count * sizeof(*words), words, 0,
			       NULL, NULL));
	release_memory(out);
	return words;
}

static void compare(const char *options, const struct grid *grids, size_t count)
{
	cl_kernel plain = build_ids(options, false), for_parts = build_ids(options, true);

	for (const struct grid *grid = grids; grid < grids + count; grid++) {
		cl_uint *whole = run(plain, grid, 3);

		assert_int_equal(whole[WORDS_PER_ITEM - 3], 16);
		for (unsigned int cut = 0; cut < grid->dimensions; cut++) {
			cl_uint *parts = run(for_parts, grid, cut);

			assert_memory_equal(parts, whole, count_words(grid) * sizeof(*whole));
			free(parts);
		}
		free(whole);
	}
	release_each(cl_kernel, clReleaseKernel, plain, for_parts);
}

/* One local size for all, since PoCL compiles for each. */
static const struct grid grids[] = {
	{ 3, { 3, 4, 5 }, { 2, 1, 1 }, 0 },
	{ 2, { 5, 3, 1 }, { 2, 1, 1 }, 0 },
	{ 1, { 7, 1, 1 }, { 2, 1, 1 }, 0 },
	{ 1, { PART_MAX_GROUPS, 1, 1 }, { 2, 1, 1 }, 2 * PART_MAX_GROUPS - 16 },
};

static void parts_see_the_whole_launch(void **state)
{
	compare("-Werror -DLINEAR=linear", grids, ARRAY_SIZE(grids));
}

static void so_they_do_in_other_languages(void **state)
{
	const struct grid wide = { 3, { 3, 3, 4 }, { 2, 3, 2 }, 0 };

	compare("-cl-std=CL1.1 -Werror -cl-opt-disable -DLINEAR=linear", &wide, 1);
	compare("-cl-std=CL3.0 -Werror -DLINEAR=get_global_linear_id()", &wide, 1);
}

static void assert_no_parts(const char *source, const char *options, const char *reason)
{
	struct bundle plain = bundle_of(source, options), copy;
	const char *if_it_fails, *why = prelude_apply(&copy, &plain, &if_it_fails);

	if (!why) {
		assert_null(compile_bundle(&copy));
		why = if_it_fails;
	}
	if (!why || !strstr(why, reason))
		fail_msg("%s with \"%s\" gives: %s", source, options, why ?: "no reason");
	bundle_destroy(&copy);
	bundle_destroy(&plain);
}

static void programs_that_would_notice_get_none(void **state)
{
	static const char *const meddling[] = {
		"#define get_global_id(d) (get_global_id(d) + 1)\n",
		"%:  /* */ undef get_work_dim\n",
		"#un\\\ndef get_group_id\n",
		"#ifdef get_num_groups\n#endif\n",
		"#if 0\n#elif defined(get_global_size)\n#endif\n",
		"#define HAS defined get_global_offset\n",
	};

	for (size_t i = 0; i < ARRAY_SIZE(meddling); i++)
		assert_no_parts(meddling[i], "", "defines, undefines or tests");
	assert_no_parts("", "-D get_global_linear_id()=0", "defines, undefines or tests");
	assert_no_parts("", "-Uget_global_id", "defines, undefines or tests");
	assert_no_parts("", "-Dsize_t=short", "a name of the language");
	assert_no_parts("", "-Dget_local_id(d)=0", "a name of the language");
	assert_no_parts("", "-include early.h", "include a file");
	assert_no_parts("size_t _Z13get_global_idj(uint);", "", "the vendor's own");
}

static void a_branch_for_another_language_does_no_harm(void **state)
{
	ok(clReleaseProgram(compile("#ifdef __CUDACC__\n#define get_global_id(d) 0\n#endif\n"
				    "uint id(void) { return ID; }",
				    "-DID=get_global_id(0)", true)));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(parts_see_the_whole_launch),
		cmocka_unit_test(so_they_do_in_other_languages),
		cmocka_unit_test(programs_that_would_notice_get_none),
		cmocka_unit_test(a_branch_for_another_language_does_no_harm),
	};

	return run_matching(argv[1], tests, rig_open_first, rig_close);
}
