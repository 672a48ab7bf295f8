// SPDX-License-Identifier: MIT
/* What a command costs when many others wait, or have left a buffer in many pieces. */
#include <err.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdlib.h>

#include "opencl.h"

#define FIRST_SLOW_ROUNDS (1U << 20)
#define MAX_SLOW_ROUNDS (1U << 31)

static struct device *const first = bench.devices;

static cl_uint *counting_words(size_t count)
{
	cl_uint *words = host_memory(count * sizeof(*words));

	for (size_t i = 0; i < count; i++)
		words[i] = i;
	return words;
}

/* A copy is made on the device, so that the host cannot still have the result's bytes. */
static cl_mem counting_buffer(size_t count)
{
	size_t size = count * sizeof(cl_uint);
	cl_uint *words = counting_words(count);
	cl_mem source = create_buffer(size, words), buffer = create_buffer(size, NULL);

	CHECK(clEnqueueCopyBuffer(first->queue, source, buffer, 0, 0, size, 0, NULL, NULL));
	CHECK(clFinish(first->queue));
	CHECK(clReleaseMemObject(source));
	free(words);
	return buffer;
}

static cl_event create_gate(void)
{
	cl_int status;
	cl_event gate = clCreateUserEvent(bench.context, &status);

	check_status(status, "clCreateUserEvent");
	return gate;
}

static void open_gate(cl_event gate)
{
	CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
	CHECK(clReleaseEvent(gate));
}

struct reads {
	size_t count;
	cl_mem buffer;
	cl_uint *words;
};

static struct reads prepare_reads(size_t count)
{
	return (struct reads){ count, counting_buffer(count),
			       host_memory(count * sizeof(cl_uint)) };
}

static void enqueue_reads(const struct reads *reads)
{
	for (size_t i = 0; i < reads->count; i++)
		CHECK(clEnqueueReadBuffer(first->queue, reads->buffer, CL_FALSE,
					  i * sizeof(cl_uint), sizeof(cl_uint), &reads->words[i], 0,
					  NULL, NULL));
}

static void check_and_free_reads(struct reads *reads)
{
	for (size_t i = 0; i < reads->count; i++)
		if (reads->words[i] != i)
			errx(1, "read %zu is wrong", i);
	CHECK(clReleaseMemObject(reads->buffer));
	free(reads->words);
}

double reads_behind_event(size_t count)
{
	struct reads reads = prepare_reads(count);
	cl_event gate = create_gate();
	double time;

	CHECK(clEnqueueBarrierWithWaitList(first->queue, 1, &gate, NULL));
	timer_start();
	enqueue_reads(&reads);
	open_gate(gate);
	CHECK(clFinish(first->queue));
	time = timer_stop();
	check_and_free_reads(&reads);
	return time / (double)count;
}

struct slow_kernel {
	clockid_t caller_clock;
	/* The two times are valid once this is posted. */
	sem_t ended;
	double ended_at, caller_time;
};

static void CL_CALLBACK note_end(cl_event event, cl_int status, void *context)
{
	struct slow_kernel *slow = context;

	check_status(status, "the slow kernel");
	slow->ended_at = now();
	slow->caller_time = read_clock(slow->caller_clock);
	sem_post(&slow->ended);
}

static void start_slow_kernel(struct slow_kernel *slow, cl_uint rounds)
{
	cl_mem word = create_buffer(sizeof(rounds), &rounds);
	cl_kernel kernel = create_kernel("work");
	size_t one = 1;
	cl_event event;

	if (pthread_getcpuclockid(pthread_self(), &slow->caller_clock) ||
	    sem_init(&slow->ended, 0, 0))
		errx(1, "cannot watch the slow kernel");
	set_buffer(kernel, 0, word);
	CHECK(clSetKernelArg(kernel, 1, sizeof(rounds), &rounds));
	CHECK(clEnqueueNDRangeKernel(first->queue, kernel, 1, NULL, &one, &one, 0, NULL, &event));
	CHECK(clSetEventCallback(event, CL_COMPLETE, note_end, slow));
	CHECK(clFlush(first->queue));
	CHECK(clReleaseEvent(event));
	CHECK(clReleaseKernel(kernel));
	CHECK(clReleaseMemObject(word));
}

/*
 * Waiting for the kernel is not the reads' cost. So @time is the caller's processor time until the
 * kernel's end, and all time after it. Returns false if the kernel was too short to hold the reads
 * back: it ended before the last enqueue, and not because the caller had been made to wait.
 */
static bool time_reads_behind_kernel(size_t count, cl_uint rounds, double *time)
{
	struct reads reads = prepare_reads(count);
	double started, enqueued, finished, busy;
	struct slow_kernel slow;

	timer_start();
	started = now();
	busy = read_clock(CLOCK_THREAD_CPUTIME_ID);
	start_slow_kernel(&slow, rounds);
	enqueue_reads(&reads);
	enqueued = now();
	CHECK(clFinish(first->queue));
	finished = now();
	timer_stop();
	while (sem_wait(&slow.ended))
		;
	sem_destroy(&slow.ended);
	check_and_free_reads(&reads);

	busy = slow.caller_time - busy;
	*time = busy + (finished > slow.ended_at ? finished - slow.ended_at : 0);
	return enqueued < slow.ended_at || busy < (slow.ended_at - started) / 8;
}

double reads_behind_kernel(size_t count)
{
	static cl_uint rounds = FIRST_SLOW_ROUNDS;
	double time;

	/* A short kernel's start-up would pass for a wait of the caller's. */
	while (rounds < MAX_SLOW_ROUNDS && rounds / 1024 < count)
		rounds *= 2;
	while (!time_reads_behind_kernel(count, rounds, &time) && rounds < MAX_SLOW_ROUNDS)
		rounds *= 2;
	return time / (double)count;
}

double barriers_behind_event(size_t count)
{
	cl_event gate = create_gate();
	cl_command_queue queue;
	cl_int status;
	double time;

	queue = clCreateCommandQueue(bench.context, bench.ids[0],
				     CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, &status);
	check_status(status, "clCreateCommandQueue");
	CHECK(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
	timer_start();
	for (size_t i = 0; i < count; i++) {
		launch(queue, first->step, 1);
		CHECK(clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL));
	}
	open_gate(gate);
	CHECK(clFinish(queue));
	time = timer_stop();
	first->count += count;
	check_count(first);
	CHECK(clReleaseCommandQueue(queue));
	return time / (double)count;
}

/* Inverts the even words, in the order of @places. No two writes touch, so none can be joined. */
static double scattered_writes(const cl_uint *places, size_t count)
{
	cl_uint *words = counting_words(2 * count);
	cl_mem buffer = counting_buffer(2 * count);
	double time;

	for (size_t i = 0; i < count; i++)
		words[2 * i] = ~words[2 * i];
	timer_start();
	for (size_t i = 0; i < count; i++) {
		size_t word = 2 * (size_t)places[i];

		CHECK(clEnqueueWriteBuffer(first->queue, buffer, CL_FALSE, word * sizeof(*words),
					   sizeof(*words), &words[word], 0, NULL, NULL));
	}
	CHECK(clFinish(first->queue));
	time = timer_stop();

	for (size_t i = 0; i < 2 * count; i++)
		words[i] = i + 1;
	CHECK(clEnqueueReadBuffer(first->queue, buffer, CL_TRUE, 0, 2 * count * sizeof(*words),
				  words, 0, NULL, NULL));
	for (size_t i = 0; i < 2 * count; i++)
		if (words[i] != (cl_uint)(i % 2 ? i : ~i))
			errx(1, "word %zu is wrong after scattered writes", i);
	CHECK(clReleaseMemObject(buffer));
	free(words);
	return time / (double)count;
}

double descending_writes(size_t count)
{
	cl_uint *places = host_memory(count * sizeof(*places));
	double time;

	for (size_t i = 0; i < count; i++)
		places[i] = count - 1 - i;
	time = scattered_writes(places, count);
	free(places);
	return time;
}

double shuffled_writes(size_t count)
{
	cl_uint *places = counting_words(count);
	unsigned short seed[3] = {};
	double time;

	for (size_t left = count; left > 1; left--) {
		size_t chosen = (size_t)nrand48(seed) % left;
		cl_uint place = places[chosen];

		places[chosen] = places[left - 1];
		places[left - 1] = place;
	}
	time = scattered_writes(places, count);
	free(places);
	return time;
}
