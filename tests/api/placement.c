// SPDX-License-Identifier: MIT
/* Only the bytes that are needed move. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/rig.h"

static void readers_of_a_table_get_it_once(void **state)
{
	cl_mem table = counting_buffer(MiB, 0), out[2] = { buffer_of(4 * MiB), buffer_of(4 * MiB) };
	cl_ulong before[2] = { bytes_received(0), bytes_received(1) };

	for (int step = 0; step < 10; step++) {
		launch(rig.queues[step % 2], "look_up", out[step % 2], table, .count = MiB,
		       .value = step);
		finish_all();
	}
	for (int i = 0; i < 2; i++) {
		assert_int_equal(bytes_received(i) - before[i], 4 * MiB);
		assert_int_equal(word_at(rig.queues[i], out[i], 100), 108 + i);
		ok(clReleaseMemObject(out[i]));
	}
	ok(clReleaseMemObject(table));
}

/* Three devices each own @share words of a grid with a border of @halo words. */
static void check_stencil(const char *kernel, cl_uint share, cl_uint halo)
{
	size_t words = 3 * share + 2 * halo, size = words * sizeof(cl_uint);
	cl_mem grids[2] = { counting_buffer(words, 0), counting_buffer(words, 0) };
	cl_uint *expected[2] = { malloc(size), malloc(size) }, *result = malloc(size);

	for (size_t i = 0; i < words; i++)
		expected[0][i] = expected[1][i] = i;
	for (int step = 0; step < 6; step++) {
		cl_uint *from = expected[step % 2], *to = expected[!(step % 2)];
		cl_ulong before = all_bytes_received();

		for (cl_uint device = 0; device < 3; device++)
			launch(rig.queues[device], kernel, grids[!(step % 2)], grids[step % 2],
			       halo + device * share, halo, share);
		for (size_t i = halo; i < words - halo; i++)
			to[i] = from[i - 1] + from[i + 1] +
				(halo == 1 ? from[i] : from[i - halo] + from[i + halo]);
		/* Two inner edges, each crossed both ways. */
		if (step >= 2)
			assert_int_equal(all_bytes_received() - before, 4 * sizeof(cl_uint) * halo);
		finish_all();
	}
	ok(clEnqueueReadBuffer(rig.queues[0], grids[0], CL_TRUE, 0, size, result, 0, NULL, NULL));
	assert_memory_equal(result, expected[0], size);
	for (int i = 0; i < 2; i++) {
		ok(clReleaseMemObject(grids[i]));
		free(expected[i]);
	}
	free(result);
}

static void a_line_stencil_moves_its_halo(void **state)
{
	check_stencil("line", 64 * KiB, 1);
}

static void a_stencil_split_by_rows_moves_its_halo(void **state)
{
	check_stencil("plane", 128 * 512, 512);
}

static void a_two_dimensional_launch_moves_its_halo(void **state)
{
	enum {
		WIDTH = 258,
		ROWS = 64
	};
	cl_program program = build(
		"kernel void relax(global int *to, global int *from, int width) {\n"
		"	int at = get_global_id(1) * width + get_global_id(0);\n"
		"	to[at] = from[at - width] + from[at + width] + from[at - 1] + from[at + 1];\n"
		"}",
		NULL);
	cl_kernel kernel = made(clCreateKernel, program, "relax");
	size_t words = (size_t)WIDTH * (2 * ROWS + 2);
	cl_mem grids[2] = { counting_buffer(words, 0), counting_buffer(words, 0) };

	ok(clSetKernelArg(kernel, 2, sizeof(cl_int), &(cl_int){ WIDTH }));
	for (int step = 0; step < 5; step++) {
		cl_ulong before = all_bytes_received();

		ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &grids[!(step % 2)]));
		ok(clSetKernelArg(kernel, 1, sizeof(cl_mem), &grids[step % 2]));
		for (size_t device = 0; device < 2; device++)
			ok(clEnqueueNDRangeKernel(
				rig.queues[device], kernel, 2, (size_t[]){ 1, 1 + device * ROWS },
				(size_t[]){ WIDTH - 2, ROWS }, NULL, 0, NULL, NULL));
		if (step >= 2)
			assert_int_equal(all_bytes_received() - before,
					 2 * sizeof(cl_int) * (WIDTH - 2));
		finish_all();
	}
	/* Far from the border, each step makes a linear field four times as large. */
	assert_int_equal(word_at(rig.queues[0], grids[1], ROWS * WIDTH + 100),
			 1024 * (ROWS * WIDTH + 100));
	ok(clReleaseMemObject(grids[0]));
	ok(clReleaseMemObject(grids[1]));
	ok(clReleaseKernel(kernel));
	ok(clReleaseProgram(program));
}

static void a_small_change_moves_alone(void **state)
{
	cl_mem big = counting_buffer(8 * MiB, 0),
	       out[2] = { buffer_of(32 * MiB), buffer_of(32 * MiB) };
	cl_ulong before;

	for (int i = 0; i < 2; i++)
		launch(rig.queues[i], "set", out[i], big, .count = 8 * MiB);
	before = all_bytes_received();
	ok(clEnqueueWriteBuffer(rig.queues[0], big, CL_TRUE, 4 * MiB, 4, &(cl_uint){ 7 }, 0, NULL,
				NULL));
	launch(rig.queues[0], "add", big, .to_at = 5, .count = 1, .value = 10);
	finish_all();
	launch(rig.queues[1], "set", out[1], big, .count = 8 * MiB);
	assert_int_equal(all_bytes_received() - before, 3 * sizeof(cl_uint));
	assert_int_equal(word_at(rig.queues[1], out[1], MiB), 7);
	assert_int_equal(word_at(rig.queues[1], out[1], 5), 15);
	ok(clReleaseMemObject(big));
	ok(clReleaseMemObject(out[0]));
	ok(clReleaseMemObject(out[1]));
}

static void a_repeated_copy_moves_its_source_twice_at_most(void **state)
{
	cl_mem source = counting_buffer(64 * KiB, 0), target = buffer_of(256 * KiB);
	cl_ulong before;

	launch(rig.queues[0], "add", source, .count = 64 * KiB, .value = 1);
	before = bytes_received(1);
	for (int i = 0; i < 5; i++)
		ok(clEnqueueCopyBuffer(rig.queues[1], source, target, 0, 0, 256 * KiB, 0, NULL,
				       NULL));
	assert_in_range(bytes_received(1) - before, 256 * KiB, 512 * KiB);
	assert_int_equal(word_at(rig.queues[1], target, 64 * KiB - 1), 64 * KiB);
	ok(clReleaseMemObject(source));
	ok(clReleaseMemObject(target));
}

static void what_is_overwritten_is_not_fetched(void **state)
{
	cl_mem buffer = counting_buffer(MiB, 0), source = buffer_of(4 * MiB);
	cl_ulong before = all_bytes_received();

	ok(clEnqueueFillBuffer(rig.queues[0], buffer, &(cl_uint){ 1 }, 4, 0, 4 * MiB, 0, NULL,
			       NULL));
	ok(clEnqueueFillBuffer(rig.queues[1], source, &(cl_uint){ 2 }, 4, 0, 4 * MiB, 0, NULL,
			       NULL));
	finish_all();
	launch(rig.queues[1], "set", buffer, source, .count = MiB, .value = 1);
	assert_int_equal(all_bytes_received(), before);
	assert_int_equal(word_at(rig.queues[1], buffer, MiB - 1), 3);
	ok(clReleaseMemObject(buffer));
	ok(clReleaseMemObject(source));
}

static void a_rectangle_of_an_image_moves_alone(void **state)
{
	const cl_image_desc desc = { CL_MEM_OBJECT_IMAGE2D, .image_width = 512,
				     .image_height = 512 };
	cl_mem image = made(clCreateImage, rig.context, 0,
			    &(cl_image_format){ CL_RGBA, CL_UNSIGNED_INT8 }, &desc, NULL);
	cl_mem pixels = buffer_of(KiB);
	cl_ulong before = all_bytes_received();

	ok(clEnqueueFillImage(rig.queues[0], image, (cl_uint[]){ 1, 2, 3, 4 }, (size_t[3]){},
			      (size_t[]){ 512, 512, 1 }, 0, NULL, NULL));
	finish_all();
	ok(clEnqueueCopyImageToBuffer(rig.queues[1], image, pixels, (size_t[]){ 100, 200, 0 },
				      (size_t[]){ 16, 16, 1 }, 0, 0, NULL, NULL));
	assert_int_equal(all_bytes_received() - before, KiB);
	assert_int_equal(word_at(rig.queues[1], pixels, 255), 0x04030201);
	ok(clReleaseMemObject(image));
	ok(clReleaseMemObject(pixels));
}

/* The second would never run if it had to follow the first. */
static void writers_of_disjoint_ranges_do_not_wait_for_each_other(void **state)
{
	cl_mem shared = counting_buffer(2 * KiB, 0), flag = buffer_of(KiB);
	cl_mem view = made(clCreateSubBuffer, flag, 0, CL_BUFFER_CREATE_TYPE_REGION,
			   &(cl_buffer_region){ 0, 256 });
	cl_command_queue opener = made(clCreateCommandQueue, rig.context, rig.devices[0], 0);

	ok(clEnqueueWriteBuffer(opener, flag, CL_TRUE, 0, KiB, (char[KiB]){}, 0, NULL, NULL));
	launch(rig.queues[0], "await", .from = view, .from_at = 64, .count = 1);
	launch(rig.queues[0], "add", shared, .count = KiB, .value = 10);
	launch(rig.queues[1], "add", shared, .to_at = KiB, .count = KiB, .value = 20);
	assert_int_equal(word_at(rig.queues[1], shared, KiB), KiB + 20);
	ok(clEnqueueWriteBuffer(opener, flag, CL_TRUE, 256, 4, &(cl_uint){ 1 }, 0, NULL, NULL));
	assert_int_equal(word_at(rig.queues[0], shared, KiB - 1), KiB + 9);
	ok(clReleaseCommandQueue(opener));
	ok(clReleaseMemObject(view));
	ok(clReleaseMemObject(flag));
	ok(clReleaseMemObject(shared));
}

/* The library remembers footprints, so launches that differ in one thing must not be confused. */
static void one_kernel_launched_in_many_ways(void **state)
{
	const size_t words[] = { 64, 256 }, group = GROUP_SIZE;
	cl_mem buffers[] = { counting_buffer(words[0], 0), counting_buffer(words[1], 0) };
	cl_kernel kernel =
		kernel_for(&(struct work){ "add", buffers[0], .count = 256, .value = 1 });
	cl_uint added[2][256] = {};
	uint64_t random = 1;

	for (int i = 0; i < 400; i++) {
		size_t which = next_random(&random) % 2, offset = next_random(&random) % 2 * 16;
		size_t size = (1 + next_random(&random) % 2) * group;
		cl_uint at = next_random(&random) % (which ? 5 : 2) * 32;
		cl_command_queue queue = rig.queues[next_random(&random) % 2];

		ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[which]));
		ok(clSetKernelArg(kernel, 2, sizeof(at), &at));
		ok(clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &size, &group, 0, NULL, NULL));
		ok(clFinish(queue));
		for (size_t item = 0; item < size; item++)
			added[which][at + offset + item]++;
	}
	for (size_t which = 0; which < 2; which++) {
		for (size_t i = 0; i < words[which]; i++)
			assert_int_equal(word_at(rig.queues[2], buffers[which], i),
					 i + added[which][i]);
		ok(clReleaseMemObject(buffers[which]));
	}
	ok(clReleaseKernel(kernel));
}

#define PARTS 3
#define MATRIX_WIDTH 96
#define MATRIX_HEIGHT 1200
#define MATRIX_WORDS ((size_t)MATRIX_WIDTH * MATRIX_HEIGHT)

/* A kernel that adds one to the words of a part of a matrix. */
struct split {
	const char *body;
	size_t items[2];
	/* PARTS for a word that none uses. */
	size_t (*part_of)(size_t word);
};

static cl_uint *read_matrix(cl_mem matrix)
{
	static cl_uint words[MATRIX_WORDS];

	ok(clEnqueueReadBuffer(rig.queues[0], matrix, CL_TRUE, 0, sizeof(words), words, 0, NULL,
			       NULL));
	return words;
}

/* The parts come from the host, then stay, then each moves on to the next device. */
static void check_split(const struct split *split)
{
	cl_mem matrix = counting_buffer(MATRIX_WORDS, 0);
	size_t used[PARTS + 1] = {};
	const cl_uint *words;
	cl_program program;
	cl_kernel kernel;
	char source[512];

	snprintf(source, sizeof(source),
		 "kernel void add(global uint *matrix, int part, int width, int words) {\n"
		 "	int x = get_global_id(0), y = get_global_id(1);\n"
		 "	%s; }",
		 split->body);
	program = build(source, NULL);
	kernel = made(clCreateKernel, program, "add");
	ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &matrix));
	ok(clSetKernelArg(kernel, 2, sizeof(cl_int), &(cl_int){ MATRIX_WIDTH }));
	ok(clSetKernelArg(kernel, 3, sizeof(cl_int), &(cl_int){ MATRIX_WORDS }));
	for (size_t i = 0; i < MATRIX_WORDS; i++)
		used[split->part_of(i)] += sizeof(cl_uint);

	for (cl_uint round = 0; round < 3; round++) {
		for (cl_uint part = 0; part < PARTS; part++) {
			cl_uint device = (part + round / 2) % 3;
			cl_ulong before = bytes_received(device);

			ok(clSetKernelArg(kernel, 1, sizeof(part), &part));
			ok(clEnqueueNDRangeKernel(rig.queues[device], kernel, 2, NULL, split->items,
						  (size_t[]){ GROUP_SIZE, 1 }, 0, NULL, NULL));
			assert_int_equal(bytes_received(device) - before,
					 round == 1 ? 0 : used[part]);
		}
	}
	words = read_matrix(matrix);
	for (size_t i = 0; i < MATRIX_WORDS; i++)
		assert_int_equal(words[i], i + (split->part_of(i) < PARTS ? 3 : 0));
	ok(clReleaseMemObject(matrix));
	ok(clReleaseKernel(kernel));
	ok(clReleaseProgram(program));
}

static size_t by_columns(size_t word)
{
	return word % MATRIX_WIDTH / (MATRIX_WIDTH / PARTS);
}

static void a_matrix_split_by_columns_moves_by_columns(void **state)
{
	check_split(&(struct split){ "matrix[y * width + part * get_global_size(0) + x]++",
				     { MATRIX_WIDTH / PARTS, MATRIX_HEIGHT },
				     by_columns });
}

static size_t by_turns(size_t word)
{
	return word / 64 % PARTS;
}

static void a_grid_stride_loop_moves_its_strides(void **state)
{
	check_split(&(struct split){
		"int items = get_global_size(0);\n"
		"for (int i = part * items + x; i < words; i += 3 * items) matrix[i]++",
		{ 64, 1 },
		by_turns });
}

static size_t by_thirds_of_four_arrays(size_t word)
{
	return word % (MATRIX_WORDS / 4) / (MATRIX_WORDS / 4 / PARTS);
}

static void a_structure_of_arrays_moves_a_piece_of_each(void **state)
{
	check_split(&(struct split){
		"int i = part * get_global_size(0) + x, n = words / 4;\n"
		"matrix[i]++; matrix[n + i]++; matrix[2 * n + i]++; matrix[3 * n + i]++",
		{ MATRIX_WORDS / 4 / PARTS, 1 },
		by_thirds_of_four_arrays });
}

static size_t by_thirds_of_the_second_field(size_t word)
{
	return word % 4 == 1 ? word / (MATRIX_WORDS / PARTS) : PARTS;
}

static void one_field_of_an_array_of_structures_moves_alone(void **state)
{
	check_split(&(struct split){
		"struct body { uint mass, age, charge, spin; };\n"
		"((global struct body *)matrix)[part * get_global_size(0) + x].age++",
		{ MATRIX_WORDS / 4 / PARTS, 1 },
		by_thirds_of_the_second_field });
}

static size_t by_fields(size_t word)
{
	return word % 4;
}

static void each_device_can_own_one_field(void **state)
{
	check_split(
		&(struct split){ "matrix[4 * x + part]++", { MATRIX_WORDS / 4, 1 }, by_fields });
}

#define TILE 32
#define TILED_SIDE (2 * TILE + 2)

static void relax(cl_uint *to, const cl_uint *from)
{
	for (size_t y = 1; y < TILED_SIDE - 1; y++)
		for (size_t at = y * TILED_SIDE + 1; at < (y + 1) * TILED_SIDE - 1; at++)
			to[at] = from[at - TILED_SIDE] + from[at + TILED_SIDE] + from[at - 1] +
				 3 * from[at + 1];
}

/* Four tiles within a border. The first device has the two that do not touch. */
static void a_tiled_stencil_moves_the_edges_of_its_tiles(void **state)
{
	static cl_uint expected[2][TILED_SIDE * TILED_SIDE], result[TILED_SIDE * TILED_SIDE];
	cl_program program = build(
		"kernel void relax(global uint *to, global uint *from, int width) {\n"
		"	int at = get_global_id(1) * width + get_global_id(0);\n"
		"	to[at] = from[at - width] + from[at + width] + from[at - 1] + 3 * from[at + 1];\n"
		"}",
		NULL);
	cl_kernel kernel = made(clCreateKernel, program, "relax");
	cl_mem grids[2];

	for (int i = 0; i < 2; i++) {
		grids[i] = counting_buffer(ARRAY_SIZE(result), 0);
		count_from(0, expected[i], ARRAY_SIZE(result));
	}
	ok(clSetKernelArg(kernel, 2, sizeof(cl_int), &(cl_int){ TILED_SIDE }));
	for (int step = 0; step < 6; step++) {
		cl_ulong before[] = { bytes_received(0), bytes_received(1), bytes_received(2) };

		ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &grids[!(step % 2)]));
		ok(clSetKernelArg(kernel, 1, sizeof(cl_mem), &grids[step % 2]));
		for (size_t tile = 0; tile < 4; tile++)
			ok(clEnqueueNDRangeKernel(
				rig.queues[tile % 3], kernel, 2,
				(size_t[]){ 1 + tile % 2 * TILE, 1 + tile / 2 * TILE },
				(size_t[]){ TILE, TILE }, (size_t[]){ GROUP_SIZE, 1 }, 0, NULL,
				NULL));
		relax(expected[!(step % 2)], expected[step % 2]);
		/* Both tiles of the first device use the innermost word of each other tile. */
		for (cl_uint device = 0; step >= 2 && device < 3; device++)
			assert_int_equal(bytes_received(device) - before[device],
					 sizeof(cl_uint) * (device ? 2 * TILE : 4 * TILE - 2));
		finish_all();
	}
	ok(clEnqueueReadBuffer(rig.queues[0], grids[0], CL_TRUE, 0, sizeof(result), result, 0, NULL,
			       NULL));
	assert_memory_equal(result, expected[0], sizeof(result));
	release_memory(grids[0], grids[1]);
	ok(clReleaseKernel(kernel));
	ok(clReleaseProgram(program));
}

/* The first device holds a matrix, of which the others use @columns columns. */
static void check_tall_rectangle(size_t columns)
{
	static cl_uint block[MATRIX_WORDS];
	const size_t corner[] = { 8, 0, 0 }, zero[3] = {},
		     region[] = { 4 * columns, MATRIX_HEIGHT, 1 };
	const size_t pitch = 4 * MATRIX_WIDTH, size = 4 * columns * MATRIX_HEIGHT;
	cl_mem matrix = buffer_held_by(FIRST_DEVICE, MATRIX_WORDS), packed = buffer_of(size);
	cl_ulong before = all_bytes_received();
	const cl_uint *words;

	ok(clEnqueueCopyBufferRect(rig.queues[1], matrix, packed, corner, zero, region, pitch, 0, 0,
				   0, 0, NULL, NULL));
	assert_int_equal(all_bytes_received() - before, size);
	ok(clEnqueueReadBuffer(rig.queues[1], packed, CL_TRUE, 0, size, block, 0, NULL, NULL));
	for (size_t y = 0; y < MATRIX_HEIGHT; y++)
		assert_counts_from(y * MATRIX_WIDTH + 2, &block[y * columns], columns);

	/* The gaps neither come to the writer nor leave their holder. */
	memset(block, 0, size);
	ok(clEnqueueWriteBufferRect(rig.queues[2], matrix, CL_TRUE, corner, zero, region, pitch, 0,
				    0, 0, block, 0, NULL, NULL));
	assert_int_equal(all_bytes_received() - before, 2 * size);
	migrate(rig.queues[0], matrix);
	assert_int_equal(all_bytes_received() - before, 3 * size);
	words = read_matrix(matrix);
	for (size_t i = 0; i < MATRIX_WORDS; i++)
		assert_int_equal(words[i], i % MATRIX_WIDTH - 2 < columns ? 0 : i);
	release_memory(matrix, packed);
}

static void a_rectangle_of_many_rows_moves_alone(void **state)
{
	check_tall_rectangle(1);
}

static void so_does_one_with_narrow_gaps(void **state)
{
	check_tall_rectangle(MATRIX_WIDTH - 4);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(readers_of_a_table_get_it_once),
		cmocka_unit_test(a_line_stencil_moves_its_halo),
		cmocka_unit_test(a_stencil_split_by_rows_moves_its_halo),
		cmocka_unit_test(a_two_dimensional_launch_moves_its_halo),
		cmocka_unit_test(a_small_change_moves_alone),
		cmocka_unit_test(one_kernel_launched_in_many_ways),
		cmocka_unit_test(a_repeated_copy_moves_its_source_twice_at_most),
		cmocka_unit_test(what_is_overwritten_is_not_fetched),
		cmocka_unit_test(a_rectangle_of_an_image_moves_alone),
		cmocka_unit_test(writers_of_disjoint_ranges_do_not_wait_for_each_other),
		cmocka_unit_test(a_matrix_split_by_columns_moves_by_columns),
		cmocka_unit_test(a_grid_stride_loop_moves_its_strides),
		cmocka_unit_test(a_structure_of_arrays_moves_a_piece_of_each),
		cmocka_unit_test(one_field_of_an_array_of_structures_moves_alone),
		cmocka_unit_test(each_device_can_own_one_field),
		cmocka_unit_test(a_tiled_stencil_moves_the_edges_of_its_tiles),
		cmocka_unit_test(a_rectangle_of_many_rows_moves_alone),
		cmocka_unit_test(so_does_one_with_narrow_gaps),
	};

	return run_matching(argv[1], tests, rig_open, rig_close);
}
