/* SPDX-License-Identifier: MIT */
/* The runtime's pool of small blocks, which the lock guards. */
#ifndef SNUCL_RUNTIME_POOL_H
#define SNUCL_RUNTIME_POOL_H

#include "base/pool.h"
#include "runtime/lock.h"

extern struct pool runtime_pool __attribute__((visibility("hidden")));

static inline struct pool *locked_pool(void)
{
	assert_locked();
	return &runtime_pool;
}

#define pool_take(size) pool_take_from(locked_pool(), size)
#define pool_give(block, size) pool_give_to(locked_pool(), block, size)
#define pooled_push(vector, ...) vector_push_from(locked_pool(), vector, __VA_ARGS__)
#define pooled_free(vector) vector_free_to(locked_pool(), vector)

#endif
