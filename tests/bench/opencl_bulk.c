// SPDX-License-Identifier: MIT
/* What large transfers cost. */
#include <err.h>
#include <stdlib.h>

#include "opencl.h"

static struct device *const first = bench.devices;
static cl_mem buffer;
static char *host;
static size_t size;
static unsigned int stamp;

static void prepare(size_t mebibytes)
{
	if (size != mebibytes << 20) {
		if (buffer)
			CHECK(clReleaseMemObject(buffer));
		free(host);
		size = mebibytes << 20;
		buffer = create_buffer(size, NULL);
		host = host_memory(size);
	}
	stamp_pages(host, size, ++stamp);
}

static void write_to(cl_command_queue queue)
{
	CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, size, host, 0, NULL, NULL));
	/* A driver may return from a blocking write as soon as it has a copy. */
	CHECK(clFinish(queue));
}

/* Returns the time of the read alone. */
static double read_and_check(cl_command_queue queue)
{
	double time;

	stamp_pages(host, size, 0);
	time = now();
	CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, host, 0, NULL, NULL));
	time = now() - time;
	check_pages(host, size, stamp);
	return time;
}

double write_bulk(size_t amount)
{
	double time;

	prepare(amount);
	timer_start();
	write_to(first->queue);
	time = timer_stop();
	read_and_check(first->queue);
	return time;
}

double read_bulk(size_t amount)
{
	double time;

	prepare(amount);
	write_to(first->queue);
	timer_start();
	time = read_and_check(first->queue);
	timer_stop();
	return time;
}

double move_bulk(size_t amount)
{
	cl_command_queue last = bench.devices[bench.device_count - 1].queue;
	double time;

	if (bench.device_count < 2)
		errx(2, "a move needs two devices");
	prepare(amount);
	write_to(first->queue);
	timer_start();
	CHECK(clEnqueueMigrateMemObjects(last, 1, &buffer, 0, 0, NULL, NULL));
	CHECK(clFinish(last));
	time = timer_stop();
	read_and_check(last);
	return time;
}

/* The mean time of a launch and clFinish for as long as another queue's write is under way. */
double launch_beside_bulk(size_t amount)
{
	cl_command_queue other = create_queue(0);
	size_t launches = 0;
	cl_event written;
	cl_int status;
	double time;

	prepare(amount);
	CHECK(clEnqueueWriteBuffer(other, buffer, CL_FALSE, 0, size, host, 0, NULL, &written));
	CHECK(clFlush(other));
	timer_start();
	do {
		step(first);
		CHECK(clFinish(first->queue));
		launches++;
		CHECK(clGetEventInfo(written, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status),
				     &status, NULL));
	} while (status > CL_COMPLETE);
	time = timer_stop();
	check_count(first);
	read_and_check(other);
	CHECK(clReleaseEvent(written));
	CHECK(clReleaseCommandQueue(other));
	return time / (double)launches;
}
