/* SPDX-License-Identifier: MIT */
/* Growing arrays of one type. A zeroed vector is empty. */
#ifndef SNUCL_BASE_VECTOR_H
#define SNUCL_BASE_VECTOR_H

#include <stdlib.h>

#include "base/bytes.h"

#define vector(type)                    \
	struct {                        \
		typeof(type) *items;    \
		size_t count, capacity; \
	}

/* A vector that functions pass to each other needs a name: DEFINE_VECTOR(task_list, struct task *). */
#define DEFINE_VECTOR(name, type)       \
	struct name {                   \
		typeof(type) *items;    \
		size_t count, capacity; \
	}

/* Returns @items, with room for one more. */
static inline void *vector_make_room(void *items, size_t count, size_t *capacity, size_t item_size)
{
	if (items && count < *capacity)
		return items;
	*capacity = count ? 2 * count : 4;
	return must_realloc(items, *capacity * item_size);
}

/* Gives the new item's address. Pointers into the vector hold only until it next grows. */
#define vector_push(vector, ...)                                                              \
	({                                                                                    \
		__auto_type into_ = (vector);                                                 \
		typeof(*into_->items) item_ = (__VA_ARGS__);                                  \
                                                                                              \
		into_->items = vector_make_room(into_->items, into_->count, &into_->capacity, \
						sizeof(item_));                               \
		into_->items[into_->count] = item_;                                           \
		&into_->items[into_->count++];                                                \
	})

#define vector_pop(vector) ((vector)->items[--(vector)->count])
#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

/* @item points to each in turn. The body must not add to the vector. */
#define vector_for_each(item, vector)                                                        \
	for ((item) = (vector)->items; (item) && (item) < (vector)->items + (vector)->count; \
	     (item)++)

#define vector_free(vector)                           \
	do {                                          \
		free((vector)->items);                \
		*(vector) = (typeof(*(vector))){ 0 }; \
	} while (0)

#endif
