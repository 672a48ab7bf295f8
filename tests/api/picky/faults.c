// SPDX-License-Identifier: MIT
/* A kernel fails on its device, and the worker lives on. */
#include "../support/gate.h"
#include "../support/picky.h"

#define WORDS 64

static void a_reader_that_starts_after_the_fault_fails_too(void **state)
{
	cl_command_queue queue = made(clCreateCommandQueue, rig.context, rig.devices[0], 0);
	cl_mem input = buffer_held_by(FIRST_DEVICE, WORDS);
	cl_mem lost = buffer_held_by(FIRST_DEVICE, WORDS);
	cl_mem result = buffer_held_by(FIRST_DEVICE, WORDS);
	cl_event start = made(clCreateUserEvent, rig.context), gate_open, writer, reader;
	struct gate gate = close_gate();
	cl_int writers_error;

	ok(clEnqueueMarkerWithWaitList(rig.queues[0], 0, NULL, &gate_open));
	/* The user event makes both reach the worker together. */
	launch(queue, "add", lost, input, 0, 0, WORDS, FAULTING, 1, &start, &writer);
	launch(queue, "add", result, lost, 0, 0, WORDS, 0, 1, &gate_open, &reader);
	ok(clSetUserEventStatus(start, CL_COMPLETE));
	writers_error = clWaitForEvents(1, &writer);
	open_gate(&gate);
	refused(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, writers_error);
	refused(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &reader));
	assert_int_not_equal(try_read(queue, result, 0), CL_SUCCESS);

	launch(queue, "add", input, input, 0, 0, WORDS, 0);
	ok(try_read(queue, input, 0));
	ok(clReleaseEvent(start) ?: clReleaseEvent(gate_open));
	ok(clReleaseEvent(writer) ?: clReleaseEvent(reader));
	release_memory(input, lost, result);
	ok(clReleaseCommandQueue(queue));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_reader_that_starts_after_the_fault_fails_too),
	};

	return run_matching(argv[1], tests, rig_open, rig_close);
}
