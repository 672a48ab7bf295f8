// SPDX-License-Identifier: MIT
/*
 * Usage: growth [DIVISOR [PATTERN]]
 *
 * Many commands at once give the right contents, in memory that is in line with their count.
 * DIVISOR makes them fewer.
 */
#include <stdlib.h>

#include "support/resident.h"

#define BYTES_PER_COMMAND (4 * KiB)
#define SLACK (16 * MiB)
#define MAX_COUNT 60000

static size_t divisor = 1, baseline;
static cl_uint host[2 * MAX_COUNT];
static cl_command_queue queue;
static cl_event user;

/* Nothing runs until run_all(), so all commands exist at once. */
static void hold_queue(cl_command_queue_properties properties)
{
	queue = made(clCreateCommandQueue, rig.context, rig.devices[0], properties);
	user = made(clCreateUserEvent, rig.context);
	resident_forget_peak();
	baseline = resident_now();
	ok(clEnqueueBarrierWithWaitList(queue, 1, &user, NULL));
}

static void run_all(void)
{
	ok(clSetUserEventStatus(user, CL_COMPLETE));
	ok(clFinish(queue));
}

/* Under a sanitizer only the contents were checked. */
static void conclude(size_t commands)
{
	size_t growth = max_u64(resident_peak(), baseline) - baseline;

	ok(clReleaseEvent(user));
	ok(clReleaseCommandQueue(queue));
	if (is_sanitized())
		skip();
	print_message("# %zu commands took %zu KiB\n", commands, growth / KiB);
	assert_in_range(growth, 0, commands * BYTES_PER_COMMAND + SLACK);
}

static void small_reads(void **state)
{
	size_t count = 30000 / divisor;
	cl_mem buffer = buffer_held_by(A_QUARTER_EACH, count);

	count_from(1, host, count);
	hold_queue(0);
	for (size_t i = 0; i < count; i++)
		ok(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 4 * i, 4, &host[i], 0, NULL, NULL));
	run_all();
	assert_counts_from(0, host, count);
	ok(clReleaseMemObject(buffer));
	conclude(count);
}

static void check_barriers(cl_int (*enqueue)(cl_command_queue, cl_uint, const cl_event *,
					     cl_event *))
{
	size_t count = 4000 / divisor;
	cl_mem buffer = counting_buffer(count + 1, 7);

	hold_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
	for (size_t i = 0; i < count; i++) {
		cl_event event;

		ok(enqueue(queue, 0, NULL, &event));
		ok(clEnqueueCopyBuffer(queue, buffer, buffer, 4 * i, 4 * (i + 1), 4,
				       enqueue == clEnqueueMarkerWithWaitList,
				       enqueue == clEnqueueMarkerWithWaitList ? &event : NULL,
				       NULL));
		ok(clReleaseEvent(event));
	}
	run_all();
	assert_int_equal(word_at(queue, buffer, count), 7);
	ok(clReleaseMemObject(buffer));
	conclude(2 * count);
}

static void barriers_out_of_order(void **state)
{
	check_barriers(clEnqueueBarrierWithWaitList);
}

static void markers_out_of_order(void **state)
{
	check_barriers(clEnqueueMarkerWithWaitList);
}

/* Every other word, in no order, between words that another device holds. */
static void scattered_writes(void **state)
{
	/* It has no factor in common with a count. */
	const size_t step = 60013;
	size_t count = MAX_COUNT / divisor;
	cl_mem buffer = buffer_held_by(SECOND_DEVICE, 2 * count);

	count_from(MiB, host, count);
	hold_queue(0);
	for (size_t i = 0; i < count; i++) {
		size_t at = i * step % count;

		ok(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 8 * at, 4, &host[at], 0, NULL,
					NULL));
	}
	run_all();
	ok(clEnqueueReadBuffer(rig.queues[2], buffer, CL_TRUE, 0, 8 * count, host, 0, NULL, NULL));
	for (size_t i = 0; i < 2 * count; i++)
		assert_int_equal(host[i], i % 2 ? i : MiB + i / 2);
	ok(clReleaseMemObject(buffer));
	conclude(2 * count);
}

static void outstanding_maps(void **state)
{
	static cl_uint *pointers[MAX_COUNT];
	size_t count = 20000 / divisor;
	cl_mem buffer = buffer_held_by(SECOND_DEVICE, count);

	hold_queue(0);
	for (size_t i = 0; i < count; i++)
		pointers[i] = made(clEnqueueMapBuffer, queue, buffer, CL_FALSE,
				   CL_MAP_READ | CL_MAP_WRITE, 4 * i, 4, 0, NULL, NULL);
	run_all();
	assert_int_equal(info(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), count);
	for (size_t i = 0; i < count; i++) {
		/* The oldest and the newest in turn. */
		cl_uint *word = pointers[i % 2 ? count - 1 - i / 2 : i / 2];

		*word += 9;
		ok(clEnqueueUnmapMemObject(queue, buffer, word, 0, NULL, NULL));
	}
	assert_holds(queue, buffer, 0, count, 9);
	ok(clReleaseMemObject(buffer));
	conclude(2 * count);
}

/* Each write must follow all readers, none of which follows another. */
static void readers_of_a_table_then_small_writes(void **state)
{
	size_t count = 3000 / divisor;
	cl_mem table = buffer_held_by(FIRST_DEVICE, count), out = buffer_of(4 * count);
	cl_program program = build("kernel void look(global uint *out, global uint *table) {\n"
				   "	out[get_global_id(0)] = table[table[get_global_id(0)]]; }",
				   NULL);
	cl_kernel kernel = made(clCreateKernel, program, "look");

	ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &out));
	ok(clSetKernelArg(kernel, 1, sizeof(cl_mem), &table));
	count_from(MiB, host, count);
	hold_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
	for (size_t i = 0; i < count; i++)
		ok(clEnqueueNDRangeKernel(queue, kernel, 1, &i, &(size_t){ 1 }, &(size_t){ 1 }, 0,
					  NULL, NULL));
	ok(clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL));
	for (size_t i = 0; i < count; i++)
		ok(clEnqueueWriteBuffer(queue, table, CL_FALSE, 4 * i, 4, &host[i], 0, NULL, NULL));
	run_all();
	assert_holds(rig.queues[1], out, 0, count, 0);
	assert_holds(rig.queues[1], table, 0, count, MiB);
	release_memory(table, out);
	ok(clReleaseKernel(kernel));
	ok(clReleaseProgram(program));
	conclude(2 * count);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(small_reads),
		cmocka_unit_test(barriers_out_of_order),
		cmocka_unit_test(markers_out_of_order),
		cmocka_unit_test(scattered_writes),
		cmocka_unit_test(outstanding_maps),
		cmocka_unit_test(readers_of_a_table_then_small_writes),
	};

	if (argc > 1)
		divisor = max_u64(1, strtoull(argv[1], NULL, 10));
	return run_matching(argc > 2 ? argv[2] : NULL, tests, rig_open, rig_close);
}
