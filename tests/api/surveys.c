// SPDX-License-Identifier: MIT
/* What asking the driver for its macros costs a build, and programs that are linked. */
#include <stdio.h>

#include "support/gate.h"

#define WORDS (16 * KiB)

static const char source[] = "kernel void k(global uint *to) { to[AT] += 1; }";

/* No cache has these. */
static const char *new_options(void)
{
	static char options[64];

	snprintf(options, sizeof(options), "-DAT=1 -DUNIQUE=%lu", monotonic_ns());
	return options;
}

/* Runs k, which adds 1 to word 1, away from the data. Returns the bytes that had to move. */
static cl_ulong bytes_for_a_launch(cl_program program)
{
	cl_mem buffer = buffer_held_by(FIRST_DEVICE, WORDS);
	cl_kernel kernel = made(clCreateKernel, program, "k");
	cl_ulong moved = bytes_received(1);

	ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
	ok(clEnqueueTask(rig.queues[1], kernel, 0, NULL, NULL));
	moved = bytes_received(1) - moved;
	assert_int_equal(word_at(rig.queues[0], buffer, 1), 2);
	ok(clReleaseKernel(kernel));
	ok(clReleaseProgram(program));
	release_memory(buffer);
	return moved;
}

static void a_build_does_not_wait_for_a_running_kernel(void **state)
{
	const char *options = new_options();
	struct gate gate = close_gate();
	cl_program program = build(source, options);

	open_gate(&gate);
	bytes_for_a_launch(program);
	/* That the device was busy is not remembered. */
	assert_int_equal(bytes_for_a_launch(build(source, options)), sizeof(cl_uint));
}

static void a_cached_report_needs_no_device(void **state)
{
	const char *options = new_options();
	cl_program program;
	struct gate gate;

	ok(clReleaseProgram(build(source, options)));
	gate = close_gate();
	program = build(source, options);
	open_gate(&gate);
	assert_int_equal(bytes_for_a_launch(program), sizeof(cl_uint));
}

static cl_program compiled(const char *text, const char *options)
{
	const char *header_text = "uint at(void);", *name = "at.h";
	cl_program header = made(clCreateProgramWithSource, rig.context, 1, &header_text, NULL);
	cl_program program = made(clCreateProgramWithSource, rig.context, 1, &text, NULL);

	ok(clCompileProgram(program, 0, NULL, options, 1, &header, &name, NULL, NULL));
	ok(clReleaseProgram(header));
	return program;
}

/* Takes over the parts. */
static cl_program linked(const char *options, cl_uint count, const cl_program *parts)
{
	cl_program program =
		made(clLinkProgram, rig.context, 0, NULL, options, count, parts, NULL, NULL);

	while (count--)
		ok(clReleaseProgram(parts[count]));
	return program;
}

static void a_library_keeps_its_sources_and_their_options(void **state)
{
	cl_program helper = compiled("uint at(void) { return N; }", "-DN=3");
	cl_program parts[] = {
		compiled("#include \"at.h\"\nkernel void k(global uint *to) { to[at() - N] += 1; }",
			 "-DN=2"),
		linked("-create-library", 1, &helper),
	};

	assert_int_equal(bytes_for_a_launch(linked("", ARRAY_SIZE(parts), parts)), sizeof(cl_uint));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_build_does_not_wait_for_a_running_kernel),
		cmocka_unit_test(a_cached_report_needs_no_device),
		cmocka_unit_test(a_library_keeps_its_sources_and_their_options),
	};

	return run_matching(argv[1], tests, rig_open, rig_close);
}
