/* SPDX-License-Identifier: MIT */
/* The per-user cache of analyses and compiled programs. Every failure is a miss; no lock is needed. */
#ifndef SNUCL_PROGRAM_CACHE_H
#define SNUCL_PROGRAM_CACHE_H

#include "base/bytes.h"
#include "base/sha256.h"

/* For the caller to free; NULL if the environment names none, which the others accept. */
char *cache_folder(void);
/* @value starts empty. */
bool cache_get(const char *folder, const uint8_t key[SHA256_SIZE], struct bytes *value);
void cache_put(const char *folder, const uint8_t key[SHA256_SIZE], const struct bytes *value);

#endif
