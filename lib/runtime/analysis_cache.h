/* SPDX-License-Identifier: MIT */
/* The per-user cache of results. Every failure is a miss. */
#ifndef SNUCL_RUNTIME_ANALYSIS_CACHE_H
#define SNUCL_RUNTIME_ANALYSIS_CACHE_H

#include "base/sha256.h"
#include "runtime/analysis_format.h"

#define ANALYSIS_CACHE_SLOTS 4096
#define ANALYSIS_CACHE_MAX_ENTRY (256 * KiB)

/* NULL if the environment names no folder. */
char *analysis_cache_folder(struct scratch *scratch);
struct analysis *analysis_cache_get(const char *folder, const uint8_t key[SHA256_SIZE]);
void analysis_cache_put(const char *folder, const uint8_t key[SHA256_SIZE],
			const struct analysis *analysis);

#endif
