// SPDX-License-Identifier: MIT
#include <pthread.h>
#include <semaphore.h>

#include "support/rig.h"

static void a_failed_user_event_cancels_only_its_waiters(void **state)
{
	cl_mem buffer = counting_buffer(2, 10);
	cl_event user = made(clCreateUserEvent, rig.context), first, second;

	launch(rig.queues[0], "add", buffer, .count = 1, .value = 1, .wait_count = 1,
	       .wait_list = &user, .event = &first);
	launch(rig.queues[1], "add", buffer, .count = 1, .value = 1, .wait_count = 1,
	       .wait_list = &first, .event = &second);
	launch(rig.queues[2], "add", buffer, .to_at = 1, .count = 1, .value = 1);
	assert_int_equal(word_at(rig.queues[2], buffer, 1), 12);
	assert_true(status_of(second) > CL_COMPLETE);

	ok(clSetUserEventStatus(user, -1));
	refused(CL_INVALID_OPERATION, clSetUserEventStatus(user, CL_COMPLETE));
	refused(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &second));
	assert_true(status_of(first) < 0);
	assert_int_equal(word_at(rig.queues[0], buffer, 0), 10);
	ok(clReleaseEvent(user));
	ok(clReleaseEvent(first));
	ok(clReleaseEvent(second));
	ok(clReleaseMemObject(buffer));
}

struct witness {
	sem_t called;
	cl_mem buffer;
	cl_int statuses[3];
	int count;
	cl_uint seen;
};

static void CL_CALLBACK note_status(cl_event event, cl_int status, void *data)
{
	struct witness *witness = data;

	witness->statuses[witness->count++] = status;
	if (status != CL_COMPLETE)
		return;
	clEnqueueReadBuffer(rig.queues[1], witness->buffer, CL_TRUE, 0, 4, &witness->seen, 0, NULL,
			    NULL);
	sem_post(&witness->called);
}

static void callbacks_come_in_order_and_may_block(void **state)
{
	struct witness witness = { .buffer = counting_buffer(1, 10) };
	cl_event user = made(clCreateUserEvent, rig.context), event;

	sem_init(&witness.called, 0, 0);
	launch(rig.queues[0], "add", witness.buffer, .count = 1, .value = 1, .wait_count = 1,
	       .wait_list = &user, .event = &event);
	for (cl_int status = CL_COMPLETE; status <= CL_SUBMITTED; status++)
		ok(clSetEventCallback(event, status, note_status, &witness));
	ok(clReleaseEvent(event));
	ok(clSetUserEventStatus(user, CL_COMPLETE));
	sem_wait(&witness.called);
	assert_memory_equal(witness.statuses, ((cl_int[]){ CL_SUBMITTED, CL_RUNNING, CL_COMPLETE }),
			    sizeof(witness.statuses));
	assert_int_equal(witness.seen, 11);
	ok(clReleaseEvent(user));
	ok(clReleaseMemObject(witness.buffer));
}

static void profiling_uses_one_clock(void **state)
{
	cl_mem buffer = counting_buffer(64 * KiB, 0);
	cl_command_queue queues[3];
	cl_event events[30];
	cl_ulong last_end = 0;

	for (int i = 0; i < 3; i++)
		queues[i] = made(clCreateCommandQueue, rig.context, rig.devices[i],
				 CL_QUEUE_PROFILING_ENABLE);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		launch(queues[i % 3], "add", buffer, .count = 64 * KiB, .wait_count = i > 0,
		       .wait_list = i ? &events[i - 1] : NULL, .event = &events[i]);
	ok(clWaitForEvents(ARRAY_SIZE(events), events));
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		cl_ulong times[4];

		for (int k = 0; k < 4; k++)
			times[k] = info(cl_ulong, clGetEventProfilingInfo, events[i],
					CL_PROFILING_COMMAND_QUEUED + k);
		assert_true(times[0] && times[0] <= times[1] && times[1] <= times[2]);
		assert_true(last_end <= times[2] && times[2] < times[3]);
		last_end = times[3];
		ok(clReleaseEvent(events[i]));
	}
	for (int i = 0; i < 3; i++)
		ok(clReleaseCommandQueue(queues[i]));
	ok(clReleaseMemObject(buffer));
}

static void an_out_of_order_queue_passes_a_held_command(void **state)
{
	cl_command_queue queue = made(clCreateCommandQueue, rig.context, rig.devices[0],
				      CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
	cl_event user = made(clCreateUserEvent, rig.context), passing, barrier;
	cl_mem buffer = counting_buffer(1, 1);

	launch(queue, "blend", buffer, buffer, .count = 1, .wait_count = 1, .wait_list = &user);
	launch(queue, "add", buffer, .count = 1, .value = 1, .event = &passing);
	ok(clEnqueueBarrierWithWaitList(queue, 0, NULL, &barrier));
	ok(clWaitForEvents(1, &passing));
	assert_true(status_of(barrier) > CL_COMPLETE);
	ok(clSetUserEventStatus(user, CL_COMPLETE));
	assert_int_equal(word_at(queue, buffer, 0), 8);
	ok(clReleaseEvent(user));
	ok(clReleaseEvent(passing));
	ok(clReleaseEvent(barrier));
	ok(clReleaseMemObject(buffer));
	ok(clReleaseCommandQueue(queue));
}

#define THREADS 6
#define ROUNDS 200

static cl_mem counters;

static void *count_up(void *argument)
{
	cl_uint index = (uintptr_t)argument;

	for (cl_uint round = 0; round < ROUNDS; round++) {
		cl_command_queue queue = rig.queues[(index + round) % 3];

		launch(queue, "add", counters, .to_at = index, .count = 1, .value = 1);
		if (word_at(queue, counters, index) != index + round + 1)
			return &counters;
	}
	return NULL;
}

static void threads_share_queues_and_a_buffer(void **state)
{
	pthread_t threads[THREADS];
	void *failure;

	counters = counting_buffer(THREADS, 0);
	for (uintptr_t i = 0; i < THREADS; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, count_up, (void *)i), 0);
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i], &failure);
		assert_null(failure);
	}
	ok(clReleaseMemObject(counters));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_failed_user_event_cancels_only_its_waiters),
		cmocka_unit_test(callbacks_come_in_order_and_may_block),
		cmocka_unit_test(profiling_uses_one_clock),
		cmocka_unit_test(an_out_of_order_queue_passes_a_held_command),
		cmocka_unit_test(threads_share_queues_and_a_buffer),
	};

	return cmocka_run_group_tests(tests, rig_open, rig_close);
}
