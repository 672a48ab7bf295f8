// SPDX-License-Identifier: MIT
#include "joined.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int open_one(void **state)
{
	ok(clGetPlatformIDs(1, &rig.platform, NULL));
	ok(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_ALL, 1, rig.devices, NULL));
	rig.count = 1;
	rig.context = made(clCreateContext, NULL, 1, rig.devices, NULL, NULL);
	rig.queues[0] = made(clCreateCommandQueue, rig.context, rig.devices[0], 0);
	return 0;
}

int close_one(void **state)
{
	ok(clReleaseCommandQueue(rig.queues[0]));
	ok(clReleaseContext(rig.context));
	return 0;
}

int open_with_program(const char *source)
{
	open_one(NULL);
	rig.program = build(source, NULL);
	return 0;
}

int close_with_program(void **state)
{
	ok(clReleaseProgram(rig.program));
	return close_one(state);
}

void run_places(cl_program program, const char *name, size_t offset, cl_uint words[PLACES])
{
	size_t size = PLACES * sizeof(*words), global = PLACES - offset, local = GROUP_SIZE;
	cl_kernel kernel = made(clCreateKernel, program, name);
	cl_mem out;

	memset(words, 0, size);
	out = made(clCreateBuffer, rig.context, CL_MEM_COPY_HOST_PTR, size, words);
	ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &out));
	ok(clEnqueueNDRangeKernel(rig.queues[0], kernel, 1, &offset, &global, &local, 0, NULL,
				  NULL));
	ok(clEnqueueReadBuffer(rig.queues[0], out, CL_TRUE, 0, size, words, 0, NULL, NULL));
	ok(clFinish(rig.queues[0]));
	ok(clReleaseKernel(kernel));
	release_memory(out);
}

cl_uint place_of(size_t id, size_t offset)
{
	if (id < offset)
		return 0;
	return id + ((id - offset) / GROUP_SIZE << 8) + ((PLACES - offset) / GROUP_SIZE << 16) +
	       (1 << 24);
}

void assert_places(cl_program program, const char *name, size_t offset)
{
	cl_uint words[PLACES];

	run_places(program, name, offset, words);
	for (size_t i = 0; i < PLACES; i++)
		assert_int_equal(words[i], place_of(i, offset));
}

struct code binary_of(cl_program program)
{
	struct code code = { .size = info(size_t, clGetProgramInfo, program,
					  CL_PROGRAM_BINARY_SIZES) };

	code.bytes = malloc(code.size);
	ok(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(code.bytes), &code.bytes, NULL));
	return code;
}

struct code read_code(const char *path)
{
	FILE *file = fopen(path, "re");
	struct code code;

	assert_non_null(file);
	ok(fseek(file, 0, SEEK_END));
	code.size = ftell(file);
	code.bytes = malloc(code.size);
	rewind(file);
	assert_int_equal(fread(code.bytes, 1, code.size, file), code.size);
	ok(fclose(file));
	return code;
}

void write_code(const char *path, struct code code)
{
	FILE *file = fopen(path, "we");

	assert_non_null(file);
	assert_int_equal(fwrite(code.bytes, 1, code.size, file), code.size);
	ok(fclose(file));
}

cl_program build_binary(struct code code)
{
	cl_program program = made(clCreateProgramWithBinary, rig.context, 1, rig.devices,
				  &code.size, (const unsigned char **)&code.bytes, NULL);

	ok(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	return program;
}

const char *log_of(cl_program program)
{
	static char log[16 * KiB];

	ok(clGetProgramBuildInfo(program, rig.devices[0], CL_PROGRAM_BUILD_LOG, sizeof(log), log,
				 NULL));
	return log;
}
