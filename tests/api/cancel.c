// SPDX-License-Identifier: MIT
/* A command that a user event cancels, or that its enqueue refuses, changes no byte. */
#include <string.h>

#include "support/rig.h"

#define WIDTH 128
/* Too many to travel with a command. */
#define MANY_WORDS (16 * KiB)

enum writer {
	UPDATE,
	OVERWRITE,
	FILL,
	WRITE,
	WRITE_RECTANGLE,
	COPY,
	COPY_FROM_IMAGE,
	DISCARD,
	WRITERS
};

static const cl_uint zeros[MANY_WORDS];

static cl_int try_writer(enum writer writer, cl_mem buffer, size_t words, cl_uint count,
			 const cl_event *waits, cl_event *event)
{
	const size_t origin[3] = {}, size = words * sizeof(cl_uint), rows = words / WIDTH;
	cl_command_queue queue = rig.queues[0];
	cl_mem source = writer == COPY_FROM_IMAGE ?
				image_of(WIDTH, rows, CL_MEM_COPY_HOST_PTR, 0, (void *)zeros) :
				counting_buffer(words, 1000);
	cl_int error;

	if (writer <= OVERWRITE)
		error = try_launch(queue,
				   &(struct work){ writer == UPDATE ? "add" : "set", buffer, source,
						   0, 0, words, 1, count, waits, event });
	else if (writer == FILL)
		error = clEnqueueFillBuffer(queue, buffer, "x", 1, 0, size, count, waits, event);
	else if (writer == WRITE)
		error = clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, size, zeros, count, waits,
					     event);
	else if (writer == WRITE_RECTANGLE)
		error = clEnqueueWriteBufferRect(queue, buffer, CL_FALSE, origin, origin,
						 (size_t[]){ 3 * WIDTH, rows, 1 }, 4 * WIDTH, 0, 0,
						 0, zeros, count, waits, event);
	else if (writer == COPY)
		error = clEnqueueCopyBuffer(queue, source, buffer, 0, 0, size, count, waits, event);
	else if (writer == COPY_FROM_IMAGE)
		error = clEnqueueCopyImageToBuffer(queue, source, buffer, origin,
						   (size_t[]){ WIDTH, rows, 1 }, 0, count, waits,
						   event);
	else
		error = clEnqueueMigrateMemObjects(queue, 1, &buffer,
						   CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, count,
						   waits, event);
	ok(clReleaseMemObject(source));
	return error;
}

static void cancel(cl_event user)
{
	ok(clSetUserEventStatus(user, -1));
	ok(clReleaseEvent(user));
}

static void assert_cancelled(cl_event event)
{
	refused(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &event));
	ok(clReleaseEvent(event));
}

static void assert_unchanged(cl_mem buffer, size_t words)
{
	for (cl_uint device = 0; device < 3; device++)
		assert_holds(rig.queues[device], buffer, 0, words, 0);
	finish_all();
	ok(clReleaseMemObject(buffer));
}

/* Nobody has heard of the failure when the bytes are read. */
static void a_cancelled_writer_changes_nothing(void **state)
{
	for (int round = 0; round < 2 * HOLDERS * WRITERS; round++) {
		size_t words = round < HOLDERS * WRITERS ? 2 * WIDTH : MANY_WORDS;
		cl_mem buffer = buffer_held_by(round % HOLDERS, words);
		cl_event user = made(clCreateUserEvent, rig.context), event;

		ok(try_writer(round / HOLDERS % WRITERS, buffer, words, 1, &user, &event));
		cancel(user);
		assert_unchanged(buffer, words);
		assert_cancelled(event);
	}
}

/* The second waits for the first, and the third comes when both have failed. */
static void nor_do_the_writers_that_wait_for_it(void **state)
{
	for (enum writer writer = 0; writer < WRITERS; writer++) {
		cl_mem buffer = buffer_held_by(A_QUARTER_EACH, MANY_WORDS);
		cl_event user = made(clCreateUserEvent, rig.context), events[3];

		launch(rig.queues[1], "add", buffer, .count = MANY_WORDS, .value = 1,
		       .wait_count = 1, .wait_list = &user, .event = &events[0]);
		ok(try_writer(writer, buffer, MANY_WORDS, 1, &events[0], &events[1]));
		cancel(user);
		assert_int_equal(word_at(rig.queues[0], buffer, 1), 1);
		ok(try_writer(writer, buffer, MANY_WORDS, 1, &events[1], &events[2]));
		assert_unchanged(buffer, MANY_WORDS);
		for (int i = 0; i < 3; i++)
			assert_cancelled(events[i]);
	}
}

static void a_refused_writer_changes_nothing(void **state)
{
	for (enum writer writer = 0; writer < WRITERS; writer++) {
		cl_mem buffer = buffer_held_by(A_QUARTER_EACH, MANY_WORDS);

		refused(CL_INVALID_EVENT_WAIT_LIST,
			try_writer(writer, buffer, MANY_WORDS, 1, NULL, NULL));
		assert_unchanged(buffer, MANY_WORDS);
	}
}

static void a_cancelled_read_leaves_host_memory_alone(void **state)
{
	static cl_uint words[MANY_WORDS];

	for (enum holder holder = 0; holder < HOLDERS; holder++) {
		cl_mem buffer = buffer_held_by(holder, MANY_WORDS);
		cl_event user = made(clCreateUserEvent, rig.context), event;

		ok(clEnqueueReadBuffer(rig.queues[0], buffer, CL_FALSE, 0, sizeof(words), words, 1,
				       &user, &event));
		cancel(user);
		assert_cancelled(event);
		assert_unchanged(buffer, MANY_WORDS);
		assert_memory_equal(words, zeros, sizeof(words));
	}
}

static const cl_map_flags writing[] = { CL_MAP_READ | CL_MAP_WRITE, CL_MAP_WRITE,
					CL_MAP_WRITE_INVALIDATE_REGION };

/* The unmap is enqueued before the map is cancelled, or after. */
static void the_unmap_of_a_cancelled_map_changes_nothing(void **state)
{
	for (size_t round = 0; round < 2 * HOLDERS * ARRAY_SIZE(writing); round++) {
		cl_mem buffer = buffer_held_by(round / 2 % HOLDERS, MANY_WORDS);
		cl_event user = made(clCreateUserEvent, rig.context), mapped, unmapped;
		void *pointer =
			made(clEnqueueMapBuffer, rig.queues[0], buffer, CL_FALSE,
			     writing[round / 2 / HOLDERS], 0, 4 * MANY_WORDS, 1, &user, &mapped);

		if (round % 2)
			cancel(user);
		ok(clEnqueueUnmapMemObject(rig.queues[0], buffer, pointer, 0, NULL, &unmapped));
		if (!(round % 2))
			cancel(user);
		ok(clWaitForEvents(1, &unmapped));
		ok(clReleaseEvent(unmapped));
		assert_unchanged(buffer, MANY_WORDS);
		assert_cancelled(mapped);
	}
}

static void nor_does_that_of_an_image(void **state)
{
	const size_t origin[3] = {}, region[] = { WIDTH, MANY_WORDS / WIDTH, 1 };
	static cl_uint host[MANY_WORDS];

	for (size_t round = 0; round < 2 * ARRAY_SIZE(writing); round++) {
		cl_mem buffer = counting_buffer(MANY_WORDS, 0), copy = buffer_of(sizeof(host));
		cl_mem image = image_of(region[0], region[1],
					round % 2 ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR, 0,
					memset(host, 0, sizeof(host)));
		cl_event user = made(clCreateUserEvent, rig.context), mapped;
		size_t pitch;
		void *pointer;

		ok(clEnqueueCopyBufferToImage(rig.queues[1], buffer, image, 0, origin, region, 0,
					      NULL, NULL));
		finish_all();
		pointer = made(clEnqueueMapImage, rig.queues[0], image, CL_FALSE,
			       writing[round / 2], origin, region, &pitch, NULL, 1, &user, &mapped);
		cancel(user);
		assert_cancelled(mapped);
		unmap(rig.queues[0], image, pointer);
		ok(clEnqueueCopyImageToBuffer(rig.queues[0], image, copy, origin, region, 0, 0,
					      NULL, NULL));
		assert_unchanged(copy, MANY_WORDS);
		release_memory(buffer, image);
	}
}

static void a_cancelled_unmap_leaves_the_bytes_of_a_device(void **state)
{
	static const enum holder holders[] = { FIRST_DEVICE, SECOND_DEVICE,
					       HOST_AND_SECOND_DEVICE };

	for (size_t round = 0; round < ARRAY_SIZE(holders) * ARRAY_SIZE(writing); round++) {
		cl_mem buffer = buffer_held_by(holders[round / ARRAY_SIZE(writing)], MANY_WORDS);
		cl_uint *words = map_words(rig.queues[0], buffer,
					   writing[round % ARRAY_SIZE(writing)], 0, MANY_WORDS);
		cl_event user = made(clCreateUserEvent, rig.context), event;

		count_from(1000, words, MANY_WORDS);
		ok(clEnqueueUnmapMemObject(rig.queues[0], buffer, words, 1, &user, &event));
		cancel(user);
		assert_unchanged(buffer, MANY_WORDS);
		assert_cancelled(event);
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		rig_test(a_cancelled_writer_changes_nothing),
		rig_test(nor_do_the_writers_that_wait_for_it),
		rig_test(a_refused_writer_changes_nothing),
		rig_test(a_cancelled_read_leaves_host_memory_alone),
		rig_test(the_unmap_of_a_cancelled_map_changes_nothing),
		rig_test(nor_does_that_of_an_image),
		rig_test(a_cancelled_unmap_leaves_the_bytes_of_a_device),
	};

	return run_matching(argv[1], tests, NULL, NULL);
}
