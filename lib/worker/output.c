// SPDX-License-Identifier: MIT
/*
 * Drivers print for kernels on our standard output. It is a file in memory,
 * because a full pipe would block the driver.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "worker/lane.h"

#define MAX_TEXT_SIZE MiB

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

/* Other workers' messages may come between two of ours, so each ends with a line if it can. */
static bool forward_some(void)
{
	static char text[MAX_TEXT_SIZE];
	ssize_t size = pread(STDOUT_FILENO, text, sizeof(text), forwarded);
	const char *line_end = size == sizeof(text) ? memrchr(text, '\n', size) : NULL;

	if (size <= 0)
		return false;
	if (line_end)
		size = line_end + 1 - text;
	put_blob(link_begin(worker.application, MSG_OUTPUT), text, size);
	link_end(worker.application);
	forwarded += size;
	return true;
}

void output_forward(void)
{
	off_t before = forwarded;

	if (!expected)
		return;
	expected = false;
	fflush(stdout);
	while (forward_some())
		;
	if (forwarded == before)
		return;
	/* While no kernel can add to it, the file starts anew, or it would reach `ulimit -f`. */
	if (!lanes_are_busy() && !ftruncate(STDOUT_FILENO, 0))
		forwarded = 0;
	else
		fallocate(STDOUT_FILENO, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, forwarded);
}
