// SPDX-License-Identifier: MIT
/* Open addressing with linear probing, at most half full. */
#include "base/table.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "base/reserve.h"

static size_t home_of(const struct table *table, uint64_t id)
{
	return (id * 0x9e3779b97f4a7c15ULL) >> (64 - __builtin_ctzll(table->capacity));
}

/* The slot that holds @id, or the empty one where it belongs. */
static struct table_slot *slot_of(const struct table *table, uint64_t id)
{
	size_t at = home_of(table, id);

	while (table->slots[at].value && table->slots[at].id != id)
		at = (at + 1) & (table->capacity - 1);
	return &table->slots[at];
}

void *table_get(const struct table *table, uint64_t id)
{
	return table->count ? slot_of(table, id)->value : NULL;
}

void table_prefetch(const struct table *table, uint64_t id)
{
	if (table->count)
		__builtin_prefetch(&table->slots[home_of(table, id)], 1);
}

/* Without memory, it fills up further, by which time new work is being refused. */
static void grow(struct table *table)
{
	size_t capacity = max_u64(16, 2 * table->capacity);
	struct table_slot *slots = calloc(capacity, sizeof(*slots));
	struct table old = *table;

	if (!slots && 4 * table->count < 3 * table->capacity) {
		reserve_owe(capacity * sizeof(*slots));
		return;
	}
	table->slots = slots ?: must_zalloc(capacity * sizeof(*slots));
	table->capacity = capacity;
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].value)
			*slot_of(table, old.slots[i].id) = old.slots[i];
	free(old.slots);
}

void table_add(struct table *table, uint64_t id, void *value)
{
	if (2 * ++table->count > table->capacity)
		grow(table);
	*slot_of(table, id) = (struct table_slot){ id, value };
}

void *table_remove(struct table *table, uint64_t id)
{
	struct table_slot *slot = table->count ? slot_of(table, id) : NULL;
	size_t mask = table->capacity - 1, hole;
	void *value = slot ? slot->value : NULL;

	if (!value)
		return NULL;
	hole = slot - table->slots;
	/* Pull back every later entry that the hole would cut off from its home. */
	for (size_t at = (hole + 1) & mask; table->slots[at].value; at = (at + 1) & mask) {
		if (((at - home_of(table, table->slots[at].id)) & mask) >= ((at - hole) & mask)) {
			table->slots[hole] = table->slots[at];
			hole = at;
		}
	}
	table->slots[hole].value = NULL;
	table->count--;
	return value;
}

void table_free(struct table *table)
{
	free(table->slots);
	*table = (struct table){};
}
