// SPDX-License-Identifier: MIT
/*
 * Usage: transfers [MIB]
 *
 * Large transfers to and from all devices at once arrive whole.
 */
#include <stdlib.h>
#include <string.h>

#include "support/thread.h"

/* In words. No piece of a transfer ends with a row. */
#define WIDTH 1001
#define HOST_PITCH 1013
#define DEVICE_PITCH 1500
#define SLICES 2

#define STREAMS 6
#define UNTOUCHED 0xffffffffu

/* More than a link has granted at a time. */
static size_t size = 17 * MiB, rows;

/* Rows that go to a buffer and come back. */
static struct stream {
	cl_command_queue writer, reader;
	cl_mem buffer;
	bool as_rectangle;
	cl_uint first, *sent, *received;
} streams[STREAMS];

static size_t host_pitch(const struct stream *stream)
{
	return stream->as_rectangle ? HOST_PITCH : WIDTH;
}

/* The later streams read through the next device's queue. */
static void prepare(struct stream *stream, bool as_rectangle)
{
	size_t index = stream - streams, host_size = 4 * (rows * HOST_PITCH + 1);

	*stream = (struct stream){
		.writer = rig.queues[index % 3],
		.reader = rig.queues[(index + index / 3) % 3],
		.buffer = buffer_of(4 * rows * (as_rectangle ? DEVICE_PITCH : WIDTH)),
		.as_rectangle = as_rectangle,
		.first = index << 28,
		.sent = calloc(1, host_size),
		.received = memset(malloc(host_size), UNTOUCHED & 0xff, host_size),
	};
	for (size_t row = 0; row < rows; row++)
		count_from(stream->first + row * WIDTH, stream->sent + row * host_pitch(stream),
			   WIDTH);
}

static void start(const struct stream *stream, cl_bool blocking)
{
	const size_t origin[3] = {}, region[] = { 4 * WIDTH, rows / SLICES, SLICES };
	cl_event written;

	if (stream->as_rectangle) {
		ok(clEnqueueWriteBufferRect(stream->writer, stream->buffer, blocking, origin,
					    origin, region, 4 * DEVICE_PITCH, 0, 4 * HOST_PITCH, 0,
					    stream->sent, 0, NULL, &written));
		ok(clEnqueueReadBufferRect(stream->reader, stream->buffer, blocking, origin, origin,
					   region, 4 * DEVICE_PITCH, 0, 4 * HOST_PITCH, 0,
					   stream->received, 1, &written, NULL));
	} else {
		ok(clEnqueueWriteBuffer(stream->writer, stream->buffer, blocking, 0,
					4 * rows * WIDTH, stream->sent, 0, NULL, &written));
		ok(clEnqueueReadBuffer(stream->reader, stream->buffer, blocking, 0,
				       4 * rows * WIDTH, stream->received, 1, &written, NULL));
	}
	ok(clReleaseEvent(written));
}

static void check_and_free(const struct stream *stream)
{
	for (size_t row = 0; row < rows; row++) {
		const cl_uint *words = stream->received + row * host_pitch(stream);

		assert_counts_from(stream->first + row * WIDTH, words, WIDTH);
		for (size_t i = WIDTH; i < host_pitch(stream); i++)
			assert_int_equal(words[i], UNTOUCHED);
	}
	assert_int_equal(stream->received[rows * host_pitch(stream)], UNTOUCHED);
	ok(clReleaseMemObject(stream->buffer));
	free(stream->sent);
	free(stream->received);
}

static void from_one_thread(void **state)
{
	for (size_t i = 0; i < STREAMS; i++)
		prepare(&streams[i], i % 2);
	for (size_t i = 0; i < STREAMS; i++)
		start(&streams[i], CL_FALSE);
	finish_all();
	for (size_t i = 0; i < STREAMS; i++)
		check_and_free(&streams[i]);
}

static cl_int run_blocking(void *stream)
{
	start(stream, CL_TRUE);
	return CL_SUCCESS;
}

static void from_several_threads(void **state)
{
	struct thread threads[STREAMS];

	for (size_t i = 0; i < STREAMS; i++)
		prepare(&streams[i], !(i % 2));
	for (size_t i = 0; i < STREAMS; i++)
		thread_start(&threads[i], run_blocking, &streams[i]);
	for (size_t i = 0; i < STREAMS; i++)
		ok(thread_join(&threads[i]));
	for (size_t i = 0; i < STREAMS; i++)
		check_and_free(&streams[i]);
}

static void one_read_gathers_from_every_holder(void **state)
{
	size_t words = rows * WIDTH;
	cl_mem buffer = buffer_held_by(A_QUARTER_EACH, words);

	assert_holds(rig.queues[0], buffer, 0, words, 0);
	ok(clReleaseMemObject(buffer));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(from_one_thread),
		cmocka_unit_test(from_several_threads),
		cmocka_unit_test(one_read_gathers_from_every_holder),
	};

	if (argc > 1)
		size = strtoull(argv[1], NULL, 10) * MiB;
	rows = ALIGN_UP(size / 4 / WIDTH, SLICES);
	return cmocka_run_group_tests(tests, rig_open, rig_close);
}
