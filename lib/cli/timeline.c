// SPDX-License-Identifier: MIT
#include "cli/timeline.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/log.h"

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
	return put(path, "we", "[\n") &&
	       !setenv("SNUCL_TRACE", realpath(path, absolute) ? absolute : path, 1);
}

/* Every event ends in a comma, so one more must follow. */
bool timeline_close(const char *path)
{
	return put(path, "ae", "{\"ph\":\"M\",\"name\":\"end\",\"pid\":0,\"args\":{}}\n]\n");
}
