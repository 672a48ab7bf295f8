// SPDX-License-Identifier: MIT
/*
 * heat [SIDE [STEPS]] lets heat spread over a square plate, then counts the cells by temperature
 * and lists the hot ones. It is an ordinary OpenCL program for one device.
 */
#include <CL/cl.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The host compiles the kernels' source too, to check their work. */
#include "heat.cl"

__asm__(".pushsection .rodata\n"
	"heat_source: .incbin \"examples/heat/heat.cl\"\n"
	".byte 0\n"
	".popsection");
extern const char heat_source[] __attribute__((visibility("hidden")));

#define GROUP_SIDE 32
#define CHECK(call) check(call, #call)

static cl_context context;
static cl_command_queue queue;
static cl_program program;
static int side = 2048, steps = 100;
static size_t cells;

static void check(cl_int status, const char *what)
{
	if (status != CL_SUCCESS)
		errx(1, "%s: OpenCL error %d", what, status);
}

static int *zeros(size_t count)
{
	int *words = calloc(count, sizeof(*words));

	if (!words)
		err(1, "calloc");
	return words;
}

static void open_device(void)
{
	const char *source = heat_source;
	cl_platform_id platform;
	cl_device_id device;
	cl_int status;

	CHECK(clGetPlatformIDs(1, &platform, NULL));
	CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
	check(status, "clCreateContext");
	queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
	check(status, "clCreateCommandQueueWithProperties");
	program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
	check(status, "clCreateProgramWithSource");
	CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
}

static cl_mem upload(int *words, size_t count)
{
	cl_int status;
	cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof(*words), words,
				       &status);

	check(status, "clCreateBuffer");
	return buffer;
}

static void download(cl_mem buffer, int *words, size_t count)
{
	CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, count * sizeof(*words), words, 0, NULL,
				  NULL));
}

/* Each kernel has a work-item for each cell. */
static void launch(const char *name, cl_mem in, cl_mem out)
{
	const size_t range[2] = { side, side }, group[2] = { GROUP_SIDE, GROUP_SIDE / 4 };
	cl_int status;
	cl_kernel kernel = clCreateKernel(program, name, &status);

	check(status, "clCreateKernel");
	CHECK(clSetKernelArg(kernel, 0, sizeof(in), &in));
	CHECK(clSetKernelArg(kernel, 1, sizeof(out), &out));
	CHECK(clSetKernelArg(kernel, 2, sizeof(side), &side));
	CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, range, group, 0, NULL, NULL));
	CHECK(clReleaseKernel(kernel));
}

static void simulate(int *plate, int *bins, int *list)
{
	cl_mem plates[2] = { upload(plate, cells), upload(plate, cells) };
	cl_mem counts = upload(bins, BINS), hot = upload(list, 1 + cells);

	for (int step = 0; step < steps; step++)
		launch("diffuse", plates[step % 2], plates[(step + 1) % 2]);
	launch("histogram", plates[steps % 2], counts);
	launch("list_hot", plates[steps % 2], hot);
	download(plates[steps % 2], plate, cells);
	download(counts, bins, BINS);
	download(hot, list, 1);
	download(hot, list, 1 + list[0]);
	CHECK(clReleaseMemObject(plates[0]));
	CHECK(clReleaseMemObject(plates[1]));
	CHECK(clReleaseMemObject(counts));
	CHECK(clReleaseMemObject(hot));
}

/* Hot squares on a cold ground. */
static int *first_plate(void)
{
	int *plate = zeros(cells);

	for (size_t at = 0; at < cells; at++)
		plate[at] = at % side / 40 % 3 == 1 && at / side / 40 % 3 == 1 ? HOTTEST : 0;
	return plate;
}

static int *last_plate(void)
{
	int *from = first_plate(), *to = first_plate(), *swap;

	for (int step = 0; step < steps; step++, swap = from, from = to, to = swap)
		for (int y = 1; y < side - 1; y++)
			for (int at = y * side + 1; at < (y + 1) * side - 1; at++)
				to[at] = from[at] + inflow(from[at], from[at - 1]) +
					 inflow(from[at], from[at + 1]) +
					 inflow(from[at], from[at - side]) +
					 inflow(from[at], from[at + side]);
	free(to);
	return from;
}

static void verify(const int *plate, const int *bins, const int *list)
{
	int *expected = last_plate(), counts[BINS] = {}, hot = 0;

	for (size_t at = 0; at < cells; at++) {
		if (plate[at] != expected[at])
			errx(1, "cell %zu is %d, not %d", at, plate[at], expected[at]);
		counts[expected[at] * BINS / (HOTTEST + 1)]++;
		hot += expected[at] >= HOT;
	}
	if (memcmp(bins, counts, sizeof(counts)) != 0)
		errx(1, "the histogram is wrong");
	if (list[0] != hot)
		errx(1, "%d cells are listed, not %d", list[0], hot);
	for (int i = 1; i <= hot; i++) {
		if ((size_t)list[i] >= cells || expected[list[i]] < HOT)
			errx(1, "cell %d is listed twice, or is not hot", list[i]);
		expected[list[i]] = 0;
	}
	free(expected);
}

static int number(const char *text, int unit, int most)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (*end || value < 1 || value > most || value % unit)
		errx(2, "usage: heat [SIDE [STEPS]]; the side is a multiple of 32 up to 16384, "
			"and the steps are 1 to 1000000");
	return (int)value;
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	int *plate, *list, bins[BINS] = {};
	double start;

	if (argc > 1)
		side = number(argv[1], GROUP_SIDE, 16384);
	if (argc > 2)
		steps = number(argc > 3 ? "" : argv[2], 1, 1000000);
	cells = (size_t)side * side;
	plate = first_plate();
	list = zeros(1 + cells);
	setlinebuf(stdout);

	open_device();
	start = now();
	simulate(plate, bins, list);
	printf("%d steps on %d x %d cells took %.2f s\n", steps, side, side, now() - start);
	CHECK(clReleaseProgram(program));
	CHECK(clReleaseCommandQueue(queue));
	CHECK(clReleaseContext(context));

	verify(plate, bins, list);
	printf("%d cells are hot, and all results equal the host's\n", list[0]);
	free(plate);
	free(list);
	return 0;
}
