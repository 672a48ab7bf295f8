// SPDX-License-Identifier: MIT
#include "runtime/plan/cut.h"

#include <float.h>

#include "runtime/plan/gaps.h"
#include "runtime/plan/history.h"

/* A division is even enough if its longest part takes at most this much of its due. */
#define EVEN_ENOUGH 1.15
/* In nanoseconds: what a row among other parts' rows will cost whoever uses it next. */
#define ROW_COST 200.0
/* A launch that takes longer than this for each row when whole can afford an entry for each. */
#define CROSSING_ROW_COST 10000.0
/* Comparing cuts takes about this long, and cannot save more than the time to move all bytes. */
#define COMPARISON_COST 2e6

struct candidate {
	struct division division;
	double unevenness, traffic;
};

/* From @hopeless on, the traffic is only a lower bound: columns are slow to estimate. */
static struct candidate try_cut(const struct estimator *estimator,
				const struct launch_geometry *geometry, unsigned int cut,
				double hopeless)
{
	struct candidate candidate = { .division = { *geometry, .cut = cut } };
	struct estimate estimate;

	division_deal(&candidate.division, &estimator->operation->launch, estimator->device, 0,
		      device_must_split(estimator->device));
	if (candidate.division.obstacle.text)
		return candidate;
	candidate.unevenness = division_unevenness(estimator->device, &candidate.division);
	candidate.traffic = ROW_COST * (double)gaps_count_interleaved(&candidate.division);
	if (candidate.traffic >= hopeless)
		return candidate;
	estimate = estimate_parts(estimator, &candidate.division);
	candidate.traffic += estimate.fetching + estimate.overhead;
	return candidate;
}

static bool is_legal(const struct candidate *candidate)
{
	return candidate->division.parts.count && !candidate->division.obstacle.text;
}

/* An earlier dimension must be clearly better, since its parts lie apart in memory. */
static bool beats(const struct candidate *new, const struct candidate *old)
{
	if (!is_legal(old) || !is_legal(new))
		return !old->division.parts.count || is_legal(new);
	if (new->unevenness * EVEN_ENOUGH < old->unevenness)
		return new->traffic < 2 * old->traffic;
	return new->unevenness < EVEN_ENOUGH * old->unevenness && 2 * new->traffic < old->traffic;
}

static struct division choose_cut(const struct estimator *estimator,
				  const struct launch_geometry *geometry)
{
	struct kernel_history *history = estimator->operation->launch.history;
	struct candidate best = {};

	if (history->cut && geometry_can_cut(geometry, history->cut - 1)) {
		best = try_cut(estimator, geometry, history->cut - 1, DBL_MAX);
		if (is_legal(&best) && best.unevenness <= EVEN_ENOUGH)
			return best.division;
	}
	for (unsigned int cut = geometry->dimensions; cut--;) {
		struct candidate other;

		if (cut + 1 == history->cut || !geometry_can_cut(geometry, cut))
			continue;
		other = try_cut(estimator, geometry, cut,
				is_legal(&best) ? 2 * best.traffic : DBL_MAX);
		if (beats(&other, &best)) {
			division_free(&best.division);
			best = other;
		} else {
			division_free(&other.division);
		}
	}
	history->cut = best.division.cut + 1;
	return best.division;
}

/* The parts' writes cannot be widened, so such rows would be tracked one by one. */
static bool suits_directories(const struct division *division)
{
	const struct access *access;
	const struct part *part;

	vector_for_each(part, &division->parts)
		vector_for_each(access, &part->accesses)
			if (access->mode & ACCESS_WRITE &&
			    !byte_map_suits(&access->memory->directory, &access->box))
				return false;
	return true;
}

/* The rows of one slice mostly share an entry. */
static double count_written_rows(const struct division *division)
{
	const struct access *access;
	const struct part *part;
	double rows = 0;

	vector_for_each(part, &division->parts)
		vector_for_each(access, &part->accesses)
			if (access->mode & ACCESS_WRITE)
				rows += (double)(access->box.slices > 1 ? access->box.slices :
									  access->box.rows);
	return rows;
}

struct cause cut_obstacle(const struct division *division, double whole_time)
{
	if (division->obstacle.text ||
	    count_written_rows(division) * CROSSING_ROW_COST < whole_time ||
	    suits_directories(division))
		return division->obstacle;
	return (struct cause){ .text = "its parts' writes cross the pattern of earlier ones" };
}

const struct division *cut_launch(const struct estimator *estimator,
				  const struct launch_geometry *geometry)
{
	struct division *division =
		history_division(&estimator->operation->launch, estimator->device->shares.version);

	if (!division->parts.count)
		*division = choose_cut(estimator, geometry);
	return division;
}

/* The last that deals its groups evenly enough to equal members, or else the most even. */
static unsigned int most_even_cut(const struct launch_geometry *geometry, uint64_t members)
{
	double least = DBL_MAX;
	unsigned int best = 0;

	for (unsigned int cut = geometry->dimensions; cut-- && least > EVEN_ENOUGH;) {
		uint64_t groups = geometry_groups(geometry, cut),
			 padded = ALIGN_UP(groups, members);
		double unevenness = (double)padded / (double)groups;

		if (geometry_can_cut(geometry, cut) && unevenness * EVEN_ENOUGH < least) {
			least = unevenness;
			best = cut;
		}
	}
	return best;
}

static bool can_be_halved(const struct launch *launch, const struct launch_geometry *geometry,
			  unsigned int cut)
{
	struct division division = { *geometry, .cut = cut };
	uint64_t groups = division_groups(&division);

	division_add_part(&division, launch, 0, 0, groups / 2);
	division_add_part(&division, launch, 1, groups / 2, groups - groups / 2);
	division_resolve(&division, launch);
	division_free(&division);
	return !division.obstacle.text;
}

/* By their sizes, since a stencil's overlapping boxes would count its bytes many times. */
static double time_to_move_buffers(const struct estimator *estimator)
{
	const struct launch *launch = &estimator->operation->launch;
	uint64_t bytes = 0;

	for (size_t i = 0; i < launch_argument_count(launch); i++)
		if (argument_is_memory(&launch->arguments[i]))
			bytes += memory_size(launch->arguments[i].memory);
	return (double)bytes * estimator->network.time_per_byte;
}

bool cut_for_sample(const struct estimator *estimator, const struct launch_geometry *geometry,
		    unsigned int *cut)
{
	const struct launch *launch = &estimator->operation->launch;
	unsigned int even;

	if (time_to_move_buffers(estimator) >= COMPARISON_COST) {
		const struct division *division = cut_launch(estimator, geometry);

		*cut = division->cut;
		return !division->obstacle.text;
	}
	even = most_even_cut(geometry, estimator->device->shares.count);
	for (unsigned int i = 0; i < geometry->dimensions; i++) {
		*cut = (even + i) % geometry->dimensions;
		if (geometry_can_cut(geometry, *cut) && can_be_halved(launch, geometry, *cut))
			return true;
	}
	return false;
}
