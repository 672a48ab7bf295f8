// SPDX-License-Identifier: MIT
/*
 * marathon buffer|shared passes words of a buffer, or of fine-grained shared memory, between all
 * devices and the host, and prints a line after each round that it has checked. A kernel that ran
 * twice or not at all changes the result. It ends with "finished" after SIGUSR1, or at any error.
 * With MARATHON_DIVISOR it uses only that fraction of its words.
 */
#include <err.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job.h"

/* More than one transfer's worth. */
#define WORDS (5UL << 18)
#define SIZE (WORDS * sizeof(cl_uint))
#define GROUP 64
#define STEPS_PER_ROUND 4
#define PAUSE_US 20000

static const char *source = "kernel void stir(global uint *words, uint first, uint value)\n"
			    "{\n"
			    "	size_t i = first + get_global_id(0);\n"
			    "	words[i] = words[i] * 3 + value;\n"
			    "}\n";

static struct job job;
static cl_kernel kernel;
static cl_mem buffer;
static cl_uint model[WORDS], copy[WORDS], *shared;
static cl_uint group_count = WORDS / GROUP;
static unsigned int seed = 1;
static volatile sig_atomic_t told_to_finish;

struct run {
	cl_uint first, count;
};

/* Of any size from one group to all, with small ones as likely as large ones. */
static struct run random_run(void)
{
	cl_uint most = group_count >> rand_r(&seed) % 12 ?: 1, groups = 1 + rand_r(&seed) % most;

	return (struct run){ rand_r(&seed) % (group_count - groups + 1) * GROUP, groups * GROUP };
}

static cl_command_queue random_queue(void)
{
	return job.queues[rand_r(&seed) % job.count];
}

/* Takes over @before, and returns its own event. */
static cl_event stir_on_device(cl_event before)
{
	struct run run = random_run();
	cl_uint value = rand_r(&seed);
	cl_event event;

	CHECK(clSetKernelArg(kernel, 1, sizeof(run.first), &run.first));
	CHECK(clSetKernelArg(kernel, 2, sizeof(value), &value));
	CHECK(clEnqueueNDRangeKernel(random_queue(), kernel, 1, NULL, &(size_t){ run.count },
				     &(size_t){ GROUP }, !!before, before ? &before : NULL,
				     &event));
	if (before)
		CHECK(clReleaseEvent(before));
	for (cl_uint i = run.first; i < run.first + run.count; i++)
		model[i] = model[i] * 3 + value;
	return event;
}

static void check_and_change_on_host(struct run run)
{
	size_t offset = run.first * sizeof(cl_uint), size = run.count * sizeof(cl_uint);
	cl_uint *words = shared ?: copy;

	if (!shared)
		CHECK(clEnqueueReadBuffer(random_queue(), buffer, CL_TRUE, offset, size,
					  copy + run.first, 0, NULL, NULL));
	for (cl_uint i = run.first; i < run.first + run.count; i++) {
		if (words[i] != model[i])
			errx(1, "word %u is %u, not %u", i, words[i], model[i]);
		words[i] = ++model[i];
	}
	if (!shared)
		CHECK(clEnqueueWriteBuffer(random_queue(), buffer, CL_TRUE, offset, size,
					   copy + run.first, 0, NULL, NULL));
}

static void play_round(void)
{
	cl_event last = NULL;

	for (int step = 0; step < STEPS_PER_ROUND; step++)
		last = stir_on_device(last);
	CHECK(clWaitForEvents(1, &last));
	CHECK(clReleaseEvent(last));
	check_and_change_on_host(random_run());
}

static void prepare(bool is_shared)
{
	cl_int status;

	job_open(&job);
	if (is_shared)
		shared = clSVMAlloc(job.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, SIZE, 0);
	else
		buffer = clCreateBuffer(job.context, CL_MEM_COPY_HOST_PTR, SIZE, model, NULL);
	if (!shared && !buffer)
		errx(1, "no memory");
	job.program = clCreateProgramWithSource(job.context, 1, &source, NULL, &status);
	job_check(status, "clCreateProgramWithSource");
	CHECK(clBuildProgram(job.program, 0, NULL, NULL, NULL, NULL));
	kernel = clCreateKernel(job.program, "stir", &status);
	job_check(status, "clCreateKernel");
	CHECK(shared ? clSetKernelArgSVMPointer(kernel, 0, memset(shared, 0, SIZE)) :
		       clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
}

static void finish(int number)
{
	told_to_finish = true;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: marathon buffer|shared");
	group_count /= strtoul(getenv("MARATHON_DIVISOR") ?: "1", NULL, 10);
	setlinebuf(stdout);
	signal(SIGUSR1, finish);
	prepare(!strcmp(argv[1], "shared"));
	while (!told_to_finish) {
		play_round();
		puts("round");
		usleep(PAUSE_US);
	}
	check_and_change_on_host((struct run){ 0, group_count * GROUP });
	puts("finished");
	return 0;
}
