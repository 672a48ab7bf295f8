// SPDX-License-Identifier: MIT
#include "runtime/plan/cut.h"

#include "runtime/plan/gaps.h"
#include "runtime/plan/history.h"

/* A division is even enough if its longest part takes at most this much of its due. */
#define EVEN_ENOUGH 1.15
/* In nanoseconds: what a row among other parts' rows will cost whoever uses it next. */
#define ROW_COST 200.0
/* A launch with more work than this for each row can afford an entry for each. */
#define CROSSING_ROW_COST 10000.0

struct candidate {
	struct division division;
	double unevenness, traffic;
};

static struct candidate try_cut(const struct estimator *estimator,
				const struct launch_geometry *geometry, unsigned int cut)
{
	struct candidate candidate = { .division = { *geometry, .cut = cut } };
	struct estimate estimate;

	division_deal(&candidate.division, &estimator->operation->launch, estimator->device, 0,
		      device_must_split(estimator->device));
	if (candidate.division.obstacle.text)
		return candidate;
	estimate = estimate_parts(estimator, &candidate.division);
	candidate.unevenness = division_unevenness(estimator->device, &candidate.division);
	candidate.traffic = estimate.fetching + estimate.overhead +
			    ROW_COST * (double)gaps_count_interleaved(&candidate.division);
	return candidate;
}

/* An earlier dimension must be clearly better, since its parts lie apart in memory. */
static bool beats(const struct candidate *new, const struct candidate *old)
{
	if (!old->division.parts.count || new->division.obstacle.text ||
	    old->division.obstacle.text)
		return !old->division.parts.count || !new->division.obstacle.text;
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
		best = try_cut(estimator, geometry, history->cut - 1);
		if (!best.division.obstacle.text && best.unevenness <= EVEN_ENOUGH)
			return best.division;
	}
	for (unsigned int cut = geometry->dimensions; cut--;) {
		struct candidate other;

		if (cut + 1 == history->cut || !geometry_can_cut(geometry, cut))
			continue;
		other = try_cut(estimator, geometry, cut);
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
static double count_rows(const struct division *division)
{
	const struct access *access;
	const struct part *part;
	double rows = 0;

	vector_for_each(part, &division->parts)
		vector_for_each(access, &part->accesses)
			rows += (double)(access->box.slices > 1 ? access->box.slices :
								  access->box.rows);
	return rows;
}

struct cause cut_obstacle(const struct estimator *estimator, const struct division *division)
{
	if (division->obstacle.text || count_rows(division) * CROSSING_ROW_COST < estimator->work ||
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
