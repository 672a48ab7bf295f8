// SPDX-License-Identifier: MIT
#include "runtime/plan/division.h"

#include "program/part.h"
#include "runtime/plan/gaps.h"
#include "runtime/plan/history.h"

/* For a launch with no local size. Every driver takes this much along two dimensions. */
#define LARGEST_GROUP 256
#define SMALLEST_GOOD_GROUP 64
/* With fewer groups for each member, shares are too coarse. */
#define GROUPS_PER_MEMBER 8

static uint64_t largest_divisor(uint64_t number, uint64_t limit, uint64_t unit)
{
	for (uint64_t divisor = limit / unit * unit; divisor; divisor -= unit)
		if (number % divisor == 0)
			return divisor;
	return unit > 1 ? largest_divisor(number, limit, 1) : 1;
}

static void choose_local_size(struct launch_geometry *geometry, const struct kernel_limits *limits,
			      size_t members)
{
	const uint64_t *global = geometry->global, enough = GROUPS_PER_MEMBER * members;
	uint64_t unit = max_u64(limits->preferred_multiple, 1), *local = geometry->local;
	uint64_t limit = min_u64(limits->work_group_size, LARGEST_GROUP), widest = limit;

	if (max_u64(global[1], global[2]) < enough)
		widest = min_u64(limit,
				 max_u64(global[0] / enough, min_u64(unit, global[0] / members)));
	local[0] = largest_divisor(global[0], widest, unit);
	local[1] = local[2] = 1;
	if (local[0] < SMALLEST_GOOD_GROUP)
		local[1] = largest_divisor(
			global[1],
			min_u64(limit / local[0], global[2] < enough ? global[1] / enough : limit),
			1);
}

static bool uses_local_memory(const struct launch *launch)
{
	for (size_t i = 0; i < launch->info->limits.argument_count; i++)
		if (launch->arguments[i].kind == ARGUMENT_LOCAL)
			return true;
	/* NVIDIA's driver reports one byte for a kernel that has none. */
	return launch->history->part_info->limits.local_memory > 1;
}

bool geometry_can_cut(const struct launch_geometry *geometry, unsigned int cut)
{
	uint64_t groups = geometry_groups(geometry, cut);

	return groups > 1 && groups <= PART_MAX_GROUPS;
}

static const char *fault_of_geometry(const struct launch *launch, size_t members,
				     struct launch_geometry *geometry)
{
	const struct kernel_limits *limits = &launch->history->part_info->limits;
	const uint64_t *local = geometry->local;
	bool has_several = false, has_a_cut = false;

	if (geometry->offset[0] || geometry->offset[1] || geometry->offset[2])
		return "it has a global offset";
	if (geometry_is_uneven(geometry))
		return "its work-groups are of unequal size";
	if (!local[0] && uses_local_memory(launch))
		return "it uses local memory, and leaves the size of its groups to the driver";
	if (!local[0])
		choose_local_size(geometry, limits, members);
	if (local[0] * local[1] * local[2] >
	    max_u64(limits->work_group_size, launch->history->tried_group))
		return "the driver does not run its parts in such large groups";
	for (unsigned int i = 0; i < geometry->dimensions; i++) {
		has_several |= geometry_groups(geometry, i) > 1;
		has_a_cut |= geometry_can_cut(geometry, i);
	}
	if (!has_several)
		return "it has only one work-group";
	return has_a_cut ? NULL : "it has more than 1,048,576 work-groups in a row";
}

struct cause division_prepare(const struct launch *launch, size_t members,
			      struct launch_geometry *geometry)
{
	*geometry = launch->geometry;
	if (launch->history->obstacle.text)
		return launch->history->obstacle;
	if (launch->reached.count || launch->reached.is_astray)
		return (struct cause){
			.text = "it may reach shared memory through other pointers than its arguments"
		};
	if (members < 2)
		return (struct cause){ .text = "only one member is left" };
	return (struct cause){ .text = fault_of_geometry(launch, members, geometry) };
}

static struct access_list accesses_of(const struct division *division, const struct launch *launch,
				      uint64_t first, uint64_t count)
{
	struct launch_geometry geometry = division->geometry;
	struct access_list accesses = {};

	for (unsigned int i = 0; i < 3; i++)
		geometry.group_count[i] = geometry_groups(&geometry, i);
	geometry.first_group[division->cut] = first;
	geometry.group_count[division->cut] = count;
	launch_list_accesses(launch, &geometry, &accesses);
	return accesses;
}

void division_add_part(struct division *division, const struct launch *launch, size_t member,
		       uint64_t first, uint64_t count)
{
	vector_push(&division->parts,
		    (struct part){ member, first, count,
				   (double)count / (double)division_groups(division),
				   .accesses = accesses_of(division, launch, first, count) });
}

static bool writes_any(const struct access_list *accesses)
{
	const struct access *access;

	vector_for_each(access, accesses)
		if (access->mode & ACCESS_WRITE)
			return true;
	return false;
}

/* Groups from @first to before @end. */
struct stretch {
	uint64_t first, end;
};

/* How many groups at one end of @all write nothing. */
static uint64_t count_idle(const struct division *division, const struct launch *launch,
			   struct stretch all, bool at_end)
{
	uint64_t idle = 0, too_many = all.end - all.first;

	while (idle + 1 < too_many) {
		uint64_t count = (idle + too_many) / 2;
		struct access_list accesses =
			accesses_of(division, launch, at_end ? all.end - count : all.first, count);

		*(writes_any(&accesses) ? &too_many : &idle) = count;
		vector_free(&accesses);
	}
	return idle;
}

/* The shares are of @busy. The first and the last part also take the rest of @all. */
static void deal(struct division *division, const struct launch *launch,
		 const struct device *device, struct stretch all, struct stretch busy, bool to_all)
{
	uint64_t at = busy.first, size = busy.end - busy.first;
	size_t left = device->shares.count;
	double weight = 0;

	for (size_t i = 0; i < device->member_count && at < busy.end; i++) {
		uint64_t first = at == busy.first ? all.first : at, end;

		if (device->shares.members[i].weight <= 0)
			continue;
		weight += device->shares.members[i].weight;
		end = --left ? busy.first + (uint64_t)(2 * weight * (double)size + 1) / 2 :
			       busy.end;
		if (to_all)
			end = max_u64(at + 1, min_u64(end, busy.end - min_u64(left, size)));
		if (end <= at)
			continue;
		division_add_part(division, launch, i, first,
				  (end < busy.end ? end : all.end) - first);
		vector_last(&division->parts)->fraction = (double)(end - at) / (double)size;
		at = end;
	}
}

/* Less than a whole idle part is left alone, or the borders would differ between kernels. */
static struct stretch find_busy(const struct division *dealt, const struct launch *launch,
				struct stretch busy)
{
	if (!writes_any(&dealt->parts.items->accesses))
		busy.first += count_idle(dealt, launch, busy, false);
	if (!writes_any(&vector_last(&dealt->parts)->accesses))
		busy.end -= count_idle(dealt, launch, busy, true);
	return busy;
}

void division_deal(struct division *division, const struct launch *launch,
		   const struct device *device, uint64_t first, bool to_all)
{
	struct stretch all = { first, division_groups(division) }, busy = all;

	deal(division, launch, device, all, all, to_all);
	if (!launch->history->idle_groups_work)
		busy = find_busy(division, launch, all);
	division->has_idle_groups = busy.end - busy.first < all.end - all.first;
	if (division->has_idle_groups) {
		division_free(division);
		deal(division, launch, device, all, busy, to_all);
	}
	if (division->parts.count > 1)
		division_resolve(division, launch);
	else
		division->obstacle.text = "too few of its work-groups write anything";
	if (!division->obstacle.text)
		gaps_find_leeways(division);
}

void division_free(struct division *division)
{
	struct part *part;
	struct seam *seam;

	vector_for_each(part, &division->parts) {
		vector_free(&part->accesses);
		free(part->leeways);
	}
	vector_for_each(seam, &division->seams)
		vector_free(&seam->guests);
	vector_free(&division->parts);
	vector_free(&division->seams);
}
