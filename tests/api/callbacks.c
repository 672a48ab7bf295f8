// SPDX-License-Identifier: MIT
/* On which thread callbacks run, in which order, and in which process. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/child.h"
#include "support/gate.h"

/* In memory that a forked child shares. */
static struct calls {
	atomic_int count, when_context_went;
	atomic_bool on_main_thread;
} * calls;

static pthread_mutex_t pool = PTHREAD_MUTEX_INITIALIZER;

static void note_call(void)
{
	pthread_mutex_lock(&pool);
	calls->on_main_thread |= gettid() == getpid();
	calls->count++;
	pthread_mutex_unlock(&pool);
}

static void CL_CALLBACK on_memory(cl_mem memory, void *gate)
{
	note_call();
	if (gate)
		ok(clSetUserEventStatus(gate, CL_COMPLETE));
}

static void CL_CALLBACK on_event(cl_event event, cl_int status, void *unused)
{
	note_call();
}

static void CL_CALLBACK on_error(const char *text, const void *detail, size_t size, void *unused)
{
	note_call();
}

static void CL_CALLBACK on_context(cl_context context, void *unused)
{
	calls->when_context_went = calls->count;
}

static int open_rig(void **state)
{
	alarm(PATIENCE_SECONDS);
	*calls = (struct calls){ .when_context_went = -1 };
	return rig_open(state);
}

static void release_behind_a_launch(void *gate)
{
	cl_mem buffer = counting_buffer(1, 0);

	ok(clSetMemObjectDestructorCallback(buffer, on_memory, gate));
	launch(rig.queues[0], "add", buffer, .count = 1);
	ok(clReleaseMemObject(buffer));
}

static void an_idle_buffer_goes_within_its_release(void **state)
{
	cl_mem buffer = counting_buffer(1, 0);

	ok(clSetMemObjectDestructorCallback(buffer, on_memory, NULL));
	ok(clReleaseMemObject(buffer));
	assert_int_equal(calls->count, 1);
}

static void a_waiter_runs_no_destructor(void **state)
{
	struct gate gate = close_gate();

	release_behind_a_launch(NULL);
	pthread_mutex_lock(&pool);
	open_gate(&gate);
	finish_all();
	pthread_mutex_unlock(&pool);
	assert_true(eventually(calls->count == 1));
	assert_false(calls->on_main_thread);
}

static void a_destructor_may_end_the_wait_that_saw_it_due(void **state)
{
	cl_event awaited = made(clCreateUserEvent, rig.context);
	struct gate gate = close_gate();

	release_behind_a_launch(awaited);
	open_gate(&gate);
	ok(clWaitForEvents(1, &awaited));
	ok(clReleaseEvent(awaited));
}

static void reopen_with_notifications(void)
{
	rig_close(NULL);
	rig.context = made(clCreateContext, NULL, rig.count, rig.devices, on_error, NULL);
	ok(clSetContextDestructorCallback(rig.context, on_context, NULL));
	rig_open_queues();
}

static void mark_with_callback(void)
{
	cl_event marker;

	ok(clEnqueueMarkerWithWaitList(rig.queues[0], 0, NULL, &marker));
	ok(clSetEventCallback(marker, CL_COMPLETE, on_event, NULL));
	ok(clReleaseEvent(marker));
}

static void the_destructor_of_a_context_comes_last(void **state)
{
	struct gate gate;

	reopen_with_notifications();
	gate = close_gate();
	release_behind_a_launch(NULL);
	mark_with_callback();
	pthread_mutex_lock(&pool);
	open_gate(&gate);
	finish_all();
	lose_worker(1);
	rig_close(NULL);
	assert_int_equal(calls->when_context_went, -1);
	pthread_mutex_unlock(&pool);
	assert_true(eventually(calls->when_context_went >= 0));
	assert_int_equal(calls->when_context_went, 3);
}

static cl_mem inherited;

/* Its own callback comes behind any that it should not have. */
static void release_all_in_a_child(void)
{
	cl_event own = made(clCreateUserEvent, rig.context);

	ok(clSetEventCallback(own, CL_COMPLETE, on_event, NULL));
	ok(clReleaseMemObject(inherited));
	ok(clSetUserEventStatus(own, CL_COMPLETE));
	assert_true(eventually(calls->count));
}

static void a_child_runs_only_its_own_callbacks(void **state)
{
	struct gate gate;

	reopen_with_notifications();
	gate = close_gate();
	inherited = buffer_of(KiB);
	ok(clSetMemObjectDestructorCallback(inherited, on_memory, NULL));
	release_behind_a_launch(NULL);
	mark_with_callback();
	assert_succeeds(start_child(release_all_in_a_child));
	assert_int_equal(calls->count, 1);
	open_gate(&gate);
	ok(clReleaseMemObject(inherited));
	assert_true(eventually(calls->count == 4));
}

#define callback_test(function) cmocka_unit_test_setup_teardown(function, open_rig, rig_close)

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		callback_test(an_idle_buffer_goes_within_its_release),
		callback_test(a_waiter_runs_no_destructor),
		callback_test(a_destructor_may_end_the_wait_that_saw_it_due),
		cmocka_unit_test_setup(the_destructor_of_a_context_comes_last, open_rig),
		callback_test(a_child_runs_only_its_own_callbacks),
	};

	calls = mmap(NULL, sizeof(*calls), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	return run_matching(argc > 1 ? argv[1] : NULL, tests, NULL, NULL);
}
