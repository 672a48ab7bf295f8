/* SPDX-License-Identifier: MIT */
/* One way to deal a launch's work-groups out to the members, and what each part then touches. */
#ifndef SNUCL_RUNTIME_PLAN_DIVISION_H
#define SNUCL_RUNTIME_PLAN_DIVISION_H

#include "program/analysis/conduct.h"
#include "runtime/graph/operation.h"
#include "runtime/plan/device.h"

struct part {
	/* Its index in the device. */
	size_t member;
	/* Its groups along the cut, and their fraction of the launch's work. */
	uint64_t first, count;
	double fraction;
	/* No byte is in the writes of two parts. */
	struct access_list accesses;
	/* For each access, as in gaps.h; NULL for a part that runs alone. */
	uint8_t *leeways;
};

/* A range that several parts may write. The guests' results are merged into the owner's. */
struct seam {
	struct memory *memory;
	struct box range;
	struct merger merger;
	/* Indexes of parts. */
	size_t owner;
	vector(size_t) guests;
};

/* It holds no memory, so it may be used only for launches with the same arguments. */
struct division {
	/* The whole launch's, with a local size. */
	struct launch_geometry geometry;
	unsigned int cut;
	/* If it has a text, the parts must not run. */
	struct cause obstacle;
	/* The first or the last part has them beyond its share, so its time misleads. */
	bool has_idle_groups;
	vector(struct part) parts;
	vector(struct seam) seams;
};

static inline uint64_t division_groups(const struct division *division)
{
	return geometry_groups(&division->geometry, division->cut);
}

bool geometry_can_cut(const struct launch_geometry *geometry, unsigned int cut);

/* Why no division of this launch can be legal; else the geometry that its parts would have. */
struct cause division_prepare(const struct launch *launch, size_t members,
			      struct launch_geometry *geometry);

/* These two fill a division that has its geometry and its cut. */

/* Deals the groups from @first on by the device's shares. If @to_all, none goes empty-handed. */
void division_deal(struct division *division, const struct launch *launch,
		   const struct device *device, uint64_t first, bool to_all);
void division_add_part(struct division *division, const struct launch *launch, size_t member,
		       uint64_t first, uint64_t count);
void division_free(struct division *division);

/* seams.c: makes the parts' writes disjoint, or finds the obstacle. */
void division_resolve(struct division *division, const struct launch *launch);

#endif
