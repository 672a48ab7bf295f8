// SPDX-License-Identifier: MIT
/* Every device adds a node to one linked list, which the host then walks. Nothing is copied by hand. */
#include <CL/cl.h>
#include <err.h>
#include <stdio.h>

#define MAX_DEVICES 64
#define CHECK(call) check(call, #call)

struct node {
	struct node *next;
	cl_uint value;
};

static const char *source = "struct node { global struct node *next; uint value; };\n"
			    "kernel void append(global void *head, global void *spare)\n"
			    "{\n"
			    "	global struct node *last = head, *new = spare;\n"
			    "	while (last->next)\n"
			    "		last = last->next;\n"
			    "	*new = (struct node){ 0, 2 * last->value };\n"
			    "	last->next = new;\n"
			    "}\n";

static void check(cl_int status, const char *what)
{
	if (status != CL_SUCCESS)
		errx(1, "%s: OpenCL error %d", what, status);
}

static cl_kernel build_kernel(cl_context context)
{
	cl_int status;
	cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
	cl_kernel kernel;

	check(status, "clCreateProgramWithSource");
	CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	kernel = clCreateKernel(program, "append", &status);
	check(status, "clCreateKernel");
	return kernel;
}

static void append_on(cl_context context, cl_device_id device, cl_kernel kernel, struct node *spare)
{
	cl_int status;
	cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);

	check(status, "clCreateCommandQueueWithProperties");
	CHECK(clSetKernelArgSVMPointer(kernel, 1, spare));
	CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ 1 }, NULL, 0, NULL, NULL));
	CHECK(clFinish(queue));
	CHECK(clReleaseCommandQueue(queue));
}

int main(void)
{
	cl_device_id devices[MAX_DEVICES];
	cl_platform_id platform;
	cl_context context;
	struct node *nodes;
	cl_kernel kernel;
	cl_uint count;
	cl_int status;

	CHECK(clGetPlatformIDs(1, &platform, NULL));
	CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &count));
	count = count < MAX_DEVICES ? count : MAX_DEVICES;
	context = clCreateContext(NULL, count, devices, NULL, NULL, &status);
	check(status, "clCreateContext");
	nodes = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, (count + 1) * sizeof(*nodes), 0);
	if (!nodes)
		errx(1, "no device has fine-grained shared memory");
	kernel = build_kernel(context);

	nodes[0] = (struct node){ NULL, 1 };
	CHECK(clSetKernelArgSVMPointer(kernel, 0, nodes));
	for (cl_uint i = 0; i < count; i++)
		append_on(context, devices[i], kernel, &nodes[i + 1]);
	for (struct node *node = nodes; node; node = node->next)
		printf("%p: %u\n", (void *)node, node->value);
	clSVMFree(context, nodes);
	return 0;
}
