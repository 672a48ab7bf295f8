// SPDX-License-Identifier: MIT
/* mover MIB writes a buffer to the first device, inverts it there, and reads it back. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "job.h"

/* No two words are equal, so a misplaced page shows. */
static cl_ulong pattern(size_t index)
{
	return (index + 1) * 0x9e3779b97f4a7c15;
}

int main(int argc, char **argv)
{
	size_t size = argc == 2 ? strtoul(argv[1], NULL, 10) << 20 : 0;
	size_t count = size / sizeof(cl_ulong);
	cl_ulong *words;
	struct job job;
	cl_mem buffer;

	if (!size)
		errx(2, "usage: mover MIB");
	words = malloc(size);
	if (!words)
		err(1, "malloc");
	for (size_t i = 0; i < count; i++)
		words[i] = pattern(i);

	job_open(&job);
	job_build(&job);
	buffer = job_buffer(&job, size);
	CHECK(clEnqueueWriteBuffer(job.queues[0], buffer, CL_TRUE, 0, size, words, 0, NULL, NULL));
	job_invert(&job, 0, buffer, size);
	CHECK(clEnqueueReadBuffer(job.queues[0], buffer, CL_TRUE, 0, size, words, 0, NULL, NULL));

	for (size_t i = 0; i < count; i++)
		if (words[i] != ~pattern(i))
			errx(1, "the word at byte %zu is wrong", i * sizeof(cl_ulong));
	free(words);
	CHECK(clReleaseMemObject(buffer));
	job_close(&job);
	printf("moved %zu bytes each way\n", size);
	return 0;
}
