/* SPDX-License-Identifier: MIT */
/* The library's own copy of the bytes that a buffer or an image is created with. */
#ifndef SNUCL_RUNTIME_SEED_H
#define SNUCL_RUNTIME_SEED_H

#include <stddef.h>

/* NULL without memory. */
void *seed_allocate(size_t size);
void seed_free(void *seed, size_t size);

#endif
