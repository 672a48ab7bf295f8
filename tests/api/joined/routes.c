// SPDX-License-Identifier: MIT
/* Each way from source to a kernel. A kernel's name tells the script which way it came. */
#include <string.h>

#include "../support/joined.h"

static cl_program from_source(const char *source)
{
	return made(clCreateProgramWithSource, rig.context, 1, &source, NULL);
}

static cl_program compiled(const char *source)
{
	cl_program program = from_source(source), header = from_source("uint place(void);\n");

	ok(clCompileProgram(program, 0, NULL, NULL, 1, &header, &(const char *){ "place.h" }, NULL,
			    NULL));
	ok(clReleaseProgram(header));
	return program;
}

/* Releases the inputs. */
static cl_program linked(const char *options, cl_uint count, const cl_program *inputs)
{
	cl_program program =
		made(clLinkProgram, rig.context, 0, NULL, options, count, inputs, NULL, NULL);

	for (cl_uint i = 0; i < count; i++)
		ok(clReleaseProgram(inputs[i]));
	return program;
}

static void the_plain_build_speaks_for_the_program(void **state)
{
	const char *source = "kernel void speaking(global uint *out) { 1 == 1;\n"
			     "	out[get_global_id(0)] = VALUE; }";
	cl_program program = from_source(source);
	char text[256];

	refused(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	assert_non_null(strstr(log_of(program), ":2:"));
	assert_null(strstr(log_of(program), "__snucl"));
	ok(clBuildProgram(program, 0, NULL, "-DVALUE=get_global_id(0)", NULL, NULL));
	assert_non_null(strstr(log_of(program), "unused"));
	ok(clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof(text), text, NULL));
	assert_string_equal(text, source);
	ok(clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, sizeof(text), text, NULL));
	assert_string_equal(text, "speaking");
	ok(clGetProgramBuildInfo(program, rig.devices[0], CL_PROGRAM_BUILD_OPTIONS, sizeof(text),
				 text, NULL));
	assert_string_equal(text, "-DVALUE=get_global_id(0)");
	ok(clReleaseProgram(program));
}

static void source_is_right_with_an_offset_too(void **state)
{
	cl_program program = build(STORE_PLACE("built", PLACE), "-Werror");

	assert_places(program, "built", 0);
	assert_places(program, "built", GROUP_SIZE);
	ok(clReleaseProgram(program));
}

static void objects_and_libraries_link(void **state)
{
	cl_program helper = compiled("uint place(void) { return " PLACE "; }");
	cl_program inputs[] = { linked("-create-library", 1, &helper),
				compiled("#include \"place.h\"\n" STORE_PLACE("linked",
									      "place()")) };
	cl_program program = linked(NULL, 2, inputs);

	assert_places(program, "linked", 0);
	ok(clReleaseProgram(program));
}

static void one_meddling_input_keeps_the_link_whole(void **state)
{
	cl_program inputs[] = {
		compiled("#define get_group_id(d) get_group_id(d)\n"
			 "uint place(void) { return " PLACE "; }"),
		compiled("#include \"place.h\"\n" STORE_PLACE("meddling", "place()")),
	};
	cl_program program = linked(NULL, 2, inputs);

	assert_places(program, "meddling", 0);
	ok(clReleaseProgram(program));
}

/* The name is expanded before it is pasted, so the prelude changes it. */
static void a_kernel_that_the_prelude_renames_runs_whole(void **state)
{
	cl_program program =
		build("#define PASTE(a, b) a##b\n#define JOIN(a, b) PASTE(a, b)\n" STORE_PLACE(
			      "JOIN(to_, get_work_dim)", PLACE),
		      NULL);

	assert_places(program, "to_get_work_dim", 0);
	ok(clReleaseProgram(program));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_plain_build_speaks_for_the_program),
		cmocka_unit_test(source_is_right_with_an_offset_too),
		cmocka_unit_test(objects_and_libraries_link),
		cmocka_unit_test(one_meddling_input_keeps_the_link_whole),
		cmocka_unit_test(a_kernel_that_the_prelude_renames_runs_whole),
	};

	return run_matching(argv[1], tests, open_one, close_one);
}
