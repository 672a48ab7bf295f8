// SPDX-License-Identifier: MIT
/*
 * handlers-job ROUNDS: each round uses every kind of object, task and request, on two of the
 * devices. It goes on after any error, and the number of rounds that had none is printed.
 */
#include <CL/cl.h>
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"

#define SMALL KiB
#define LARGE (288 * KiB)
#define SIDE 16

#define TRY(call) note(call, #call)
#define MAKE(function, ...)                                       \
	({                                                        \
		cl_int error = CL_SUCCESS;                        \
		__auto_type made = function(__VA_ARGS__, &error); \
		note(error, #function);                           \
		made;                                             \
	})
#define NO_EVENTS 0, NULL, NULL

enum {
	SMALL_BUFFER,
	LARGE_BUFFER,
	OTHER_LARGE,
	THIRD_LARGE,
	VIEW,
	IMAGE,
	OTHER_IMAGE,
	ROW_IMAGE,
	MEMORY_COUNT
};

static const size_t zero[3], square[3] = { SIDE, SIDE, 1 };
static bool spoiled;
static cl_context context;
static cl_mem memories[MEMORY_COUNT];
/* Of their exact sizes, so that a sanitizer sees a byte too many. */
static char *small, *large, *copy;

static void note(cl_int error, const char *what)
{
	if (error && !spoiled)
		warnx("%s: %d", what, error);
	spoiled |= error;
}

static cl_program compile_and_link(void)
{
	const char *text = "#include \"sub/h\"\nprintf", *name = "sub/h";
	cl_program header = MAKE(clCreateProgramWithSource, context, 1, &name, NULL);
	cl_program object = MAKE(clCreateProgramWithSource, context, 1, &text, NULL), program;

	TRY(clCompileProgram(object, 0, NULL, "-DX", 1, &header, &name, NULL, NULL));
	program = MAKE(clLinkProgram, context, 0, NULL, NULL, 1, &object, NULL, NULL);
	clReleaseProgram(header);
	clReleaseProgram(object);
	return program;
}

static void reload(cl_program program, const cl_device_id *devices)
{
	unsigned char *binaries[2];
	size_t sizes[2] = {};
	char log[64];

	clGetProgramBuildInfo(program, devices[0], CL_PROGRAM_BUILD_LOG, sizeof(log), log, NULL);
	TRY(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof(sizes), sizes, NULL));
	for (int i = 0; i < 2; i++)
		binaries[i] = sizes[i] ? calloc(1, sizes[i]) : NULL;
	TRY(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(binaries), binaries, NULL));
	program = MAKE(clCreateProgramWithBinary, context, 2, devices, sizes,
		       (const unsigned char **)binaries, NULL);
	TRY(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	clReleaseProgram(program);
	free(binaries[0]);
	free(binaries[1]);
}

static void make_memories(void)
{
	const cl_image_format format = { CL_RGBA, CL_UNSIGNED_INT8 };
	cl_image_desc desc = { CL_MEM_OBJECT_IMAGE2D, .image_width = SIDE, .image_height = SIDE };

	memories[SMALL_BUFFER] = MAKE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, SMALL, small);
	for (int i = LARGE_BUFFER; i <= THIRD_LARGE; i++)
		memories[i] = MAKE(clCreateBuffer, context, 0, LARGE, NULL);
	memories[VIEW] = MAKE(clCreateSubBuffer, memories[LARGE_BUFFER], 0,
			      CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){ SMALL, SMALL });
	for (int i = IMAGE; i <= OTHER_IMAGE; i++)
		memories[i] = MAKE(clCreateImage, context, 0, &format, &desc, NULL);
	desc = (cl_image_desc){ CL_MEM_OBJECT_IMAGE1D_BUFFER, SIDE, .buffer = memories[VIEW] };
	memories[ROW_IMAGE] = MAKE(clCreateImage, context, 0, &format, &desc, NULL);
}

static void use_buffers(cl_command_queue queue)
{
	const size_t wide[3] = { 512, 40, 2 };

	TRY(clEnqueueWriteBuffer(queue, memories[VIEW], CL_FALSE, 0, SMALL, small, NO_EVENTS));
	TRY(clEnqueueFillBuffer(queue, memories[OTHER_LARGE], "four", 4, 0, LARGE, NO_EVENTS));
	TRY(clEnqueueCopyBuffer(queue, memories[SMALL_BUFFER], memories[VIEW], 0, 0, SMALL,
				NO_EVENTS));
	TRY(clEnqueueCopyBufferRect(queue, memories[SMALL_BUFFER], memories[VIEW], zero, zero,
				    square, 32, 0, 64, 0, NO_EVENTS));
	TRY(clEnqueueWriteBufferRect(queue, memories[OTHER_LARGE], CL_FALSE, zero, zero, wide, KiB,
				     0, 0, 0, large, NO_EVENTS));
	TRY(clEnqueueWriteBufferRect(queue, memories[VIEW], CL_FALSE, zero, zero, square, 32, 0, 0,
				     0, small, NO_EVENTS));
	TRY(clEnqueueReadBufferRect(queue, memories[OTHER_LARGE], CL_TRUE, zero, zero,
				    (size_t[]){ SIDE, 1, 2 }, 32, 64, 0, 0, copy, NO_EVENTS));
}

static void use_images(cl_command_queue queue)
{
	TRY(clEnqueueFillImage(queue, memories[ROW_IMAGE], &(cl_uint4){}, zero,
			       (size_t[]){ SIDE, 1, 1 }, NO_EVENTS));
	TRY(clEnqueueWriteImage(queue, memories[IMAGE], CL_FALSE, zero, square, 0, 0, small,
				NO_EVENTS));
	TRY(clEnqueueCopyImage(queue, memories[IMAGE], memories[OTHER_IMAGE], zero, zero, square,
			       NO_EVENTS));
	TRY(clEnqueueCopyImageToBuffer(queue, memories[OTHER_IMAGE], memories[SMALL_BUFFER], zero,
				       square, 0, NO_EVENTS));
	TRY(clEnqueueCopyBufferToImage(queue, memories[SMALL_BUFFER], memories[IMAGE], 0, zero,
				       square, NO_EVENTS));
	TRY(clEnqueueReadImage(queue, memories[IMAGE], CL_TRUE, zero, square, 0, 0, copy,
			       NO_EVENTS));
}

static cl_event launch(cl_command_queue queue, cl_device_id device, cl_program program,
		       cl_event before)
{
	cl_sampler sampler =
		MAKE(clCreateSampler, context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST);
	cl_kernel kernel = MAKE(clCreateKernel, program, "k");
	cl_event event = NULL;
	size_t answer;

	TRY(clSetKernelArg(kernel, 0, sizeof(cl_mem), &memories[VIEW]));
	TRY(clSetKernelArg(kernel, 1, sizeof(cl_int), &(cl_int){ 1 }));
	TRY(clSetKernelArg(kernel, 2, SMALL, NULL));
	TRY(clSetKernelArg(kernel, 3, sizeof(cl_mem), &memories[IMAGE]));
	TRY(clSetKernelArg(kernel, 4, sizeof(cl_sampler), &sampler));
	TRY(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, square, NULL, !!before,
				   before ? &before : NULL, NULL));
	TRY(clEnqueueNDRangeKernel(queue, kernel, 1, zero, square, square, 0, NULL, &event));
	TRY(clGetKernelSubGroupInfo(kernel, device, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE,
				    sizeof(square), square, sizeof(answer), &answer, NULL));
	clReleaseKernel(kernel);
	clReleaseSampler(sampler);
	return event;
}

static void pass_along(const cl_command_queue *queues)
{
	memset(copy, 0, LARGE);
	TRY(clEnqueueWriteBuffer(queues[0], memories[LARGE_BUFFER], CL_FALSE, 0, LARGE, large,
				 NO_EVENTS));
	TRY(clFinish(queues[0]));
	TRY(clEnqueueMigrateMemObjects(queues[1], 1, &memories[LARGE_BUFFER], 0, NO_EVENTS));
	TRY(clFinish(queues[1]));
	TRY(clEnqueueCopyBuffer(queues[0], memories[OTHER_LARGE], memories[THIRD_LARGE], 0, 0,
				LARGE, NO_EVENTS));
	TRY(clEnqueueReadBuffer(queues[0], memories[LARGE_BUFFER], CL_TRUE, 0, LARGE, copy,
				NO_EVENTS));
	TRY(memcmp(copy, large, LARGE));
}

static void play_round(const cl_device_id *devices)
{
	cl_command_queue queues[2];
	cl_event events[2] = {};
	cl_program program;
	cl_ulong time;

	context = MAKE(clCreateContext, NULL, 2, devices, NULL, NULL);
	queues[0] = MAKE(clCreateCommandQueue, context, devices[0], CL_QUEUE_PROFILING_ENABLE);
	queues[1] = MAKE(clCreateCommandQueue, context, devices[1],
			 CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
	program = compile_and_link();
	make_memories();
	for (int i = 0; i < 2; i++) {
		use_buffers(queues[i]);
		use_images(queues[i]);
		events[i] = launch(queues[i], devices[i], program, events[0]);
	}
	TRY(clWaitForEvents(2, events));
	TRY(clGetEventProfilingInfo(events[0], CL_PROFILING_COMMAND_END, sizeof(time), &time,
				    NULL));
	pass_along(queues);
	reload(program, devices);

	for (int i = 0; i < 2; i++) {
		TRY(clFinish(queues[i]));
		clReleaseEvent(events[i]);
		clReleaseCommandQueue(queues[i]);
	}
	for (int i = 0; i < MEMORY_COUNT; i++)
		clReleaseMemObject(memories[i]);
	clReleaseProgram(program);
	clReleaseContext(context);
}

int main(int argc, char **argv)
{
	unsigned long rounds = argc == 2 ? strtoul(argv[1], NULL, 10) : 0, sound = 0;
	cl_device_id devices[3];
	cl_platform_id platform;
	cl_uint count;

	if (clGetPlatformIDs(1, &platform, NULL) ||
	    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 3, devices, &count) || count != 3)
		errx(2, "three devices are needed");
	small = calloc(1, SMALL);
	large = malloc(LARGE);
	copy = malloc(LARGE);
	for (size_t i = 0; i < LARGE; i++)
		large[i] = (char)(i % 251);
	for (unsigned long round = 0; round < rounds; round++) {
		spoiled = false;
		play_round((cl_device_id[]){ devices[round % 3], devices[(round + 1) % 3] });
		sound += !spoiled;
	}
	printf("\n%lu of %lu rounds had no error\n", sound, rounds);
	return 0;
}
