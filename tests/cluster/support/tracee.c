// SPDX-License-Identifier: MIT
/* tracee LAUNCHES [kill]: waits for that many launches of one kernel, and exits or is killed. */
#include <CL/cl.h>
#include <err.h>
#include <signal.h>
#include <stdlib.h>

#define NAME "größe_크기"
#define CHECK(call) check(call, #call)

static void check(cl_int status, const char *what)
{
	if (status != CL_SUCCESS)
		errx(1, "%s: OpenCL error %d", what, status);
}

int main(int argc, char **argv)
{
	const char *source = "kernel void " NAME "(void) {}";
	cl_platform_id platform;
	cl_command_queue queue;
	cl_device_id device;
	cl_context context;
	cl_program program;
	cl_kernel kernel;
	size_t one = 1;
	cl_int status;

	if (argc < 2)
		errx(2, "usage: tracee LAUNCHES [kill]");
	CHECK(clGetPlatformIDs(1, &platform, NULL));
	CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
	check(status, "clCreateContext");
	queue = clCreateCommandQueue(context, device, 0, &status);
	check(status, "clCreateCommandQueue");
	program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
	check(status, "clCreateProgramWithSource");
	CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	kernel = clCreateKernel(program, NAME, &status);
	check(status, "clCreateKernel");
	for (unsigned long left = strtoul(argv[1], NULL, 10); left; left--)
		CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL));
	CHECK(clFinish(queue));
	if (argc > 2)
		raise(SIGKILL);
	return clReleaseKernel(kernel) || clReleaseProgram(program) ||
	       clReleaseCommandQueue(queue) || clReleaseContext(context);
}
