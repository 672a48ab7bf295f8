// SPDX-License-Identifier: MIT
/* Calls that look wrong, but that the specification or the drivers allow. */
#include <string.h>

#include "support/rig.h"

#define WORDS 64

static void an_empty_launch_is_a_marker(void **state)
{
	cl_mem buffer = counting_buffer(WORDS, 0);
	cl_kernel kernel = kernel_for(&(struct work){ "add", buffer, .count = WORDS, .value = 1 });
	cl_event gate = made(clCreateUserEvent, rig.context), event;
	const size_t zero = 0;

	ok(clEnqueueNDRangeKernel(rig.queues[0], kernel, 1, NULL, NULL, NULL, 1, &gate, &event));
	ok(clEnqueueNDRangeKernel(rig.queues[0], kernel, 1, NULL, &zero, &zero, 0, NULL, NULL));
	assert_true(status_of(event) > CL_COMPLETE);
	ok(clSetUserEventStatus(gate, CL_COMPLETE));
	ok(clWaitForEvents(1, &event));
	assert_int_equal(info(cl_command_type, clGetEventInfo, event, CL_EVENT_COMMAND_TYPE),
			 CL_COMMAND_NDRANGE_KERNEL);
	assert_holds(rig.queues[0], buffer, 0, WORDS, 0);
	release_events(gate, event);
	ok(clReleaseKernel(kernel));
	release_memory(buffer);
}

static void an_empty_copy_is_one_too(void **state)
{
	cl_mem from = counting_buffer(WORDS, 7), to = counting_buffer(WORDS, 0);

	ok(clEnqueueCopyBuffer(rig.queues[0], from, to, 4, 8, 0, 0, NULL, NULL));
	refused(CL_INVALID_VALUE,
		clEnqueueCopyBuffer(rig.queues[0], from, to, 0, KiB, 0, 0, NULL, NULL));
	assert_holds(rig.queues[0], to, 0, WORDS, 0);
	release_memory(from, to);
}

static cl_uint result_of(cl_kernel kernel)
{
	cl_mem to = buffer_of(sizeof(cl_uint));
	cl_uint result;

	ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &to));
	ok(clEnqueueTask(rig.queues[2], kernel, 0, NULL, NULL));
	result = word_at(rig.queues[2], to, 0);
	release_memory(to);
	return result;
}

static void a_program_may_name_its_types_as_it_likes(void **state)
{
	const char *source =
		"typedef struct { uint a, b; } queue_t;\n"
		"typedef ulong image_id;\n"
		"typedef global uint *image_row;\n"
		"kernel void images(image_row to, image_id id) { *to = id; }\n"
		"kernel void queues(global uint *to, queue_t queue) { *to = queue.a + queue.b; }\n";
	cl_program program = made(clCreateProgramWithSource, rig.context, 1, &source, NULL);
	cl_kernel images, queues;
	char version[256];
	cl_int error;

	ok(clBuildProgram(program, 2, (cl_device_id[]){ rig.devices[0], rig.devices[2] },
			  "-cl-std=CL1.2", NULL, NULL));
	images = made(clCreateKernel, program, "images");
	queues = made(clCreateKernel, program, "queues");
	ok(clSetKernelArg(images, 1, sizeof(cl_ulong), &(cl_ulong){ 300 }));
	assert_int_equal(result_of(images), 300);

	error = clSetKernelArg(queues, 1, sizeof(cl_uint[2]), (cl_uint[]){ 1, 20 });
	/* Intel's driver itself takes that name for a device-side queue. */
	ok(clGetDeviceInfo(rig.devices[0], CL_DEVICE_VERSION, sizeof(version), version, NULL));
	refused(strstr(version, "(Build ") ? CL_INVALID_ARG_VALUE : CL_SUCCESS, error);
	if (!error)
		assert_int_equal(result_of(queues), 21);
	release_each(cl_kernel, clReleaseKernel, images, queues);
	ok(clReleaseProgram(program));
}

static void amds_hint_for_persistent_memory_is_ignored(void **state)
{
	cl_mem buffer = made(clCreateBuffer, rig.context, 0x40, WORDS * sizeof(cl_uint), NULL);
	cl_mem from = counting_buffer(WORDS, 0);

	launch(rig.queues[0], "set", buffer, from, .count = WORDS, .value = 2);
	assert_holds(rig.queues[1], buffer, 0, WORDS, 2);
	not_made(CL_INVALID_VALUE, clCreateBuffer, rig.context, 1 << 11, WORDS, NULL);
	release_memory(buffer, from);
}

/* Some devices have them, but not in programs of OpenCL C 1.2. */
static void uneven_groups_are_refused_and_lose_nothing(void **state)
{
	cl_mem buffer = buffer_held_by(SECOND_DEVICE, WORDS);
	cl_kernel kernel = kernel_for(&(struct work){ "add", buffer, .count = WORDS, .value = 1 });

	for (cl_uint i = 0; i < 3; i++)
		refused(CL_INVALID_WORK_GROUP_SIZE,
			clEnqueueNDRangeKernel(rig.queues[i], kernel, 1, NULL,
					       &(size_t){ WORDS - 1 }, &(size_t){ GROUP_SIZE }, 0,
					       NULL, NULL));
	finish_all();
	assert_holds(rig.queues[0], buffer, 0, WORDS, 0);
	ok(clReleaseKernel(kernel));
	release_memory(buffer);
}

static void no_version_is_beyond_the_dispatch_table(void **state)
{
	cl_name_version languages[16];
	char text[256];
	size_t size;

	ok(clGetDeviceInfo(rig.devices[0], CL_DEVICE_VERSION, sizeof(text), text, NULL));
	assert_memory_equal(text, "OpenCL 3.0 ", strlen("OpenCL 3.0 "));
	assert_int_equal(
		info(cl_version, clGetDeviceInfo, rig.devices[0], CL_DEVICE_NUMERIC_VERSION),
		CL_MAKE_VERSION(3, 0, 0));
	ok(clGetDeviceInfo(rig.devices[0], CL_DEVICE_OPENCL_C_ALL_VERSIONS, sizeof(languages),
			   languages, &size));
	assert_true(size);
	for (size_t i = 0; i < size / sizeof(*languages); i++)
		assert_true(languages[i].version <= CL_MAKE_VERSION(1, 2, 0) ||
			    languages[i].version == CL_MAKE_VERSION(3, 0, 0));
}

/* settings.sh counts the warnings: there is one, for the first buffer. */
static void a_host_pointer_is_current_only_once_mapped(void **state)
{
	static cl_uint words[4][WORDS];
	cl_mem buffers[4];

	for (int i = 0; i < 4; i++)
		buffers[i] = made(clCreateBuffer, rig.context, CL_MEM_USE_HOST_PTR,
				  sizeof(words[i]), words[i]);
	launch(rig.queues[0], "set", buffers[0], buffers[2], .count = 5, .value = 1);
	launch(rig.queues[0], "set", buffers[1], buffers[2], .count = WORDS, .value = 1);
	unmap(rig.queues[0], buffers[1],
	      map_words(rig.queues[0], buffers[1], CL_MAP_READ, 0, WORDS));
	launch(rig.queues[0], "set", buffers[3], buffers[2], .count = WORDS, .value = 1);
	assert_int_equal(word_at(rig.queues[0], buffers[3], 0), 1);
	finish_all();
	assert_int_equal(words[1][WORDS - 1], 1);
	release_memory(buffers[0], buffers[1], buffers[2], buffers[3]);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_empty_launch_is_a_marker),
		cmocka_unit_test(an_empty_copy_is_one_too),
		cmocka_unit_test(a_program_may_name_its_types_as_it_likes),
		cmocka_unit_test(amds_hint_for_persistent_memory_is_ignored),
		cmocka_unit_test(uneven_groups_are_refused_and_lose_nothing),
		cmocka_unit_test(no_version_is_beyond_the_dispatch_table),
		cmocka_unit_test(a_host_pointer_is_current_only_once_mapped),
	};

	return run_matching(argv[1], tests, rig_open, rig_close);
}
