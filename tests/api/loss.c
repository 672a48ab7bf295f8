// SPDX-License-Identifier: MIT
/* A kernel crashes its worker. Lost work is never success, and the rest goes on. */
#include <stdlib.h>

#include "support/rig.h"

static void only_what_lived_there_is_lost(void **state)
{
	cl_mem buffer = counting_buffer(3, 10), first = sub_buffer(buffer, 0, sizeof(cl_uint));

	launch(rig.queues[1], "add", buffer, .count = 2, .value = 10);
	finish_all();
	migrate(rig.queues[0], first);
	ok(clReleaseMemObject(first));
	lose_worker(1);
	refused(CL_OUT_OF_RESOURCES, try_read(rig.queues[1], buffer, 0));

	assert_int_equal(word_at(rig.queues[2], buffer, 0), 20);
	refused(CL_OUT_OF_RESOURCES, try_read(rig.queues[2], buffer, 1));
	assert_int_equal(word_at(rig.queues[2], buffer, 2), 12);

	/* What is computed from lost bytes is lost too, until it is overwritten. */
	launch(rig.queues[0], "set", buffer, buffer, 2, 1, 1);
	refused(CL_OUT_OF_RESOURCES, clFinish(rig.queues[0]));
	refused(CL_OUT_OF_RESOURCES, try_read(rig.queues[2], buffer, 2));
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
	assert_int_not_equal(try_read(rig.queues[0], copy, MiB), CL_SUCCESS);
	ok(clReleaseEvent(user));
	ok(clReleaseEvent(filled));
	ok(clReleaseEvent(copied));
	ok(clReleaseMemObject(buffer));
	ok(clReleaseMemObject(copy));
}

static void what_the_host_still_has_survives(void **state)
{
	cl_mem given = counting_buffer(64 * KiB, 0), out = buffer_of(256 * KiB);
	cl_mem mapped = buffer_held_by(HOST_AND_SECOND_DEVICE, 64 * KiB);

	launch(rig.queues[1], "set", out, given, .count = 64 * KiB);
	launch(rig.queues[1], "add", mapped, .to_at = 100, .count = 1, .value = 1);
	finish_all();
	lose_worker(1);
	assert_holds(rig.queues[0], given, 0, 64 * KiB, 0);
	assert_holds(rig.queues[2], mapped, 0, 100, 0);
	assert_holds(rig.queues[2], mapped, 101, 64 * KiB - 101, 101);
	/* The host's copy of this word is out of date. */
	refused(CL_OUT_OF_RESOURCES, try_read(rig.queues[0], mapped, 100));
	not_made(CL_OUT_OF_RESOURCES, clEnqueueMapBuffer, rig.queues[0], mapped, CL_TRUE,
		 CL_MAP_READ, 0, KiB, 0, NULL, NULL);
	release_memory(given, out, mapped);
}

/* None of the three launches starts, but two of them compute from lost bytes. */
static void a_report_brings_back_old_bytes_but_no_lost_ones(void **state)
{
	cl_mem lost = buffer_held_by(SECOND_DEVICE, 64),
	       computed = buffer_held_by(FIRST_DEVICE, 64);
	cl_mem spared = buffer_held_by(FIRST_DEVICE, 64), further = counting_buffer(64, 0);
	cl_event user = made(clCreateUserEvent, rig.context), crashed;

	ok(clEnqueueBarrierWithWaitList(rig.queues[1], 1, &user, NULL));
	crash(1, &crashed);
	launch(rig.queues[0], "add", spared, .count = 64, .value = 1, .wait_count = 1,
	       .wait_list = &crashed);
	ok(clSetUserEventStatus(user, CL_COMPLETE));
	assert_int_not_equal(try_read(rig.queues[0], spared, 0), CL_SUCCESS);
	launch(rig.queues[0], "set", computed, lost, .count = 64);
	launch(rig.queues[0], "set", further, computed, .count = 64);
	assert_int_not_equal(clFinish(rig.queues[0]), CL_SUCCESS);
	assert_int_not_equal(clFinish(rig.queues[1]), CL_SUCCESS);

	for (cl_uint device = 0; device < 3; device += 2) {
		assert_holds(rig.queues[device], spared, 0, 64, 0);
		refused(CL_OUT_OF_RESOURCES, try_read(rig.queues[device], computed, 0));
		refused(CL_OUT_OF_RESOURCES, try_read(rig.queues[device], further, 63));
	}
	release_events(user, crashed);
	release_memory(lost, computed, spared, further);
}

/* Each new context also shows that the device works again. */
int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(only_what_lived_there_is_lost),
		rig_test(failure_follows_wait_lists_alone),
		rig_test(a_large_transfer_from_a_lost_worker_fails),
		rig_test(what_the_host_still_has_survives),
		rig_test(a_report_brings_back_old_bytes_but_no_lost_ones),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
