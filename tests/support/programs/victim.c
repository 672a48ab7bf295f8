// SPDX-License-Identifier: MIT
/*
 * victim SEED works through a job on its first and last devices, and is killed
 * on the way. The seed picks the step, and how far into it SIGKILL arrives.
 *
 * victim hold takes every step, says so, and writes until someone kills it.
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/base.h"
#include "job.h"

#define SIZE (8 * MiB)

static struct job job;
static cl_mem buffer;
static char data[SIZE];

static void connect_devices(void)
{
	job_open(&job);
	for (cl_uint i = 0; i < job.count; i++) {
		CHECK(clEnqueueMarkerWithWaitList(job.queues[i], 0, NULL, NULL));
		CHECK(clFinish(job.queues[i]));
	}
}

static void write_buffer(void)
{
	buffer = job_buffer(&job, SIZE);
	CHECK(clEnqueueWriteBuffer(job.queues[job.count - 1], buffer, CL_TRUE, 0, SIZE, data, 0,
				   NULL, NULL));
	CHECK(clFinish(job.queues[job.count - 1]));
}

static void read_buffer(void)
{
	CHECK(clEnqueueReadBuffer(job.queues[job.count - 1], buffer, CL_TRUE, 0, SIZE, data, 0,
				  NULL, NULL));
}

static void map_buffer(void)
{
	cl_int status;

	clEnqueueMapBuffer(job.queues[job.count - 1], job_buffer(&job, SIZE), CL_TRUE,
			   CL_MAP_READ | CL_MAP_WRITE, 0, SIZE, 0, NULL, NULL, &status);
	job_check(status, "clEnqueueMapBuffer");
}

static void build(void)
{
	job_build(&job);
}

static void move_between_devices(void)
{
	job_invert(&job, 0, buffer, SIZE);
	CHECK(clFinish(job.queues[0]));
}

/* Leaves a kernel running, and a read waiting behind it. */
static void spin(void)
{
	job_spin(&job, job.count - 1);
	CHECK(clEnqueueReadBuffer(job.queues[job.count - 1], buffer, CL_FALSE, 0, SIZE, data, 0,
				  NULL, NULL));
	CHECK(clFlush(job.queues[job.count - 1]));
}

static const struct {
	const char *name;
	void (*take)(void);
} steps[] = {
	{ "connecting", connect_devices },
	{ "writing", write_buffer },
	{ "reading", read_buffer },
	{ "mapping", map_buffer },
	{ "building", build },
	{ "moving between devices", move_between_devices },
	{ "running an endless kernel", spin },
};

/* From 0.25 to 256 ms, evenly by magnitude: hosts and guests differ that much in speed. */
static long delay_ns(unsigned long seed)
{
	uint64_t random = (seed + 1) * 0x9e3779b97f4a7c15;

	return (long)((250000 + (random >> 24) % 250000) << ((random >> 48) % 10));
}

static void kill_self_after(long nanoseconds)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
	struct itimerspec when = { .it_value.tv_nsec = nanoseconds };
	timer_t timer;

	if (timer_create(CLOCK_MONOTONIC, &event, &timer) || timer_settime(timer, 0, &when, NULL))
		err(1, "timer");
}

static __attribute__((noreturn)) void keep_writing(void)
{
	/* A read into the other array is still pending. */
	static char source[SIZE];
	cl_mem target = job_buffer(&job, SIZE);
	cl_int status;
	cl_command_queue queue =
		clCreateCommandQueue(job.context, job.devices[job.count - 1], 0, &status);

	job_check(status, "clCreateCommandQueue");
	puts("holding");
	for (;;)
		CHECK(clEnqueueWriteBuffer(queue, target, CL_TRUE, 0, SIZE, source, 0, NULL, NULL));
}

int main(int argc, char **argv)
{
	size_t fatal = ARRAY_SIZE(steps);
	unsigned long seed = 0;

	if (argc != 2)
		errx(2, "usage: victim SEED|hold");
	setlinebuf(stdout);
	if (strcmp(argv[1], "hold") != 0) {
		seed = strtoul(argv[1], NULL, 10);
		fatal = seed % ARRAY_SIZE(steps);
	}
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		if (i == fatal) {
			printf("%ld us after it began %s\n", delay_ns(seed) / 1000, steps[i].name);
			kill_self_after(delay_ns(seed));
		}
		steps[i].take();
	}
	if (fatal == ARRAY_SIZE(steps))
		keep_writing();
	for (;;)
		pause();
}
