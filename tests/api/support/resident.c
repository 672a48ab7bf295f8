// SPDX-License-Identifier: MIT
#include "resident.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t status_field(const char *name)
{
	FILE *file = fopen("/proc/self/status", "re");
	char line[256];
	size_t size = 0;

	assert_non_null(file);
	while (fgets(line, sizeof(line), file))
		if (!strncmp(line, name, strlen(name)))
			size = strtoull(line + strlen(name), NULL, 10) * KiB;
	fclose(file);
	assert_true(size);
	return size;
}

size_t resident_now(void)
{
	/* What the tests have freed is not the library's. */
	malloc_trim(0);
	return status_field("VmRSS:");
}

size_t resident_peak(void)
{
	return status_field("VmHWM:");
}

void resident_forget_peak(void)
{
	int file = open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC);

	malloc_trim(0);
	assert_int_equal(write(file, "5", 1), 1);
	close(file);
}

bool is_sanitized(void)
{
	return dlsym(RTLD_DEFAULT, "__sanitizer_get_heap_size");
}
