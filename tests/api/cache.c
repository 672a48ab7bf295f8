// SPDX-License-Identifier: MIT
/*
 * Usage: cache [MIB [PATTERN]]
 *
 * Of the bytes that workers hold, the application keeps no more than SNUCL_HOST_CACHE allows.
 * MIB is the limit to expect of the environment. Without it, the test sets one.
 */
#include <stdlib.h>

#include "support/resident.h"

/* For the library's own needs, such as the ring to a worker of the same node. */
#define SLACK (12 * MiB)
/* Ends in the midst of a block. */
#define EXCESS (2 * SLACK + 4 * KiB)

static size_t limit, words, baseline;

static int measure_baseline(void **state)
{
	cl_mem buffer = counting_buffer(MiB / 4, 0);

	for (cl_uint device = 0; device < 3; device++) {
		launch(rig.queues[device], "add", buffer, .count = MiB / 4);
		assert_holds(rig.queues[device], buffer, 0, MiB / 4, 0);
	}
	finish_all();
	ok(clReleaseMemObject(buffer));
	baseline = resident_now();
	return 0;
}

/* Makes no call to the library, which must shrink by itself. */
static void await_at_most(size_t size)
{
	if (!is_sanitized() && !eventually(resident_now() <= baseline + size + SLACK))
		fail_msg("%zu MiB stay", (resident_now() - baseline) / MiB);
}

static void check_and_release(cl_mem buffer, size_t count, cl_uint first)
{
	cl_uint *mapped = map_words(rig.queues[2], buffer, CL_MAP_READ, 0, count);

	assert_counts_from(first, mapped, count);
	unmap(rig.queues[2], buffer, mapped);
	ok(clReleaseMemObject(buffer));
}

/* The contents were checked, but not the size. */
static void skip_if_sanitized(void)
{
	if (is_sanitized())
		skip();
}

static cl_mem filled_by_a_map(size_t count)
{
	cl_mem buffer = buffer_of(4 * count);
	cl_uint *mapped =
		map_words(rig.queues[0], buffer, CL_MAP_WRITE_INVALIDATE_REGION, 0, count);

	count_from(0, mapped, count);
	unmap(rig.queues[0], buffer, mapped);
	return buffer;
}

static void what_a_map_filled_goes(void **state)
{
	cl_mem buffer = filled_by_a_map(words);

	migrate(rig.queues[1], buffer);
	await_at_most(limit);
	check_and_release(buffer, words, 0);
	skip_if_sanitized();
}

static void what_a_kernel_overwrote_goes(void **state)
{
	cl_mem buffer = counting_buffer(words, 0);

	launch(rig.queues[0], "add", buffer, .count = words, .value = 1);
	finish_all();
	await_at_most(limit);
	check_and_release(buffer, words, 1);
	skip_if_sanitized();
}

static void the_limit_is_for_all_buffers_together(void **state)
{
	cl_mem buffers[6];
	size_t each = words / ARRAY_SIZE(buffers);

	for (size_t i = 0; i < ARRAY_SIZE(buffers); i++) {
		buffers[i] = counting_buffer(each, i);
		migrate(rig.queues[i % 3], buffers[i]);
	}
	await_at_most(limit);
	for (size_t i = 0; i < ARRAY_SIZE(buffers); i++)
		check_and_release(buffers[i], each, i);
	skip_if_sanitized();
}

static void an_image_goes(void **state)
{
	const size_t width = 2 * KiB, height = words / width, origin[3] = {};
	cl_uint *pixels = malloc(4 * words);
	size_t pitch = 0;
	cl_mem image;

	count_from(0, pixels, words);
	image = image_of(width, height, CL_MEM_COPY_HOST_PTR, 0, pixels);
	free(pixels);
	migrate(rig.queues[1], image);
	await_at_most(limit);
	pixels = made(clEnqueueMapImage, rig.queues[0], image, CL_TRUE, CL_MAP_READ, origin,
		      (size_t[]){ width, height, 1 }, &pitch, NULL, 0, NULL, NULL);
	for (size_t y = 0; y < height; y++)
		assert_counts_from(y * width, pixels + y * pitch / 4, width);
	unmap(rig.queues[0], image, pixels);
	ok(clReleaseMemObject(image));
	skip_if_sanitized();
}

static void mapped_bytes_stay_until_their_last_unmap(void **state)
{
	cl_mem buffer = buffer_held_by(SECOND_DEVICE, words);
	cl_uint *all = map_words(rig.queues[0], buffer, CL_MAP_READ, 0, words), *parts[3];
	const size_t starts[] = { 0, MiB / 2 - 5, words - 10 };

	for (int i = 0; i < 3; i++)
		parts[i] = map_words(rig.queues[i], buffer, CL_MAP_READ, starts[i], 10);
	assert_counts_from(0, all, words);
	unmap(rig.queues[0], buffer, all);
	await_at_most(limit + 6 * MiB);
	for (int i = 0; i < 3; i++) {
		assert_counts_from(starts[i], parts[i], 10);
		unmap(rig.queues[i], buffer, parts[i]);
	}
	check_and_release(buffer, words, 0);
	skip_if_sanitized();
}

static void bytes_that_only_the_host_has_stay(void **state)
{
	cl_mem alone = counting_buffer(words, 5), almost = counting_buffer(words, 0);
	cl_uint *mapped;

	/* No worker gets the first word, nor one in the midst of a block. */
	launch(rig.queues[0], "add", almost, .to_at = 1, .count = MiB + 6);
	launch(rig.queues[1], "add", almost, .to_at = MiB + 8, .count = words - MiB - 8);
	finish_all();
	await_at_most(4 * words + limit + 4 * MiB);
	mapped = map_words(rig.queues[0], alone, CL_MAP_READ, 0, words);
	assert_counts_from(5, mapped, words);
	unmap(rig.queues[0], alone, mapped);
	check_and_release(almost, words, 0);
	ok(clReleaseMemObject(alone));
	skip_if_sanitized();
}

static void the_programs_own_memory_stays(void **state)
{
	cl_uint *own = aligned_alloc(2 * MiB, ALIGN_UP(4 * words, 2 * MiB));
	cl_mem buffer, other;

	count_from(0, own, words);
	buffer = made(clCreateBuffer, rig.context, CL_MEM_USE_HOST_PTR, 4 * words, own);
	migrate(rig.queues[0], buffer);
	other = buffer_held_by(SECOND_DEVICE, words);
	await_at_most(4 * words + limit);
	assert_counts_from(0, own, words);
	release_memory(buffer, other);
	free(own);
	skip_if_sanitized();
}

static void what_fits_is_not_fetched_again(void **state)
{
	size_t count = limit / 4 * 3 / 4;
	cl_ulong sent;
	cl_mem buffer;

	buffer = filled_by_a_map(count);
	migrate(rig.queues[1], buffer);
	sent = all_bytes_sent();
	check_and_release(buffer, count, 0);
	assert_int_equal(all_bytes_sent(), sent);
}

#define test(function) cmocka_unit_test_setup(function, measure_baseline)

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		test(what_a_map_filled_goes),
		test(what_a_kernel_overwrote_goes),
		test(the_limit_is_for_all_buffers_together),
		test(an_image_goes),
		test(mapped_bytes_stay_until_their_last_unmap),
		test(bytes_that_only_the_host_has_stay),
		test(the_programs_own_memory_stays),
		test(what_fits_is_not_fetched_again),
	};
	const char *mebibytes = argc > 1 ? argv[1] : "8";

	if (argc == 1)
		setenv("SNUCL_HOST_CACHE", mebibytes, 1);
	limit = strtoull(mebibytes, NULL, 10) * MiB;
	words = (limit + EXCESS) / sizeof(cl_uint);
	if (!limit)
		cmocka_set_skip_filter("what_fits_*");
	return run_matching(argc > 2 ? argv[2] : NULL, tests, rig_open, rig_close);
}
