// SPDX-License-Identifier: MIT
#include "runtime/plan/sample.h"

#include "runtime/plan/cut.h"
#include "runtime/plan/history.h"
#include "runtime/plan/rough.h"

/* A sample is one of this many pieces of a member's share. */
#define SAMPLES_PER_SHARE 16
/* Cold caches and pages can fill a sample shorter than this. A second one is so much larger. */
#define TELLING_SAMPLE 2e6
#define RESAMPLING 2

/* Enough groups to fill the lead's compute units, or 0 if that is much of the launch. */
static uint64_t sample_size(const struct estimator *estimator, const struct division *division)
{
	const struct launch_geometry *geometry = &division->geometry;
	uint64_t groups = division_groups(division), across = 1, size;

	for (unsigned int i = 0; i < 3; i++)
		across *= i == division->cut ? 1 : geometry_groups(geometry, i);
	size = max_u64(groups / (SAMPLES_PER_SHARE * estimator->device->shares.count),
		       (estimator->device->members[estimator->lead]->units + across - 1) / across);
	size = max_u64(size, 1);
	return 3 * size <= groups ? size : 0;
}

static void run_one_part(struct placement *placement, size_t member, uint64_t first, uint64_t count)
{
	const struct bill *bill = placement->command->bill;
	struct division division = { bill->geometry, .cut = bill->cut };

	division_add_part(&division, &placement->operation->launch, member, first, count);
	place_parts(placement, &division);
	division_free(&division);
}

static void run_sample(struct command *command, uint64_t count)
{
	struct bill *bill = command->bill;
	struct placement placement;

	bill->sample_first = bill->sampled;
	bill->sampled += count;
	placement_begin(&placement, command);
	run_one_part(&placement, device_lead(command->queue->device), bill->sample_first, count);
	placement_end(&placement, true);
	task_list_free(&command->ends);
}

bool sample_start(struct command *command, const struct launch_geometry *geometry)
{
	struct kernel_history *history = command->operation->launch.history;
	struct division division = { .geometry = *geometry };
	struct bill *bill = command->bill;
	struct estimator estimator;
	uint64_t count;

	if (history->had_no_cut)
		return false;
	rough_refine(command);
	estimator = estimator_for(command);
	history->had_no_cut = !cut_for_sample(&estimator, geometry, &division.cut);
	count = history->had_no_cut ? 0 : sample_size(&estimator, &division);
	if (!count)
		return false;
	command->queue->device->ledger.samples++;
	bill->cut = division.cut;
	bill->geometry = *geometry;
	command->watched = command->timed = true;
	command->placed_at = monotonic_ns();
	run_sample(command, count);
	return true;
}

bool sample_again(struct command *command)
{
	struct bill *bill = command->bill;
	uint64_t count = RESAMPLING * bill->sampled;

	if (bill->sample_first || command->error || bill->work.alone > TELLING_SAMPLE ||
	    2 * (bill->sampled + count) > bill_groups(bill) ||
	    bill_extrapolate(bill) < SHORTEST_SPLIT)
		return false;
	bill_note_sample(command);
	run_sample(command, count);
	return true;
}

void sample_run_rest(struct placement *placement, size_t member)
{
	const struct bill *bill = placement->command->bill;

	run_one_part(placement, member, bill->sampled, bill_groups(bill) - bill->sampled);
}
