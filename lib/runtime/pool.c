// SPDX-License-Identifier: MIT
#include "runtime/pool.h"

/* A sanitizer must see every block freed. */
#ifdef SNUCL_ASSERTIONS
#define POOL_SIZE 0
#else
#define POOL_SIZE (8 * MiB)
#endif

struct pool pool = { .room = POOL_SIZE };
