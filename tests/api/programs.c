// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/rig.h"

#define ANSWER(expression) "kernel void answer(global uint *to) { *to = " expression "; }\n"

static cl_uint run_answer(cl_program program, cl_command_queue queue)
{
	cl_uint result = answer_on(program, queue);

	ok(clReleaseProgram(program));
	return result;
}

static cl_program from_source(const char *source)
{
	return made(clCreateProgramWithSource, rig.context, 1, &source, NULL);
}

static void a_failed_build_has_a_log(void **state)
{
	cl_program program = from_source(ANSWER("no_such_name"));
	char log[4096];

	refused(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	ok(clGetProgramBuildInfo(program, rig.devices[2], CL_PROGRAM_BUILD_LOG, sizeof(log), log,
				 NULL));
	assert_non_null(strstr(log, "no_such_name"));
	not_made(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel, program, "answer");
	ok(clBuildProgram(program, 0, NULL, "-Dno_such_name=4", NULL, NULL));
	assert_int_equal(run_answer(program, rig.queues[2]), 4);
}

/* A file that only this process has a name for. */
static int private_file(const char *text)
{
	int file = memfd_create("header", MFD_CLOEXEC), high = fcntl(file, F_DUPFD_CLOEXEC, 500);

	assert_int_equal(write(file, text, strlen(text)), strlen(text));
	close(file);
	return high;
}

static void headers_come_from_the_application(void **state)
{
	int inner = private_file("#define INNER 40\r\n"), outer;
	char text[256];

	snprintf(text, sizeof(text), "#include \"%d\"\n#define OUTER 2\n", inner);
	outer = private_file(text);
	snprintf(text, sizeof(text), "-D FOLDER=/proc/self/fd -D NAME=%d", outer);
	assert_int_equal(run_answer(build("#define QUOTE(x) #x\n#define PATH(x) QUOTE(x)\n"
					  "#include PATH(FOLDER/NAME)\n" ANSWER("INNER + OUTER"),
					  text),
				    rig.queues[1]),
			 42);
	snprintf(text, sizeof(text), "#include <%d>\n" ANSWER("INNER"), inner);
	assert_int_equal(run_answer(build(text, "-I /proc/self/fd"), rig.queues[1]), 40);
	close(inner);
	close(outer);
}

static void programs_compile_and_link_apart(void **state)
{
	cl_program header = from_source("uint half_of_it(void);\n");
	cl_program parts[] = { from_source(
				       "#include \"its/header.h\"\n" ANSWER("2 * half_of_it()")),
			       from_source("uint half_of_it(void) { return 21; }\n") };

	for (int i = 0; i < 2; i++)
		ok(clCompileProgram(parts[i], 0, NULL, NULL, 1, &header,
				    &(const char *){ "its/header.h" }, NULL, NULL));
	assert_int_equal(
		run_answer(made(clLinkProgram, rig.context, 0, NULL, NULL, 2, parts, NULL, NULL),
			   rig.queues[1]),
		42);
	ok(clReleaseProgram(header));
	ok(clReleaseProgram(parts[0]));
	ok(clReleaseProgram(parts[1]));
}

static void binaries_load_on_another_node_unless_damaged(void **state)
{
	cl_program program = build(ANSWER("9"), NULL);
	unsigned char *binaries[MAX_DEVICES] = {};
	const unsigned char **given = (const unsigned char **)binaries;
	size_t sizes[MAX_DEVICES];

	ok(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof(sizes), sizes, NULL));
	binaries[0] = malloc(sizes[0]);
	ok(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(binaries), binaries, NULL));
	ok(clReleaseProgram(program));
	assert_memory_equal(binaries[0], "SnuCLbin\1\0\0\0\0\0\0\0", 16);

	program = made(clCreateProgramWithBinary, rig.context, 1, &rig.devices[2], sizes, given,
		       NULL);
	ok(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	assert_int_equal(run_answer(program, rig.queues[2]), 9);

	for (size_t at = 8; at < sizes[0]; at += 1 + at / 4) {
		binaries[0][at] ^= 2;
		not_made(CL_INVALID_BINARY, clCreateProgramWithBinary, rig.context, 1, rig.devices,
			 sizes, given, NULL);
		binaries[0][at] ^= 2;
		not_made(CL_INVALID_BINARY, clCreateProgramWithBinary, rig.context, 1, rig.devices,
			 &at, given, NULL);
	}
	free(binaries[0]);
}

static void arguments_are_checked_by_their_declarations(void **state)
{
	cl_program program = build(
		"kernel void kinds(global ulong *to, ulong value, local int *room) { *to = value; }",
		"-cl-kernel-arg-info");
	cl_kernel kernel = made(clCreateKernel, program, "kinds"), clone;
	cl_mem out = buffer_of(sizeof(cl_ulong));
	cl_ulong result = 0;
	char name[16];

	ok(clGetKernelArgInfo(kernel, 1, CL_KERNEL_ARG_NAME, sizeof(name), name, NULL));
	assert_string_equal(name, "value");
	refused(CL_INVALID_ARG_SIZE, clSetKernelArg(kernel, 1, sizeof(cl_int), &result));
	refused(CL_INVALID_ARG_VALUE, clSetKernelArg(kernel, 2, sizeof(result), &result));
	refused(CL_INVALID_ARG_INDEX, clSetKernelArg(kernel, 3, sizeof(result), &result));
	refused(CL_INVALID_KERNEL_ARGS, clEnqueueTask(rig.queues[0], kernel, 0, NULL, NULL));

	/* A number that happens to be a handle stays a number. */
	ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &out));
	ok(clSetKernelArg(kernel, 1, sizeof(cl_mem), &out));
	ok(clSetKernelArg(kernel, 2, 16, NULL));
	clone = made(clCloneKernel, kernel);
	ok(clSetKernelArg(kernel, 2, 1ULL << 40, NULL));
	refused(CL_OUT_OF_RESOURCES, clEnqueueTask(rig.queues[0], kernel, 0, NULL, NULL));
	ok(clEnqueueTask(rig.queues[0], clone, 0, NULL, NULL));
	ok(clEnqueueReadBuffer(rig.queues[0], out, CL_TRUE, 0, sizeof(result), &result, 0, NULL,
			       NULL));
	assert_int_equal(result, (uintptr_t)out);
	ok(clReleaseMemObject(out));
	ok(clReleaseKernel(kernel));
	ok(clReleaseKernel(clone));
	ok(clReleaseProgram(program));
}

static void every_kind_of_argument_works_beside_a_kernel_with_none(void **state)
{
	cl_program program = build(
		"kernel void idle(void) {}\n"
		"kernel void every(global uint *to, constant uint *from, local uint *room, ulong wide,\n"
		"		char narrow, read_only image2d_t image, sampler_t how) {\n"
		"	*room = *from + wide + narrow;\n"
		"	*to = *room + read_imageui(image, how, (int2)(0, 0)).x; }",
		"");
	cl_kernel kernel = made(clCreateKernel, program, "every");
	cl_mem to = buffer_of(4), from = counting_buffer(1, 1);
	cl_mem image = made(clCreateImage2D, rig.context, CL_MEM_COPY_HOST_PTR,
			    &(cl_image_format){ CL_RGBA, CL_UNSIGNED_INT32 }, 1, 1, 0,
			    (cl_uint[4]){ 1000 });
	cl_sampler sampler =
		made(clCreateSampler, rig.context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST);
	char version[256];

	ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &to));
	ok(clSetKernelArg(kernel, 1, sizeof(cl_mem), &from));
	ok(clSetKernelArg(kernel, 2, 4, NULL));
	ok(clSetKernelArg(kernel, 3, sizeof(cl_ulong), &(cl_ulong){ 10 }));
	ok(clSetKernelArg(kernel, 4, 1, &(cl_char){ 100 }));
	ok(clSetKernelArg(kernel, 5, sizeof(cl_mem), &image));
	ok(clSetKernelArg(kernel, 6, sizeof(cl_sampler), &sampler));
	ok(clEnqueueTask(rig.queues[0], kernel, 0, NULL, NULL));
	assert_int_equal(word_at(rig.queues[0], to, 0), 1111);
	/* Intel's driver gives it unasked. */
	ok(clGetDeviceInfo(rig.devices[0], CL_DEVICE_VERSION, sizeof(version), version, NULL));
	refused(strstr(version, "PoCL") ? CL_KERNEL_ARG_INFO_NOT_AVAILABLE : CL_SUCCESS,
		clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, 0, NULL, &(size_t){ 0 }));
	ok(clReleaseSampler(sampler));
	ok(clReleaseMemObject(image));
	ok(clReleaseMemObject(from));
	ok(clReleaseMemObject(to));
	ok(clReleaseKernel(kernel));
	ok(clReleaseProgram(program));
}

static void printf_arrives_by_the_end_of_its_event(void **state)
{
	cl_program program =
		build("kernel void say(void) { printf(\"%d from afar\\n\", 42); }", NULL);
	cl_kernel kernel = made(clCreateKernel, program, "say");
	int capture = private_file(""), original = dup(STDOUT_FILENO);
	char text[64] = "";
	cl_event event;
	cl_int error;

	fflush(stdout);
	dup2(capture, STDOUT_FILENO);
	error = clEnqueueTask(rig.queues[2], kernel, 0, NULL, &event);
	if (!error)
		error = clWaitForEvents(1, &event);
	dup2(original, STDOUT_FILENO);
	ok(error);
	assert_true(pread(capture, text, sizeof(text) - 1, 0) > 0);
	assert_string_equal(text, "42 from afar\n");
	close(capture);
	close(original);
	ok(clReleaseEvent(event));
	ok(clReleaseKernel(kernel));
	ok(clReleaseProgram(program));
}

static void results_stay_right_without_the_analysis(void **state)
{
	cl_program analysed = rig.program;
	cl_mem buffer = counting_buffer(KiB, 0);
	char source[8192];
	cl_ulong before;

	ok(clGetProgramInfo(analysed, CL_PROGRAM_SOURCE, sizeof(source), source, NULL));
	setenv("SNUCL_COMPILER", "/nonexistent/snuclc", 1);
	rig.program = build(source, "-D NOT_ANALYSED");
	unsetenv("SNUCL_COMPILER");
	before = all_bytes_received();
	for (cl_uint i = 0; i < 3; i++) {
		launch(rig.queues[i], "add", buffer, .to_at = i, .count = 1, .value = 10);
		finish_all();
	}
	assert_int_equal(all_bytes_received() - before, 3 * KiB * sizeof(cl_uint));
	for (cl_uint i = 0; i < 4; i++)
		assert_int_equal(word_at(rig.queues[0], buffer, i), i < 3 ? i + 10 : i);
	ok(clReleaseMemObject(buffer));
	ok(clReleaseProgram(analysed));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_failed_build_has_a_log),
		cmocka_unit_test(headers_come_from_the_application),
		cmocka_unit_test(programs_compile_and_link_apart),
		cmocka_unit_test(binaries_load_on_another_node_unless_damaged),
		cmocka_unit_test(arguments_are_checked_by_their_declarations),
		cmocka_unit_test(every_kind_of_argument_works_beside_a_kernel_with_none),
		cmocka_unit_test(printf_arrives_by_the_end_of_its_event),
		cmocka_unit_test(results_stay_right_without_the_analysis),
	};

	return cmocka_run_group_tests(tests, rig_open, rig_close);
}
