// SPDX-License-Identifier: MIT
/* Merging, races and printing on a joined device. The argument chooses the tests. */
#include <stdlib.h>
#include <string.h>

#include "../support/joined.h"
#include "../support/picky.h"

/* Long enough for several owners and several transfers. */
#define WORDS (3 * MiB)
#define BINS 16
#define STRIDE 7

static const char kernels[] = "kernel void scatter(global uint *to, global const uint *from) {\n"
			      "	uint at = from[get_global_id(0)];\n"
			      "	if (at % 3) to[at * 7 % get_global_size(0)] = at; }\n"
			      "kernel void count(global uint *to, global const uint *from) {\n"
			      "	atomic_inc(to + from[get_global_id(0)] % 16); }\n"
			      "kernel void narrow(global uint *to, global const uint *from) {\n"
			      "	to[get_global_id(0)] = from[get_global_id(0)]; }\n"
			      "kernel void rows(global uint *to, global const uint *from,\n"
			      "		 global const uint *row) {\n"
			      "	size_t i = get_global_id(0);\n"
			      "	to[i] = from[row[i / 1024] * 1024 + i % 1024] + 1; }\n"
			      "kernel void race(global uint *to, global const uint *from) {\n"
			      "	if (!get_local_id(0)) to[from[0] + 1]++; }\n";

static void run_groups(const char *name, cl_mem to, cl_mem from, size_t global, size_t local)
{
	cl_kernel kernel = made(clCreateKernel, rig.program, name);

	ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &to));
	ok(clSetKernelArg(kernel, 1, sizeof(cl_mem), &from));
	ok(clEnqueueNDRangeKernel(rig.queues[0], kernel, 1, NULL, &global, local ? &local : NULL, 0,
				  NULL, NULL));
	ok(clReleaseKernel(kernel));
}

static void run(const char *name, cl_mem to, cl_mem from, size_t global)
{
	run_groups(name, to, from, global, GROUP_SIZE);
}

static void groups_may_exceed_the_reported_limit(void **state)
{
	const size_t items = 3UL * NARROW_RUNS;
	cl_mem from = counting_buffer(items, 5), to = buffer_of(items * sizeof(cl_uint));

	run_groups("narrow", to, from, items, NARROW_RUNS);
	assert_int_equal(word_at(rig.queues[0], to, items - 1), 5 + items - 1);
	release_memory(from, to);
}

static void groups_are_chosen_despite_one_byte_of_local_memory(void **state)
{
	const size_t items = 48UL * NARROW_REPORTED;
	cl_mem from = counting_buffer(items, 7), to = buffer_of(items * sizeof(cl_uint));

	run_groups("narrow", to, from, items, 0);
	assert_int_equal(word_at(rig.queues[0], to, items - 1), 7 + items - 1);
	release_memory(from, to);
}

static void merged_stores_keep_the_other_words(void **state)
{
	cl_mem from = counting_buffer(WORDS, 0), to = counting_buffer(WORDS, WORDS);
	cl_uint *words;

	run("scatter", to, from, WORDS);
	words = map_words(rig.queues[0], to, CL_MAP_READ, 0, WORDS);
	for (size_t i = 0; i < WORDS; i++)
		if (words[i * STRIDE % WORDS] != (i % 3 ? i : WORDS + i * STRIDE % WORDS))
			fail_msg("item %zu's word is wrong", i);
	unmap(rig.queues[0], to, words);
	release_memory(from, to);
}

static void merged_counts_add_to_the_old_ones(void **state)
{
	const size_t items = BINS * 30UL;
	cl_mem from = counting_buffer(items, 0), to = counting_buffer(BINS, 100);

	run("count", to, from, items);
	run("count", to, from, items);
	for (size_t i = 0; i < BINS; i++)
		assert_int_equal(word_at(rig.queues[0], to, i), 100 + i + 2 * items / BINS);
	release_memory(from, to);
}

#define ROWS 96
#define ROW_WORDS 1024UL

/* Returns the bytes that the last of some steps has moved. Each row comes from the one @distance on. */
static cl_ulong step_through_table(cl_mem buffers[2], cl_mem table, cl_uint distance,
				   cl_uint expected[ROWS])
{
	cl_kernel kernel = made(clCreateKernel, rig.program, "rows");
	cl_uint rows[ROWS], before[ROWS];
	cl_ulong moved = 0;

	for (cl_uint i = 0; i < ROWS; i++)
		rows[i] = i + distance < ROWS ? i + distance : i;
	ok(clEnqueueWriteBuffer(rig.queues[0], table, CL_TRUE, 0, sizeof(rows), rows, 0, NULL,
				NULL));
	ok(clSetKernelArg(kernel, 2, sizeof(cl_mem), &table));
	for (int step = 0; step < 6; step++) {
		moved = bytes_received(0);
		ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[(step + 1) % 2]));
		ok(clSetKernelArg(kernel, 1, sizeof(cl_mem), &buffers[step % 2]));
		ok(clEnqueueNDRangeKernel(rig.queues[0], kernel, 1, NULL,
					  &(size_t){ ROWS * ROW_WORDS }, &(size_t){ GROUP_SIZE }, 0,
					  NULL, NULL));
		memcpy(before, expected, sizeof(before));
		for (cl_uint i = 0; i < ROWS; i++) {
			expected[i] = before[rows[i]] + 1;
			assert_int_equal(
				word_at(rig.queues[0], buffers[(step + 1) % 2], i * ROW_WORDS),
				expected[i]);
		}
		moved = bytes_received(0) - moved;
	}
	ok(clReleaseKernel(kernel));
	return moved;
}

static void looked_up_rows_move_alone(void **state)
{
	cl_mem buffers[] = { counting_buffer(ROWS * ROW_WORDS, 0),
			     counting_buffer(ROWS * ROW_WORDS, 0) };
	cl_mem table = buffer_of(ROWS * sizeof(cl_uint));
	cl_uint expected[ROWS];

	for (cl_uint i = 0; i < ROWS; i++)
		expected[i] = i * ROW_WORDS;
	for (cl_uint distance = 1; distance < 20; distance += 9)
		assert_int_equal(step_through_table(buffers, table, distance, expected),
				 2 * ROW_WORDS * distance * sizeof(cl_uint));
	release_memory(buffers[0], buffers[1], table);
}

/* One thread runs the groups one after another, and three parts cannot. */
static void checked_races_keep_the_whole_result(void **state)
{
	cl_mem from = counting_buffer(1, 0), to = counting_buffer(2, 0);

	run("race", to, from, 6UL * GROUP_SIZE);
	run("race", to, from, 6UL * GROUP_SIZE);
	assert_int_equal(word_at(rig.queues[0], to, 1), 1 + 12);
	release_memory(from, to);
}

/* Each line's buffer lies on another member, so only the queue can order them. */
static void printed_lines_keep_their_order(void **state)
{
	const size_t share = 32UL * GROUP_SIZE;
	cl_mem from = counting_buffer(3 * share, 0), to = buffer_of(3 * share * sizeof(cl_uint));
	cl_program usual = rig.program;

	rig.program = build("kernel void spread(global uint *to, global const uint *from) {\n"
			    "	to[get_global_id(0)] = from[get_global_id(0)]; }\n"
			    "kernel void say(global uint *to, global const uint *from) {\n"
			    "	if (!get_global_id(0)) printf(\"said %u\\n\", from[0]); }\n",
			    NULL);
	run("spread", to, from, 3 * share);
	for (size_t i = 3; i--;) {
		cl_mem part = sub_buffer(to, i * share * sizeof(cl_uint), share * sizeof(cl_uint));

		run("say", NULL, part, 3UL * GROUP_SIZE);
		release_memory(part);
	}
	ok(clFinish(rig.queues[0]));
	ok(clReleaseProgram(rig.program));
	rig.program = usual;
	release_memory(from, to);
}

static int open_with_kernels(void **state)
{
	return open_with_program(kernels);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(groups_may_exceed_the_reported_limit),
		cmocka_unit_test(groups_are_chosen_despite_one_byte_of_local_memory),
		cmocka_unit_test(merged_stores_keep_the_other_words),
		cmocka_unit_test(merged_counts_add_to_the_old_ones),
		cmocka_unit_test(looked_up_rows_move_alone),
		cmocka_unit_test(checked_races_keep_the_whole_result),
		cmocka_unit_test(printed_lines_keep_their_order),
	};

	return run_matching(argv[1], tests, open_with_kernels, close_with_program);
}
