// SPDX-License-Identifier: MIT
/* What shared memory costs through the module, beside buffers. */
#include <CL/cl_ext.h>
#include <err.h>
#include <stdlib.h>

#include "opencl.h"

#define PAGE_WORDS 1024
#define LAUNCHES 300

static const char source[] = "kernel void stamp(global uint *words, uint stamp)\n"
			     "{\n"
			     "	size_t first = get_global_id(0) * 1024;\n"
			     "	for (int i = 0; i < 1024; i++)\n"
			     "		words[first + i] = first + i + stamp;\n"
			     "}\n";

static cl_command_queue queue;
static cl_kernel kernel;
static cl_uint stamp, *small;

static void *allocate(size_t size)
{
	cl_platform_id platform;
	clSharedMemAllocINTEL_fn function;
	cl_int status;
	void *pointer;

	CHECK(clGetDeviceInfo(bench.ids[0], CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform,
			      NULL));
	function = clGetExtensionFunctionAddressForPlatform(platform, "clSharedMemAllocINTEL");
	if (!function)
		errx(1, "the platform has no unified shared memory");
	pointer = function(bench.context, NULL, NULL, size, 0, &status);
	check_status(status, "clSharedMemAllocINTEL");
	return pointer;
}

/* In the order of a SYCL program, which allocates before it builds, and allows every access. */
static void prepare(void)
{
	if (small)
		return;
	small = allocate(PAGE_WORDS * sizeof(*small));
	queue = bench.devices[0].queue;
	CHECK(clBuildProgram(bench.program, 0, NULL, NULL, NULL, NULL));
	kernel = create_kernel("stamp");
	CHECK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL,
				  sizeof(cl_bool), &(cl_bool){ CL_TRUE }));
}

static void stamp_and_finish(size_t pages)
{
	stamp++;
	CHECK(clSetKernelArg(kernel, 1, sizeof(stamp), &stamp));
	launch(queue, kernel, pages);
	CHECK(clFinish(queue));
}

static void check_stamps(cl_uint *words, size_t pages)
{
	for (size_t i = 0; i < pages * PAGE_WORDS; i += PAGE_WORDS)
		if (words[i] != (cl_uint)i + stamp)
			errx(1, "word %zu is wrong", i);
}

/* Of the second look, which finds the host's pages in place. */
static double time_of(void (*look)(cl_uint *words, size_t pages), cl_uint *words, size_t pages)
{
	double start = 0;

	for (int pass = 0; pass < 2; pass++) {
		stamp_and_finish(pages);
		start = now();
		look(words, pages);
	}
	return now() - start;
}

static double sweep(size_t mebibytes)
{
	cl_uint *words;
	double time;

	prepare();
	words = allocate(mebibytes << 20);
	CHECK(clSetKernelArgSVMPointer(kernel, 0, words));
	time = time_of(check_stamps, words, mebibytes << 8);
	clSVMFree(bench.context, words);
	return time;
}

static cl_mem buffer;

static void read_pages(cl_uint *words, size_t pages)
{
	CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, pages << 12, words, 0, NULL, NULL));
	check_stamps(words, pages);
}

static double read_buffer(size_t mebibytes)
{
	cl_uint *words = host_memory(mebibytes << 20);
	double time;

	prepare();
	buffer = create_buffer(mebibytes << 20, NULL);
	set_buffer(kernel, 0, buffer);
	time = time_of(read_pages, words, mebibytes << 8);
	CHECK(clReleaseMemObject(buffer));
	free(words);
	return time;
}

static void stamp_one_page(void)
{
	stamp_and_finish(1);
}

/* The launch's own allocation is the first of them. */
static double launch_among(size_t allocations)
{
	void **others = calloc(allocations, sizeof(*others));
	double time;

	if (!others)
		err(1, "calloc");
	prepare();
	for (size_t i = 1; i < allocations; i++)
		others[i] = allocate(PAGE_WORDS * sizeof(cl_uint));
	CHECK(clSetKernelArgSVMPointer(kernel, 0, small));
	time = median_time(stamp_one_page, LAUNCHES);
	check_stamps(small, 1);
	for (size_t i = 1; i < allocations; i++)
		clSVMFree(bench.context, others[i]);
	free(others);
	return time;
}

int main(int argc, char **argv)
{
	static const struct row rows[] = {
		{ "sweep", sweep },
		{ "read", read_buffer },
		{ "among", launch_among },
		{},
	};

	return serve_rows_of_source(source, rows, argc, argv);
}
