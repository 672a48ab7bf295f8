// SPDX-License-Identifier: MIT
/* A worker sets only the arguments that have changed, so it must notice every change. */
#include "support/rig.h"

/* Too large for a worker to keep as a spare. */
#define WORDS (256 * KiB)
#define MAX_FILLERS 64

static const char source[] =
	"kernel void sum(global uint *to, global uint *from, uint word, uint4 words)\n"
	"{\n"
	"	*to = (from ? *from : 0) + word + words.x + words.w;\n"
	"}\n";

static cl_kernel kernel;

static void make_kernel(void)
{
	cl_program program = build(source, "");

	kernel = made(clCreateKernel, program, "sum");
	ok(clReleaseProgram(program));
}

static cl_uint sum(cl_mem to, cl_mem from, cl_uint word, cl_uint first, cl_uint last)
{
	ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &to));
	ok(clSetKernelArg(kernel, 1, sizeof(cl_mem), &from));
	ok(clSetKernelArg(kernel, 2, sizeof(word), &word));
	ok(clSetKernelArg(kernel, 3, sizeof(cl_uint4), &(cl_uint4){ { first, 0, 0, last } }));
	ok(clEnqueueTask(rig.queues[0], kernel, 0, NULL, NULL));
	return word_at(rig.queues[0], to, 0);
}

static void each_change_reaches_the_kernel(void **state)
{
	cl_mem to = buffer_of(sizeof(cl_uint));

	make_kernel();
	assert_int_equal(sum(to, NULL, 0, 0, 0), 0);
	assert_int_equal(sum(to, NULL, 1, 0, 0), 1);
	assert_int_equal(sum(to, NULL, 1, 2, 0), 3);
	assert_int_equal(sum(to, NULL, 1, 2, 4), 7);
	for (cl_uint first = 8; first < 12; first++) {
		cl_mem from = counting_buffer(1, first);

		assert_int_equal(sum(to, from, 1, 2, 4), first + 7);
		release_memory(from);
	}
	assert_int_equal(sum(to, NULL, 1, 2, 4), 7);
	release_memory(to);
	ok(clReleaseKernel(kernel));
}

/* The fillers take no memory but for their first page. */
static void an_evicted_buffer_is_set_again(void **state)
{
	cl_ulong room = info(cl_ulong, clGetDeviceInfo, rig.devices[0], CL_DEVICE_GLOBAL_MEM_SIZE);
	cl_ulong size =
		info(cl_ulong, clGetDeviceInfo, rig.devices[0], CL_DEVICE_MAX_MEM_ALLOC_SIZE);
	cl_mem to = buffer_of(sizeof(cl_uint)), from = counting_buffer(WORDS, 5),
	       fillers[MAX_FILLERS];
	size_t count = room / size + 1;
	cl_ulong received;

	assert_true(count <= MAX_FILLERS);
	make_kernel();
	assert_int_equal(sum(to, from, 0, 0, 0), 5);
	for (size_t i = 0; i < count; i++) {
		fillers[i] = buffer_of(size);
		ok(clEnqueueFillBuffer(rig.queues[0], fillers[i], "", 1, 0, 1, 0, NULL, NULL));
	}
	received = bytes_received(0);
	assert_int_equal(sum(to, from, 0, 0, 0), 5);
	assert_true(bytes_received(0) > received);
	while (count--)
		release_memory(fillers[count]);
	release_memory(to, from);
	ok(clReleaseKernel(kernel));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		rig_test(each_change_reaches_the_kernel),
		rig_test(an_evicted_buffer_is_set_again),
	};

	return run_matching(argv[1], tests, NULL, NULL);
}
