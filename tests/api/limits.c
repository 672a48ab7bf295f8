// SPDX-License-Identifier: MIT
/* The library lives within its process's streams and limits. Each test has a process of its own. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/child.h"

#define THREADS 32
#define LINES 600

static void work_on_all_devices(void)
{
	cl_mem buffer = counting_buffer(MiB, 0);

	for (cl_uint i = 0; i < rig.count; i++)
		assert_holds(rig.queues[i], buffer, 0, MiB, 0);
	ok(clReleaseMemObject(buffer));
}

static void work_without_streams(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		close(fd);
	rig_open(NULL);
	work_on_all_devices();
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		assert_int_equal(open("/dev/null", O_RDWR), fd);
	work_on_all_devices();
}

static void the_numbers_of_closed_streams_stay_free(void **state)
{
	assert_succeeds(start_child(work_without_streams));
}

static pthread_barrier_t start;

static void *make_context(void *unused)
{
	pthread_barrier_wait(&start);
	return made(clCreateContext, NULL, 1, rig.devices, NULL, NULL);
}

/* There are descriptors for a few channels, but not for one in each thread. */
static void make_contexts_at_once(void)
{
	pthread_t threads[THREADS];

	ok(clGetPlatformIDs(1, &rig.platform, NULL));
	ok(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_ALL, 1, rig.devices, NULL));
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 20, 20 }), 0);
	pthread_barrier_init(&start, NULL, THREADS);
	for (int i = 0; i < THREADS; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, make_context, NULL), 0);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void threads_share_the_start_of_a_worker(void **state)
{
	assert_succeeds(start_child(make_contexts_at_once));
}

static rlim_t address_space_in_use(void)
{
	FILE *file = fopen("/proc/self/statm", "r");
	char line[128];

	assert_non_null(fgets(line, sizeof(line), file));
	fclose(file);
	return strtoul(line, NULL, 10) * getpagesize();
}

static void limit_address_space(rlim_t size)
{
	assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){ size, RLIM_INFINITY }), 0);
}

static void exhaust_memory(void)
{
	static cl_mem buffers[MiB];
	cl_int error = CL_SUCCESS;
	cl_uint filled = 0;
	size_t count = 0;
	cl_event gate;
	cl_mem buffer;
	char *text = calloc(48 * MiB + 1, 1);

	rig_open(NULL);
	memset(text, ' ', 48 * MiB);
	buffer = counting_buffer(1, 0);
	gate = made(clCreateUserEvent, rig.context);
	limit_address_space(address_space_in_use() + 8 * MiB);
	assert_null(clCreateProgramWithSource(rig.context, 1, (const char **)&text, NULL, &error));
	refused(CL_OUT_OF_HOST_MEMORY, error);
	error = CL_SUCCESS;
	while (!error && count < ARRAY_SIZE(buffers))
		buffers[count++] = clCreateBuffer(rig.context, 0, 4, NULL, &error);
	refused(CL_OUT_OF_HOST_MEMORY, error);
	for (count--; count--;)
		ok(clReleaseMemObject(buffers[count]));

	limit_address_space(address_space_in_use() + 24 * MiB);
	while (!(error = clEnqueueFillBuffer(rig.queues[0], buffer, &(cl_uint){ filled + 1 }, 4, 0,
					     4, 1, &gate, NULL)))
		filled++;
	refused(CL_OUT_OF_HOST_MEMORY, error);
	limit_address_space(RLIM_INFINITY);
	ok(clSetUserEventStatus(gate, CL_COMPLETE));
	assert_int_not_equal(filled, 0);
	assert_int_equal(word_at(rig.queues[0], buffer, 0), filled);
	free(text);
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
extern __attribute__((weak)) size_t __sanitizer_get_heap_size(void);

static void lack_of_memory_is_an_error(void **state)
{
	if (__sanitizer_get_heap_size) {
		print_message("# a sanitizer cannot live with a limit on address space\n");
		skip();
	}
	assert_succeeds(start_child(exhaust_memory));
}

static void print_on_all_devices(void)
{
	int output = memfd_create("output", 0);
	cl_kernel kernel;
	char line[128];
	FILE *printed;
	int count = 0;

	rig_open(NULL);
	kernel = made(
		clCreateKernel,
		build("kernel void talk(int count) { for (int i = 0; i < count; i++)\n"
		      "	printf(\"<a line whose length divides no chunk, number %04d>\\n\", i); }",
		      NULL),
		"talk");
	ok(clSetKernelArg(kernel, 0, sizeof(cl_int), &(cl_int){ LINES }));
	dup2(output, STDOUT_FILENO);
	for (cl_uint i = 0; i < 10 * rig.count; i++)
		ok(clEnqueueTask(rig.queues[i % rig.count], kernel, 0, NULL, NULL));
	finish_all();
	printed = fdopen(output, "r");
	rewind(printed);
	for (; fgets(line, sizeof(line), printed); count++)
		assert_true(strrchr(line, '<') == line && strchr(line, '>') == line + 50);
	assert_int_equal(count, 10 * rig.count * LINES);
}

static void lines_of_several_devices_stay_whole(void **state)
{
	assert_succeeds(start_child(print_on_all_devices));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_numbers_of_closed_streams_stay_free),
		cmocka_unit_test(threads_share_the_start_of_a_worker),
		cmocka_unit_test(lack_of_memory_is_an_error),
		cmocka_unit_test(lines_of_several_devices_stay_whole),
	};

	return run_matching(argc > 1 ? argv[1] : NULL, tests, NULL, NULL);
}
