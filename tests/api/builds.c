// SPDX-License-Identifier: MIT
/* Programs that are built for some of their devices. */
#include <stdlib.h>
#include <string.h>

#include "support/thread.h"

static const char *source = "kernel void answer(global uint *to) { *to = ANSWER; }";

struct order {
	cl_program program;
	cl_device_id device;
	const char *options;
	pthread_barrier_t *start;
};

static cl_int build_one(void *argument)
{
	const struct order *order = argument;

	pthread_barrier_wait(order->start);
	return clBuildProgram(order->program, 1, &order->device, order->options, NULL, NULL);
}

static void builds_for_different_devices_run_at_once(void **state)
{
	static const char *const options[] = { "-DANSWER=0", "-DANSWER=1", "-DANSWER=2" };
	cl_program program = made(clCreateProgramWithSource, rig.context, 1, &source, NULL);
	struct thread threads[3] = {};
	struct order orders[3];
	pthread_barrier_t start;

	pthread_barrier_init(&start, NULL, 3);
	for (int i = 0; i < 3; i++) {
		orders[i] = (struct order){ program, rig.devices[i], options[i], &start };
		thread_start(&threads[i], build_one, &orders[i]);
	}
	for (int i = 0; i < 3; i++)
		ok(thread_join(&threads[i]));
	for (int i = 0; i < 3; i++)
		assert_int_equal(answer_on(program, rig.queues[i]), i);
	pthread_barrier_destroy(&start);
	ok(clReleaseProgram(program));
}

static void binaries_need_room_up_to_the_last_that_exists(void **state)
{
	cl_program program = made(clCreateProgramWithSource, rig.context, 1, &source, NULL), loaded;
	unsigned char *binary;
	size_t size;

	ok(clBuildProgram(program, 1, rig.devices, "-DANSWER=0", NULL, NULL));
	size = info(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
	binary = malloc(size);
	ok(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(binary), &binary, NULL));
	loaded = made(clCreateProgramWithBinary, rig.context, 1, &rig.devices[2], &size,
		      (const unsigned char **)&binary, NULL);
	ok(clBuildProgram(loaded, 0, NULL, NULL, NULL, NULL));
	assert_int_equal(answer_on(loaded, rig.queues[2]), 0);

	ok(clBuildProgram(program, 1, &rig.devices[1], "-DANSWER=1", NULL, NULL));
	refused(CL_INVALID_VALUE,
		clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(binary), &binary, NULL));
	free(binary);
	release_each(cl_program, clReleaseProgram, program, loaded);
}

static void the_driver_version_keeps_caches_apart(void **state)
{
	char version[256];

	ok(clGetDeviceInfo(rig.devices[0], CL_DRIVER_VERSION, sizeof(version), version, NULL));
	assert_in_range(version[0], '0', '9');
	assert_string_equal(strrchr(version, ' '), " SnuCL");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(builds_for_different_devices_run_at_once),
		cmocka_unit_test(binaries_need_room_up_to_the_last_that_exists),
		cmocka_unit_test(the_driver_version_keeps_caches_apart),
	};

	return cmocka_run_group_tests(tests, rig_open, rig_close);
}
