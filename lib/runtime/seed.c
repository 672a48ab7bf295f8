// SPDX-License-Identifier: MIT
#include "runtime/seed.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "runtime/runtime.h"

#define HUGE_PAGE_SIZE (2 * MiB)

void *seed_allocate(size_t size)
{
	void *seed;

	if (size < HUGE_PAGE_SIZE)
		return malloc(size);
	if (posix_memalign(&seed, HUGE_PAGE_SIZE, size))
		return NULL;
	madvise(seed, size, MADV_HUGEPAGE);
	return seed;
}

static void free_itself(struct callback *callback)
{
	free(callback);
}

/* A launch outdates the seed, and must not wait while its pages are given back. */
void seed_free(void *seed, size_t size)
{
	struct callback *callback = seed;

	if (size < HUGE_PAGE_SIZE) {
		free(seed);
		return;
	}
	callback->run = free_itself;
	callback_post(callback);
}
