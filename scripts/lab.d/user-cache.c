// SPDX-License-Identifier: MIT
/*
 * Preloaded into a guest's snucld, and so into its workers. They inherit one
 * environment but run as different users, who cannot share a PoCL cache.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((constructor)) static void choose_cache(void)
{
	char path[64];

	snprintf(path, sizeof(path), "/run/pocl/user/%u", getuid());
	setenv("POCL_CACHE_DIR", path, 1);
}
