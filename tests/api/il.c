// SPDX-License-Identifier: MIT
/* Programs from SPIR-V, and from snuclc's program files. */
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/rig.h"

#define ITEMS 32
#define WORDS_PER_ITEM 8
#define WORDS (ITEMS * WORDS_PER_ITEM)
#define SPIRV "--emit=spirv"

struct code {
	unsigned char *bytes;
	size_t size;
};

static const char features[] =
	"struct pair { char c; int4 v; };\n"
	"constant uint table[] = { 3, 1, 4, 1 };\n"
	"inline double third(double x) { return x / 3; }\n"
	"kernel void k(global uint *out, local uint *scratch, struct pair s) {\n"
	"	local uint sum, top;\n"
	"	size_t i = get_global_id(0), l = get_local_id(0);\n"
	"	global uint *mine = out + 8 * (i - get_global_offset(0));\n"
	"	float whole;\n"
	"	if (!l) sum = top = 0;\n"
	"	scratch[l] = i;\n"
	"	barrier(CLK_LOCAL_MEM_FENCE);\n"
	"	atomic_add(&sum, scratch[7 - l]);\n"
	"	atomic_max(&top, l << 29);\n"
	"	mem_fence(CLK_LOCAL_MEM_FENCE);\n"
	"	barrier(CLK_LOCAL_MEM_FENCE);\n"
	"	vstore4((uint4)(sum, top, table[i & 3] * s.v.z + s.c, get_group_id(0)), 0, mine);\n"
	"	mine[4] = as_ulong(third(i)) >> 8;\n"
	"	mine[5] = as_uint(sin((float)i) * fract(i / 7.f, &whole) + whole);\n"
	"	mine[6] = half_sqrt((float)(i * i)) + .5f;\n"
	"	atomic_cmpxchg(mine + 7, 0, atomic_xchg(mine + 6, 9));\n"
	"}\n";

static struct code compile(const char *source, const char *option, const char *other_option)
{
	int input = memfd_create("source", 0), output = memfd_create("code", 0), status;
	char snuclc[PATH_MAX + 32], input_path[32], output_path[32];
	const char *words[] = { snuclc, input_path, "-o", output_path, option, other_option, NULL };
	struct code code;
	pid_t pid;

	assert_non_null(realpath("/proc/self/exe", snuclc));
	snprintf(strrchr(snuclc, '/'), 32, "/../../bin/snuclc");
	snprintf(input_path, sizeof(input_path), "/proc/self/fd/%d", input);
	snprintf(output_path, sizeof(output_path), "/proc/self/fd/%d", output);
	assert_int_equal(write(input, source, strlen(source)), strlen(source));
	ok(posix_spawn(&pid, snuclc, NULL, NULL, (char **)words, environ));
	assert_true(waitpid(pid, &status, 0) == pid && !status);
	code.size = lseek(output, 0, SEEK_END);
	code.bytes = malloc(code.size);
	assert_int_equal(pread(output, code.bytes, code.size, 0), code.size);
	close(input);
	close(output);
	return code;
}

static cl_program from_il(const char *source, const char *option)
{
	struct code code = compile(source, SPIRV, option);
	cl_program program = made(clCreateProgramWithIL, rig.context, code.bytes, code.size);

	free(code.bytes);
	return program;
}

static cl_program load(struct code code, cl_int *error)
{
	const unsigned char *binaries[MAX_DEVICES];
	size_t sizes[MAX_DEVICES];

	for (cl_uint i = 0; i < rig.count; i++) {
		binaries[i] = code.bytes;
		sizes[i] = code.size;
	}
	return clCreateProgramWithBinary(rig.context, rig.count, rig.devices, sizes, binaries, NULL,
					 error);
}

static cl_program from_file(const char *source, const char *option)
{
	struct code code = compile(source, "--target=ptx,spir,spirv", option);
	cl_program program = made(load, code);

	free(code.bytes);
	return program;
}

static cl_program built(cl_program program)
{
	ok(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	return program;
}

static void assert_logged(cl_program program, const char *text)
{
	char log[8192];

	ok(clGetProgramBuildInfo(program, rig.devices[1], CL_PROGRAM_BUILD_LOG, sizeof(log), log,
				 NULL));
	if (!strstr(log, text))
		fail_msg("no \"%s\" in: %s", text, log);
}

/* A driver that takes SPIR-V itself has its own verdicts, and Intel's aborts on a damaged module. */
static bool all_devices_translate(void)
{
	char versions[256];

	for (cl_uint i = 0; i < rig.count; i++) {
		ok(clGetDeviceInfo(rig.devices[i], CL_DEVICE_IL_VERSION, sizeof(versions), versions,
				   NULL));
		if (strcmp(versions, "SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2") != 0)
			return false;
	}
	return true;
}

/* Runs kernel "k" on the last device, and releases the program. */
static void run_features(cl_program program, cl_uint words[WORDS])
{
	const struct {
		cl_char c;
		cl_int4 v;
	} pair = { -2, { { 0, 0, 10 } } };
	const size_t offset = 96, global = ITEMS, local = GROUP_SIZE, size = WORDS * sizeof(*words);
	cl_mem out = made(clCreateBuffer, rig.context, CL_MEM_COPY_HOST_PTR, size,
			  memset(words, 0, size));
	cl_kernel kernel = made(clCreateKernel, program, "k");
	cl_command_queue queue = rig.queues[rig.count - 1];

	ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &out));
	ok(clSetKernelArg(kernel, 1, local * sizeof(cl_uint), NULL));
	ok(clSetKernelArg(kernel, 2, sizeof(pair), &pair));
	ok(clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &global, &local, 0, NULL, NULL));
	ok(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, size, words, 0, NULL, NULL));
	ok(clReleaseKernel(kernel));
	ok(clReleaseMemObject(out));
	ok(clReleaseProgram(program));
}

static void every_route_gives_the_results_of_source(void **state)
{
	cl_uint expected[WORDS], found[WORDS];

	run_features(build(features, NULL), expected);
	assert_int_equal(expected[0], 8 * 96 + 28);
	run_features(built(from_il(features, NULL)), found);
	assert_memory_equal(found, expected, sizeof(expected));
	run_features(built(from_file(features, "-cl-std=CL3.0")), found);
	assert_memory_equal(found, expected, sizeof(expected));
	run_features(built(from_il(features, "-g")), found);
	assert_memory_equal(found, expected, sizeof(expected));
	run_features(built(from_file(features, "-g")), found);
	assert_memory_equal(found, expected, sizeof(expected));
}

/* Runs kernel "k" as one work-item, and returns the word that it writes. */
static cl_uint answer_of(cl_program program)
{
	cl_kernel kernel = made(clCreateKernel, program, "k");
	cl_mem out = counting_buffer(4, 5);
	cl_uint answer;

	ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &out));
	ok(clEnqueueTask(rig.queues[1], kernel, 0, NULL, NULL));
	answer = word_at(rig.queues[1], out, 0);
	ok(clReleaseKernel(kernel));
	ok(clReleaseMemObject(out));
	return answer;
}

static void saturating_conversions_round_and_clamp(void **state)
{
	/* The word starts as 5. */
	cl_program program = built(from_il(
		"kernel void k(global uint *out) {\n"
		"	double x = *out;\n"
		"	uchar4 v = convert_uchar4_sat_rte((float4)(x / 2, -x, x * 99, 0 / (x - 5)));\n"
		"	*out = as_uint(v) + convert_int_sat(0 / (x - 5)) + convert_char_sat_rtn(-x / 2) +\n"
		"		convert_uint_sat_rtp(x * 20.1);\n"
		"}\n",
		NULL));

	assert_int_equal(answer_of(program), 0xFF0002 - 3 + 101);
	ok(clReleaseProgram(program));
}

static void own_functions_stand_beside_the_built_ins(void **state)
{
	/* The word starts as 5. */
	static const char source[] =
		"#define OVERLOAD __attribute__((overloadable))\n"
		"OVERLOAD uchar clamp(int v, uchar low, uchar high) { return 1; }\n"
		"OVERLOAD int max(int a, int b) { return 20; }\n"
		"float atom_add(global float *p, float x) { return 300; }\n"
		"kernel void k(global uint *out) {\n"
		"	atom_add(out, 1000u);\n"
		"	*out += clamp((int)*out * 10, 0, 4000) + clamp(7, (uchar)0, (uchar)9) +\n"
		"		max((int)*out, 2) + (int)atom_add((global float *)out, 1.f);\n"
		"}\n";
	cl_program programs[] = { build(source, NULL), built(from_il(source, "-Dp=q")),
				  built(from_file(source, NULL)) };

	for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
		assert_int_equal(answer_of(programs[i]), 1005 + 4000 + 1 + 20 + 300);
		ok(clReleaseProgram(programs[i]));
	}
}

static void cxx_with_generic_pointers_and_ordered_atomics(void **state)
{
	cl_program program = from_il(
		"template <class T> struct cell {\n"
		"	T *at;\n"
		"	T add(T n) { return atomic_fetch_add((atomic_uint *)at, n) + *at; }\n"
		"};\n"
		"kernel void k(global uint *out) {\n"
		"	uint expected = 0;\n"
		"	bool swapped = atomic_compare_exchange_strong((atomic_uint *)out + 1, &expected, 1);\n"
		"	*out = cell<uint>{ out }.add(vload2(1, out).y) * 100 + expected * 10 + swapped;\n"
		"}\n",
		"-cl-std=CLC++2021");

	ok(clBuildProgram(program, 0, NULL, "-cl-std=CL2.0", NULL, NULL));
	assert_int_equal(answer_of(program), (5 + 13) * 100 + 6 * 10);
	ok(clReleaseProgram(program));
}

static void images_samplers_and_async_copies(void **state)
{
	static const cl_image_format format = { CL_RGBA, CL_UNSIGNED_INT32 };
	static const cl_image_desc shape = { CL_MEM_OBJECT_IMAGE2D, .image_width = 2,
					     .image_height = 1 };
	cl_program program = from_il(
		"kernel void k(global uint *out, read_only image2d_t image, sampler_t sampler) {\n"
		"	local uint copy;\n"
		"	copy = read_imageui(image, sampler, (int2)(9, 0)).y;\n"
		"	event_t event = async_work_group_copy(out, &copy, 1, 0);\n"
		"	wait_group_events(1, &event);\n"
		"}\n",
		NULL);
	cl_mem image = made(clCreateImage, rig.context, CL_MEM_COPY_HOST_PTR, &format, &shape,
			    (cl_uint[8]){ [5] = 77 });
	cl_sampler sampler = made(clCreateSampler, rig.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE,
				  CL_FILTER_NEAREST);
	cl_kernel kernel = made(clCreateKernel, built(program), "k");
	cl_mem out = buffer_of(sizeof(cl_uint));

	ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &out));
	ok(clSetKernelArg(kernel, 1, sizeof(cl_mem), &image));
	ok(clSetKernelArg(kernel, 2, sizeof(cl_sampler), &sampler));
	ok(clEnqueueTask(rig.queues[1], kernel, 0, NULL, NULL));
	assert_int_equal(word_at(rig.queues[1], out, 0), 77);
	ok(clReleaseKernel(kernel));
	ok(clReleaseSampler(sampler));
	ok(clReleaseMemObject(image));
	ok(clReleaseMemObject(out));
	ok(clReleaseProgram(program));
}

static void specialization_constants_apply_to_the_next_build(void **state)
{
	static const char source[] =
		"#define SPEC(type) type __attribute__((overloadable)) __spirv_SpecConstant(int, type);\n"
		"SPEC(bool) SPEC(short) SPEC(double)\n"
		"kernel void k(global uint *out) {\n"
		"	*out = __spirv_SpecConstant(1, (bool)false) + __spirv_SpecConstant(2, (short)10) +\n"
		"	       __spirv_SpecConstant(3, 100.);\n"
		"}\n";
	struct code code = compile(source, SPIRV, NULL);
	cl_program program = made(clCreateProgramWithIL, rig.context, code.bytes, code.size);
	unsigned char *il = malloc(code.size);

	assert_int_equal(answer_of(built(program)), 110);
	ok(clSetProgramSpecializationConstant(program, 1, 1, &(cl_uchar){ 1 }));
	ok(clSetProgramSpecializationConstant(program, 2, 2, &(cl_short){ -20 }));
	ok(clSetProgramSpecializationConstant(program, 3, 8, &(cl_double){ 300 }));
	assert_int_equal(answer_of(program), 110);
	assert_int_equal(answer_of(built(program)), 281);
	ok(clGetProgramInfo(program, CL_PROGRAM_IL, code.size, il, NULL));
	assert_memory_equal(il, code.bytes, code.size);

	refused(CL_INVALID_SPEC_ID, clSetProgramSpecializationConstant(program, 4, 1, il));
	refused(CL_INVALID_VALUE, clSetProgramSpecializationConstant(program, 2, 4, il));
	refused(CL_INVALID_VALUE, clSetProgramSpecializationConstant(program, 2, 2, NULL));
	refused(CL_INVALID_PROGRAM, clSetProgramSpecializationConstant(rig.program, 2, 2, il));
	ok(clReleaseProgram(program));
	free(code.bytes);
	free(il);
}

static void assert_not_linked(cl_program first, cl_program second, const char *cause)
{
	cl_int error;
	cl_program whole = clLinkProgram(rig.context, 0, NULL, NULL, 2,
					 (cl_program[]){ first, second }, NULL, NULL, &error);

	refused(CL_LINK_PROGRAM_FAILURE, error);
	assert_logged(whole, cause);
	ok(clReleaseProgram(whole));
}

static void modules_link_with_each_other(void **state)
{
	const char *source = "uint other(void) { return 1; }";
	cl_program parts[] = {
		from_il("uint other(void); kernel void k(global uint *out) { *out = other(); }",
			NULL),
		from_il("uint other(void) { return 42; }", NULL),
		made(clCreateProgramWithSource, rig.context, 1, &source, NULL),
	};
	cl_program library, whole;

	refused(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(parts[0], 0, NULL, NULL, NULL, NULL));
	assert_logged(parts[0], "other");
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		ok(clCompileProgram(parts[i], 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
	library = made(clLinkProgram, rig.context, 0, NULL, "-create-library", 1, parts + 1, NULL,
		       NULL);
	whole = made(clLinkProgram, rig.context, 0, NULL, NULL, 2,
		     (cl_program[]){ parts[0], library }, NULL, NULL);
	assert_int_equal(answer_of(whole), 42);
	ok(clReleaseProgram(whole));

	if (all_devices_translate()) {
		assert_not_linked(parts[1], library, "multiply defined");
		assert_not_linked(parts[0], parts[2], "only with SPIR-V");
	}
	ok(clReleaseProgram(library));
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		ok(clReleaseProgram(parts[i]));
}

static cl_program saved_and_loaded(cl_program program)
{
	unsigned char *binaries[MAX_DEVICES] = {};
	size_t sizes[MAX_DEVICES];
	cl_program loaded;

	ok(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof(sizes), sizes, NULL));
	for (cl_uint i = 0; i < rig.count; i++)
		binaries[i] = malloc(sizes[i]);
	ok(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(binaries), binaries, NULL));
	loaded = made(clCreateProgramWithBinary, rig.context, rig.count, rig.devices, sizes,
		      (const unsigned char **)binaries, NULL);
	for (cl_uint i = 0; i < rig.count; i++)
		free(binaries[i]);
	ok(clReleaseProgram(program));
	return loaded;
}

static void the_analysis_comes_along(void **state)
{
	static const char source[] = "kernel void k(global uint *out) { *out = out[2] + 1; }";
	cl_program programs[] = { from_il(source, NULL), from_file(source, NULL),
				  saved_and_loaded(built(from_il(source, NULL))) };

	for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
		cl_kernel kernel = made(clCreateKernel, built(programs[i]), "k");
		cl_mem out = buffer_of(MiB);
		cl_ulong before;

		ok(clEnqueueFillBuffer(rig.queues[0], out, &(cl_uint){ 7 }, 4, 0, MiB, 0, NULL,
				       NULL));
		before = bytes_received(1);
		ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &out));
		ok(clEnqueueTask(rig.queues[1], kernel, 0, NULL, NULL));
		assert_in_range(bytes_received(1) - before, 4, 8 * KiB);
		assert_int_equal(word_at(rig.queues[1], out, 0), 8);
		ok(clReleaseKernel(kernel));
		ok(clReleaseMemObject(out));
		ok(clReleaseProgram(programs[i]));
	}
}

static void damaged_modules_are_refused(void **state)
{
	struct code code = compile("kernel void k(global uint *out) { *out = 1; }", SPIRV, NULL);
	uint32_t *words = (uint32_t *)code.bytes;
	char text[8192];
	cl_program program;

	ok(clGetDeviceInfo(rig.devices[0], CL_DEVICE_IL_VERSION, sizeof(text), text, NULL));
	assert_non_null(strstr(text, "SPIR-V_1.2"));
	ok(clGetDeviceInfo(rig.devices[0], CL_DEVICE_EXTENSIONS, sizeof(text), text, NULL));
	assert_non_null(strstr(text, "cl_khr_il_program"));
	assert_non_null(
		clGetExtensionFunctionAddressForPlatform(rig.platform, "clCreateProgramWithILKHR"));

	not_made(CL_INVALID_VALUE, clCreateProgramWithIL, rig.context, NULL, code.size);
	not_made(CL_INVALID_VALUE, clCreateProgramWithIL, rig.context, features, sizeof(features));
	for (size_t size = 0; size <= 24; size++)
		not_made(CL_INVALID_VALUE, clCreateProgramWithIL, rig.context, code.bytes, size);
	/* The last instruction becomes one that does not exist, and then one with no length. */
	words[code.size / 4 - 1] |= 0xfff0;
	program = made(clCreateProgramWithIL, rig.context, code.bytes, code.size);
	if (all_devices_translate()) {
		refused(CL_BUILD_PROGRAM_FAILURE,
			clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
		assert_logged(program, "cannot be translated");
	}
	ok(clReleaseProgram(program));
	words[code.size / 4 - 1] = 0;
	not_made(CL_INVALID_VALUE, clCreateProgramWithIL, rig.context, code.bytes, code.size);
	free(code.bytes);
}

static void damaged_foreign_and_later_files_are_refused(void **state)
{
	static const char source[] = "kernel void k(global uint *out) { *out = 1; }";
	struct code code = compile(source, "--target=spir,spirv", NULL);
	struct code foreign = compile(source, "--target=ptx", NULL);

	not_made(CL_INVALID_BINARY, load, foreign);
	for (size_t at = 8; at < code.size; at += at < 64 ? 1 : 61) {
		not_made(CL_INVALID_BINARY, load, (struct code){ code.bytes, at });
		code.bytes[at] ^= 1;
		not_made(CL_INVALID_BINARY, load, code);
		code.bytes[at] ^= 1;
	}
	ok(clReleaseProgram(made(load, code)));
	free(code.bytes);
	free(foreign.bytes);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_route_gives_the_results_of_source),
		cmocka_unit_test(saturating_conversions_round_and_clamp),
		cmocka_unit_test(own_functions_stand_beside_the_built_ins),
		cmocka_unit_test(cxx_with_generic_pointers_and_ordered_atomics),
		cmocka_unit_test(images_samplers_and_async_copies),
		cmocka_unit_test(specialization_constants_apply_to_the_next_build),
		cmocka_unit_test(modules_link_with_each_other),
		cmocka_unit_test(the_analysis_comes_along),
		cmocka_unit_test(damaged_modules_are_refused),
		cmocka_unit_test(damaged_foreign_and_later_files_are_refused),
	};

	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return cmocka_run_group_tests(tests, rig_open, rig_close);
}
