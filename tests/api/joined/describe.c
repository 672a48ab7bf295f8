// SPDX-License-Identifier: MIT
/*
 * Usage: describe all|gpu|cpu [COMMAND]
 *
 * Prints what the devices of that type say of themselves. With a command, it runs
 * that, and then makes two contexts of the first device and fills a buffer in each.
 */
#include <CL/cl_ext_snucl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_DEVICES 16

static void print_text(cl_device_id device, const char *label, cl_device_info name)
{
	char text[1024] = "";

	clGetDeviceInfo(device, name, sizeof(text), text, NULL);
	printf("%s: %s\n", label, text);
}

static void print_number(cl_device_id device, const char *label, cl_device_info name)
{
	cl_ulong number = 0;

	clGetDeviceInfo(device, name, sizeof(number), &number, NULL);
	printf("%s: %lu\n", label, number);
}

static void describe(cl_device_id device)
{
	const cl_device_partition_property equally[] = { CL_DEVICE_PARTITION_EQUALLY, 1, 0 };

	print_text(device, "members", CL_DEVICE_MEMBERS_SNUCL);
	print_text(device, "name", CL_DEVICE_NAME);
	print_text(device, "vendor", CL_DEVICE_VENDOR);
	print_text(device, "version", CL_DEVICE_VERSION);
	print_text(device, "driver", CL_DRIVER_VERSION);
	print_text(device, "extensions", CL_DEVICE_EXTENSIONS);
	print_text(device, "il", CL_DEVICE_IL_VERSION);
	print_number(device, "type", CL_DEVICE_TYPE);
	print_number(device, "units", CL_DEVICE_MAX_COMPUTE_UNITS);
	print_number(device, "memory", CL_DEVICE_GLOBAL_MEM_SIZE);
	print_number(device, "sub-devices", CL_DEVICE_PARTITION_MAX_SUB_DEVICES);
	printf("partition: %d\n", clCreateSubDevices(device, equally, 0, NULL, &(cl_uint){ 0 }));
}

static cl_int use(cl_device_id device)
{
	cl_int error;
	cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
	cl_command_queue queue;
	cl_mem buffer;

	if (error)
		return error;
	queue = clCreateCommandQueue(context, device, 0, NULL);
	buffer = clCreateBuffer(context, 0, 4096, NULL, NULL);
	error = clEnqueueFillBuffer(queue, buffer, "x", 1, 0, 4096, 0, NULL, NULL) ?:
										     clFinish(queue);
	clReleaseMemObject(buffer);
	clReleaseCommandQueue(queue);
	clReleaseContext(context);
	return error;
}

int main(int argc, char **argv)
{
	cl_device_type type = CL_DEVICE_TYPE_ALL;
	cl_device_id devices[MAX_DEVICES];
	cl_platform_id platform;
	cl_uint count = 0;

	if (argc < 2 || clGetPlatformIDs(1, &platform, NULL))
		return 2;
	if (strcmp(argv[1], "all") != 0)
		type = strcmp(argv[1], "gpu") != 0 ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU;
	printf("error: %d\n", clGetDeviceIDs(platform, type, MAX_DEVICES, devices, &count));
	printf("devices: %u\n", count);
	for (cl_uint i = 0; i < count && i < MAX_DEVICES; i++)
		describe(devices[i]);
	/* NOLINTNEXTLINE(cert-env33-c) */
	if (argc > 2 && (!count || system(argv[2])))
		return 1;
	for (int i = 0; argc > 2 && i < 2; i++)
		printf("context: %d\n", use(devices[0]));
	return 0;
}
