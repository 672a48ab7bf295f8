// SPDX-License-Identifier: MIT
/* A program that declares a built-in's name gives on two devices what its driver gives on one. */
#include <stdio.h>

#include "support/rig.h"

#define WORDS 1024
#define ITEMS 64
#define OVERLOAD "__attribute__((overloadable)) "

/* Both buffers are newest on the first device, and the last one has outdated bytes. */
static void run(const cl_device_id *devices, cl_uint count, const char *source,
		cl_uint words[WORDS])
{
	const size_t items = ITEMS, group = GROUP_SIZE, size = WORDS * sizeof(*words);
	cl_context context = made(clCreateContext, NULL, count, devices, NULL, NULL);
	cl_command_queue first = made(clCreateCommandQueue, context, devices[0], 0);
	cl_command_queue last = made(clCreateCommandQueue, context, devices[count - 1], 0);
	cl_program program = made(clCreateProgramWithSource, context, 1, &source, NULL);
	cl_mem buffers[2];
	cl_kernel kernel;

	ok(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	kernel = made(clCreateKernel, program, "k");
	for (cl_uint i = 0; i < ARRAY_SIZE(buffers); i++) {
		buffers[i] = made(clCreateBuffer, context, 0, size, NULL);
		count_from(90000, words, WORDS);
		ok(clEnqueueWriteBuffer(last, buffers[i], CL_TRUE, 0, size, words, 0, NULL, NULL));
		ok(clFinish(last));
		count_from(10000 * (i + 1), words, WORDS);
		ok(clEnqueueWriteBuffer(first, buffers[i], CL_TRUE, 0, size, words, 0, NULL, NULL));
		ok(clFinish(first));
		ok(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
	}
	ok(clEnqueueNDRangeKernel(last, kernel, 1, NULL, &items, &group, 0, NULL, NULL));
	ok(clFinish(last));
	ok(clEnqueueReadBuffer(first, buffers[0], CL_TRUE, 0, size, words, 0, NULL, NULL));
	release_memory(buffers[0], buffers[1]);
	ok(clReleaseKernel(kernel));
	ok(clReleaseProgram(program));
	release_each(cl_command_queue, clReleaseCommandQueue, first, last);
	ok(clReleaseContext(context));
}

static void two_devices_agree_with_one(void **state)
{
	static const struct {
		const char *declaration, *body;
	} cases[] = {
		{ OVERLOAD "uchar clamp(int v, uchar low, uchar high) { return low; }",
		  "out[i] = in[clamp(10 * i - 1, 0, 999)];" },
		{ "float atom_add(global float *p, float x) { return x; }",
		  "atom_add(out + 500 + i, 7u);" },
		{ "static int min(char a, char b, char c) { return a; }",
		  "out[min(9 * i, 999)] = in[min(i, 0, 0)];" },
		{ OVERLOAD "uchar max(uchar, int);", "out[max(i + 300, 2)] = 1;" },
		{ OVERLOAD "uchar clamp(int, uchar, uchar);",
		  "out[i * sizeof(clamp(i, 0, 9))] = 1;" },
		{ "inline " OVERLOAD "int min(int a, int b) { return a + b; }",
		  "out[min(i, 700)] = 1;" },
		/* Some drivers have ctz() in OpenCL C 1.2 too. */
		{ OVERLOAD "int ctz(int x) { return 0; }", "out[i + 100 * ctz(8u)] = 1;" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		cl_uint alone[WORDS], together[WORDS], before[WORDS];
		char source[512];

		snprintf(source, sizeof(source),
			 "%s\nkernel void k(global uint *out, global uint *in)\n"
			 "{ int i = get_global_id(0); %s }\n",
			 cases[i].declaration, cases[i].body);
		/* A context of one device has no analysis. */
		run(&rig.devices[1], 1, source, alone);
		run(rig.devices, 2, source, together);
		count_from(10000, before, WORDS);
		assert_memory_not_equal(alone, before, sizeof(alone));
		for (size_t at = 0; at < WORDS; at++)
			if (together[at] != alone[at])
				fail_msg("word %zu is %u, not %u:\n%s", at, together[at], alone[at],
					 source);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(two_devices_agree_with_one) };

	return cmocka_run_group_tests(tests, rig_open, rig_close);
}
