/* SPDX-License-Identifier: MIT */
/* Finds things by a 64-bit id. A zeroed table is empty. */
#ifndef SNUCL_BASE_TABLE_H
#define SNUCL_BASE_TABLE_H

#include "base/base.h"

struct table_slot {
	uint64_t id;
	void *value;
};

struct table {
	struct table_slot *slots;
	size_t count, capacity;
};

void *table_get(const struct table *table, uint64_t id);
/* Ahead of a use of @id in a table that may be larger than the cache. */
void table_prefetch(const struct table *table, uint64_t id);
/* @id must be new, and @value not NULL. */
void table_add(struct table *table, uint64_t id, void *value);
/* Returns what was there, if anything. */
void *table_remove(struct table *table, uint64_t id);
void table_free(struct table *table);

/* The body must not change the table. */
#define table_for_each(item, table)                                            \
	for (size_t item##_at = 0; item##_at < (table)->capacity; item##_at++) \
		if (((item) = (table)->slots[item##_at].value))

#endif
