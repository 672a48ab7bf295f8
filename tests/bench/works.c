// SPDX-License-Identifier: MIT
/* Ordinary work for one device, to be run as one on several. Each checks its own result. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "opencl.h"

#define GROUP_SIZE 64
#define SIDE 512
#define GRID_WIDTH 2048
#define STEPS 100
#define BINS 256
#define SMALL 4096

__asm__(".pushsection .rodata\n"
	"works_source: .incbin \"tests/bench/works.cl\"\n"
	".byte 0\n"
	".popsection");
extern const char works_source[] __attribute__((visibility("hidden")));

/* As in works.cl. */
static cl_uint stir(cl_uint word, size_t rounds)
{
	while (rounds--)
		word = (word ^ word >> 15) * 1664525U + 1;
	return word;
}

static cl_uint *random_words(size_t count, cl_uint mask)
{
	static cl_uint state = 1;
	cl_uint *words = host_memory(count * sizeof(*words));

	for (size_t i = 0; i < count; i++) {
		state = state * 1664525U + 1013904223U;
		words[i] = (state >> 8) & mask;
	}
	return words;
}

static cl_mem upload(cl_uint *words, size_t count)
{
	return create_buffer(count * sizeof(*words), words);
}

static cl_uint *download(cl_mem buffer, size_t count)
{
	cl_uint *words = calloc(max_u64(count, 1), sizeof(*words));

	if (!words)
		err(1, "calloc");
	CHECK(clEnqueueReadBuffer(bench.devices->queue, buffer, CL_TRUE, 0, count * sizeof(*words),
				  words, 0, NULL, NULL));
	return words;
}

/* Every kernel takes its output, an input and a number. */
static void run(cl_kernel kernel, cl_mem out, cl_mem in, cl_uint number, size_t width,
		size_t height)
{
	const size_t range[2] = { width, height }, group[2] = { GROUP_SIZE, 1 };

	set_buffer(kernel, 0, out);
	set_buffer(kernel, 1, in);
	CHECK(clSetKernelArg(kernel, 2, sizeof(number), &number));
	CHECK(clEnqueueNDRangeKernel(bench.devices->queue, kernel, height > 1 ? 2 : 1, NULL, range,
				     group, 0, NULL, NULL));
}

static void expect(const char *what, size_t index, cl_uint found, cl_uint expected)
{
	if (found != expected)
		errx(1, "%s %zu is %u, not %u", what, index, found, expected);
}

static cl_uint dot(const cl_uint *row, const cl_uint *vector)
{
	cl_uint sum = 0;

	for (size_t i = 0; i < SIDE; i++)
		sum += row[i] * vector[i];
	return sum;
}

/* A tall matrix times a square one. Both sides are multiplied by a random vector for the check. */
static double gemm(size_t scale)
{
	size_t rows = scale * SIDE;
	cl_uint *a = random_words(rows * SIDE, ~0U), *b = random_words((size_t)SIDE * SIDE, ~0U);
	cl_uint *probe = random_words(SIDE, ~0U), b_probe[SIDE], *c;
	cl_mem out = create_buffer(rows * SIDE * sizeof(cl_uint), NULL);
	cl_mem left = upload(a, rows * SIDE);
	cl_kernel kernel = create_kernel("gemm");
	double start;

	set_buffer(kernel, 3, upload(b, (size_t)SIDE * SIDE));
	start = now();
	run(kernel, out, left, SIDE, SIDE, rows);
	c = download(out, rows * SIDE);
	start = now() - start;
	for (size_t i = 0; i < SIDE; i++)
		probe[i] |= 1;
	for (size_t i = 0; i < SIDE; i++)
		b_probe[i] = dot(b + i * SIDE, probe);
	for (size_t i = 0; i < rows; i++)
		expect("the sum of row", i, dot(c + i * SIDE, probe), dot(a + i * SIDE, b_probe));
	return start;
}

/* The host takes the same steps on one column, since the sums of the rows follow the same rule. */
static double stencil_steps(size_t rows, size_t steps)
{
	size_t count = rows * GRID_WIDTH;
	cl_uint *grid = random_words(count, ~0U), *sums = random_words(2 * rows, 0), *last;
	cl_mem grids[2] = { upload(grid, count), create_buffer(count * sizeof(*grid), NULL) };
	cl_kernel kernel = create_kernel("stencil");
	double seconds = now();

	for (size_t step = 0; step < steps; step++)
		run(kernel, grids[(step + 1) % 2], grids[step % 2], rows, GRID_WIDTH, rows);
	last = download(grids[steps % 2], count);
	seconds = now() - seconds;
	for (size_t i = 0; i < count; i++)
		sums[i / GRID_WIDTH] += grid[i];
	for (size_t step = 0; step < steps; step++) {
		cl_uint *from = sums + step % 2 * rows, *to = sums + (step + 1) % 2 * rows;

		for (size_t y = 0; y < rows; y++)
			to[y] = 7 * from[y] + (y ? 3 * from[y - 1] : 0) +
				(y + 1 < rows ? 5 * from[y + 1] : 0);
	}
	for (size_t y = 0; y < rows; y++) {
		cl_uint sum = 0;

		for (size_t x = 0; x < GRID_WIDTH; x++)
			sum += last[y * GRID_WIDTH + x];
		expect("the sum of row", y, sum, sums[steps % 2 * rows + y]);
	}
	return seconds;
}

static double stencil(size_t scale)
{
	return stencil_steps(scale * 512, STEPS);
}

static double steps(size_t count)
{
	return stencil_steps(GRID_WIDTH, count);
}

/* The inputs repeat, so the host computes each result once. */
static cl_uint *stirred(size_t rounds)
{
	static cl_uint results[BINS];

	for (cl_uint i = 0; i < BINS; i++)
		results[i] = stir(i, rounds);
	return results;
}

static double compute(size_t scale)
{
	const size_t count = scale * 8192, rounds = 10000;
	cl_uint *words = random_words(count, BINS - 1), *expected = stirred(rounds), *results;
	cl_mem out = create_buffer(count * sizeof(*words), NULL), in = upload(words, count);
	cl_kernel kernel = create_kernel("compute");
	double seconds = now();

	run(kernel, out, in, rounds, count, 1);
	results = download(out, count);
	seconds = now() - seconds;
	for (size_t i = 0; i < count; i++)
		expect("word", i, results[i], expected[words[i]]);
	return seconds;
}

static double scatter(size_t scale)
{
	const size_t count = scale * 65536, rounds = 1000;
	cl_uint *places = random_words(count, ~0U), *expected = stirred(rounds), *results;
	cl_mem out = create_buffer(count * sizeof(*places), NULL), in;
	cl_kernel kernel = create_kernel("scatter");
	double seconds;

	for (size_t i = 0; i < count; i++) {
		size_t other = places[i] % (i + 1);

		places[i] = places[other];
		places[other] = i;
	}
	in = upload(places, count);
	seconds = now();
	run(kernel, out, in, rounds, count, 1);
	results = download(out, count);
	seconds = now() - seconds;
	for (size_t i = 0; i < count; i++)
		expect("word", places[i], results[places[i]], expected[i % BINS]);
	return seconds;
}

static double histogram(size_t scale)
{
	const size_t count = scale * 524288, rounds = 120;
	cl_uint *words = random_words(count, BINS - 1), *values = stirred(rounds), *results;
	cl_uint bins[BINS] = {};
	cl_mem out = upload(bins, BINS), in = upload(words, count);
	cl_kernel kernel = create_kernel("histogram");
	double seconds = now();

	run(kernel, out, in, rounds, count, 1);
	results = download(out, BINS);
	seconds = now() - seconds;
	for (size_t i = 0; i < count; i++)
		bins[values[words[i]] % BINS]++;
	for (size_t i = 0; i < BINS; i++)
		expect("bin", i, results[i], bins[i]);
	return seconds;
}

/* Returns the time of @launches that follow @unmeasured others. */
static double small_launches(size_t unmeasured, size_t launches, clockid_t clock)
{
	cl_uint *words = random_words(SMALL, ~0U), *results;
	cl_mem out = upload(words, SMALL), in = upload(words, SMALL);
	cl_kernel kernel = create_kernel("accumulate");
	double seconds = 0;

	for (size_t i = 0; i < unmeasured + launches; i++) {
		if (i == unmeasured) {
			CHECK(clFinish(bench.devices->queue));
			seconds = read_clock(clock);
		}
		run(kernel, out, in, 1, SMALL, 1);
	}
	results = download(out, SMALL);
	seconds = read_clock(clock) - seconds;
	for (size_t i = 0; i < SMALL; i++)
		expect("word", i, results[i], words[i] * (1 + unmeasured + launches));
	return seconds;
}

static double tiny(size_t launches)
{
	return small_launches(0, launches, CLOCK_MONOTONIC);
}

/* This process's own time for each launch. */
static double repeated(size_t launches)
{
	return small_launches(10, launches, CLOCK_PROCESS_CPUTIME_ID) / (double)launches;
}

int main(int argc, char **argv)
{
	static const struct row rows[] = {
		{ "gemm", gemm },	{ "stencil", stencil },	  { "steps", steps },
		{ "compute", compute }, { "scatter", scatter },	  { "histogram", histogram },
		{ "tiny", tiny },	{ "repeated", repeated }, {},
	};

	return serve_rows_of_source(works_source, rows, argc, argv);
}
