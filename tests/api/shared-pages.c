// SPDX-License-Identifier: MIT
/* Fine-grained memory in the hands of system calls, of other OpenCL calls, and of failures. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "support/shared.h"

#define WORDS (32 * KiB)
#define SIZE (WORDS * sizeof(cl_uint))

/* Word i is 1 + i, but only on the second device. */
static cl_uint *written_by_device(void)
{
	cl_uint *words = counting_shared(FINE, WORDS, 0);

	alarm(PATIENCE_SECONDS);
	launch_shared(rig.queues[1], "add", words, NULL, .count = WORDS, .value = 1);
	ok(clFinish(rig.queues[1]));
	return words;
}

static void system_calls_read_and_write_it(void **state)
{
	cl_uint *from = written_by_device(), *to = written_by_device();
	int file = memfd_create("words", 0);

	assert_int_equal(write(file, from + 100, SIZE / 2), SIZE / 2);
	assert_int_equal(pread(file, to + 7, SIZE / 2, 0), SIZE / 2);
	assert_shared_counts(FINE, rig.queues[2], to + 7, WORDS / 2, 101);
	assert_shared_counts(FINE, rig.queues[2], to, 7, 1);
	close(file);
	shared_free(FINE, from);
	shared_free(FINE, to);
}

static void other_calls_read_and_write_it(void **state)
{
	cl_uint *words = written_by_device();
	cl_mem copy = made(clCreateBuffer, rig.context, CL_MEM_COPY_HOST_PTR, SIZE, words), image;
	cl_uint pixels[16];
	cl_event *event;

	assert_holds(rig.queues[0], copy, 0, WORDS, 1);
	shared_free(FINE, words);

	words = written_by_device();
	ok(clEnqueueFillBuffer(rig.queues[0], copy, words + 5000, 4, 0, 4, 0, NULL, NULL));
	assert_int_equal(word_at(rig.queues[0], copy, 0), 5001);
	shared_free(FINE, words);

	/* The call stores its event after its own wait has made the page stale. */
	words = written_by_device();
	event = (cl_event *)(words + 2);
	launch_shared(rig.queues[1], "add", words, NULL, .count = 2, .value = 1);
	ok(clEnqueueSVMMap(rig.queues[1], CL_TRUE, CL_MAP_READ, words, 8, 0, NULL, event));
	assert_counts_from(2, words, 2);
	release_events(*event);
	shared_free(FINE, words);

	words = written_by_device();
	image = image_of(4, 4, CL_MEM_USE_HOST_PTR, 0, words + 1024);
	ok(clEnqueueReadImage(rig.queues[2], image, CL_TRUE, (size_t[3]){}, (size_t[]){ 4, 4, 1 },
			      0, 0, pixels, 0, NULL, NULL));
	assert_counts_from(1025, pixels, 16);
	release_memory(image, copy);
	shared_free(FINE, words);
}

static void a_command_sees_what_was_written_before_its_start(void **state)
{
	cl_uint *from = counting_shared(FINE, WORDS, 0), *to = shared_alloc(FINE, SIZE);
	cl_event gate = made(clCreateUserEvent, rig.context);

	ok(clEnqueueBarrierWithWaitList(rig.queues[1], 1, &gate, NULL));
	launch_shared(rig.queues[1], "set", to, from, .count = WORDS);
	ok(clFlush(rig.queues[1]));
	count_from(30, from, WORDS);
	ok(clSetUserEventStatus(gate, CL_COMPLETE));
	ok(clFinish(rig.queues[1]));
	assert_counts_from(30, to, WORDS);
	release_events(gate);
	shared_free(FINE, from);
	shared_free(FINE, to);
}

static void a_cancelled_command_changes_nothing(void **state)
{
	cl_event gate = made(clCreateUserEvent, rig.context);
	cl_uint *words = written_by_device();

	launch_shared(rig.queues[2], "add", words, NULL, .count = WORDS, .value = 9,
		      .wait_count = 1, .wait_list = &gate);
	ok(clSetUserEventStatus(gate, -1));
	ok(clFinish(rig.queues[2]));
	assert_counts_from(1, words, WORDS);
	release_events(gate);
	shared_free(FINE, words);
}

static sigjmp_buf before_touch;

static void jump_back(int number)
{
	siglongjmp(before_touch, number);
}

/* The signal that reading it gives, or 0. */
static int touch(const volatile cl_uint *word)
{
	struct sigaction before;
	int number;

	sigaction(SIGBUS, &(struct sigaction){ .sa_handler = jump_back }, &before);
	number = sigsetjmp(before_touch, true);
	if (!number)
		(void)*word;
	sigaction(SIGBUS, &before, NULL);
	return number;
}

static void lost_bytes_give_sigbus_until_they_are_overwritten(void **state)
{
	cl_uint *words = counting_shared(FINE, WORDS, 0), *out = shared_alloc(FINE, SIZE);
	const size_t lost = WORDS / 2;
	cl_event crashed;

	alarm(PATIENCE_SECONDS);
	launch_shared(rig.queues[1], "add", words, NULL, .count = lost, .value = 1);
	launch_shared(rig.queues[2], "crash", words, NULL, .count = 1, .event = &crashed);
	/* In the page of the lost word, and not yet published. */
	words[1] = 2;
	refused(CL_OUT_OF_RESOURCES, clFinish(rig.queues[2]));
	ok(clFinish(rig.queues[1]));
	assert_int_equal(touch(words), SIGBUS);
	assert_counts_from(lost, words + lost, WORDS - lost);
	launch_shared(rig.queues[0], "set", out, words, .count = 8);
	assert_int_not_equal(clFinish(rig.queues[0]), CL_SUCCESS);
	assert_int_equal(touch(out), SIGBUS);

	ok(clEnqueueSVMMemFill(rig.queues[0], words, &(cl_uint){ 1 }, 4, 4, 0, NULL, NULL));
	ok(clFinish(rig.queues[0]));
	assert_int_equal(touch(words), 0);
	assert_counts_from(1, words, lost);
	release_events(crashed);
	shared_free(FINE, words);
	shared_free(FINE, out);
}

/* With the module, the child has no such pages. */
static void a_child_sees_no_stale_bytes_and_has_memory_of_its_own(void **state)
{
	cl_uint *words = written_by_device();
	int status;
	pid_t child;

	fflush(stdout);
	child = fork();
	if (!child) {
		setrlimit(RLIMIT_CORE, &(struct rlimit){});
		signal(SIGSEGV, SIG_DFL);
		rig_open(NULL);
		if (written_by_device()[9] != 10)
			_exit(2);
		_exit(words[9] != 10);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(!status || (WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV));
	assert_counts_from(1, words, WORDS);
	shared_free(FINE, words);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(system_calls_read_and_write_it),
		cmocka_unit_test(other_calls_read_and_write_it),
		cmocka_unit_test(a_command_sees_what_was_written_before_its_start),
		cmocka_unit_test(a_cancelled_command_changes_nothing),
		cmocka_unit_test(a_child_sees_no_stale_bytes_and_has_memory_of_its_own),
		cmocka_unit_test(lost_bytes_give_sigbus_until_they_are_overwritten),
	};

	return run_matching(argv[1], tests, rig_open, rig_close);
}
