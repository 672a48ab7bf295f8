// SPDX-License-Identifier: MIT
/* A thread or a kernel that is stuck holds back nothing else. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "support/gate.h"
#include "support/thread.h"

#define WORDS (16 * KiB)

/* Calls of all sorts, on each device from @first on. */
static cl_int work_from(void *first)
{
	for (cl_uint device = (uintptr_t)first; device < 3; device++) {
		cl_command_queue queue =
			made(clCreateCommandQueue, rig.context, rig.devices[device], 0);
		cl_mem buffer = counting_buffer(WORDS, 0);

		launch(queue, "add", buffer, .count = WORDS, .value = 1);
		assert_holds(queue, buffer, 0, WORDS, 1);
		ok(clFinish(queue));
		ok(clReleaseMemObject(buffer));
		ok(clReleaseCommandQueue(queue));
	}
	return CL_SUCCESS;
}

/* The caller ends the stall before it joins @thread and judges. */
static bool gets_through(struct thread *thread, cl_int (*work)(void *), void *argument)
{
	thread_start(thread, work, argument);
	return eventually(thread->ended);
}

/* Each is more than a queue has credit for. */
struct flood {
	size_t count, words;
	cl_mem buffer;
};

static cl_int pour(void *argument)
{
	static cl_uint values[WORDS];
	const struct flood *flood = argument;
	cl_int error = CL_SUCCESS;

	count_from(0, values, WORDS);
	for (size_t i = 1; !error && i <= flood->count; i++)
		error = clEnqueueWriteBuffer(rig.queues[0], flood->buffer, CL_FALSE, 0,
					     4 * flood->words, &values[i == flood->count], 0, NULL,
					     NULL);
	return error;
}

/* The first device's cores are taken, but its other queues can still move bytes. */
static cl_int work_beside_the_gate(void *gate)
{
	cl_command_queue queue = ((const struct gate *)gate)->opener;
	cl_mem buffer = buffer_of(sizeof(cl_uint));

	ok(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, &(cl_uint){ 7 }, 0, NULL, NULL));
	assert_int_equal(word_at(queue, buffer, 0), 7);
	ok(clReleaseMemObject(buffer));
	return work_from((void *)1);
}

static void check_flood(size_t count, size_t words)
{
	struct flood flood = { count, words, buffer_of(4 * words) };
	struct gate gate = close_gate();
	struct thread flooder, other;
	bool through;

	thread_start(&flooder, pour, &flood);
	thread_settle(&flooder);
	ok(clRetainCommandQueue(gate.opener));
	through = gets_through(&other, work_beside_the_gate, &gate);
	open_gate(&gate);
	ok(thread_join(&flooder));
	ok(thread_join(&other));
	ok(clReleaseCommandQueue(gate.opener));
	assert_holds(rig.queues[0], flood.buffer, 0, words, 1);
	ok(clReleaseMemObject(flood.buffer));
	assert_true(through);
}

static void a_flood_of_commands_blocks_no_other_queue(void **state)
{
	check_flood(20000, 1);
}

static void a_flood_of_bytes_blocks_no_other_queue(void **state)
{
	check_flood(2000, 8 * KiB);
}

/* A standard file that leads into a full pipe. */
struct clog {
	int file, original, ends[2];
	size_t filling;
};

static struct clog clog_up(int file)
{
	struct clog clog = { .file = file, .original = dup(file) };
	char *filling;

	ok(pipe2(clog.ends, O_CLOEXEC));
	clog.filling = fcntl(clog.ends[1], F_GETPIPE_SZ);
	filling = calloc(1, clog.filling);
	assert_int_equal(write(clog.ends[1], filling, clog.filling), clog.filling);
	free(filling);
	fflush(NULL);
	dup2(clog.ends[1], file);
	return clog;
}

/* Gives the line that came after the filling. */
static void unclog(const struct clog *clog, char *line, size_t room)
{
	struct pollfd readable = { .fd = clog->ends[0], .events = POLLIN };
	char *filling = malloc(clog->filling);
	size_t length = 0;

	if (read(readable.fd, filling, clog->filling) == (ssize_t)clog->filling)
		while (length + 1 < room && poll(&readable, 1, PATIENCE_SECONDS * 1000) == 1 &&
		       read(readable.fd, &line[length], 1) == 1 && line[length] != '\n')
			length++;
	line[length] = '\0';
	free(filling);
	dup2(clog->original, clog->file);
	close(clog->original);
	close(clog->ends[0]);
	close(clog->ends[1]);
}

struct printing {
	cl_event event;
	cl_int status;
};

/* Twice, so that other work follows the output on the printer's own device too. */
static cl_int work_beside_the_printer(void *argument)
{
	struct printing *printing = argument;

	work_from(NULL);
	work_from(NULL);
	printing->status = status_of(printing->event);
	return CL_SUCCESS;
}

static void a_full_stdout_holds_back_the_kernel_that_prints(void **state)
{
	cl_program program = build("kernel void say(int n) { if (n) printf(\"%d\\n\", n); }", NULL);
	cl_kernel kernel = made(clCreateKernel, program, "say");
	struct printing printing = {};
	struct thread other;
	struct clog output;
	bool through;
	char line[64];

	/* The driver compiles at the first launch. */
	ok(clSetKernelArg(kernel, 0, sizeof(cl_int), &(cl_int){ 0 }));
	ok(clEnqueueTask(rig.queues[0], kernel, 0, NULL, NULL));
	finish_all();
	ok(clSetKernelArg(kernel, 0, sizeof(cl_int), &(cl_int){ 42 }));
	output = clog_up(STDOUT_FILENO);
	through = !clEnqueueTask(rig.queues[0], kernel, 0, NULL, &printing.event) &&
		  !clFlush(rig.queues[0]);
	through &= gets_through(&other, work_beside_the_printer, &printing);
	unclog(&output, line, sizeof(line));
	ok(thread_join(&other));
	ok(clWaitForEvents(1, &printing.event));
	ok(clReleaseEvent(printing.event));
	ok(clReleaseKernel(kernel));
	ok(clReleaseProgram(program));
	assert_true(through);
	assert_true(printing.status > CL_COMPLETE);
	assert_string_equal(line, "42");
}

static cl_int make_a_mistake(void *unused)
{
	return clEnqueueCopyBuffer(rig.queues[0], NULL, NULL, 0, 0, 1, 0, NULL, NULL);
}

static void a_full_stderr_blocks_the_thread_that_logs(void **state)
{
	struct clog errors = clog_up(STDERR_FILENO);
	struct thread logger, other;
	bool through;
	char line[1024];

	thread_start(&logger, make_a_mistake, NULL);
	thread_settle(&logger);
	through = gets_through(&other, work_from, NULL);
	unclog(&errors, line, sizeof(line));
	refused(CL_INVALID_MEM_OBJECT, thread_join(&logger));
	ok(thread_join(&other));
	assert_true(through);
	assert_non_null(strstr(line, "clEnqueueCopyBuffer"));
}

static struct {
	cl_uint *words;
	size_t count;
	bool as_image;
	cl_mem memory;
	atomic_bool faulted, may_go_on;
} copy;

static void hold_the_copy(int number)
{
	copy.faulted = true;
	while (!copy.may_go_on)
		poll(NULL, 0, 1);
	mprotect(copy.words, 4 * copy.count, PROT_READ);
}

static cl_int create_copy(void *unused)
{
	copy.memory = copy.as_image ?
			      image_of(KiB, copy.count / KiB, CL_MEM_COPY_HOST_PTR, 0, copy.words) :
			      made(clCreateBuffer, rig.context, CL_MEM_COPY_HOST_PTR,
				   4 * copy.count, copy.words);
	return CL_SUCCESS;
}

static void check_stuck_copy(size_t count, bool as_image)
{
	size_t page = sysconf(_SC_PAGESIZE);
	struct thread copier, other;
	struct sigaction original;
	cl_mem result;
	bool through;

	copy.words =
		mmap(NULL, 4 * count, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	copy.count = count;
	copy.as_image = as_image;
	copy.faulted = copy.may_go_on = false;
	count_from(0, copy.words, count);
	ok(mprotect((char *)copy.words + 2 * count / page * page, page, PROT_NONE));
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = hold_the_copy }, &original);
	thread_start(&copier, create_copy, NULL);
	assert_true(eventually(copy.faulted));
	through = gets_through(&other, work_from, NULL);
	copy.may_go_on = true;
	ok(thread_join(&copier));
	ok(thread_join(&other));
	sigaction(SIGSEGV, &original, NULL);
	munmap(copy.words, 4 * count);

	result = as_image ? buffer_of(4 * count) : copy.memory;
	if (as_image) {
		ok(clEnqueueCopyImageToBuffer(rig.queues[0], copy.memory, result, (size_t[3]){},
					      (size_t[]){ KiB, count / KiB, 1 }, 0, 0, NULL, NULL));
		ok(clReleaseMemObject(copy.memory));
	}
	assert_holds(rig.queues[0], result, 0, count, 0);
	ok(clReleaseMemObject(result));
	assert_true(through);
}

static void a_stuck_copy_into_a_buffer_stops_no_other_thread(void **state)
{
	check_stuck_copy(MiB, false);
}

static void nor_does_a_small_one(void **state)
{
	check_stuck_copy(KiB, false);
}

static void nor_does_one_into_an_image(void **state)
{
	check_stuck_copy(256 * KiB, true);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_flood_of_commands_blocks_no_other_queue),
		cmocka_unit_test(a_flood_of_bytes_blocks_no_other_queue),
		cmocka_unit_test(a_full_stdout_holds_back_the_kernel_that_prints),
		cmocka_unit_test(a_full_stderr_blocks_the_thread_that_logs),
		cmocka_unit_test(a_stuck_copy_into_a_buffer_stops_no_other_thread),
		cmocka_unit_test(nor_does_a_small_one),
		cmocka_unit_test(nor_does_one_into_an_image),
	};

	setenv("SNUCL_LOG", "1", 1);
	return run_matching(argv[1], tests, rig_open, rig_close);
}
