// SPDX-License-Identifier: MIT
#include "worker/pocl_cache.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool cache_is_on;

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

/* Whether PoCL can make its folder, or write there if it exists. */
static bool cache_is_writable(void)
{
	char path[PATH_MAX], *folder = path;

	if (variable("POCL_CACHE_DIR"))
		snprintf(path, sizeof(path), "%s", variable("POCL_CACHE_DIR"));
	else if (variable("XDG_CACHE_HOME"))
		snprintf(path, sizeof(path), "%s/pocl/kcache", variable("XDG_CACHE_HOME"));
	else if (variable("HOME"))
		snprintf(path, sizeof(path), "%s/.cache/pocl/kcache", variable("HOME"));
	else
		snprintf(path, sizeof(path), "/tmp/pocl/kcache");
	while (access(folder, W_OK | X_OK)) {
		if (errno != ENOENT || !folder[1])
			return false;
		folder = dirname(folder);
	}
	return true;
}

void pocl_cache_prepare(void)
{
	const char *cache = getenv("POCL_KERNEL_CACHE");
	char own_folder[PATH_MAX];

	cache_is_on = !cache || *cache == '1';
	/*
	 * With its cache off, PoCL unpacks a binary into a folder that the binary names, and
	 * removes that at the release, under any other process that has loaded the same binary.
	 * And without a folder that it can write, it offers no device.
	 */
	if ((!cache_is_on || !cache_is_writable()) && getcwd(own_folder, sizeof(own_folder)) &&
	    strcmp(own_folder, "/") != 0 && !access(own_folder, W_OK))
		setenv("POCL_CACHE_DIR", own_folder, 1);
}

static bool is_cached_program(const char *path, const void *caller)
{
	const char *name = strrchr(path, '/');
	Dl_info place;

	return cache_is_on && name && !strcmp(name, "/program.bc") && dladdr(caller, &place) &&
	       strstr(place.dli_fname, "libpocl");
}

/*
 * In place of libc's. PoCL 3.1 removes a cached program before it renames an equal one to that
 * name. A build that removes or reads it meanwhile fails, or aborts. The rename alone is atomic.
 */
__attribute__((visibility("default"))) int remove(const char *filename)
{
	if (is_cached_program(filename, __builtin_return_address(0)) || !unlink(filename))
		return 0;
	return errno == EISDIR ? rmdir(filename) : -1;
}
