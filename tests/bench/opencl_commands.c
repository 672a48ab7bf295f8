// SPDX-License-Identifier: MIT
/* What small commands cost. */
#include <err.h>
#include <stdlib.h>
#include <time.h>

#include "opencl.h"

#define SMALL_BUFFER_WORDS 1024
#define LAUNCHES_AMONG_BUFFERS 20000

static struct device *const first = bench.devices;

static void finish_one(void)
{
	step(first);
	CHECK(clFinish(first->queue));
}

double launch_and_finish(size_t count)
{
	double time = median_time(finish_one, count);

	check_count(first);
	return time;
}

static void exchange_one(void)
{
	first->count += 7;
	CHECK(clEnqueueWriteBuffer(first->queue, first->counter, CL_TRUE, 0, sizeof(first->count),
				   &first->count, 0, NULL, NULL));
	step(first);
	check_count(first);
}

double write_launch_read(size_t count)
{
	return median_time(exchange_one, count);
}

static double finish_timed(size_t count)
{
	double time;

	CHECK(clFinish(first->queue));
	time = timer_stop();
	check_count(first);
	return time / (double)count;
}

double queued_launches(size_t count)
{
	timer_start();
	for (size_t i = 0; i < count; i++)
		step(first);
	return finish_timed(count);
}

static void add(cl_kernel kernel, cl_mem term, cl_uint value)
{
	set_buffer(kernel, 1, term);
	launch(first->queue, kernel, 1);
	first->count += value;
}

double short_lived_buffers(size_t count)
{
	static cl_uint words[SMALL_BUFFER_WORDS];
	cl_kernel kernel = create_kernel("add");
	double time;

	set_buffer(kernel, 0, first->counter);
	timer_start();
	for (size_t i = 0; i < count; i++) {
		cl_mem term;

		words[0] = i;
		term = create_buffer(sizeof(words), words);
		add(kernel, term, i);
		CHECK(clReleaseMemObject(term));
	}
	time = finish_timed(count);
	CHECK(clReleaseKernel(kernel));
	return time;
}

double launches_among_buffers(size_t buffers)
{
	cl_mem *terms = host_memory(buffers * sizeof(cl_mem));
	cl_kernel kernel = create_kernel("add");
	size_t launches = 0;
	double time;

	set_buffer(kernel, 0, first->counter);
	for (cl_uint i = 0; i < buffers; i++) {
		terms[i] = create_buffer(sizeof(i), &i);
		add(kernel, terms[i], i);
	}
	CHECK(clFinish(first->queue));
	timer_start();
	for (; buffers && launches < LAUNCHES_AMONG_BUFFERS; launches += buffers)
		for (cl_uint i = 0; i < buffers; i++)
			add(kernel, terms[i], i);
	time = finish_timed(launches);
	while (buffers--)
		CHECK(clReleaseMemObject(terms[buffers]));
	CHECK(clReleaseKernel(kernel));
	free(terms);
	return time;
}

/* This process's own time, since many nodes on one machine share its cores. */
double launches_in_turn(size_t count)
{
	double time = read_clock(CLOCK_PROCESS_CPUTIME_ID);

	for (size_t i = 0; i < count; i++)
		step(&bench.devices[i % bench.device_count]);
	for (cl_uint i = 0; i < bench.device_count; i++)
		CHECK(clFinish(bench.devices[i].queue));
	time = read_clock(CLOCK_PROCESS_CPUTIME_ID) - time;
	for (cl_uint i = 0; i < bench.device_count; i++)
		check_count(&bench.devices[i]);
	return time / (double)count;
}
