// SPDX-License-Identifier: MIT
#include "opencl.h"

#include <err.h>
#include <string.h>

#define MAX_PLATFORMS 16

struct bench bench;

static const char *source = "kernel void count_up(global uint *count)\n"
			    "{\n"
			    "	*count += 1;\n"
			    "}\n"
			    "kernel void add(global uint *count, global const uint *term)\n"
			    "{\n"
			    "	*count += *term;\n"
			    "}\n"
			    "kernel void work(global uint *words, uint rounds)\n"
			    "{\n"
			    "	uint word = words[get_global_id(0)];\n"
			    "	for (uint i = 0; i < rounds; i++)\n"
			    "		word = (word ^ word >> 15) * 1664525U + 1;\n"
			    "	words[get_global_id(0)] = word;\n"
			    "}\n";

void check_status(cl_int status, const char *what)
{
	if (status != CL_SUCCESS)
		errx(1, "%s: OpenCL error %d", what, status);
}

cl_command_queue create_queue(cl_uint device)
{
	cl_int status;
	cl_command_queue queue = clCreateCommandQueue(bench.context, bench.ids[device], 0, &status);

	check_status(status, "clCreateCommandQueue");
	return queue;
}

cl_kernel create_kernel(const char *name)
{
	cl_int status;
	cl_kernel kernel = clCreateKernel(bench.program, name, &status);

	check_status(status, "clCreateKernel");
	return kernel;
}

cl_mem create_buffer(size_t size, void *contents)
{
	cl_int status;
	cl_mem buffer =
		clCreateBuffer(bench.context, contents ? CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE,
			       size, contents, &status);

	check_status(status, "clCreateBuffer");
	return buffer;
}

void set_buffer(cl_kernel kernel, cl_uint index, cl_mem buffer)
{
	CHECK(clSetKernelArg(kernel, index, sizeof(cl_mem), &buffer));
}

void launch(cl_command_queue queue, cl_kernel kernel, size_t items)
{
	CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &(size_t){ 1 }, 0, NULL,
				     NULL));
}

void step(struct device *device)
{
	launch(device->queue, device->step, 1);
	device->count++;
}

void check_count(struct device *device)
{
	cl_uint count;

	CHECK(clEnqueueReadBuffer(device->queue, device->counter, CL_TRUE, 0, sizeof(count), &count,
				  0, NULL, NULL));
	if (count != device->count)
		errx(1, "the device counted %u, not %u", count, device->count);
}

static void find_devices(cl_device_type type, int all)
{
	cl_platform_id platforms[MAX_PLATFORMS];
	cl_device_id others[MAX_DEVICES];
	cl_uint count, platform = 0;

	CHECK(clGetPlatformIDs(MAX_PLATFORMS, platforms, &count));
	while (clGetDeviceIDs(platforms[platform], type, 1, bench.ids, NULL))
		if (++platform == count || platform == MAX_PLATFORMS)
			errx(1, "no platform has a device of that type");
	bench.platform = platform;
	bench.device_count = 1;
	CHECK(clGetDeviceIDs(platforms[platform], CL_DEVICE_TYPE_ALL, MAX_DEVICES, others, &count));
	for (cl_uint i = 0; all && i < count && i + 1 < MAX_DEVICES; i++)
		if (others[i] != bench.ids[0])
			bench.ids[bench.device_count++] = others[i];
}

static void start(const char *text, int argc, char **argv)
{
	cl_int status;

	if (argc < 4)
		errx(2, "the arguments are cpu|gpu one|all ROW=AMOUNT...");
	find_devices(strcmp(argv[1], "gpu") != 0 ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU,
		     !strcmp(argv[2], "all"));
	bench.context = clCreateContext(NULL, bench.device_count, bench.ids, NULL, NULL, &status);
	check_status(status, "clCreateContext");
	bench.program = clCreateProgramWithSource(bench.context, 1, &text, NULL, &status);
	check_status(status, "clCreateProgramWithSource");
	CHECK(clBuildProgram(bench.program, 0, NULL, NULL, NULL, NULL));
	for (cl_uint i = 0; i < bench.device_count; i++)
		bench.devices[i].queue = create_queue(i);
}

int serve_opencl_rows(const struct row *rows, int argc, char **argv)
{
	start(source, argc, argv);
	for (cl_uint i = 0; i < bench.device_count; i++) {
		struct device *device = &bench.devices[i];

		device->step = create_kernel("count_up");
		device->counter = create_buffer(sizeof(device->count), &device->count);
		set_buffer(device->step, 0, device->counter);
		step(device);
		check_count(device);
	}
	serve_rows(rows, argv + 3);
	return 0;
}

int serve_rows_of_source(const char *text, const struct row *rows, int argc, char **argv)
{
	start(text, argc, argv);
	serve_rows(rows, argv + 3);
	return 0;
}
