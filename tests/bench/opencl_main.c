// SPDX-License-Identifier: MIT
/* The table of rows, and those about a whole job. */
#include <err.h>
#include <sys/resource.h>

#include "opencl.h"

/* Divisible by each number of devices that growth is measured at. */
#define WORK_ITEMS (56UL * 64)
#define WORK_PASSES 10
#define MULTIPLIER 1664525U

/* The caller knows when it started this process, on the same clock. */
static double clock_at_first_result(size_t unused)
{
	return now();
}

static double peak_memory(size_t unused)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return (double)usage.ru_maxrss * 1024;
}

static double platform_index(size_t unused)
{
	return bench.platform;
}

static void check_work(const cl_uint *words, size_t item, size_t rounds)
{
	cl_uint word = item;

	while (rounds--)
		word = (word ^ word >> 15) * MULTIPLIER + 1;
	if (words[item] != word)
		errx(1, "item %zu is wrong", item);
}

/* A fixed amount of arithmetic on one buffer, split among all devices. */
static double shared_work(size_t rounds)
{
	size_t share = WORK_ITEMS / bench.device_count;
	cl_kernel kernel = create_kernel("work");
	static cl_uint words[WORK_ITEMS];
	cl_mem buffer;
	double time;

	if (WORK_ITEMS % bench.device_count)
		errx(2, "the work cannot be split in %u", bench.device_count);
	for (size_t i = 0; i < WORK_ITEMS; i++)
		words[i] = i;
	timer_start();
	buffer = create_buffer(sizeof(words), words);
	set_buffer(kernel, 0, buffer);
	CHECK(clSetKernelArg(kernel, 1, sizeof(cl_uint), &(cl_uint){ rounds }));
	for (int pass = 0; pass < WORK_PASSES; pass++)
		for (cl_uint i = 0; i < bench.device_count; i++)
			CHECK(clEnqueueNDRangeKernel(bench.devices[i].queue, kernel, 1,
						     &(size_t){ i * share }, &share, &(size_t){ 1 },
						     0, NULL, NULL));
	for (cl_uint i = 0; i < bench.device_count; i++)
		CHECK(clFinish(bench.devices[i].queue));
	CHECK(clEnqueueReadBuffer(bench.devices[0].queue, buffer, CL_TRUE, 0, sizeof(words), words,
				  0, NULL, NULL));
	time = timer_stop();
	for (size_t item = share - 1; item < WORK_ITEMS; item += share)
		check_work(words, item, rounds * WORK_PASSES);
	CHECK(clReleaseMemObject(buffer));
	CHECK(clReleaseKernel(kernel));
	return time;
}

int main(int argc, char **argv)
{
	static const struct row rows[] = {
		{ "trip", launch_and_finish },
		{ "exchange", write_launch_read },
		{ "queued", queued_launches },
		{ "churn", short_lived_buffers },
		{ "turns", launches_in_turn },
		{ "among", launches_among_buffers },
		{ "write", write_bulk },
		{ "read", read_bulk },
		{ "move", move_bulk },
		{ "beside", launch_beside_bulk },
		{ "work", shared_work },
		{ "clock", clock_at_first_result },
		{ "memory", peak_memory },
		{ "platform", platform_index },
		{ "reads", reads_behind_kernel },
		{ "gated", reads_behind_event },
		{ "barriers", barriers_behind_event },
		{ "descending", descending_writes },
		{ "shuffled", shuffled_writes },
		{ "prepare_writes", prepare_all_writes },
		{ "prepare_reads", prepare_all_reads },
		{ "at_once", transfer_from_one_thread },
		{ "threads", transfer_from_threads },
		{ "verify", check_all_transfers },
		{},
	};

	return serve_opencl_rows(rows, argc, argv);
}
