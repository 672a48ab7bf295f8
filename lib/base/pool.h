/* SPDX-License-Identifier: MIT */
/*
 * A command needs a dozen small blocks, and a backlog frees thousands at once, far more than
 * malloc() keeps at hand. A pool keeps them by size, for one thread at a time. A block is one of
 * malloc()'s, so realloc() and free() may be used on it too.
 */
#ifndef SNUCL_BASE_POOL_H
#define SNUCL_BASE_POOL_H

#include "base/vector.h"

#define POOL_UNIT 8
#define POOL_LARGEST KiB

/* As much as one queue may have in flight. But a sanitizer must see every block freed. */
#ifdef SNUCL_ASSERTIONS
#define POOL_SIZE 0
#else
#define POOL_SIZE (32 * MiB)
#endif

/* A zeroed one is empty. */
struct pool {
	/* Each block begins with the address of the next of its size. */
	void *blocks[POOL_LARGEST / POOL_UNIT + 1];
	size_t kept;
};

static inline void *pool_take_from(struct pool *pool, size_t size)
{
	size_t units = (size + POOL_UNIT - 1) / POOL_UNIT;
	void *block = size <= POOL_LARGEST ? pool->blocks[units] : NULL;

	if (!block)
		return must_realloc(NULL, units * POOL_UNIT);
	pool->blocks[units] = *(void **)block;
	pool->kept -= units * POOL_UNIT;
	/* After a backlog, the next has long left the cache. */
	prefetch(pool->blocks[units], size);
	return block;
}

/* @size is what it was taken with. */
static inline void pool_give_to(struct pool *pool, void *block, size_t size)
{
	size_t units = (size + POOL_UNIT - 1) / POOL_UNIT;

	if (!size || size > POOL_LARGEST || pool->kept + units * POOL_UNIT > POOL_SIZE) {
		free(block);
		return;
	}
	*(void **)block = pool->blocks[units];
	pool->blocks[units] = block;
	pool->kept += units * POOL_UNIT;
}

#define vector_item_size(vector) sizeof(typeof(*(vector)->items))

/* In place of vector_push() and vector_free(), for items that are a multiple of the unit. */

#define vector_push_from(pool, vector, ...)                                                   \
	({                                                                                    \
		__auto_type pooled_ = (vector);                                               \
                                                                                              \
		if (!pooled_->items) {                                                        \
			pooled_->items = pool_take_from(pool, 2 * vector_item_size(pooled_)); \
			pooled_->capacity = 2;                                                \
		}                                                                             \
		vector_push(pooled_, __VA_ARGS__);                                            \
	})

#define vector_free_to(pool, vector)                                                 \
	do {                                                                         \
		_Static_assert(vector_item_size(vector) % POOL_UNIT == 0,            \
			       "blocks are whole units");                            \
		if ((vector)->items)                                                 \
			pool_give_to(pool, (vector)->items,                          \
				     vector_item_size(vector) * (vector)->capacity); \
		*(vector) = (typeof(*(vector))){ 0 };                                \
	} while (0)

#endif
