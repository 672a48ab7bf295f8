// SPDX-License-Identifier: MIT
/*
 * Drivers print for kernels on our standard output. It is a file in memory,
 * because a full pipe would block the driver.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "worker/worker.h"

static off_t forwarded;
static bool expected;

bool output_capture(void)
{
	int file = memfd_create("kernel output", 0);

	return file >= 0 && !fcntl(file, F_SETFL, O_APPEND) && dup2(file, STDOUT_FILENO) >= 0 &&
	       !close(file);
}

void output_expect(void)
{
	expected = true;
}

void output_forward(void)
{
	off_t before = forwarded;
	char text[16 * KiB];
	ssize_t size;

	if (!expected)
		return;
	expected = false;
	fflush(stdout);
	while ((size = pread(STDOUT_FILENO, text, sizeof(text), forwarded)) > 0) {
		put_blob(link_begin(worker.application, MSG_OUTPUT), text, size);
		link_end(worker.application);
		forwarded += size;
	}
	if (forwarded != before)
		fallocate(STDOUT_FILENO, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, forwarded);
}
