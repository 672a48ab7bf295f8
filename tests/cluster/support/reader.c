// SPDX-License-Identifier: MIT
/*
 * Usage: reader SEED ROUNDS
 *
 * Deals the cases below out to programs, once in each round, with headers in the current
 * folder. Each case gives a number, and their sum decides which words the kernel copies.
 * The kernel runs on the last device while the first has the data, so a wrong analysis
 * loses words. A line for each program tells what happened, on any platform.
 */
#include <CL/cl_ext_snucl.h>
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/bytes.h"

#define WORDS 65536
#define ITEMS 8
#define CASES_IN_PROGRAM 5

#define EITHER(condition) "#if " condition "\n#define V@ $\n#else\n#define V@ 0\n#endif\n"
#define HEADER "#define V@ $\n"
#define DECOY "#define V@ 0\n"

/* "@" stands for the case's place in its program, and "$" for a random digit. */
static const struct variation {
	const char *source, *options;
	struct {
		const char *path, *text;
	} files[3];
} cases[] = {
	{ .source = EITHER("defined(rotate) || defined(INTTYPE)") },
	{ .source = EITHER("defined(ATOMIC_VAR_INIT) != defined(CL_VERSION_2_0)") },
	{ .source = EITHER("defined(__SPIR__) && !defined(__x86_64__) && !defined(__NVPTX__)") },
	{ .source = EITHER("defined(cl_khr_fp16) + defined(cl_intel_subgroups) == 1") },
	{ .source = EITHER("defined(FP_FAST_FMAF) || defined(__OPTIMIZE__)") },
	{ .source = "#define V@ (__OPENCL_C_VERSION__ / 10 + CLK_FILTER_LINEAR % 64)\n" },
	{ .source =
		  "#ifdef __clang_major__\n#define V@ __clang_major__\n#else\n" HEADER "#endif\n" },
	{ .source = "#ifndef _PART_@\n#define _PART_@\n" HEADER "#endif\n" },
	{ .source = "#define J@(a, b) a##b\n#define HAS_@ 1\n" EITHER("J@(HAS_, @)") },
	{ .source =
		  "#ifndef FROM_OUTSIDE\n#define FROM_OUTSIDE 1\n#endif\n#define V@ FROM_OUTSIDE\n" },
	{ .source = "#define V@ (min($, 4) + as_int(2u) + mad24(2, $, 1))\n" },
	{ .source = EITHER("CLASS@ == 'S'"), .options = "-DCLASS@='S'" },
	{ .source = "#define V@ sizeof(TEXT@)\n#define word 1L\n", .options = "-DTEXT@=\"word\"" },
	{ .source = "#undef B@\n#define B@ $\n", .options = "-D V@=B@ -DB@=0" },
	{ .source = "#define V@ F@($, 2)\n", .options = "-DF@(x,y)=((x)*(y))" },
	{ .source = "#define V@ G@(1, $)\n", .options = "-DG@(x,y)=x##y" },
	{ .source = EITHER("defined(__FAST_RELAXED_MATH__)"), .options = "-cl-fast-relaxed-math" },
	{ .source = "#define V@ sizeof(1.0)\n", .options = "-cl-single-precision-constant" },
	{ "#include \"a@.h\"\n", "-I in@", { { "a@.h", HEADER }, { "in@/a@.h", DECOY } } },
	{ "#include <b@.h>\n", "-I in@", { { "b@.h", HEADER }, { "in@/b@.h", DECOY } } },
	{ "#include <c@.h>\n",
	  "-I one@ -I two@",
	  { { "one@/c@.h", "#include \"d@.h\"\n" }, { "d@.h", HEADER }, { "two@/d@.h", DECOY } } },
	{ "#define E@ \"e@.h\"\n#include E@\n",
	  "-I in@",
	  { { "e@.h", HEADER }, { "in@/e@.h", DECOY } } },
	{ "#define H@ \"f@.h\"\n" EITHER("__has_include(H@)"), "-I in@", { { "in@/f@.h", "\n" } } },
	{ "#define HAVE@(x) __has_include(x)\n" EITHER("HAVE@(<g@.h>) && !HAVE@(<none.h>)"),
	  "-I in@",
	  { { "in@/g@.h", "\n" } } },
	{ "#include <h@.h>\n",
	  "-I in@ -I .",
	  { { "in@/h@.h",
	      "#ifndef AGAIN@\n#define AGAIN@\n#include __FILE__\n#else\n" HEADER "#endif\n" } } },
	{ "#include <i@.h>\n", "-I o'neil@", { { "o'neil@/i@.h", HEADER } } },
	{ "#include <j@.h>\n", "-I caf\xe9@", { { "caf\xe9@/j@.h", HEADER } } },
	{ .source = "#undef max\n"
		    "__attribute__((overloadable)) int max(int a, int b, int c) { return c; }\n"
		    "#define V@ max(9, 9, $)\n" },
	{ .source = "__attribute__((overloadable)) float clamp(float x, int2 y) { return x; }\n"
		    "#define V@ clamp($, 2, 5)\n" },
	{ .source = "__attribute__((overloadable)) int pick@(uint x) { return 1; }\n"
		    "__attribute__((overloadable)) int pick@(int x) { return $; }\n"
		    "#define V@ pick@(CLK_LOCAL_MEM_FENCE)\n" },
};

static const char kernel_text[] = "int shift(void);\n"
				  "kernel void k(global int *to, global const int *from) {\n"
				  "	int i = get_global_id(0) + shift();\n"
				  "	to[i] = from[i];\n"
				  "}\n";

static cl_device_id devices[2];
static cl_command_queue queues[2];
static cl_context context;
static uint64_t random_state;

static void must(cl_int error)
{
	if (error)
		errx(2, "OpenCL's error %d", error);
}

static unsigned int random_below(unsigned int count)
{
	random_state = random_state * 6364136223846793005 + 1442695040888963407;
	return (random_state >> 33) % count;
}

static void fill_in(struct bytes *text, const char *pattern, unsigned int place, unsigned int digit)
{
	bytes_printf(text, "%s", "");
	for (; pattern && *pattern; pattern++)
		bytes_printf(text, "%c",
			     *pattern == '@' ? '0' + (int)place :
			     *pattern == '$' ? '0' + (int)digit :
					       *pattern);
}

static void write_file(char *path, const char *text)
{
	char *slash = strchr(path, '/');
	FILE *file;

	if (slash) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	file = fopen(path, "we");
	if (!file || fputs(text, file) < 0 || fclose(file))
		err(2, "%s", path);
}

static void add_case(const struct variation *variation, unsigned int place, struct bytes *source,
		     struct bytes *options)
{
	unsigned int digit = 1 + random_below(9);

	fill_in(source, variation->source, place, digit);
	fill_in(options, variation->options, place, digit);
	bytes_printf(options, " ");
	for (size_t i = 0; i < ARRAY_SIZE(variation->files) && variation->files[i].path; i++) {
		struct bytes path = {}, text = {};

		fill_in(&path, variation->files[i].path, place, digit);
		fill_in(&text, variation->files[i].text, place, digit);
		write_file(path.data, text.data);
		bytes_free(&path);
		bytes_free(&text);
	}
}

/* NULL if it does not build. */
static cl_program build(const char *source, const char *options, bool in_parts)
{
	const char *texts[] = { source, kernel_text };
	cl_program parts[2], program = NULL;
	cl_int error = CL_SUCCESS;

	for (int i = 0; in_parts && i < 2; i++) {
		parts[i] = clCreateProgramWithSource(context, 1, &texts[i], NULL, NULL);
		error |= clCompileProgram(parts[i], 0, NULL, i ? "" : options, 0, NULL, NULL, NULL,
					  NULL);
	}
	if (!in_parts) {
		program = clCreateProgramWithSource(context, 2, texts, NULL, NULL);
		error = clBuildProgram(program, 0, NULL, options, NULL, NULL);
	} else if (!error) {
		program = clLinkProgram(context, 0, NULL, "", 2, parts, NULL, NULL, &error);
	}
	for (int i = 0; in_parts && i < 2; i++)
		clReleaseProgram(parts[i]);
	if (error && program)
		clReleaseProgram(program);
	return error ? NULL : program;
}

/* Word i is @sign * (i + 1), and only the first device has it. */
static cl_mem counting_buffer(int sign)
{
	static cl_int words[WORDS];
	cl_mem seed, buffer = clCreateBuffer(context, 0, sizeof(words), NULL, NULL);

	for (int i = 0; i < WORDS; i++)
		words[i] = sign * (i + 1);
	seed = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(words), words, NULL);
	must(clEnqueueCopyBuffer(queues[0], seed, buffer, 0, 0, sizeof(words), 0, NULL, NULL));
	must(clFinish(queues[0]));
	clReleaseMemObject(seed);
	return buffer;
}

/* 0 on another platform. */
static cl_ulong bytes_received(void)
{
	cl_ulong count = 0;

	clGetDeviceInfo(devices[1], CL_DEVICE_BYTES_RECEIVED_SNUCL, sizeof(count), &count, NULL);
	return count;
}

static void run(cl_program program)
{
	cl_mem buffers[] = { counting_buffer(-1), counting_buffer(1) };
	cl_kernel kernel = clCreateKernel(program, "k", NULL);
	cl_ulong before = bytes_received();
	static cl_int words[WORDS];
	size_t items = ITEMS;

	for (cl_uint i = 0; i < 2; i++)
		must(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
	must(clEnqueueNDRangeKernel(queues[1], kernel, 1, NULL, &items, &items, 0, NULL, NULL));
	must(clFinish(queues[1]));
	printf("%s:", bytes_received() - before < sizeof(words) ? "bounded" : "whole");
	must(clEnqueueReadBuffer(queues[0], buffers[0], CL_TRUE, 0, sizeof(words), words, 0, NULL,
				 NULL));
	for (int i = 0, shown = 0; i < WORDS && shown <= ITEMS; i++)
		if (words[i] != -(i + 1) && ++shown)
			printf(" %d=%d", i, words[i]);
	printf("\n");
	clReleaseKernel(kernel);
	clReleaseMemObject(buffers[0]);
	clReleaseMemObject(buffers[1]);
}

static void try_program(const unsigned int *chosen)
{
	struct bytes source = {}, options = {};
	bool in_parts = !random_below(3);
	cl_program program;

	printf("cases");
	for (unsigned int place = 0; place < CASES_IN_PROGRAM; place++) {
		printf(" %u", chosen[place]);
		add_case(&cases[chosen[place]], place, &source, &options);
	}
	printf(in_parts ? ", linked: " : ": ");
	bytes_printf(&source, "int shift(void) { return 0");
	for (unsigned int place = 0; place < CASES_IN_PROGRAM; place++)
		bytes_printf(&source, " + %u * (int)V%u", 8 + 21 * place, place);
	bytes_printf(&source, "; }\n");
	program = build(source.data, options.data, in_parts);
	if (program) {
		run(program);
		clReleaseProgram(program);
	} else {
		printf("no build\n");
	}
	bytes_free(&source);
	bytes_free(&options);
}

static void open_devices(void)
{
	cl_platform_id platform;
	cl_uint count;
	cl_int error;

	must(clGetPlatformIDs(1, &platform, NULL));
	must(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, &count));
	if (count < 2)
		devices[1] = devices[0];
	context = clCreateContext(NULL, count < 2 ? 1 : 2, devices, NULL, NULL, &error);
	must(error);
	for (int i = 0; i < 2; i++)
		queues[i] = clCreateCommandQueue(context, devices[i], 0, NULL);
}

int main(int argc, char **argv)
{
	unsigned int order[ARRAY_SIZE(cases)] = {};

	_Static_assert(ARRAY_SIZE(cases) % CASES_IN_PROGRAM == 0,
		       "the last program needs more cases");
	if (argc != 3)
		errx(2, "usage: reader SEED ROUNDS");
	random_state = strtoull(argv[1], NULL, 10);
	open_devices();
	for (unsigned long round = strtoul(argv[2], NULL, 10); round; round--) {
		for (unsigned int i = 0; i < ARRAY_SIZE(order); i++) {
			unsigned int other = random_below(i + 1);

			order[i] = order[other];
			order[other] = i;
		}
		for (size_t i = 0; i < ARRAY_SIZE(order); i += CASES_IN_PROGRAM)
			try_program(order + i);
	}
	for (int i = 0; i < 2; i++)
		clReleaseCommandQueue(queues[i]);
	clReleaseContext(context);
	return 0;
}
