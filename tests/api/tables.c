// SPDX-License-Identifier: MIT
/* Buffers that kernels only read, with the analysis and without. */
#include <sys/mman.h>

#include "support/rig.h"

#define WORDS (64 * KiB)

static const char *source =
	"#define KERNEL(name, type, ...) kernel void name(global uint *to, type uint *from, \\\n"
	"	int to_at, int from_at, int count, uint value) { \\\n"
	"	int i = get_global_id(0); __VA_ARGS__; }\n"
	"KERNEL(with_const, global const, to[i] = from[i] + value)\n"
	"KERNEL(with_constant, constant, to[i] = from[i] + value)\n"
	"KERNEL(without_const, global, to[i] = from[i] + value)\n"
	"KERNEL(write_plainly, global, from[i] += value)\n"
	"KERNEL(write_through_const, global const, ((global uint *)from)[i] += value)\n";

static void use_program(cl_program program)
{
	ok(clReleaseProgram(rig.program));
	rig.program = program;
}

static int analysed(void **state)
{
	rig_open(state);
	use_program(build(source, NULL));
	return 0;
}

static int linked(void **state)
{
	cl_program object;

	rig_open(state);
	object = made(clCreateProgramWithSource, rig.context, 1, &source, NULL);
	ok(clCompileProgram(object, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
	use_program(made(clLinkProgram, rig.context, 0, NULL, NULL, 1, &object, NULL, NULL));
	ok(clReleaseProgram(object));
	return 0;
}

static int one_device(void **state)
{
	ok(clGetPlatformIDs(1, &rig.platform, NULL));
	ok(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_ALL, 1, rig.devices, NULL));
	rig.count = 1;
	rig_open_devices();
	use_program(build(source, NULL));
	return 0;
}

static cl_mem table_of(cl_mem_flags flags, size_t words)
{
	static cl_uint values[WORDS];

	count_from(0, values, words);
	return made(clCreateBuffer, rig.context, flags | CL_MEM_COPY_HOST_PTR, 4 * words, values);
}

static void assert_maps_as(cl_mem buffer, size_t words, cl_uint first)
{
	cl_uint *mapped = map_words(rig.queues[0], buffer, CL_MAP_READ, 0, words);

	assert_counts_from(first, mapped, words);
	unmap(rig.queues[0], buffer, mapped);
}

/* Each device reads the first words of @argument three times, in turn with the others. */
static void read_everywhere(const char *kernel, cl_mem argument, cl_mem outputs[MAX_DEVICES])
{
	for (cl_uint i = 0; i < rig.count; i++)
		outputs[i] = buffer_of(4 * GROUP_SIZE);
	for (cl_uint i = 0; i < 3 * rig.count; i++) {
		launch(rig.queues[i % rig.count], kernel, outputs[i % rig.count], argument,
		       .count = GROUP_SIZE, .value = i / rig.count);
		finish_all();
	}
}

static void check_outputs(cl_mem outputs[MAX_DEVICES])
{
	for (cl_uint i = 0; i < rig.count; i++) {
		assert_int_equal(word_at(rig.queues[i], outputs[i], 5), 7);
		ok(clReleaseMemObject(outputs[i]));
	}
}

static void check_unwritten(const char *kernel, cl_mem table, cl_mem argument, size_t words)
{
	cl_ulong sent = all_bytes_sent(), received = all_bytes_received();
	cl_mem outputs[MAX_DEVICES] = {};

	read_everywhere(kernel, argument, outputs);
	assert_in_range(all_bytes_received() - received, 1, rig.count * 4 * words);
	assert_in_range(all_bytes_sent() - sent, 0, (rig.count - 1) * 4 * words);
	sent = all_bytes_sent();
	assert_maps_as(table, words, 0);
	assert_int_equal(all_bytes_sent(), sent);
	check_outputs(outputs);
}

static void a_const_table_is_unwritten(void **state)
{
	cl_mem table = table_of(CL_MEM_READ_ONLY, WORDS);

	check_unwritten("with_const", table, table, WORDS);
	ok(clReleaseMemObject(table));
}

static void a_constant_table_is_unwritten(void **state)
{
	cl_mem table = table_of(CL_MEM_READ_ONLY, KiB);

	check_unwritten("with_constant", table, table, KiB);
	ok(clReleaseMemObject(table));
}

static void a_read_only_view_is_unwritten(void **state)
{
	cl_mem table = table_of(CL_MEM_READ_WRITE, WORDS);
	cl_mem view = made(clCreateSubBuffer, table, CL_MEM_READ_ONLY, CL_BUFFER_CREATE_TYPE_REGION,
			   &(cl_buffer_region){ 0, 2 * WORDS });

	check_unwritten("with_const", table, view, WORDS);
	release_memory(view, table);
}

/* Programs do write such buffers, and drivers let them. */
static void neither_the_flag_nor_const_is_enough(void **state)
{
	cl_mem flagged = table_of(CL_MEM_READ_ONLY, KiB), plain = table_of(CL_MEM_READ_WRITE, KiB);

	for (cl_uint i = 0; i < rig.count; i++) {
		launch(rig.queues[i], "write_plainly", NULL, flagged, .count = KiB, .value = 1);
		launch(rig.queues[i], "write_through_const", NULL, plain, .count = KiB, .value = 1);
		finish_all();
	}
	assert_maps_as(flagged, KiB, rig.count);
	assert_maps_as(plain, KiB, rig.count);
	release_memory(flagged, plain);
}

static void CL_CALLBACK unmap_pages(cl_mem buffer, void *pages)
{
	munmap(pages, 4 * WORDS);
}

static void check_protected(const char *kernel, size_t words)
{
	cl_uint *pages =
		mmap(NULL, 4 * WORDS, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	cl_mem table, outputs[MAX_DEVICES] = {};

	count_from(0, pages, words);
	ok(mprotect(pages, 4 * WORDS, PROT_READ));
	table = made(clCreateBuffer, rig.context, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, 4 * words,
		     pages);
	ok(clSetMemObjectDestructorCallback(table, unmap_pages, pages));
	for (int round = 0; round < 2; round++) {
		read_everywhere(kernel, table, outputs);
		assert_maps_as(table, words, 0);
		check_outputs(outputs);
	}
	ok(clEnqueueMigrateMemObjects(rig.queues[0], 1, &table, CL_MIGRATE_MEM_OBJECT_HOST, 0, NULL,
				      NULL));
	finish_all();
	ok(clReleaseMemObject(table));
}

static void protected_memory_serves_a_const_parameter(void **state)
{
	check_protected("with_const", 64);
	check_protected("with_const", WORDS);
}

static void protected_memory_serves_any_parameter(void **state)
{
	check_protected("without_const", 64);
	check_protected("without_const", WORDS);
}

#define with(setup, function)                                          \
	{                                                              \
#function "_" #setup, function, setup, rig_close, NULL \
	}
#define in_each_way(function) \
	with(analysed, function), with(linked, function), with(one_device, function)

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		in_each_way(a_const_table_is_unwritten),
		in_each_way(a_constant_table_is_unwritten),
		in_each_way(a_read_only_view_is_unwritten),
		in_each_way(neither_the_flag_nor_const_is_enough),
		in_each_way(protected_memory_serves_a_const_parameter),
		in_each_way(protected_memory_serves_any_parameter),
	};

	return run_matching(argv[1], tests, NULL, NULL);
}
