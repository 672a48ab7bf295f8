// SPDX-License-Identifier: MIT
/*
 * A waiter that never returns holds up no later wait. It keeps its queue for good, so
 * each test has a process of its own.
 */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/child.h"
#include "support/gate.h"

static sigjmp_buf escape;
static struct gate gate;
static sem_t escaped, dismissed;

static cl_ulong waits_before;

/* Returns once @more threads are waiting, and have long stopped spinning. */
static void await_waiters(cl_ulong more)
{
	assert_true(eventually(network_waits() >= waits_before + more));
	usleep(50000);
}

static void jump_out(int signal)
{
	siglongjmp(escape, 1);
}

static void *finish_until_interrupted(void *unused)
{
	if (!sigsetjmp(escape, 1))
		clFinish(rig.queues[0]);
	sem_post(&escaped);
	sem_wait(&dismissed);
	return NULL;
}

static void *finish(void *status)
{
	*(cl_int *)status = clFinish(rig.queues[0]);
	return NULL;
}

static void hold_first_device(void)
{
	alarm(PATIENCE_SECONDS);
	gate = close_gate();
	waits_before = network_waits();
}

static void assert_other_device_works(void)
{
	cl_mem buffer = counting_buffer(64 * KiB, 3);

	assert_holds(rig.queues[1], buffer, 0, 64 * KiB, 3);
	ok(clReleaseMemObject(buffer));
}

/* The first to wait receives, and the second sleeps. Neither thread calls again. */
static void interrupt_one_of_two(bool first)
{
	pthread_t leaving, staying;
	cl_int status = 1;

	rig_open(NULL);
	signal(SIGUSR1, jump_out);
	hold_first_device();
	for (int i = 0; i < 2; i++) {
		if (first == !i)
			pthread_create(&leaving, NULL, finish_until_interrupted, NULL);
		else
			pthread_create(&staying, NULL, finish, &status);
		await_waiters(i + 1);
	}
	pthread_kill(leaving, SIGUSR1);
	sem_wait(&escaped);
	assert_other_device_works();
	open_gate(&gate);
	pthread_join(staying, NULL);
	ok(status);
	sem_post(&dismissed);
	pthread_join(leaving, NULL);
}

static void interrupt_first(void)
{
	interrupt_one_of_two(true);
}

static void interrupt_second(void)
{
	interrupt_one_of_two(false);
}

static void the_receiver_jumps_out(void **state)
{
	assert_succeeds(start_child(interrupt_first));
}

static void a_sleeper_jumps_out(void **state)
{
	assert_succeeds(start_child(interrupt_second));
}

static void CL_CALLBACK post(cl_event event, cl_int status, void *semaphore)
{
	sem_post(semaphore);
}

static void cancel_waiters(void)
{
	pthread_t threads[2];
	cl_event marker;
	cl_int status;
	void *result;

	rig_open(NULL);
	hold_first_device();
	for (int i = 0; i < 2; i++) {
		pthread_create(&threads[i], NULL, finish, &status);
		await_waiters(i + 1);
	}
	for (int i = 2; i--;) {
		pthread_cancel(threads[i]);
		pthread_join(threads[i], &result);
		assert_ptr_equal(result, PTHREAD_CANCELED);
	}
	/* With no call that waits, the library's own thread must take over. */
	ok(clEnqueueMarkerWithWaitList(rig.queues[0], 0, NULL, &marker));
	ok(clSetEventCallback(marker, CL_COMPLETE, post, &escaped));
	open_gate(&gate);
	sem_wait(&escaped);
	assert_other_device_works();
	_exit(EXIT_SUCCESS);
}

static void waiters_are_cancelled(void **state)
{
	assert_succeeds(start_child(cancel_waiters));
}

static void leave(int signal)
{
	exit(EXIT_SUCCESS); /* NOLINT(bugprone-signal-handler): programs do */
}

static void *interrupt_main_thread(void *unused)
{
	await_waiters(1);
	tgkill(getpid(), getpid(), SIGINT);
	return NULL;
}

/* As some programs do, this one allocates in the exit handlers that a signal's handler runs. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
__attribute__((visibility("default"))) const char *__tsan_default_options(void)
{
	return "report_signal_unsafe=0";
}

static void exit_within_a_finish(void)
{
	pthread_t thread;

	rig_open(NULL);
	hold_first_device();
	signal(SIGINT, leave);
	atexit(assert_other_device_works);
	pthread_create(&thread, NULL, interrupt_main_thread, NULL);
	pthread_detach(thread);
	clFinish(rig.queues[0]);
	abort();
}

static void exit_handlers_may_call_after_a_signal(void **state)
{
	assert_succeeds(start_child(exit_within_a_finish));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(waiters_are_cancelled),
		cmocka_unit_test(exit_handlers_may_call_after_a_signal),
		cmocka_unit_test(the_receiver_jumps_out),
		cmocka_unit_test(a_sleeper_jumps_out),
	};

	sem_init(&escaped, 0, 0);
	sem_init(&dismissed, 0, 0);
	return run_matching(argc > 1 ? argv[1] : NULL, tests, NULL, NULL);
}
