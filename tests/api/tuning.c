// SPDX-License-Identifier: MIT
/*
 * Usage: tuning [STEP]
 *
 * A tuner looks for the largest group that kernels of ever more registers run with.
 * It prints what it finds, which must be the same natively and through SnuCL.
 */
#include <stdio.h>
#include <stdlib.h>

#include "support/rig.h"

#define WORDS 1024
#define WARP 32

static const char source[] =
	"kernel void hungry(global uint *out, global const uint *in) {\n"
	"	uint live[LIVE], sum = 0, id = get_global_id(0);\n"
	"	_Pragma(\"unroll\") for (int i = 0; i < LIVE; i++) live[i] = in[(id + i) % 1024];\n"
	"	for (uint round = 0; round < in[3]; round++)\n"
	"		_Pragma(\"unroll\") for (int i = 0; i < LIVE; i++)\n"
	"			live[i] = live[i] * live[(i + 7) % LIVE] + live[(i + 11) % LIVE];\n"
	"	_Pragma(\"unroll\") for (int i = 0; i < LIVE; i++) sum |= live[i];\n"
	"	out[id] += sum ? 1 : 2;\n"
	"}\n"
	"kernel void other(global uint *out) { out[0] = 0; }\n";

static int step = 40;

static size_t largest_group(cl_kernel kernel, size_t size)
{
	cl_int error;

	while ((error = clEnqueueNDRangeKernel(rig.queues[0], kernel, 1, NULL, &size, &size, 0,
					       NULL, NULL))) {
		assert_true(error == CL_OUT_OF_RESOURCES || error == CL_INVALID_WORK_GROUP_SIZE);
		assert_in_range(size, 2 * WARP, WORDS);
		size -= WARP;
	}
	return size;
}

static void what_the_enqueue_accepts_runs_once(void **state)
{
	if (!(info(cl_device_type, clGetDeviceInfo, rig.devices[0], CL_DEVICE_TYPE) &
	      CL_DEVICE_TYPE_GPU)) {
		print_message("# only a GPU runs short of registers\n");
		skip();
	}
	for (int live = 40; live <= 200; live += step) {
		size_t size = info(size_t, clGetDeviceInfo, rig.devices[0],
				   CL_DEVICE_MAX_WORK_GROUP_SIZE);
		cl_mem out = counting_buffer(WORDS, 0), in = counting_buffer(WORDS, 0);
		cl_program program;
		cl_kernel kernel;
		char options[32];

		snprintf(options, sizeof(options), "-DLIVE=%d", live);
		program = build(source, options);
		kernel = made(clCreateKernel, program, "hungry");
		ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &out));
		ok(clSetKernelArg(kernel, 1, sizeof(cl_mem), &in));
		size = largest_group(kernel, min_u64(size, WORDS));
		ok(clFinish(rig.queues[0]));
		print_message("# %d values: groups of %zu\n", live, size);
		assert_int_equal(word_at(rig.queues[0], out, size - 1), size);
		assert_int_equal(word_at(rig.queues[0], in, 5), 5);
		ok(clReleaseKernel(kernel));
		ok(clReleaseProgram(program));
		ok(clReleaseMemObject(out));
		ok(clReleaseMemObject(in));
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(what_the_enqueue_accepts_runs_once) };

	if (argc > 1)
		step = max_u64(strtoul(argv[1], NULL, 10), 1);
	return cmocka_run_group_tests(tests, rig_open_first, rig_close);
}
