/* SPDX-License-Identifier: MIT */
/*
 * A command needs a dozen small blocks, and a backlog frees thousands at once, far more than
 * malloc() keeps at hand. These keep them by size, under the lock. A block is one of
 * malloc()'s, so realloc() and free() may be used on it too.
 */
#ifndef SNUCL_RUNTIME_POOL_H
#define SNUCL_RUNTIME_POOL_H

#include "base/vector.h"
#include "runtime/lock.h"

#define POOL_UNIT 8
#define POOL_LARGEST KiB

extern struct pool {
	/* Each block begins with the address of the next of its size. */
	void *blocks[POOL_LARGEST / POOL_UNIT + 1];
	/* How many more bytes it may keep. */
	size_t room;
} pool;

static inline void *pool_take(size_t size)
{
	size_t units = (size + POOL_UNIT - 1) / POOL_UNIT;
	void *block = size <= POOL_LARGEST ? pool.blocks[units] : NULL;

	assert_locked();
	if (!block)
		return must_realloc(NULL, units * POOL_UNIT);
	pool.blocks[units] = *(void **)block;
	pool.room += units * POOL_UNIT;
	return block;
}

/* @size is what it was taken with. */
static inline void pool_give(void *block, size_t size)
{
	size_t units = (size + POOL_UNIT - 1) / POOL_UNIT;

	assert_locked();
	if (!size || size > POOL_LARGEST || pool.room < units * POOL_UNIT) {
		free(block);
		return;
	}
	*(void **)block = pool.blocks[units];
	pool.blocks[units] = block;
	pool.room -= units * POOL_UNIT;
}

#define vector_item_size(vector) sizeof(typeof(*(vector)->items))

/* In place of vector_push() and vector_free(), for items that are a multiple of the unit. */

#define pooled_push(vector, ...)                                                   \
	({                                                                         \
		__auto_type pooled_ = (vector);                                    \
                                                                                   \
		if (!pooled_->items) {                                             \
			pooled_->items = pool_take(2 * vector_item_size(pooled_)); \
			pooled_->capacity = 2;                                     \
		}                                                                  \
		vector_push(pooled_, __VA_ARGS__);                                 \
	})

#define pooled_free(vector)                                                                       \
	do {                                                                                      \
		_Static_assert(vector_item_size(vector) % POOL_UNIT == 0,                         \
			       "blocks are whole units");                                         \
		if ((vector)->items)                                                              \
			pool_give((vector)->items, (vector)->capacity *vector_item_size(vector)); \
		*(vector) = (typeof(*(vector))){ 0 };                                             \
	} while (0)

#endif
