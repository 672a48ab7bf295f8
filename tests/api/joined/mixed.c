// SPDX-License-Identifier: MIT
/* One member is PoCL's. The other is unlike.so's, and its compiler defines UNLIKE. */
#include <stdlib.h>
#include <string.h>

#include "../support/joined.h"
#include "../support/picky.h"
#include "../support/unlike.h"

#define MARK (1U << 30)
#define BY_KIND(name, unlike, other) \
	"#ifdef UNLIKE\n#define " name " " unlike "\n#else\n#define " name " " other "\n#endif\n"
#define device_number(type, name) info(type, clGetDeviceInfo, rig.devices[0], name)

static void it_promises_what_both_can_do(void **state)
{
	cl_name_version features[16];
	char text[1024];
	cl_uint formats;
	size_t size;

	ok(clGetDeviceInfo(rig.devices[0], CL_DEVICE_EXTENSIONS, sizeof(text), text, NULL));
	assert_non_null(strstr(text, "cl_khr_global_int32_base_atomics"));
	assert_null(strstr(text, "cl_khr_fp64"));
	assert_null(strstr(text, "cl_amd_popcnt"));
	ok(clGetDeviceInfo(rig.devices[0], CL_DEVICE_VERSION, sizeof(text), text, NULL));
	assert_string_equal(text, "OpenCL 1.2 unlike");
	ok(clGetDeviceInfo(rig.devices[0], CL_DEVICE_OPENCL_C_FEATURES, sizeof(features), features,
			   &size));
	assert_int_equal(size, sizeof(*features));
	assert_string_equal(features[0].name, "__opencl_c_images");
	assert_int_equal(device_number(cl_ulong, CL_DEVICE_DOUBLE_FP_CONFIG), 0);
	assert_int_equal(device_number(size_t, CL_DEVICE_MAX_WORK_GROUP_SIZE), UNLIKE_GROUP_SIZE);
	assert_int_equal(device_number(cl_ulong, CL_DEVICE_GLOBAL_MEM_SIZE), UNLIKE_MEMORY);
	assert_int_equal(device_number(cl_uint, CL_DEVICE_MEM_BASE_ADDR_ALIGN),
			 UNLIKE_ALIGNMENT_BITS);
	assert_false(device_number(cl_bool, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT));
	ok(clGetSupportedImageFormats(rig.context, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D, 0,
				      NULL, &formats));
	assert_int_equal(formats, 1);
}

static void assert_both_run_their_own_code(cl_program program)
{
	cl_uint words[PLACES];

	run_places(program, "marked", 0, words);
	for (size_t i = 0; i < PLACES; i++)
		assert_int_equal(words[i] & ~MARK, place_of(i, 0));
	assert_int_equal((words[0] ^ words[PLACES - 1]) & MARK, MARK);
}

static void each_kind_runs_and_saves_its_own_code(void **state)
{
	cl_program program =
		build(BY_KIND("MARK", "(1U << 30)", "0") STORE_PLACE("marked", PLACE " | MARK")
			      STORE_PLACE("second", "0"),
		      NULL);
	struct code code = binary_of(program);

	assert_both_run_their_own_code(program);
	ok(clReleaseProgram(program));
	program = build_binary(code);
	assert_both_run_their_own_code(program);
	ok(clReleaseProgram(program));
	free(code.bytes);
}

static void what_they_read_differently_runs_whole(void **state)
{
	cl_program program = build(
		BY_KIND("AT", "(47 - get_global_id(0))",
			"get_global_id(0)") "kernel void disputed(global uint *out) { out[AT] = AT + 1; }",
		NULL);
	cl_uint words[PLACES];

	run_places(program, "disputed", 0, words);
	assert_counts_from(1, words, PLACES);
	ok(clReleaseProgram(program));
}

static void the_tighter_driver_decides(void **state)
{
	cl_program program = build("kernel void narrow(global uint *out) {}\n"
				   "#ifndef UNLIKE\nkernel void extra(global uint *out) {}\n#endif",
				   NULL);
	cl_kernel kernel = made(clCreateKernel, program, "narrow");
	size_t size = 2 * (size_t)NARROW_RUNS;

	assert_int_equal(
		info(size_t, clGetKernelWorkGroupInfo, kernel, NULL, CL_KERNEL_WORK_GROUP_SIZE),
		NARROW_REPORTED);
	ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), NULL));
	refused(CL_OUT_OF_RESOURCES, clEnqueueNDRangeKernel(rig.queues[0], kernel, 1, NULL, &size,
							    &size, 0, NULL, NULL));
	not_made(CL_INVALID_KERNEL_NAME, clCreateKernel, program, "extra");
	assert_non_null(strstr(log_of(program), "kernel extra is left out"));
	ok(clReleaseKernel(kernel));
	ok(clReleaseProgram(program));
}

static void assert_fails(const char *source, const char *words)
{
	cl_program program = made(clCreateProgramWithSource, rig.context, 1, &source, NULL);

	refused(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	if (!strstr(log_of(program), words))
		fail_msg("the log is: %s", log_of(program));
	ok(clReleaseProgram(program));
}

static void a_build_that_fails_names_the_member(void **state)
{
	assert_fails(BY_KIND("T", "long", "int") "kernel void k(T value) {}",
		     "kernel k has other arguments or another required group size on node0/cpu0");
	assert_fails("#ifdef UNLIKE\n#error\n#endif\n", "it fails on node0/cpu0");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_promises_what_both_can_do),
		cmocka_unit_test(each_kind_runs_and_saves_its_own_code),
		cmocka_unit_test(what_they_read_differently_runs_whole),
		cmocka_unit_test(the_tighter_driver_decides),
		cmocka_unit_test(a_build_that_fails_names_the_member),
	};

	return run_matching(argv[1], tests, open_one, close_one);
}
