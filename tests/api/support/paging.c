// SPDX-License-Identifier: MIT
/* Usage: paging COUNTER. With the module, only touched pages move, as that file of sysfs shows. */
#include <stdio.h>
#include <stdlib.h>

#include "shared.h"

#define SIZE (256 * MiB)
#define PAGE_WORDS 1024
#define PAGES (SIZE / PAGE_WORDS / sizeof(cl_uint))
#define CHOSEN (PAGES / 3 * PAGE_WORDS)

static const char *counter;

static unsigned long number_in(const char *path)
{
	FILE *file = fopen(path, "re");
	char text[32];

	assert_non_null(file);
	assert_non_null(fgets(text, sizeof(text), file));
	fclose(file);
	return strtoul(text, NULL, 10);
}

static void one_word_moves_little(void **state)
{
	cl_uint *words = shared_alloc(FINE, SIZE), seen;
	unsigned long fetched = number_in("/sys/class/snucl/pages_fetched");
	unsigned long written = number_in("/sys/class/snucl/pages_written_back");
	cl_program program =
		build("kernel void stamp(global uint *words) {\n"
		      "	size_t first = get_global_id(0) * 1024;\n"
		      "	for (int i = 0; i < 1024; i++) words[first + i] += first + i; }\n",
		      NULL);
	cl_kernel kernel = made(clCreateKernel, program, "stamp");
	unsigned long before = number_in(counter), moved;
	cl_command_queue queue = rig.queues[0];

	assert_true(number_in("/sys/class/snucl/pages_mapped") >= PAGES);
	ok(clSetKernelArgSVMPointer(kernel, 0, words));
	ok(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ PAGES }, NULL, 0, NULL, NULL));
	ok(clFinish(queue));
	assert_int_equal(words[CHOSEN], CHOSEN);
	moved = number_in(counter) - before;
	print_message("# a read moved %lu bytes\n", moved);
	assert_in_range(moved, sizeof(cl_uint), MiB);
	assert_in_range(number_in("/sys/class/snucl/pages_fetched") - fetched, 1, 256);

	before = number_in(counter);
	words[2 * CHOSEN] = 5;
	ok(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ PAGES }, NULL, 0, NULL, NULL));
	shared_copy(queue, &seen, words + 2 * CHOSEN, sizeof(seen));
	assert_int_equal(seen, 5 + 2 * CHOSEN);
	moved = number_in(counter) - before;
	print_message("# a write moved %lu bytes\n", moved);
	assert_in_range(moved, sizeof(cl_uint), MiB);
	assert_int_equal(number_in("/sys/class/snucl/pages_written_back") - written, 1);

	ok(clReleaseKernel(kernel));
	ok(clReleaseProgram(program));
	shared_free(FINE, words);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(one_word_moves_little) };

	counter = argv[1];
	return argc == 2 ? cmocka_run_group_tests(tests, rig_open_first, rig_close) : 2;
}
