// SPDX-License-Identifier: MIT
#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/runtime.h"

static __thread struct bytes waiting;

bool log_enabled(void)
{
	const char *setting = getenv("SNUCL_LOG");

	return setting && *setting && strcmp(setting, "0") != 0;
}

/* Not through stdio, whose locks the application may hold while it calls us. */
void write_fully(int file, const char *text, size_t size)
{
	while (size) {
		ssize_t written = write(file, text, size);

		if (written >= 0) {
			text += written;
			size -= written;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ .fd = file, .events = POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			return;
		}
	}
}

/* A pipe that is not has room for a line. */
static bool is_full(int file)
{
	return !poll(&(struct pollfd){ .fd = file, .events = POLLOUT }, 1, 0);
}

void log_line(const char *format, ...)
{
	char line[1024] = "snucl: ";
	size_t length = strlen(line);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line + length, sizeof(line) - length - 1, format, arguments);
	va_end(arguments);
	/* Some of the text comes from other nodes. */
	for (; line[length]; length++)
		if ((unsigned char)line[length] < ' ' || line[length] == '\177')
			line[length] = '?';
	line[length++] = '\n';
	if (lock_is_held() && (waiting.size || is_full(STDERR_FILENO)))
		bytes_append(&waiting, line, length);
	else
		write_fully(STDERR_FILENO, line, length);
}

bool log_is_behind(void)
{
	return waiting.size;
}

void log_catch_up(void)
{
	assert_unlocked();
	if (!waiting.size)
		return;
	write_fully(STDERR_FILENO, waiting.data, waiting.size);
	bytes_free(&waiting);
}
