/* SPDX-License-Identifier: MIT */
/* What one copy of some memory holds, range by range, and which tasks use it. */
#ifndef SNUCL_RUNTIME_EXTENT_H
#define SNUCL_RUNTIME_EXTENT_H

#include "runtime/task.h"

struct extent {
	uint64_t start, end;
	/* These are the newest bytes, or will be once @writer ends. */
	bool current;
	/* How many copies lie between this one and the one first written. */
	uint32_t depth;
	/* How many others have copied from it. */
	uint32_t served;
	/* The last task to write here, unless it is known to have succeeded. */
	struct task *writer;
	/* The struct task * that have read since, and may not have ended. */
	struct bytes readers;
};

/* Its extents are in order and cover the whole memory. */
struct extent_map {
	struct bytes extents;
};

/* A run of a map's extents. It holds until the map is next cut or tidied. */
struct extent_run {
	struct extent *first, *end;
};

void extent_map_init(struct extent_map *map, uint64_t size, bool current);
void extent_map_free(struct extent_map *map);

struct extent *extent_at(const struct extent_map *map, uint64_t offset);
/* Those that overlap the range. */
struct extent_run extents_over(const struct extent_map *map, uint64_t start, uint64_t end);
/* Cuts extents so that the run is exactly the range. */
struct extent_run extents_cut(struct extent_map *map, uint64_t start, uint64_t end);
/* Forgets tasks that have ended, and joins what has become alike, in and beside the range. */
void extents_tidy(struct extent_map *map, uint64_t start, uint64_t end);

void extent_add_reader(struct extent *extent, struct task *task);
/* Makes @plan wait until nothing else uses the extent. */
void extent_follow_users(const struct extent *extent, struct plan *plan);
/* @task follows all of the extent's users, so it stands for them from now on. */
void extent_set_writer(struct extent *extent, struct task *task, uint32_t depth);

#endif
