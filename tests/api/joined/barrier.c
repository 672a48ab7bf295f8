// SPDX-License-Identifier: MIT
/* Kernels whose groups wait for each other. Each member has one compute unit. */
#include "../support/joined.h"

static const char kernels[] = "kernel void all_at_once(volatile global uint *count) {\n"
			      "	atomic_inc(count);\n"
			      "	while (atomic_or(count, 0) < get_num_groups(0)); }\n"
			      "kernel void chain(volatile global uint *count) {\n"
			      "	uint ticket = atomic_inc(count + 1);\n"
			      "	while (*count != ticket);\n"
			      "	atomic_inc(count); }\n";

static cl_int try_groups(const char *name, size_t groups)
{
	cl_program program = build(kernels, NULL);
	cl_kernel kernel = made(clCreateKernel, program, name);
	cl_mem count = made(clCreateBuffer, rig.context, CL_MEM_COPY_HOST_PTR, 2 * sizeof(cl_uint),
			    ((cl_uint[]){ 0, 0 }));
	cl_int error;

	ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &count));
	error = clEnqueueNDRangeKernel(rig.queues[0], kernel, 1, NULL, &groups, &(size_t){ 1 }, 0,
				       NULL, NULL);
	assert_int_equal(word_at(rig.queues[0], count, 0), error ? 0 : groups);
	release_memory(count);
	ok(clReleaseKernel(kernel));
	ok(clReleaseProgram(program));
	return error;
}

static cl_uint units(void)
{
	return info(cl_uint, clGetDeviceInfo, rig.devices[0], CL_DEVICE_MAX_COMPUTE_UNITS);
}

static void sum_a_barrier_of_all_units_is_refused(void **state)
{
	ok(try_groups("chain", 2));
	assert_int_equal(units(), 2);
	refused(CL_OUT_OF_RESOURCES, try_groups("all_at_once", units()));
	ok(try_groups("all_at_once", 1));
	ok(try_groups("chain", 4 * (size_t)units()));
}

static void member_a_barrier_of_all_units_runs(void **state)
{
	ok(try_groups("all_at_once", units()));
	ok(try_groups("chain", 2));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sum_a_barrier_of_all_units_is_refused),
		cmocka_unit_test(member_a_barrier_of_all_units_runs),
	};

	return run_matching(argv[1], tests, open_one, close_one);
}
