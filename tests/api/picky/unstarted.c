// SPDX-License-Identifier: MIT
/* A command fails to start. Its outputs cannot be read until that is reported, then are as before. */
#include <stdatomic.h>

#include "../support/picky.h"
#include "../support/rig.h"

#define WORDS 64
/* Too many to travel with a command. */
#define MANY_WORDS (16 * KiB)

#define fails(call) assert_int_not_equal(call, CL_SUCCESS)

enum writer {
	UPDATE,
	OVERWRITE,
	FILL,
	WRITERS
};

static cl_event starve(cl_uint device, enum writer writer, cl_mem buffer, size_t at, size_t count)
{
	cl_mem input = counting_buffer(count, 0);
	cl_event event;

	if (writer == FILL)
		ok(clEnqueueFillBuffer(rig.queues[device], buffer, &(cl_uint){ STARVING }, 4,
				       4 * at, 4 * count, 0, NULL, &event));
	else
		launch(rig.queues[device], writer == UPDATE ? "add" : "set", buffer, input, at, 0,
		       count, STARVING, .event = &event);
	ok(clReleaseMemObject(input));
	return event;
}

/* Each of these calls reports its own failure, and no other. */
static void assert_unreadable(cl_mem buffer, size_t index)
{
	for (cl_uint device = 0; device < 3; device++) {
		cl_int error;

		fails(try_read(rig.queues[device], buffer, index));
		assert_null(clEnqueueMapBuffer(rig.queues[device], buffer, CL_TRUE, CL_MAP_READ,
					       4 * index, 4, 0, NULL, NULL, &error));
		fails(error);
	}
}

static void assert_all_see(cl_mem buffer, size_t at, size_t count, cl_uint first)
{
	for (cl_uint device = 3; device--;)
		assert_holds(rig.queues[device], buffer, at, count, first);
}

static void by_finish(cl_event event)
{
	refused(CL_MEM_OBJECT_ALLOCATION_FAILURE, clFinish(rig.queues[0]));
}

static void by_wait(cl_event event)
{
	refused(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &event));
}

static void by_marker(cl_event event)
{
	cl_event marker;

	ok(clEnqueueMarkerWithWaitList(rig.queues[0], 0, NULL, &marker));
	by_wait(marker);
	ok(clReleaseEvent(marker));
}

static void by_query(cl_event event)
{
	assert_true(eventually(status_of(event) == CL_MEM_OBJECT_ALLOCATION_FAILURE));
}

static void CL_CALLBACK note_status(cl_event event, cl_int status, void *noted)
{
	*(atomic_int *)noted = status;
}

static void by_callback(cl_event event)
{
	static atomic_int status;

	status = CL_QUEUED;
	ok(clSetEventCallback(event, CL_COMPLETE, note_status, &status));
	assert_true(eventually(status == CL_MEM_OBJECT_ALLOCATION_FAILURE));
}

static void check_report(void (*report)(cl_event event))
{
	for (int round = 0; round < 2 * HOLDERS * WRITERS; round++) {
		size_t words = round < HOLDERS * WRITERS ? WORDS : MANY_WORDS;
		cl_mem buffer = buffer_held_by(round % HOLDERS, words);
		cl_event event = starve(0, round / HOLDERS % WRITERS, buffer, 1, words - 2);

		assert_unreadable(buffer, 1);
		assert_unreadable(buffer, words - 2);
		assert_int_equal(word_at(rig.queues[1], buffer, words - 1), words - 1);
		report(event);
		assert_all_see(buffer, 0, words, 0);
		if (report == by_query)
			by_finish(event);
		else if (report == by_callback)
			by_wait(event);
		finish_all();
		ok(clReleaseEvent(event));
		ok(clReleaseMemObject(buffer));
	}
}

static void finish_reports(void **state)
{
	check_report(by_finish);
}

static void a_wait_for_the_event_reports(void **state)
{
	check_report(by_wait);
}

static void a_wait_for_a_later_marker_reports(void **state)
{
	check_report(by_marker);
}

static void a_status_query_reports(void **state)
{
	check_report(by_query);
}

static void a_callback_reports(void **state)
{
	check_report(by_callback);
}

static void a_blocking_call_reports_its_own_failure_alone(void **state)
{
	static const cl_uint zeros[MANY_WORDS];

	for (int round = 0; round < 2 * HOLDERS; round++) {
		size_t words = round < HOLDERS ? WORDS : MANY_WORDS;
		cl_mem buffer = buffer_held_by(round % HOLDERS, words),
		       other = counting_buffer(1, 0);
		cl_event failed = starve(2, UPDATE, other, 0, 1);

		fails(clEnqueueWriteBuffer(rig.queues[0], buffer, CL_TRUE, 0, 4 * words, zeros, 1,
					   &failed, NULL));
		assert_all_see(buffer, 0, words, 0);
		assert_unreadable(other, 0);
		by_wait(failed);
		finish_all();
		ok(clReleaseEvent(failed));
		release_memory(buffer, other);
	}
}

static void other_failures_and_other_queues_report_nothing(void **state)
{
	cl_mem buffer = counting_buffer(2, 0);
	cl_event first = starve(0, UPDATE, buffer, 0, 1), second = starve(0, UPDATE, buffer, 1, 1);

	by_wait(second);
	ok(clFinish(rig.queues[1]));
	assert_unreadable(buffer, 0);
	assert_all_see(buffer, 1, 1, 1);
	by_finish(first);
	assert_all_see(buffer, 0, 2, 0);
	release_events(first, second);
	ok(clReleaseMemObject(buffer));
}

static void an_input_with_no_room_harms_neither_itself_nor_the_output(void **state)
{
	for (enum holder holder = 0; holder < HOLDERS; holder++) {
		cl_mem input = counting_buffer(STARVING_SIZE / 4, 5);
		cl_mem output = buffer_held_by(holder, WORDS);
		cl_uint *words;

		launch(rig.queues[0], "set", output, input, .count = WORDS);
		assert_unreadable(output, 0);
		fails(clFinish(rig.queues[0]));
		assert_all_see(output, 0, WORDS, 0);
		words = map_words(rig.queues[0], input, CL_MAP_READ, 0, WORDS);
		assert_counts_from(5, words, WORDS);
		unmap(rig.queues[0], input, words);
		release_memory(input, output);
	}
}

static void an_output_with_no_room_keeps_the_hosts_bytes(void **state)
{
	cl_mem output = counting_buffer(STARVING_SIZE / 4, 5);
	cl_uint *words;

	ok(clEnqueueFillBuffer(rig.queues[0], output, "x", 1, 0, STARVING_SIZE, 0, NULL, NULL));
	assert_unreadable(output, 0);
	by_finish(NULL);
	words = map_words(rig.queues[1], output, CL_MAP_READ, 0, STARVING_SIZE / 4);
	assert_counts_from(5, words, STARVING_SIZE / 4);
	unmap(rig.queues[1], output, words);
	ok(clReleaseMemObject(output));
}

static const int orders[][3] = { { 0, 1, 2 }, { 0, 2, 1 }, { 1, 0, 2 },
				 { 1, 2, 0 }, { 2, 0, 1 }, { 2, 1, 0 } };

/* The second reads what the first writes, and the third waits for the second's event. */
static void each_output_of_a_chain_returns_with_its_own_report(void **state)
{
	for (size_t round = 0; round < HOLDERS * ARRAY_SIZE(orders); round++) {
		cl_event user = made(clCreateUserEvent, rig.context), events[3];
		const int *order = orders[round / HOLDERS];
		cl_mem outputs[3];

		for (int i = 0; i < 3; i++)
			outputs[i] = buffer_held_by((round + i) % HOLDERS, WORDS);
		events[0] = starve(0, OVERWRITE, outputs[0], 0, WORDS);
		launch(rig.queues[1], "set", outputs[1], outputs[0], .count = WORDS, .value = 1,
		       .event = &events[1]);
		ok(clEnqueueFillBuffer(rig.queues[2], outputs[2], "x", 1, 0, 4 * WORDS, 2,
				       (cl_event[]){ user, events[1] }, &events[2]));
		ok(clSetUserEventStatus(user, CL_COMPLETE));
		for (int i = 0; i < 3; i++) {
			for (int unreported = i; unreported < 3; unreported++)
				assert_unreadable(outputs[order[unreported]], 0);
			by_wait(events[order[i]]);
			assert_all_see(outputs[order[i]], 0, WORDS, 0);
		}
		finish_all();
		release_events(user, events[0], events[1], events[2]);
		release_memory(outputs[0], outputs[1], outputs[2]);
	}
}

/* Command i writes quarters i and i + 1, on one device or on three. */
static void bytes_with_several_writers_return_with_the_last_report(void **state)
{
	const size_t quarter = WORDS / 4;

	for (size_t round = 0; round < 2 * HOLDERS * ARRAY_SIZE(orders); round++) {
		const int *order = orders[round / 2 / HOLDERS];
		cl_mem buffer = buffer_held_by(round / 2 % HOLDERS, WORDS);
		unsigned int unreported = 07;
		cl_event events[3];

		for (cl_uint i = 0; i < 3; i++)
			events[i] = starve(round % 2 * i, (round / 2 + i) % WRITERS, buffer,
					   i * quarter, 2 * quarter);
		for (int i = 0; i < 3; i++) {
			by_wait(events[order[i]]);
			unreported &= ~(1u << order[i]);
			for (size_t part = 0; part < 4; part++) {
				if ((unreported | unreported << 1) >> part & 1)
					assert_unreadable(buffer, part * quarter);
				else
					assert_holds(rig.queues[i], buffer, part * quarter, quarter,
						     part * quarter);
			}
		}
		finish_all();
		release_events(events[0], events[1], events[2]);
		ok(clReleaseMemObject(buffer));
	}
}

static void bytes_overwritten_meanwhile_stay_so(void **state)
{
	for (int round = 0; round < 3 * HOLDERS; round++) {
		cl_mem buffer = buffer_held_by(round % HOLDERS, WORDS),
		       news = counting_buffer(8, 116);
		cl_command_queue queue = rig.queues[round / HOLDERS];
		cl_event event = starve(0, UPDATE, buffer, 0, WORDS);
		cl_uint written[8], *mapped;

		assert_unreadable(buffer, 0);
		count_from(108, written, 8);
		ok(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 4 * 8, sizeof(written), written, 0,
					NULL, NULL));
		launch(queue, "set", buffer, news, .to_at = 16, .count = 8);
		mapped = map_words(queue, buffer, CL_MAP_WRITE_INVALIDATE_REGION, 24, 8);
		count_from(124, mapped, 8);
		unmap(queue, buffer, mapped);
		assert_holds(queue, buffer, 8, 24, 108);
		assert_unreadable(buffer, 32);

		by_finish(event);
		assert_all_see(buffer, 0, 8, 0);
		assert_all_see(buffer, 8, 24, 108);
		assert_all_see(buffer, 32, WORDS - 32, 32);
		ok(clReleaseEvent(event));
		release_memory(buffer, news);
	}
}

static void the_old_bytes_may_still_be_in_the_making(void **state)
{
	for (cl_uint device = 0; device < 3; device++) {
		cl_mem buffer = counting_buffer(MANY_WORDS, 0);
		cl_event event;

		for (int i = 0; i < 20; i++)
			launch(rig.queues[device], "add", buffer, .count = MANY_WORDS, .value = 1);
		event = starve(0, OVERWRITE, buffer, 0, MANY_WORDS);
		by_wait(event);
		launch(rig.queues[0], "add", buffer, .count = MANY_WORDS, .value = 1);
		finish_all();
		assert_all_see(buffer, 0, MANY_WORDS, 21);
		ok(clReleaseEvent(event));
		ok(clReleaseMemObject(buffer));
	}
}

static void old_bytes_that_were_lost_do_not_return(void **state)
{
	cl_mem buffer = buffer_held_by(A_QUARTER_EACH, WORDS);
	cl_event event = starve(0, OVERWRITE, buffer, 0, WORDS);

	assert_unreadable(buffer, 0);
	lose_worker(1);
	by_finish(event);
	assert_holds(rig.queues[2], buffer, 0, WORDS / 4, 0);
	refused(CL_OUT_OF_RESOURCES, try_read(rig.queues[0], buffer, WORDS / 4));
	assert_holds(rig.queues[0], buffer, WORDS / 2, WORDS / 2, WORDS / 2);
	ok(clReleaseEvent(event));
	ok(clReleaseMemObject(buffer));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		rig_test(finish_reports),
		rig_test(a_wait_for_the_event_reports),
		rig_test(a_wait_for_a_later_marker_reports),
		rig_test(a_status_query_reports),
		rig_test(a_callback_reports),
		rig_test(a_blocking_call_reports_its_own_failure_alone),
		rig_test(other_failures_and_other_queues_report_nothing),
		rig_test(an_input_with_no_room_harms_neither_itself_nor_the_output),
		rig_test(an_output_with_no_room_keeps_the_hosts_bytes),
		rig_test(each_output_of_a_chain_returns_with_its_own_report),
		rig_test(bytes_with_several_writers_return_with_the_last_report),
		rig_test(bytes_overwritten_meanwhile_stay_so),
		rig_test(the_old_bytes_may_still_be_in_the_making),
		rig_test(old_bytes_that_were_lost_do_not_return),
	};

	return run_matching(argv[1], tests, NULL, NULL);
}
