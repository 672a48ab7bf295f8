// SPDX-License-Identifier: MIT
#include "runtime/plan/shares.h"

#include "runtime/plan/device.h"
#include "runtime/plan/planner.h"

/* In nanoseconds: less says more of the noise, and more hides a change. */
#define SHORTEST_REVIEW 1e7
#define LONGEST_REVIEW 5e8
#define TOLERANCE 0.04
/* Of the step that would be right if work were even and times exact. */
#define DAMPING 0.75
#define LARGEST_STEP 3.0
/* The cosine from which two steps count as the same change. */
#define AGREEMENT 0.5
#define MAX_RELUCTANCE 1e8
/* Against an equal share. A member with no work could never show that it has recovered. */
#define SMALLEST_SHARE 0.02

#define for_each_share(share, device)            \
	for ((share) = (device)->shares.members; \
	     (share) < (device)->shares.members + (device)->member_count; (share)++)

static void restart(struct device *device)
{
	struct shares *shares = &device->shares;
	struct share *share;
	double sum = 0;

	shares->version++;
	shares->count = 0;
	for_each_share(share, device)
		sum += share->weight;
	for_each_share(share, device) {
		share->busy = 0;
		if (share->weight > 0) {
			share->weight /= sum;
			shares->count++;
		}
	}
}

void shares_init(struct device *device)
{
	const struct split_settings *settings = &device->members[0]->planner->split;
	struct shares *shares = &device->shares;

	shares->members = must_zalloc(device->member_count * sizeof(*shares->members));
	shares->fixed = settings->shares.count == device->member_count;
	if (settings->shares.count && !shares->fixed && device->member_count > 1)
		log_line("SNUCL_SHARES has %zu numbers, and the device %zu members; ignoring it",
			 settings->shares.count, device->member_count);
	for (size_t i = 0; i < device->member_count; i++)
		shares->members[i].weight = shares->fixed	      ? settings->shares.items[i] :
					    device->members[i]->units ?:
									1;
	restart(device);
}

void shares_refresh(struct device *device)
{
	for (size_t i = 0; i < device->member_count; i++) {
		if (device->members[i]->lost && device->shares.members[i].weight > 0) {
			device->shares.members[i].weight = 0;
			restart(device);
		}
	}
}

static double mended(const struct share *share, double mean, size_t count)
{
	double step = share->busy * LARGEST_STEP > mean ? mean / share->busy : LARGEST_STEP;
	double weight = share->weight * (1 + DAMPING * (step - 1));
	double least = SMALLEST_SHARE / (double)count;

	return weight > least ? weight : least;
}

/* A real difference asks for the same change again, and noise for any other. */
static void take_step(struct device *device, double mean, double lost)
{
	double product = 0, old_square = 0, new_square = 0;
	struct shares *shares = &device->shares;
	struct share *share;

	for_each_share(share, device) {
		double step =
			share->weight > 0 ? mended(share, mean, shares->count) - share->weight : 0;

		product += step * share->step;
		old_square += share->step * share->step;
		new_square += step * step;
		share->step = step;
		share->weight += step;
	}
	if (product >= 0 && product * product >= AGREEMENT * AGREEMENT * old_square * new_square)
		shares->reluctance /= 4;
	else
		shares->reluctance = 2 * lost < MAX_RELUCTANCE ? 2 * lost : MAX_RELUCTANCE;
	restart(device);
}

void shares_review(struct device *device, const struct stint *stints, double move_time)
{
	double mean = 0, longest = 0, moved = 0, drift = 0, lost;
	struct shares *shares = &device->shares;
	struct share *share;

	for_each_share(share, device) {
		/* Whole groups seldom make up just the share. */
		if (stints->fraction > 0)
			share->busy += stints->time * share->weight / stints->fraction;
		stints++;
		mean += share->weight * share->busy;
		longest = share->busy > longest ? share->busy : longest;
	}
	if (shares->fixed || longest < SHORTEST_REVIEW)
		return;
	/* Each border shifts by the changes of all members before it. */
	for_each_share(share, device) {
		if (share->weight > 0)
			drift += mended(share, mean, shares->count) - share->weight;
		moved = __builtin_fabs(drift) > moved ? __builtin_fabs(drift) : moved;
	}
	lost = longest - mean;
	if (lost > mean * TOLERANCE && lost > moved * move_time + shares->reluctance)
		take_step(device, mean, lost);
	else if (longest > LONGEST_REVIEW + 2 * shares->reluctance / TOLERANCE)
		for_each_share(share, device)
			share->busy /= 2;
}
