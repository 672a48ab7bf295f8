// SPDX-License-Identifier: MIT
/* A map fetches only the bytes that changed since the host last had them. */
#include <string.h>

#include "support/rig.h"

#define WIDTH 256
#define HEIGHT 128
#define WORDS ((size_t)WIDTH * HEIGHT)
#define PADDED_WIDTH (WIDTH + 24)
#define PADDING 0xababababu

static cl_uint host[PADDED_WIDTH * HEIGHT], expected[WORDS];

static void assert_map_fetches(size_t fetched_words, cl_uint device, cl_mem buffer, size_t at,
			       size_t count, const cl_uint *values)
{
	cl_ulong sent = all_bytes_sent(), received = all_bytes_received();
	cl_uint *words = map_words(rig.queues[device], buffer, CL_MAP_READ, at, count);

	assert_memory_equal(words, values, 4 * count);
	unmap(rig.queues[device], buffer, words);
	assert_int_equal(all_bytes_sent() - sent, 4 * fetched_words);
	assert_int_equal(all_bytes_received(), received);
}

static void add_one(cl_uint device, cl_mem buffer, size_t at, size_t count)
{
	launch(rig.queues[device], "add", buffer, .to_at = at, .count = count, .value = 1);
	for (size_t i = at; i < at + count; i++)
		expected[i]++;
	finish_all();
}

static void check_buffer(cl_mem_flags flags)
{
	cl_mem buffer, view;
	cl_uint *words;

	count_from(0, host, WORDS);
	count_from(0, expected, WORDS);
	buffer = made(clCreateBuffer, rig.context, flags, 4 * WORDS, host);
	view = sub_buffer(buffer, 4 * KiB, 4 * KiB);
	assert_map_fetches(0, 0, buffer, 0, WORDS, expected);

	add_one(1, buffer, 0, WORDS);
	assert_map_fetches(100, 1, buffer, 50, 100, expected + 50);
	assert_map_fetches(KiB, 0, view, 0, KiB, expected + KiB);
	assert_map_fetches(WORDS - KiB - 100, 2, buffer, 0, WORDS, expected);
	for (cl_uint device = 0; device < 3; device++)
		assert_map_fetches(0, device, buffer, 0, WORDS, expected);

	add_one(0, buffer, 7, 1);
	add_one(2, buffer, 2 * KiB - 5, 10);
	assert_map_fetches(5, 1, view, 0, KiB, expected + KiB);
	assert_map_fetches(6, 1, buffer, 0, WORDS, expected);

	/* The host has what it wrote itself. */
	add_one(1, buffer, 0, 64);
	words = map_words(rig.queues[0], buffer, CL_MAP_WRITE_INVALIDATE_REGION, 0, 48);
	count_from(500, words, 48);
	count_from(500, expected, 48);
	unmap(rig.queues[0], buffer, words);
	assert_map_fetches(16, 2, buffer, 0, WORDS, expected);
	release_memory(view, buffer);
}

static void of_a_buffer(void **state)
{
	check_buffer(CL_MEM_COPY_HOST_PTR);
	check_buffer(CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR);
}

static void of_a_buffer_in_the_programs_memory(void **state)
{
	check_buffer(CL_MEM_USE_HOST_PTR);
}

static void maps_in_flight_share_one_fetch(void **state)
{
	cl_mem buffer = buffer_held_by(SECOND_DEVICE, WORDS);
	cl_ulong sent = all_bytes_sent();
	cl_event events[3];
	cl_uint *words[3];

	for (int i = 0; i < 3; i++)
		words[i] = made(clEnqueueMapBuffer, rig.queues[i], buffer, CL_FALSE, CL_MAP_READ, 0,
				4 * WORDS, 0, NULL, &events[i]);
	for (int i = 3; i--;) {
		ok(clWaitForEvents(1, &events[i]));
		assert_counts_from(0, words[i], WORDS);
		unmap(rig.queues[i], buffer, words[i]);
		ok(clReleaseEvent(events[i]));
	}
	assert_int_equal(all_bytes_sent() - sent, 4 * WORDS);
	ok(clReleaseMemObject(buffer));
}

struct area {
	size_t x, y, width, height;
};

#define ORIGIN(area) ((size_t[]){ (area).x, (area).y, 0 })
#define REGION(area) ((size_t[]){ (area).width, (area).height, 1 })

static void paint(cl_uint device, cl_mem image, struct area area, cl_uint shade)
{
	ok(clEnqueueFillImage(rig.queues[device], image, (cl_uint[]){ shade, 0, 0, 0 },
			      ORIGIN(area), REGION(area), 0, NULL, NULL));
	for (size_t y = area.y; y < area.y + area.height; y++)
		for (size_t x = area.x; x < area.x + area.width; x++)
			expected[y * WIDTH + x] = shade;
	finish_all();
}

static void assert_image_map_fetches(size_t pixels, cl_mem image, struct area area)
{
	cl_ulong sent = all_bytes_sent();
	size_t pitch = 0;
	char *rows = made(clEnqueueMapImage, rig.queues[0], image, CL_TRUE, CL_MAP_READ,
			  ORIGIN(area), REGION(area), &pitch, NULL, 0, NULL, NULL);

	for (size_t y = 0; y < area.height; y++)
		assert_memory_equal(rows + y * pitch, &expected[(area.y + y) * WIDTH + area.x],
				    4 * area.width);
	unmap(rig.queues[0], image, rows);
	assert_int_equal(all_bytes_sent() - sent, 4 * pixels);
}

static void check_image(cl_mem_flags flags, size_t host_width)
{
	const struct area all = { 0, 0, WIDTH, HEIGHT };
	cl_mem image;

	memset(host, PADDING & 0xff, sizeof(host));
	count_from(0, expected, WORDS);
	for (size_t y = 0; y < HEIGHT; y++)
		count_from(y * WIDTH, &host[y * host_width], WIDTH);
	image = image_of(WIDTH, HEIGHT, flags, 4 * host_width, host);
	assert_image_map_fetches(0, image, all);

	paint(1, image, (struct area){ 10, 20, 30, 40 }, 1);
	paint(2, image, (struct area){ 0, 100, WIDTH, 3 }, 2);
	assert_image_map_fetches(200, image, (struct area){ 30, 40, 100, 50 });
	assert_image_map_fetches(30 * 40 - 200 + 3 * WIDTH, image, all);
	assert_image_map_fetches(0, image, all);

	paint(0, image, all, 3);
	assert_image_map_fetches(WORDS, image, all);
	assert_image_map_fetches(0, image, all);
	for (size_t y = 0; y < HEIGHT; y++)
		for (size_t x = WIDTH; x < host_width; x++)
			assert_int_equal(host[y * host_width + x], PADDING);
	ok(clReleaseMemObject(image));
}

static void of_an_image(void **state)
{
	check_image(CL_MEM_COPY_HOST_PTR, WIDTH);
	check_image(CL_MEM_COPY_HOST_PTR, PADDED_WIDTH);
}

static void of_an_image_in_the_programs_memory(void **state)
{
	check_image(CL_MEM_USE_HOST_PTR, WIDTH);
	check_image(CL_MEM_USE_HOST_PTR, PADDED_WIDTH);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(of_a_buffer),
		cmocka_unit_test(of_a_buffer_in_the_programs_memory),
		cmocka_unit_test(maps_in_flight_share_one_fetch),
		cmocka_unit_test(of_an_image),
		cmocka_unit_test(of_an_image_in_the_programs_memory),
	};

	return run_matching(argv[1], tests, rig_open, rig_close);
}
