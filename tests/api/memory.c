// SPDX-License-Identifier: MIT
/* Buffers, images and maps: lifetimes, errors and extremes. model.c checks their contents. */
#include <sys/mman.h>

#include "support/rig.h"

static void bad_buffers_are_refused(void **state)
{
	cl_ulong largest =
		info(cl_ulong, clGetDeviceInfo, rig.devices[0], CL_DEVICE_MAX_MEM_ALLOC_SIZE);
	cl_mem buffer = made(clCreateBuffer, rig.context, CL_MEM_HOST_READ_ONLY, KiB, NULL);
	char bytes[8] = {};

	not_made(CL_INVALID_BUFFER_SIZE, clCreateBuffer, rig.context, 0, 0, NULL);
	not_made(CL_INVALID_BUFFER_SIZE, clCreateBuffer, rig.context, 0, 4 * largest, NULL);
	not_made(CL_INVALID_HOST_PTR, clCreateBuffer, rig.context, 0, 8, bytes);
	not_made(CL_INVALID_VALUE, clCreateBuffer, rig.context,
		 CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 8, NULL);
	not_made(CL_MISALIGNED_SUB_BUFFER_OFFSET, clCreateSubBuffer, buffer, 0,
		 CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){ 1, 8 });
	refused(CL_INVALID_OPERATION,
		clEnqueueWriteBuffer(rig.queues[0], buffer, CL_TRUE, 0, 8, bytes, 0, NULL, NULL));
	refused(CL_INVALID_VALUE, clEnqueueReadBuffer(rig.queues[0], buffer, CL_TRUE, SIZE_MAX - 3,
						      8, bytes, 0, NULL, NULL));
	refused(CL_MEM_COPY_OVERLAP,
		clEnqueueCopyBuffer(rig.queues[0], buffer, buffer, 0, 4, 8, 0, NULL, NULL));
	refused(CL_INVALID_VALUE,
		clEnqueueUnmapMemObject(rig.queues[0], buffer, bytes, 0, NULL, NULL));
	ok(clReleaseMemObject(buffer));
}

static void a_host_pointer_is_what_gets_mapped(void **state)
{
	cl_uint words[256] = { [200] = 7 };
	cl_mem buffer =
		made(clCreateBuffer, rig.context, CL_MEM_USE_HOST_PTR, sizeof(words), words);
	cl_uint *mapped;

	launch(rig.queues[1], "add", buffer, .count = 256, .value = 5);
	finish_all();
	mapped = made(clEnqueueMapBuffer, rig.queues[2], buffer, CL_TRUE,
		      CL_MAP_READ | CL_MAP_WRITE, 512, 512, 0, NULL, NULL);
	assert_ptr_equal(mapped, words + 128);
	assert_int_equal(words[200], 12);
	assert_int_equal(info(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 1);
	words[200] = 100;
	ok(clEnqueueUnmapMemObject(rig.queues[2], buffer, mapped, 0, NULL, NULL));
	finish_all();
	assert_int_equal(word_at(rig.queues[0], buffer, 200), 100);
	ok(clReleaseMemObject(buffer));
}

static void CL_CALLBACK add_digit(cl_mem buffer, void *digit)
{
	static int number;

	number = 10 * number + *(int *)digit;
	*(int *)digit = number;
}

static void a_buffer_outlives_its_views_and_commands(void **state)
{
	cl_mem buffer = counting_buffer(KiB, 0), out = buffer_of(4);
	cl_mem view = made(clCreateSubBuffer, buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
			   &(cl_buffer_region){ KiB, KiB });
	cl_event gate = made(clCreateUserEvent, rig.context);
	static int digits[2] = { 1, 2 };

	ok(clSetMemObjectDestructorCallback(buffer, add_digit, &digits[0]));
	ok(clSetMemObjectDestructorCallback(buffer, add_digit, &digits[1]));
	ok(clRetainMemObject(buffer));
	launch(rig.queues[0], "set", out, view, .count = 1, .wait_count = 1, .wait_list = &gate);
	ok(clReleaseMemObject(buffer));
	ok(clReleaseMemObject(view));
	ok(clSetUserEventStatus(gate, CL_COMPLETE));
	assert_int_equal(word_at(rig.queues[0], out, 0), 256);
	assert_int_equal(digits[0], 1);
	ok(clReleaseMemObject(buffer));
	assert_int_equal(digits[0], 21);
	ok(clReleaseMemObject(out));
	ok(clReleaseEvent(gate));
}

static void every_image_type_moves_between_nodes(void **state)
{
	static const cl_image_desc descs[] = {
		{ CL_MEM_OBJECT_IMAGE1D, .image_width = 240 },
		{ CL_MEM_OBJECT_IMAGE1D_ARRAY, 24, .image_array_size = 10 },
		{ CL_MEM_OBJECT_IMAGE2D, 24, .image_height = 10 },
		{ CL_MEM_OBJECT_IMAGE2D_ARRAY, 8, 6, .image_array_size = 5 },
		{ CL_MEM_OBJECT_IMAGE3D, 8, 6, .image_depth = 5 },
	};
	static const size_t regions[][3] = {
		{ 240, 1, 1 }, { 24, 10, 1 }, { 24, 10, 1 }, { 8, 6, 5 }, { 8, 6, 5 }
	};
	cl_mem source = counting_buffer(240, 9);

	for (size_t i = 0; i < ARRAY_SIZE(descs); i++) {
		cl_mem image =
			made(clCreateImage, rig.context, 0,
			     &(cl_image_format){ CL_RGBA, CL_UNSIGNED_INT8 }, &descs[i], NULL);
		size_t last[3] = { regions[i][0] - 1, regions[i][1] - 1, regions[i][2] - 1 };
		cl_uint pixels[240];

		ok(clEnqueueCopyBufferToImage(rig.queues[0], source, image, 0, (size_t[3]){},
					      regions[i], 0, NULL, NULL));
		finish_all();
		ok(clEnqueueWriteImage(rig.queues[1], image, CL_TRUE, last, (size_t[]){ 1, 1, 1 },
				       0, 0, &(cl_uint){ 1 }, 0, NULL, NULL));
		ok(clEnqueueReadImage(rig.queues[2], image, CL_TRUE, (size_t[3]){}, regions[i], 0,
				      0, pixels, 0, NULL, NULL));
		for (cl_uint k = 0; k < 240; k++)
			assert_int_equal(pixels[k], k == 239 ? 1 : 9 + k);
		ok(clReleaseMemObject(image));
	}
	ok(clReleaseMemObject(source));
}

static void a_kernel_samples_an_image_of_a_buffer(void **state)
{
	cl_program program = build(
		"kernel void peek(global uint *to, image1d_buffer_t line, image2d_t plane, sampler_t how) {\n"
		"	*to = read_imageui(line, 3).x + read_imageui(plane, how, (int2)(9, 9)).x; }",
		NULL);
	const cl_image_format format = { CL_RGBA, CL_UNSIGNED_INT32 };
	cl_uint pixels[16] = { [12] = 1000 };
	cl_mem buffer = counting_buffer(64, 0), out = buffer_of(4);
	cl_mem line =
		made(clCreateImage, rig.context, 0, &format,
		     &(cl_image_desc){ CL_MEM_OBJECT_IMAGE1D_BUFFER, 16, .buffer = buffer }, NULL);
	cl_mem plane =
		made(clCreateImage2D, rig.context, CL_MEM_COPY_HOST_PTR, &format, 2, 2, 0, pixels);
	cl_sampler sampler = made(clCreateSampler, rig.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE,
				  CL_FILTER_NEAREST);
	cl_kernel kernel = made(clCreateKernel, program, "peek");
	void *arguments[] = { out, line, plane, sampler };

	launch(rig.queues[0], "add", buffer, .count = 64, .value = 100);
	finish_all();
	for (cl_uint i = 0; i < ARRAY_SIZE(arguments); i++)
		ok(clSetKernelArg(kernel, i, sizeof(void *), &arguments[i]));
	ok(clEnqueueTask(rig.queues[1], kernel, 0, NULL, NULL));
	assert_int_equal(word_at(rig.queues[1], out, 0), 1112);
	for (int i = 0; i < 3; i++)
		ok(clReleaseMemObject(arguments[i]));
	ok(clReleaseMemObject(buffer));
	ok(clReleaseSampler(sampler));
	ok(clReleaseKernel(kernel));
	ok(clReleaseProgram(program));
}

/* PoCL takes some of these for overlaps, depending on how their origins are spelled. */
static void rectangles_are_copied_within_a_buffer(void **state)
{
	enum {
		WORDS = 1024,
		VIEW = 256,
		ROW = 8,
		ROWS = 2,
		SLICES = 3
	};
	const size_t word = sizeof(cl_uint), region[] = { 3 * word, ROWS, SLICES };

	for (size_t from = 0; from <= VIEW; from += VIEW) {
		for (size_t slice = 0; slice < 2; slice++) {
			cl_mem buffer = counting_buffer(WORDS, 0), view = buffer;
			cl_uint got[WORDS], expected[WORDS];

			if (from)
				view = made(clCreateSubBuffer, buffer, 0,
					    CL_BUFFER_CREATE_TYPE_REGION,
					    &(cl_buffer_region){ from * word, VIEW * word });
			for (size_t i = 0; i < WORDS; i++)
				expected[i] = i;
			for (size_t i = from; i < from + (size_t)ROW * ROWS * SLICES; i++)
				if (i % ROW < 3)
					expected[i + 4 + slice * ROW * ROWS] = i;
			ok(clEnqueueCopyBufferRect(rig.queues[0], view, view, (size_t[3]){},
						   (size_t[]){ 4 * word, 0, slice }, region,
						   ROW * word, 0, ROW * word, 0, 0, NULL, NULL));
			ok(clEnqueueReadBuffer(rig.queues[0], buffer, CL_TRUE, 0, sizeof(got), got,
					       0, NULL, NULL));
			assert_memory_equal(got, expected, sizeof(got));
			if (from)
				ok(clReleaseMemObject(view));
			ok(clReleaseMemObject(buffer));
		}
	}
}

static void one_transfer_may_exceed_four_gibibytes(void **state)
{
	const size_t size = 4 * KiB * MiB + 8 * MiB, words = size / sizeof(cl_uint);
	cl_uint *zeros;
	cl_mem buffer;

	if (size > info(cl_ulong, clGetDeviceInfo, rig.devices[0], CL_DEVICE_MAX_MEM_ALLOC_SIZE))
		skip();
#ifdef __clang__
#if __has_feature(thread_sanitizer)
	/* Its shadow memory would take several times as much in each process. */
	skip();
#endif
#endif
	zeros = mmap(NULL, size, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	assert_ptr_not_equal(zeros, MAP_FAILED);
	zeros[1] = 5;
	zeros[words - 1] = 6;
	buffer = buffer_of(size);
	ok(clEnqueueWriteBuffer(rig.queues[0], buffer, CL_TRUE, 0, size, zeros, 0, NULL, NULL));
	launch(rig.queues[1], "blend", buffer, buffer, words - 1, 1, 1);
	finish_all();
	assert_int_equal(word_at(rig.queues[2], buffer, words - 1), 23);
	ok(clReleaseMemObject(buffer));
	munmap(zeros, size);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bad_buffers_are_refused),
		cmocka_unit_test(a_host_pointer_is_what_gets_mapped),
		cmocka_unit_test(a_buffer_outlives_its_views_and_commands),
		cmocka_unit_test(every_image_type_moves_between_nodes),
		cmocka_unit_test(a_kernel_samples_an_image_of_a_buffer),
		cmocka_unit_test(rectangles_are_copied_within_a_buffer),
		cmocka_unit_test(one_transfer_may_exceed_four_gibibytes),
	};

	return cmocka_run_group_tests(tests, rig_open, rig_close);
}
