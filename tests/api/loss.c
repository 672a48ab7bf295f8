// SPDX-License-Identifier: MIT
/* A kernel crashes its worker. Lost work is never success, and the rest goes on. */
#include "support/rig.h"

static void crash(cl_uint device, cl_event *event)
{
	cl_mem out = buffer_of(sizeof(cl_uint));

	launch(rig.queues[device], "crash", out, .count = 1, .event = event);
	ok(clReleaseMemObject(out));
}

static cl_int try_read(cl_uint device, cl_mem buffer, size_t index)
{
	cl_uint word;

	return clEnqueueReadBuffer(rig.queues[device], buffer, CL_TRUE, index * sizeof(word),
				   sizeof(word), &word, 0, NULL, NULL);
}

static void only_what_lived_there_is_lost(void **state)
{
	cl_mem buffer = counting_buffer(3, 10);

	launch(rig.queues[1], "add", buffer, .count = 2, .value = 10);
	finish_all();
	assert_int_equal(word_at(rig.queues[0], buffer, 0), 20);
	crash(1, NULL);
	refused(CL_OUT_OF_RESOURCES, clFinish(rig.queues[1]));
	refused(CL_OUT_OF_RESOURCES, try_read(1, buffer, 0));

	assert_int_equal(word_at(rig.queues[2], buffer, 0), 20);
	refused(CL_OUT_OF_RESOURCES, try_read(2, buffer, 1));
	assert_int_equal(word_at(rig.queues[2], buffer, 2), 12);

	/* What is computed from lost bytes is lost too, until it is overwritten. */
	launch(rig.queues[0], "set", buffer, buffer, 2, 1, 1);
	refused(CL_OUT_OF_RESOURCES, clFinish(rig.queues[0]));
	refused(CL_OUT_OF_RESOURCES, try_read(2, buffer, 2));
	ok(clEnqueueWriteBuffer(rig.queues[0], buffer, CL_TRUE, 4, 8, (cl_uint[]){ 1, 2 }, 0, NULL,
				NULL));
	assert_int_equal(word_at(rig.queues[2], buffer, 2), 2);
	ok(clReleaseMemObject(buffer));
}

static void failure_follows_wait_lists_alone(void **state)
{
	cl_mem buffer = counting_buffer(2, 10);
	cl_event user = made(clCreateUserEvent, rig.context), crashed, waiter, bystander;

	ok(clEnqueueBarrierWithWaitList(rig.queues[1], 1, &user, NULL));
	crash(1, &crashed);
	launch(rig.queues[0], "add", buffer, .count = 1, .wait_count = 1, .wait_list = &crashed,
	       .event = &waiter);
	launch(rig.queues[0], "add", buffer, .to_at = 1, .count = 1, .value = 1,
	       .event = &bystander);
	ok(clSetUserEventStatus(user, CL_COMPLETE));
	ok(clWaitForEvents(1, &bystander));
	assert_true(status_of(crashed) < 0);
	assert_true(status_of(waiter) < 0);
	refused(CL_OUT_OF_RESOURCES, clFinish(rig.queues[0]));
	assert_int_equal(word_at(rig.queues[0], buffer, 1), 12);
	ok(clReleaseEvent(user));
	ok(clReleaseEvent(crashed));
	ok(clReleaseEvent(waiter));
	ok(clReleaseEvent(bystander));
	ok(clReleaseMemObject(buffer));
}

static void a_large_transfer_from_a_lost_worker_fails(void **state)
{
	cl_mem buffer = buffer_of(16 * MiB), copy = buffer_of(16 * MiB);
	cl_event user = made(clCreateUserEvent, rig.context), filled, copied;

	ok(clEnqueueBarrierWithWaitList(rig.queues[1], 1, &user, NULL));
	crash(1, NULL);
	ok(clEnqueueFillBuffer(rig.queues[1], buffer, "x", 1, 0, 16 * MiB, 0, NULL, &filled));
	ok(clEnqueueCopyBuffer(rig.queues[2], buffer, copy, 0, 0, 16 * MiB, 1, &filled, &copied));
	ok(clSetUserEventStatus(user, CL_COMPLETE));
	refused(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &copied));
	assert_int_not_equal(try_read(0, copy, MiB), CL_SUCCESS);
	ok(clReleaseEvent(user));
	ok(clReleaseEvent(filled));
	ok(clReleaseEvent(copied));
	ok(clReleaseMemObject(buffer));
	ok(clReleaseMemObject(copy));
}

/* Each new context also shows that the device works again. */
int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(only_what_lived_there_is_lost),
		rig_test(failure_follows_wait_lists_alone),
		rig_test(a_large_transfer_from_a_lost_worker_fails),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
