// SPDX-License-Identifier: MIT
/* clFinish fails for each earlier command whose failure was unreported when the call began. */
#include "support/thread.h"

#define fails(call) assert_int_not_equal(call, CL_SUCCESS)

/* It lived on the third device, so a command that reads it fails on a device that works. */
static cl_mem lost;
static cl_command_queue queue;
static cl_mem outputs[2];

static int lose_bytes(void **state)
{
	rig_open(state);
	lost = counting_buffer(1, 0);
	launch(rig.queues[2], "add", lost, .count = 1, .value = 1);
	finish_all();
	lose_worker(2);
	return 0;
}

static int close_all(void **state)
{
	ok(clReleaseMemObject(lost));
	return rig_close(state);
}

static int open_queue(void **properties)
{
	queue = made(clCreateCommandQueue, rig.context, rig.devices[0], (uintptr_t)*properties);
	for (size_t i = 0; i < ARRAY_SIZE(outputs); i++)
		outputs[i] = buffer_of(sizeof(cl_uint));
	return 0;
}

static int close_queue(void **state)
{
	release_memory(outputs[0], outputs[1]);
	ok(clReleaseCommandQueue(queue));
	return 0;
}

static cl_event doom(cl_mem output, cl_event after)
{
	cl_event event;

	launch(queue, "set", output, lost, .count = 1, .wait_count = after != NULL,
	       .wait_list = after ? &after : NULL, .event = &event);
	return event;
}

static void assert_all_is_well(void)
{
	cl_mem buffer = counting_buffer(1, 10);

	ok(clFinish(queue));
	launch(queue, "add", buffer, .count = 1, .value = 1);
	ok(clFinish(queue));
	assert_int_equal(word_at(queue, buffer, 0), 11);
	ok(clReleaseMemObject(buffer));
}

static void it_fails_once_and_on_that_queue_alone(void **state)
{
	release_events(doom(outputs[0], NULL), doom(outputs[1], NULL));
	ok(clFinish(rig.queues[0]));
	refused(CL_OUT_OF_RESOURCES, clFinish(queue));
	assert_all_is_well();
}

static cl_int finish(void *finished)
{
	return clFinish(finished);
}

static void assert_every_thread_hears(cl_command_queue finished, cl_event user)
{
	struct thread threads[3];
	size_t failures = 0;

	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		thread_start(&threads[i], finish, finished);
		thread_settle(&threads[i]);
	}
	ok(clSetUserEventStatus(user, CL_COMPLETE));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		failures += thread_join(&threads[i]) == CL_OUT_OF_RESOURCES;
	assert_int_equal(failures, ARRAY_SIZE(threads));
	ok(clReleaseEvent(user));
}

static void it_fails_for_each_thread(void **state)
{
	cl_event user = made(clCreateUserEvent, rig.context);

	ok(clReleaseEvent(doom(outputs[0], user)));
	assert_every_thread_hears(queue, user);
	assert_all_is_well();
}

static void it_fails_though_another_thread_hears_meanwhile(void **state)
{
	cl_event user = made(clCreateUserEvent, rig.context), event = doom(outputs[0], NULL);
	struct thread thread;

	ok(clEnqueueMarkerWithWaitList(queue, 1, &user, NULL));
	thread_start(&thread, finish, queue);
	thread_settle(&thread);
	fails(clWaitForEvents(1, &event));
	ok(clSetUserEventStatus(user, CL_COMPLETE));
	refused(CL_OUT_OF_RESOURCES, thread_join(&thread));
	release_events(user, event);
}

static void it_leaves_later_commands_to_the_next_call(void **state)
{
	cl_event user = made(clCreateUserEvent, rig.context), event;
	struct thread thread;

	ok(clEnqueueFillBuffer(queue, outputs[1], "x", 1, 0, 4, 1, &user, NULL));
	thread_start(&thread, finish, queue);
	thread_settle(&thread);
	event = doom(outputs[0], NULL);
	ok(clSetUserEventStatus(user, CL_COMPLETE));
	thread_join(&thread);
	refused(CL_OUT_OF_RESOURCES, clFinish(queue));
	assert_all_is_well();
	release_events(user, event);
}

static void it_fails_after_a_wait_for_another_failed_event(void **state)
{
	for (int awaited = 0; awaited < 2; awaited++) {
		cl_event events[] = { doom(outputs[0], NULL), doom(outputs[1], NULL) };

		assert_true(eventually(status_of(events[!awaited]) < 0));
		fails(clWaitForEvents(1, &events[awaited]));
		refused(CL_OUT_OF_RESOURCES, clFinish(queue));
		assert_all_is_well();
		release_events(events[0], events[1]);
	}
}

static void it_fails_after_a_failed_read_of_the_output(void **state)
{
	cl_event event = doom(outputs[0], NULL);
	cl_uint word;

	fails(clEnqueueReadBuffer(queue, outputs[0], CL_TRUE, 0, 4, &word, 1, &event, NULL));
	fails(try_read(queue, outputs[0], 0));
	refused(CL_OUT_OF_RESOURCES, clFinish(queue));
	assert_all_is_well();
	ok(clReleaseEvent(event));
}

static void it_fails_after_a_status_query(void **state)
{
	cl_event event = doom(outputs[0], NULL);

	assert_true(eventually(status_of(event) < 0));
	refused(CL_OUT_OF_RESOURCES, clFinish(queue));
	assert_all_is_well();
	ok(clReleaseEvent(event));
}

static void it_succeeds_after_a_wait_for_the_very_events(void **state)
{
	cl_event events[] = { doom(outputs[0], NULL), doom(outputs[1], NULL) };

	fails(clWaitForEvents(2, events));
	assert_all_is_well();
	fails(try_read(queue, lost, 0));
	assert_all_is_well();
	release_events(events[0], events[1]);
}

static void it_succeeds_after_a_wait_for_a_later_marker_only(void **state)
{
	for (int follows = 0; follows < 2; follows++) {
		cl_event marker;

		ok(clReleaseEvent(doom(outputs[0], NULL)));
		ok(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker));
		if (follows)
			ok(clReleaseEvent(doom(outputs[1], marker)));
		fails(clWaitForEvents(1, &marker));
		if (follows)
			fails(clFinish(queue));
		assert_all_is_well();
		ok(clReleaseEvent(marker));
	}
}

static void a_cancellation_is_no_failure_and_hides_none(void **state)
{
	for (int doomed = 0; doomed < 2; doomed++) {
		cl_event user = made(clCreateUserEvent, rig.context), cancelled;

		if (doomed)
			ok(clReleaseEvent(doom(outputs[0], NULL)));
		ok(clEnqueueFillBuffer(queue, outputs[1], "x", 1, 0, 4, 1, &user, &cancelled));
		ok(clEnqueueFillBuffer(queue, outputs[1], "y", 1, 0, 4, 1, &cancelled, NULL));
		ok(clSetUserEventStatus(user, -1));
		if (doomed) {
			fails(clWaitForEvents(1, &cancelled));
			refused(CL_OUT_OF_RESOURCES, clFinish(queue));
		}
		assert_all_is_well();
		release_events(user, cancelled);
	}
}

static void it_fails_for_each_thread_when_the_worker_dies(void **state)
{
	cl_event user = made(clCreateUserEvent, rig.context);

	ok(clEnqueueBarrierWithWaitList(rig.queues[1], 1, &user, NULL));
	crash(1, NULL);
	assert_every_thread_hears(rig.queues[1], user);
}

#define on_both_queues(function)                                              \
	{ #function, function, open_queue, close_queue, NULL },               \
	{                                                                     \
#function "_out_of_order", function, open_queue, close_queue, \
			(void *)CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE        \
	}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		on_both_queues(it_fails_once_and_on_that_queue_alone),
		on_both_queues(it_fails_for_each_thread),
		on_both_queues(it_fails_though_another_thread_hears_meanwhile),
		on_both_queues(it_leaves_later_commands_to_the_next_call),
		on_both_queues(it_fails_after_a_wait_for_another_failed_event),
		on_both_queues(it_fails_after_a_failed_read_of_the_output),
		on_both_queues(it_fails_after_a_status_query),
		on_both_queues(it_succeeds_after_a_wait_for_the_very_events),
		on_both_queues(it_succeeds_after_a_wait_for_a_later_marker_only),
		on_both_queues(a_cancellation_is_no_failure_and_hides_none),
		cmocka_unit_test(it_fails_for_each_thread_when_the_worker_dies),
	};

	return run_matching(argv[1], tests, lose_bytes, close_all);
}
