/* SPDX-License-Identifier: MIT */
/*
 * Gives every byte of a range a record, in as few entries as their pattern allows.
 *
 * The range is cut into bands. A band has a period, and its stripes divide the
 * offsets modulo that period among records. So a column of a matrix is one
 * stripe, and a plain band, whose period is 1, has no other.
 */
#ifndef SNUCL_RUNTIME_MEMORY_BYTE_MAP_H
#define SNUCL_RUNTIME_MEMORY_BYTE_MAP_H

#include "base/box.h"
#include "base/list.h"
#include "base/tree.h"

struct band;
struct holder;
struct record;

struct byte_map {
	struct tree_node *root;
	/* In the order of their offsets. */
	struct list bands;
	/* Most searches end at or beside the last one's result. */
	struct band *recent;
};

/* Bytes that share one entry. A stripe may begin and end with part of a row. */
struct cell {
	/* The visitor may replace it. */
	struct record **record;
	unsigned int box_count;
	struct box boxes[3];
};

typedef void (*cell_visitor)(void *context, const struct cell *cell);

void byte_map_init(struct byte_map *map, uint64_t size);
void byte_map_destroy(struct byte_map *map);
bool byte_map_is_empty(const struct byte_map *map);
void byte_map_prefetch(const struct byte_map *map);

/* False if the box crosses the map's stripes, so that each of many rows would need entries. */
bool byte_map_suits(struct byte_map *map, const struct box *box);
/* Cuts entries so that @box is a set of cells, and visits each. @visit must not use the map. */
void byte_map_visit(struct byte_map *map, const struct box *box, cell_visitor visit, void *context);
/* Settles the records in and beside the box's span, and joins entries that have become alike. */
void byte_map_tidy(struct byte_map *map, const struct box *box);

static inline uint64_t cell_size(const struct cell *cell)
{
	uint64_t size = 0;

	for (unsigned int i = 0; i < cell->box_count; i++)
		size += box_size(&cell->boxes[i]);
	return size;
}

/* crowd.c: issues one task that stands for @holder's users, wherever @box has too many. */
void byte_map_join_users(struct byte_map *map, const struct box *box, struct holder *holder);

#endif
