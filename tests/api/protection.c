// SPDX-License-Identifier: MIT
/* Memory that the kernel cannot use by itself: pages that a handler opens, and pages that cannot be pinned. */
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/rig.h"

#define SIZE (MiB + 64 * KiB)
#define WORDS (SIZE / sizeof(cl_uint))
#define PAGES_AT_ONCE (64 * KiB)

static cl_uint *guarded;
static atomic_uint faults;

/* As a garbage collector's barrier does. */
static void open_pages(int signal, siginfo_t *info, void *context)
{
	size_t offset = (char *)info->si_addr - (char *)guarded;

	if (offset >= SIZE)
		abort();
	faults++;
	mprotect((char *)guarded + offset / PAGES_AT_ONCE * PAGES_AT_ONCE, PAGES_AT_ONCE,
		 PROT_READ | PROT_WRITE);
}

/* cmocka sets its own handler before each test. */
static void guard(int protection)
{
	const struct sigaction action = { .sa_sigaction = open_pages, .sa_flags = SA_SIGINFO };

	alarm(PATIENCE_SECONDS);
	faults = 0;
	assert_int_equal(sigaction(SIGSEGV, &action, NULL), 0);
	assert_int_equal(mprotect(guarded, SIZE, protection), 0);
}

static void CL_CALLBACK set_flag(cl_event event, cl_int status, void *flag)
{
	*(atomic_bool *)flag = true;
}

/* No call of ours receives meanwhile, so one of the library's threads takes the faults. */
static void await_in_background(cl_event event)
{
	atomic_bool done = false;

	ok(clSetEventCallback(event, CL_COMPLETE, set_flag, &done));
	assert_true(eventually(done));
	ok(status_of(event));
	ok(clReleaseEvent(event));
}

static void reads_open_guarded_pages(void **state)
{
	static const size_t counts[] = { 16, WORDS };
	cl_event event;

	for (cl_uint i = 0; i < rig.count * ARRAY_SIZE(counts); i++) {
		size_t count = counts[i % ARRAY_SIZE(counts)];
		cl_mem buffer = counting_buffer(WORDS, i);

		guard(i / 2 ? PROT_NONE : PROT_READ);
		ok(clEnqueueReadBuffer(rig.queues[i / ARRAY_SIZE(counts)], buffer, CL_FALSE, 0,
				       count * sizeof(cl_uint), guarded, 0, NULL, &event));
		await_in_background(event);
		assert_int_not_equal(faults, 0);
		assert_counts_from(i, guarded, count);
		ok(clReleaseMemObject(buffer));
	}
}

static void writes_open_guarded_pages(void **state)
{
	for (cl_uint device = 0; device < rig.count; device++) {
		cl_mem buffer = buffer_of(SIZE);

		guard(PROT_READ | PROT_WRITE);
		count_from(device, guarded, WORDS);
		guard(PROT_NONE);
		ok(clEnqueueWriteBuffer(rig.queues[device], buffer, CL_TRUE, 0, SIZE, guarded, 0,
					NULL, NULL));
		assert_int_equal(faults, SIZE / PAGES_AT_ONCE);
		assert_int_equal(word_at(rig.queues[device], buffer, WORDS - 1),
				 device + WORDS - 1);
		ok(clReleaseMemObject(buffer));
	}
}

static void CL_CALLBACK touch(cl_event event, cl_int status, void *unused)
{
	*(volatile cl_uint *)guarded = 1;
}

static void a_callback_may_fault(void **state)
{
	cl_event marker;

	guard(PROT_READ);
	ok(clEnqueueMarkerWithWaitList(rig.queues[0], 0, NULL, &marker));
	ok(clSetEventCallback(marker, CL_COMPLETE, touch, NULL));
	await_in_background(marker);
	assert_int_equal(faults, 1);
}

/* Secret memory stands in for a device's mapping: it too can be used, but not pinned. */
static void memory_that_cannot_be_pinned_moves(void **state)
{
	int file = (int)syscall(SYS_memfd_secret, 0);
	cl_uint *words = MAP_FAILED;

	if (file >= 0 && !ftruncate(file, SIZE))
		words = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	if (words == MAP_FAILED) {
		print_message("# this kernel gives no secret memory\n");
		skip();
	}
	for (cl_uint device = 0; device < rig.count; device++) {
		cl_mem buffer = buffer_of(SIZE);

		count_from(device, words, WORDS);
		ok(clEnqueueWriteBuffer(rig.queues[device], buffer, CL_TRUE, 0, SIZE, words, 0,
					NULL, NULL));
		memset(words, 0, SIZE);
		ok(clEnqueueReadBuffer(rig.queues[device], buffer, CL_TRUE, 0, SIZE, words, 0, NULL,
				       NULL));
		assert_counts_from(device, words, WORDS);
		ok(clReleaseMemObject(buffer));
	}
	munmap(words, SIZE);
	close(file);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_open_guarded_pages),
		cmocka_unit_test(writes_open_guarded_pages),
		cmocka_unit_test(a_callback_may_fault),
		cmocka_unit_test(memory_that_cannot_be_pinned_moves),
	};

	guarded = mmap(NULL, SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return run_matching(argc > 1 ? argv[1] : NULL, tests, rig_open, rig_close);
}
