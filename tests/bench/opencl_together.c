// SPDX-License-Identifier: MIT
/*
 * Large transfers with all devices at once. Preparing, transferring and checking are requests of
 * their own, so that several programs can be made to transfer at the same moment.
 */
#include <err.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

#include "opencl.h"

static struct lane {
	cl_command_queue queue;
	cl_mem buffer;
	char *host;
	unsigned int stamp;
} lanes[MAX_DEVICES];
static size_t size;
static bool writing;

static void transfer(const struct lane *lane, bool write, cl_bool blocking)
{
	if (write)
		CHECK(clEnqueueWriteBuffer(lane->queue, lane->buffer, blocking, 0, size, lane->host,
					   0, NULL, NULL));
	else
		CHECK(clEnqueueReadBuffer(lane->queue, lane->buffer, blocking, 0, size, lane->host,
					  0, NULL, NULL));
}

static void transfer_all(bool write)
{
	for (struct lane *lane = lanes; lane < lanes + bench.device_count; lane++) {
		transfer(lane, write, CL_FALSE);
		CHECK(clFlush(lane->queue));
	}
	for (struct lane *lane = lanes; lane < lanes + bench.device_count; lane++)
		CHECK(clFinish(lane->queue));
}

static void clear_hosts(void)
{
	for (struct lane *lane = lanes; lane < lanes + bench.device_count; lane++)
		stamp_pages(lane->host, size, 0);
}

double prepare_all_writes(size_t amount)
{
	static unsigned int stamp;
	bool resized = size != amount << 20;

	size = amount << 20;
	for (struct lane *lane = lanes; lane < lanes + bench.device_count; lane++) {
		if (resized) {
			if (lane->buffer)
				CHECK(clReleaseMemObject(lane->buffer));
			free(lane->host);
			lane->queue = bench.devices[lane - lanes].queue;
			lane->buffer = create_buffer(size, NULL);
			lane->host = host_memory(size);
		}
		lane->stamp = ++stamp;
		stamp_pages(lane->host, size, lane->stamp);
	}
	writing = true;
	return bench.device_count;
}

double prepare_all_reads(size_t amount)
{
	prepare_all_writes(amount);
	transfer_all(true);
	clear_hosts();
	writing = false;
	return bench.device_count;
}

static void need_prepared(size_t amount)
{
	if (size != amount << 20)
		errx(2, "no transfer of %zu MiB is prepared", amount);
}

double transfer_from_one_thread(size_t amount)
{
	need_prepared(amount);
	timer_start();
	transfer_all(writing);
	return timer_stop();
}

static void *transfer_blocking(void *context)
{
	const struct lane *lane = context;

	transfer(lane, writing, CL_TRUE);
	/* A driver may return from a blocking write as soon as it has a copy. */
	CHECK(clFinish(lane->queue));
	return NULL;
}

double transfer_from_threads(size_t amount)
{
	cl_uint count = bench.device_count;
	pthread_t threads[MAX_DEVICES];

	need_prepared(amount);
	timer_start();
	for (cl_uint i = 0; i < count; i++)
		if (pthread_create(&threads[i], NULL, transfer_blocking, &lanes[i]))
			errx(1, "cannot start a thread");
	for (cl_uint i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return timer_stop();
}

double check_all_transfers(size_t amount)
{
	need_prepared(amount);
	if (writing) {
		clear_hosts();
		transfer_all(false);
	}
	for (struct lane *lane = lanes; lane < lanes + bench.device_count; lane++)
		check_pages(lane->host, size, lane->stamp);
	return bench.device_count;
}
