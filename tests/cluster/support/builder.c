// SPDX-License-Identifier: MIT
/*
 * Usage: builder SOURCE OPTIONS [apart]
 *
 * Builds for all devices. Each in turn runs kernel "k" on one word, which starts
 * as 0; its log and the word are printed. With "apart", each device has a
 * context and a thread of its own.
 */
#include <CL/cl.h>
#include <pthread.h>
#include <stdio.h>

#define MAX_DEVICES 16

static cl_int show(cl_context context, cl_program program, cl_device_id device, cl_mem out)
{
	cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
	cl_kernel kernel = clCreateKernel(program, "k", NULL);
	char log[4096] = "";
	cl_uint word = 0;
	cl_int error;

	clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof(log), log, NULL);
	printf("log: %s\n", log);
	error = clSetKernelArg(kernel, 0, sizeof(cl_mem), &out)	    ?:
			clEnqueueTask(queue, kernel, 0, NULL, NULL) ?:
			clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof(word), &word, 0, NULL,
					    NULL);
	if (!error)
		printf("word: %u\n", word);
	clReleaseKernel(kernel);
	clReleaseCommandQueue(queue);
	return error;
}

static const char *source, *options;

static cl_int build_and_show(cl_uint count, const cl_device_id *devices)
{
	cl_context context = clCreateContext(NULL, count, devices, NULL, NULL, NULL);
	cl_mem out = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(cl_uint), &(cl_uint){ 0 },
				    NULL);
	cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
	cl_int error = clBuildProgram(program, 0, NULL, options, NULL, NULL);

	for (cl_uint i = 0; i < count; i++)
		error |= show(context, program, devices[i], out);
	clReleaseProgram(program);
	clReleaseMemObject(out);
	clReleaseContext(context);
	return error;
}

/* Returns NULL for success. */
static void *run_thread(void *device)
{
	return build_and_show(1, device) ? device : NULL;
}

static int build_apart(cl_uint count, cl_device_id *devices)
{
	pthread_t threads[MAX_DEVICES];
	int status = 0;
	void *failed;

	for (cl_uint i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, run_thread, &devices[i]);
	for (cl_uint i = 0; i < count; i++)
		status |= pthread_join(threads[i], &failed) || failed;
	return status;
}

int main(int argc, const char **argv)
{
	cl_device_id devices[MAX_DEVICES];
	cl_platform_id platform;
	cl_uint count;

	if (argc < 3 || clGetPlatformIDs(1, &platform, NULL) ||
	    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &count) ||
	    count > MAX_DEVICES)
		return 2;
	source = argv[1];
	options = argv[2];
	return argc > 3 ? build_apart(count, devices) :
			  build_and_show(count, devices) != CL_SUCCESS;
}
