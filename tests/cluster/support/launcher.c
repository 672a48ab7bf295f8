// SPDX-License-Identifier: MIT
/*
 * launcher STEP... runs kernels on one buffer, in a context of the first device, and waits for
 * them. A step is KERNEL:LAUNCHES:GROUPS; or "all", which comes first and has the context take
 * every device; or "fork", which waits, and lets a child exit.
 */
#include <CL/cl.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define GROUP_SIZE 64
#define MAX_GROUPS 64
#define MAX_DEVICES 16
#define CHECK(call) check(call, #call)

/* tests/cluster/stats.sh knows the line of the atomic. */
static const char *source =
	"kernel void stir(global uint *words) {\n"
	"	uint word = words[get_global_id(0)];\n"
	"	for (uint i = 0; i < 100000; i++)\n"
	"		word = (word ^ word >> 15) * 1664525U + 1;\n"
	"	words[get_global_id(0)] = word;\n"
	"}\n"
	"kernel void ticket(global uint *words) {\n"
	"	words[1 + atomic_inc(words) % 8] = 1;\n"
	"}\n"
	"kernel void a_name_that_is_wider_than_its_column(global uint *words) {\n"
	"	words[get_global_id(0)]++;\n"
	"}\n"
	"kernel void crash(global uint *words) {\n"
	"	*(global volatile uint *)(size_t)(get_global_id(0) * 4 + 8) = 1;\n"
	"}\n";

static cl_command_queue queue;
static cl_program program;
static cl_mem buffer;
static pid_t child = -1;

/* A child forgets its parent's connections, and has lost the threads that held the rest. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
__attribute__((visibility("default"))) int __lsan_is_turned_off(void)
{
	return !child;
}

static void check(cl_int status, const char *what)
{
	if (status != CL_SUCCESS)
		errx(1, "%s: OpenCL error %d", what, status);
}

static void start(cl_uint most_devices)
{
	static cl_uint zeros[MAX_GROUPS * GROUP_SIZE];
	cl_device_id devices[MAX_DEVICES];
	cl_platform_id platform;
	cl_context context;
	cl_uint count;
	cl_int status;

	CHECK(clGetPlatformIDs(1, &platform, NULL));
	CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &count));
	context = clCreateContext(NULL, count < most_devices ? count : most_devices, devices, NULL,
				  NULL, &status);
	check(status, "clCreateContext");
	queue = clCreateCommandQueue(context, devices[0], 0, &status);
	check(status, "clCreateCommandQueue");
	program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
	check(status, "clCreateProgramWithSource");
	CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(zeros), zeros, &status);
	check(status, "clCreateBuffer");
}

static void launch(char *step)
{
	const char *name = strsep(&step, ":"), *launches = strsep(&step, ":");
	size_t groups = step ? strtoul(step, NULL, 10) : 0;
	size_t global = groups * GROUP_SIZE, local = GROUP_SIZE;
	cl_kernel kernel;
	cl_int status;

	if (!groups || groups > MAX_GROUPS)
		errx(2, "a step is KERNEL:LAUNCHES:GROUPS, with 1 to %d groups", MAX_GROUPS);
	kernel = clCreateKernel(program, name, &status);
	check(status, "clCreateKernel");
	CHECK(clSetKernelArg(kernel, 0, sizeof(buffer), &buffer));
	for (size_t left = strtoul(launches, NULL, 10); left; left--)
		CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL,
					     NULL));
	CHECK(clReleaseKernel(kernel));
}

static void let_child_exit(void)
{
	int status;

	CHECK(clFinish(queue));
	child = fork();
	if (!child)
		exit(0);
	if (child < 0 || waitpid(child, &status, 0) < 0 || status)
		errx(1, "the child failed");
}

int main(int argc, char **argv)
{
	int all = argc > 1 && !strcmp(argv[1], "all");

	start(all ? MAX_DEVICES : 1);
	for (int i = 1 + all; i < argc; i++) {
		if (!strcmp(argv[i], "fork"))
			let_child_exit();
		else
			launch(argv[i]);
	}
	CHECK(clFinish(queue));
	return 0;
}
