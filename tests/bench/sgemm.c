// SPDX-License-Identifier: MIT
/*
 * CLBlast's SGEMM on square matrices.
 *
 *   sgemm cpu|gpu one sgemm=SIDE...
 */
#include <clblast_c.h>
#include <err.h>
#include <stdlib.h>

#include "opencl.h"

/* Small whole numbers, so that every order of summing gives the same floats. */
static float element(size_t row, size_t column)
{
	return (float)((row * 7 + column * 3) % 5) - 2;
}

static void check_diagonal(const float *product, size_t side)
{
	for (size_t i = 0; i < side; i++) {
		float sum = 0;

		for (size_t k = 0; k < side; k++)
			sum += element(i, k) * element(k, i);
		if (product[i * side + i] != sum)
			errx(1, "row %zu of the product is wrong", i);
	}
}

static double multiply(size_t side)
{
	size_t size = side * side * sizeof(float);
	cl_command_queue queue = bench.devices[0].queue;
	float *host = host_memory(size);
	cl_mem factor, product;
	double time;

	for (size_t i = 0; i < side * side; i++)
		host[i] = element(i / side, i % side);
	factor = create_buffer(size, host);
	product = create_buffer(size, host);
	CHECK(clEnqueueMigrateMemObjects(queue, 2, (cl_mem[]){ factor, product }, 0, 0, NULL,
					 NULL));
	CHECK(clFinish(queue));

	timer_start();
	CHECK(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, side,
			   side, side, 1, factor, 0, side, factor, 0, side, 0, product, 0, side,
			   &queue, NULL));
	CHECK(clFinish(queue));
	time = timer_stop();

	CHECK(clEnqueueReadBuffer(queue, product, CL_TRUE, 0, size, host, 0, NULL, NULL));
	check_diagonal(host, side);
	CHECK(clReleaseMemObject(factor));
	CHECK(clReleaseMemObject(product));
	free(host);
	return time;
}

int main(int argc, char **argv)
{
	static const struct row rows[] = { { "sgemm", multiply }, {} };

	return serve_opencl_rows(rows, argc, argv);
}
