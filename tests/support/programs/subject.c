// SPDX-License-Identifier: MIT
/*
 * subject WORK keeps its second device busy and prints "ready". Then it prints "finished" once
 * SIGUSR1 has come, or "failed" once a call has, and checks that its first device still works.
 * It exits with 1 as soon as a call claims success for work that was not done. A line with "#"
 * gives the times at which its last step began and ended.
 */
#include <CL/cl.h>
#include <err.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/base.h"

#define SIZE (4 * MiB)
#define WORDS (SIZE / sizeof(cl_uint))
#define HOARD_SIZE (64 * MiB)

#define MUST(call) must(call, #call)
#define MADE(function, ...)                                          \
	({                                                           \
		cl_int made_error;                                   \
		__auto_type it = function(__VA_ARGS__, &made_error); \
		must(made_error, #function);                         \
		it;                                                  \
	})

enum {
	SURVIVOR,
	VICTIM
};

static const char *source = "kernel void spin(volatile global uint *word) { while (*word) ; }\n"
			    "kernel void scribble(global uint *words)\n"
			    "{\n"
			    "	for (size_t i = 1; i; i <<= 1)\n"
			    "		((volatile global uint *)words)[i << 34] = 1;\n"
			    "}\n";

static cl_context context;
static cl_command_queue queues[2];
static cl_mem buffers[2];
static cl_uint words[WORDS];
static long step_began_ms;
static volatile sig_atomic_t told_to_finish;

static void must(cl_int error, const char *what)
{
	if (error)
		errx(1, "%s: OpenCL error %d", what, error);
}

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static cl_int fill(int device, cl_mem buffer, size_t size, cl_uint value)
{
	return clEnqueueFillBuffer(queues[device], buffer, &value, sizeof(value), 0, size, 0, NULL,
				   NULL);
}

/* The read may fail, but if it does not, the bytes must be right. */
static cl_int expect(int device, cl_mem buffer, size_t size, cl_uint value)
{
	cl_int error;

	memset(words, 0, size);
	error = clEnqueueReadBuffer(queues[device], buffer, CL_TRUE, 0, size, words, 0, NULL, NULL);
	for (size_t i = 0; !error && i < size / sizeof(*words); i++)
		if (words[i] != value)
			errx(1, "a read succeeded with %u in place of %u", words[i], value);
	return error;
}

static cl_int upload(cl_uint round)
{
	for (size_t i = 0; i < WORDS; i++)
		words[i] = round;
	return clEnqueueWriteBuffer(queues[VICTIM], buffers[0], CL_TRUE, 0, SIZE, words, 0, NULL, NULL) ?:
		       expect(VICTIM, buffers[0], sizeof(*words), round);
}

static cl_int download(cl_uint round)
{
	return fill(VICTIM, buffers[0], SIZE, round) ?: expect(VICTIM, buffers[0], SIZE, round);
}

/* From one worker to the other and back. */
static cl_int pass(cl_uint round)
{
	int from = (int)(round % 2), to = !from;

	return fill(from, buffers[0], SIZE, round) ?:
		       clFinish(queues[from])	   ?:
		       clEnqueueCopyBuffer(queues[to], buffers[0], buffers[1], 0, 0, SIZE, 0, NULL, NULL) ?:
		       expect(to, buffers[1], to == SURVIVOR ? SIZE : sizeof(*words), round);
}

/* The same, but a step that fails is tried again. */
static cl_int persist(cl_uint round)
{
	while (pass(round)) {
		fputs("# a step failed\n", stderr);
		clFinish(queues[SURVIVOR]);
		clFinish(queues[VICTIM]);
	}
	return CL_SUCCESS;
}

static sigjmp_buf before_touch;

static void on_lost_page(int number)
{
	siglongjmp(before_touch, 1);
}

/* Reads every word, and changes one in each 64 KiB. A page may be lost, but not stale. */
static cl_int touch_all(volatile cl_uint *shared, cl_uint value)
{
	if (sigsetjmp(before_touch, true))
		return CL_OUT_OF_RESOURCES;
	for (size_t i = 0; i < WORDS; i++) {
		if (shared[i] != value)
			errx(1, "a page has %u in place of %u", shared[i], value);
		if (i % (16 * KiB) == 0)
			shared[i] = ~value;
	}
	return CL_SUCCESS;
}

/* Fine-grained memory that the device fills and the host touches. */
static cl_int page(cl_uint round)
{
	static cl_uint *shared;
	cl_int error;

	shared = shared ?: clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, SIZE, 0);
	if (!shared)
		return CL_OUT_OF_HOST_MEMORY;
	error = clEnqueueSVMMemFill(queues[VICTIM], shared, &round, sizeof(round), SIZE, 0, NULL, NULL) ?:
			clFinish(queues[VICTIM]);
	signal(SIGBUS, on_lost_page);
	error = error ?: touch_all(shared, round);
	signal(SIGBUS, SIG_DFL);
	return error;
}

/* For a job that only stands by. */
static cl_int trickle(cl_uint round)
{
	usleep(200000);
	return fill(VICTIM, buffers[0], 4096, round) ?: expect(VICTIM, buffers[0], 4096, round);
}

static cl_int hoard(cl_uint round)
{
	cl_mem buffer = MADE(clCreateBuffer, context, CL_MEM_READ_WRITE, HOARD_SIZE, NULL);

	return fill(VICTIM, buffer, HOARD_SIZE, round) ?:
		       expect(VICTIM, buffer, sizeof(*words), round);
}

/* Neither kernel ever returns. */
static cl_int run_kernel(const char *name)
{
	cl_program program = MADE(clCreateProgramWithSource, context, 1, &source, NULL);
	cl_int status, error;
	cl_kernel kernel;
	cl_event event;
	size_t one = 1;

	MUST(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	kernel = MADE(clCreateKernel, program, name);
	MUST(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[0]));
	MUST(fill(VICTIM, buffers[0], SIZE, 1));
	MUST(clEnqueueNDRangeKernel(queues[VICTIM], kernel, 1, NULL, &one, &one, 0, NULL, &event));
	MUST(clFlush(queues[VICTIM]));
	puts("ready");
	step_began_ms = now_ms();
	error = expect(VICTIM, buffers[0], SIZE, 2);
	MUST(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status), &status,
			    NULL));
	if (status >= 0 || !clWaitForEvents(1, &event))
		errx(1, "a lost kernel has the status %d", status);
	MUST(clReleaseEvent(event) ?: clReleaseKernel(kernel) ?: clReleaseProgram(program));
	return error;
}

static cl_int repeat(cl_int (*step)(cl_uint round))
{
	cl_int error = CL_SUCCESS;

	/* At least one whole round follows the signal. */
	for (cl_uint round = 1, last = 0; !error && last < 2; round++, last += told_to_finish) {
		step_began_ms = now_ms();
		error = step(round);
		if (round == 1 && !error)
			puts("ready");
	}
	return error;
}

static cl_int work(const char *name)
{
	static const struct {
		const char *name;
		cl_int (*step)(cl_uint round);
	} loops[] = { { "upload", upload },   { "download", download }, { "pass", pass },
		      { "persist", persist }, { "page", page },		{ "trickle", trickle },
		      { "hoard", hoard } };

	for (size_t i = 0; i < ARRAY_SIZE(loops); i++)
		if (!strcmp(name, loops[i].name))
			return repeat(loops[i].step);
	return run_kernel(name);
}

static void finish(int number)
{
	told_to_finish = true;
}

static void open_devices(void)
{
	cl_platform_id platform;
	cl_device_id devices[2];
	cl_uint count;

	MUST(clGetPlatformIDs(1, &platform, NULL));
	MUST(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, &count));
	context = MADE(clCreateContext, NULL, min_u64(count, 2), devices, NULL, NULL);
	for (cl_uint i = 0; i < 2; i++) {
		queues[i] = MADE(clCreateCommandQueue, context, devices[i % count], 0);
		buffers[i] = MADE(clCreateBuffer, context, CL_MEM_READ_WRITE, SIZE, NULL);
	}
}

int main(int argc, char **argv)
{
	cl_mem only_there, mapped;
	cl_uint *mapping;
	cl_int error;

	if (argc != 2)
		errx(2,
		     "usage: subject upload|download|pass|persist|page|trickle|hoard|spin|scribble");
	setlinebuf(stdout);
	signal(SIGUSR1, finish);
	/* A shell leaves this ignored in its background jobs. */
	signal(SIGINT, SIG_DFL);
	open_devices();
	only_there = MADE(clCreateBuffer, context, CL_MEM_READ_WRITE, SIZE, NULL);
	mapped = MADE(clCreateBuffer, context, CL_MEM_READ_WRITE, 64 * KiB, NULL);
	MUST(fill(VICTIM, only_there, SIZE, 7));
	MUST(fill(VICTIM, mapped, 64 * KiB, 8));
	mapping = MADE(clEnqueueMapBuffer, queues[VICTIM], mapped, CL_TRUE,
		       CL_MAP_READ | CL_MAP_WRITE, 0, 64 * KiB, 0, NULL, NULL);

	error = work(argv[1]);
	printf("# %ld %ld\n", step_began_ms, now_ms());
	printf(error ? "failed with %d\n" : "finished\n", error);

	/* A channel between workers can fail while both live, so these bytes may yet be there. */
	puts(expect(SURVIVOR, only_there, SIZE, 7) ? "its bytes are lost" : "its bytes are there");
	if (mapping[0]++ != 8 || mapping[16 * KiB - 1]++ != 8)
		errx(1, "a mapping has changed");
	clFinish(queues[SURVIVOR]);
	MUST(fill(SURVIVOR, only_there, SIZE, 9));
	MUST(expect(SURVIVOR, only_there, SIZE, 9));
	MUST(clReleaseMemObject(only_there) ?: clReleaseMemObject(mapped));
	puts("the other device works");
	return 0;
}
