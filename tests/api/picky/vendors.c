// SPDX-License-Identifier: MIT
/* What ROCm and Intel's driver for GPUs do differently. */
#include "../support/vendors.h"

#include <CL/cl_ext.h>

#include "../support/rig.h"

#define LARGE_GROUP 512

static const char source[] = "kernel __attribute__((reqd_work_group_size(512, 1, 1)))\n"
			     "void large(global uint *to) { to[get_global_id(0)] += 5; }\n"
			     "kernel void plain(global uint *to) { to[get_global_id(0)] = 0; }\n";

static cl_int try_large_group(cl_program program, const char *name, cl_mem buffer)
{
	cl_kernel kernel = made(clCreateKernel, program, name);
	const size_t size = LARGE_GROUP;
	cl_int error;

	ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
	error = clEnqueueNDRangeKernel(rig.queues[0], kernel, 1, NULL, &size, &size, 0, NULL, NULL);
	ok(clReleaseKernel(kernel));
	return error;
}

static void a_group_may_be_as_large_as_its_kernel_allows(void **state)
{
	cl_program program = build(source, NULL);
	cl_mem buffer = counting_buffer(LARGE_GROUP, 0);

	assert_int_equal(
		info(size_t, clGetDeviceInfo, rig.devices[0], CL_DEVICE_MAX_WORK_GROUP_SIZE),
		REPORTED_GROUP_SIZE);
	ok(try_large_group(program, "large", buffer));
	refused(CL_INVALID_WORK_GROUP_SIZE, try_large_group(program, "plain", buffer));
	assert_holds(rig.queues[1], buffer, 0, LARGE_GROUP, 5);
	release_memory(buffer);
	ok(clReleaseProgram(program));
}

static void no_version_promises_what_is_hidden(void **state)
{
	char text[64];

	ok(clGetDeviceInfo(rig.devices[0], CL_DEVICE_VERSION, sizeof(text), text, NULL));
	assert_string_equal(text, "OpenCL 1.2 AMD-APP (3581.0)");
	ok(clGetDeviceInfo(rig.devices[0], CL_DEVICE_OPENCL_C_VERSION, sizeof(text), text, NULL));
	assert_string_equal(text, "OpenCL C 1.2 ");
}

static void an_opaque_pointer_takes_a_buffer(void **state)
{
	cl_mem to = buffer_of(KiB * sizeof(cl_uint)), from = counting_buffer(KiB, 0);

	launch(rig.queues[0], "set", to, from, .count = KiB, .value = 3);
	assert_holds(rig.queues[1], to, 0, KiB, 3);
	release_memory(to, from);
}

static void the_driver_answers_about_spills(void **state)
{
	cl_kernel kernel = made(clCreateKernel, rig.program, "add");

	assert_int_equal(info(cl_ulong, clGetKernelWorkGroupInfo, kernel, rig.devices[1],
			      CL_KERNEL_SPILL_MEM_SIZE_INTEL),
			 SPILLED_BYTES);
	ok(clReleaseKernel(kernel));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_group_may_be_as_large_as_its_kernel_allows),
		cmocka_unit_test(no_version_promises_what_is_hidden),
		cmocka_unit_test(an_opaque_pointer_takes_a_buffer),
		cmocka_unit_test(the_driver_answers_about_spills),
	};

	return cmocka_run_group_tests(tests, rig_open, rig_close);
}
