// SPDX-License-Identifier: MIT
/* Usage: binaries source | save FILE | load FILE | load_il FILE | refuse FILE */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../support/joined.h"

static const char source[] = STORE_PLACE("saved", PLACE);
static const char *path;

static void assert_right(cl_program program)
{
	assert_places(program, "saved", 0);
	assert_places(program, "saved", GROUP_SIZE);
	ok(clReleaseProgram(program));
}

static void save(void **state)
{
	cl_program program = build(source, NULL);
	struct code code = binary_of(program);

	write_code(path, code);
	free(code.bytes);
	ok(clReleaseProgram(program));
}

/* And saves it again, which is what runs. */
static void load(void **state)
{
	struct code code = read_code(path);
	cl_program first = build_binary(code);
	struct code again = binary_of(first);

	ok(clReleaseProgram(first));
	assert_right(build_binary(again));
	free(again.bytes);
	free(code.bytes);
}

static void load_il(void **state)
{
	struct code code = read_code(path);
	cl_program program = made(clCreateProgramWithIL, rig.context, code.bytes, code.size);

	free(code.bytes);
	ok(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	code = binary_of(program);
	ok(clReleaseProgram(program));
	assert_right(build_binary(code));
	free(code.bytes);
}

static void refuse(void **state)
{
	struct code code = read_code(path);

	not_made(CL_INVALID_BINARY, clCreateProgramWithBinary, rig.context, 1, rig.devices,
		 &code.size, (const unsigned char **)&code.bytes, NULL);
	free(code.bytes);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(save),
		cmocka_unit_test(load),
		cmocka_unit_test(load_il),
		cmocka_unit_test(refuse),
	};

	if (argc == 2 && !strcmp(argv[1], "source"))
		return fputs(source, stdout) < 0;
	if (argc != 3)
		return 2;
	path = argv[2];
	return run_matching(argv[1], tests, open_one, close_one);
}
