// SPDX-License-Identifier: MIT
#include "cli/timeline.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/log.h"

#define OPENING "[\n"
/* Quotes within an event's strings are escaped, so this is found only at its start. */
#define EVENT_START "{\"ph\":"
#define LAST_EVENT EVENT_START "\"M\",\"name\":\"end\",\"pid\":0,\"args\":{}}"

static char seal[PATH_MAX + 16];

static bool put(const char *path, const char *mode, const char *text)
{
	FILE *file = fopen(path, mode);
	bool written = file && fputs(text, file) >= 0;

	if (file && !fclose(file) && written)
		return true;
	log_error("cannot write the trace %s: %s", path, strerror(errno));
	return false;
}

bool timeline_open(const char *path)
{
	char absolute[PATH_MAX];

	/* The command may change its folder. */
	return put(path, "we", OPENING) &&
	       !setenv("SNUCL_TRACE", realpath(path, absolute) ? absolute : path, 1);
}

bool timeline_seal(const char *folder)
{
	snprintf(seal, sizeof(seal), "%s/trace-seal", folder);
	return put(seal, "we", "") && !setenv("SNUCL_RUN_TRACE_SEAL", seal, 1);
}

bool timeline_is_whole(const char *path)
{
	if (!*seal || !access(seal, F_OK))
		return true;
	log_error("the trace %s lacks events that could not be written", path);
	return false;
}

/*
 * A write that a kill or a full disk cut short has left the start of an event, at the file's end
 * or before another process's. Returns the size of the file without these, or -1.
 */
static off_t drop_torn_events(FILE *file)
{
	off_t read = 0, kept = 0;
	char *line = NULL;
	size_t room = 0;
	ssize_t length;

	while (kept >= 0 && (length = getline(&line, &room, file)) > 0 &&
	       line[length - 1] == '\n') {
		char *event = line;
		ssize_t size;

		for (char *next; (next = strstr(event + 1, EVENT_START));)
			event = next;
		size = line + length - event;
		read += length;
		if (kept + size != read && pwrite(fileno(file), event, size, kept) != size)
			kept = -1;
		else
			kept += size;
	}
	free(line);
	return ferror(file) || kept < 0 || ftruncate(fileno(file), kept) ? -1 : kept;
}

/* Every event ends in a comma, so one more must follow; or the bracket takes that comma's place. */
bool timeline_close(const char *path)
{
	struct stat status;
	FILE *file = !stat(path, &status) && S_ISREG(status.st_mode) ? fopen(path, "r+e") : NULL;
	off_t size = file ? drop_torn_events(file) : -1;
	bool closed = put(path, "ae", LAST_EVENT "\n]\n");

	if (!closed && size >= (off_t)strlen(OPENING) &&
	    (ftruncate(fileno(file), size) ||
	     pwrite(fileno(file), size == strlen(OPENING) ? "[]" : "]\n", 2, size - 2) != 2))
		log_error("the trace %s lacks its closing bracket: %s", path, strerror(errno));
	if (file)
		fclose(file);
	return closed;
}
