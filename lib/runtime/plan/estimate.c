// SPDX-License-Identifier: MIT
#include "runtime/plan/estimate.h"

#include "runtime/plan/gaps.h"
#include "runtime/plan/history.h"

/* Nanoseconds for each byte that an owner copies to its twin, or compares with it. */
#define MERGE_COST 0.4
/* A byte that many members want goes down a tree, and leaves a holder this often at each level. */
#define HOPS_PER_LEVEL 2

static double larger(double a, double b)
{
	return a > b ? a : b;
}

static double time_to_move(const struct estimator *estimator, double bytes)
{
	return bytes > 0 ?
		       bytes * estimator->network.time_per_byte + estimator->network.round_trip :
		       0;
}

double member_speed(const struct estimator *estimator, size_t member)
{
	const struct share *shares = estimator->device->shares.members;

	if (member == estimator->lead || shares[member].weight <= 0)
		return 1;
	return shares[member].weight / shares[estimator->lead].weight;
}

/* Bytes, as in struct want, and how many small transfers they would take. */
struct need {
	double missing, from_host, from_lead, slices;
};

static bool is_fetched(const struct access *access)
{
	return access->mode & ACCESS_READ && !(access->mode & ACCESS_SPOIL);
}

/* A stencil's boxes overlap, so those of one argument count for no more than their span. */
static struct need count_need(const struct estimator *estimator, size_t member,
			      struct task_accesses task)
{
	struct holder *const *members = estimator->device->members;
	const struct access *access = task.items, *last = task.items + task.count;
	struct need need = {};

	while (access < last) {
		const struct access *first = access;
		uint64_t start = UINT64_MAX, end = 0, size = 0;
		struct want want = {}, own;
		double scale;

		for (; access < last && access->memory == first->memory; access++) {
			if (!is_fetched(access))
				continue;
			own = gaps_count_want(task, access - task.items, members[member],
					      members[estimator->lead], &need.slices);
			want.missing += own.missing;
			want.from_host += own.from_host;
			want.from_lead += own.from_lead;
			start = min_u64(start, access->box.offset);
			end = max_u64(end, box_end(&access->box));
			size += box_size(&access->box);
		}
		scale = size ? (double)min_u64(end - start, size) / (double)size : 0;
		need.missing += scale * (double)want.missing;
		need.from_host += scale * (double)want.from_host;
		need.from_lead += scale * (double)want.from_lead;
	}
	return need;
}

static struct estimate estimate_on(const struct estimator *estimator, size_t member)
{
	struct need need = count_need(estimator, member, accesses_of_whole(estimator->operation));

	return (struct estimate){ estimator->work / member_speed(estimator, member),
				  time_to_move(estimator, need.missing) + PART_COST * need.slices,
				  .loading = time_to_move(estimator, need.from_host) };
}

struct estimate estimate_whole(const struct estimator *estimator, size_t *member)
{
	const struct operation *operation = estimator->operation;
	struct estimate on_lead, elsewhere;
	size_t richest;

	*member = estimator->lead;
	/* No other member has any of its bytes. */
	if (operation->launch.is_rough)
		return (struct estimate){ .work = estimator->work };
	on_lead = estimate_on(estimator, estimator->lead);
	if (on_lead.fetching <= 0)
		return on_lead;
	richest = device_member_index(
		estimator->device,
		device_choose(estimator->device, operation->accesses, operation->access_count));
	elsewhere = estimate_on(estimator, richest);
	/* Short of a clear gain, all launches that run whole keep to one member. */
	if (estimate_total(&elsewhere) + on_lead.fetching / 2 >= estimate_total(&on_lead))
		return on_lead;
	*member = richest;
	return elsewhere;
}

/* All that the launch reads, were it to be fetched by one member. */
static double count_inputs(const struct operation *operation)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < operation->access_count; i++)
		if (operation->accesses[i].mode & ACCESS_READ)
			bytes += box_size(&operation->accesses[i].box);
	return (double)bytes;
}

static double time_to_merge(const struct estimator *estimator, const struct division *division)
{
	double *received, most = 0, messages = 0;
	const struct seam *seam;

	if (!division->seams.count)
		return 0;
	received = must_zalloc(division->parts.count * sizeof(*received));
	vector_for_each(seam, &division->seams) {
		received[seam->owner] += (double)(seam->guests.count * box_size(&seam->range));
		most = larger(most, received[seam->owner]);
		messages += (double)seam->guests.count;
	}
	free(received);
	/* Before each launch, the guests fetch again what the last one has merged. */
	return 2 * time_to_move(estimator, most) + MERGE_COST * most + PART_COST * messages;
}

double time_to_split(const struct estimator *estimator, size_t parts)
{
	const struct kernel_history *history = estimator->operation->launch.history;

	return PART_COST * (double)parts + history->planning_time + history->unforeseen_time;
}

struct estimate estimate_parts(const struct estimator *estimator, const struct division *division)
{
	double busiest = 0, from_lead = 0, astray = 0, most_from_lead;
	struct estimate estimate = {};
	const struct access *access;
	const struct part *part;

	vector_for_each(part, &division->parts) {
		struct need need = count_need(estimator, part->member, accesses_of_part(part));

		vector_for_each(access, &part->accesses)
			if (access->mode & ACCESS_WRITE && part->member != estimator->lead)
				astray += (double)box_size(&access->box);
		busiest = larger(busiest, need.missing);
		estimate.fetching += PART_COST * need.slices;
		from_lead += need.from_lead + need.from_host;
		estimate.work =
			larger(estimate.work, estimator->work * part->fraction /
						      member_speed(estimator, part->member));
	}
	most_from_lead = HOPS_PER_LEVEL * (63 - __builtin_clzll(division->parts.count | 1)) *
			 count_inputs(estimator->operation);
	estimate.fetching += time_to_move(
		estimator,
		larger(busiest, from_lead < most_from_lead ? from_lead : most_from_lead));
	estimate.overhead = time_to_split(estimator, division->parts.count) +
			    time_to_merge(estimator, division);
	estimate.home = time_to_move(estimator, astray);
	return estimate;
}

double division_unevenness(const struct device *device, const struct division *division)
{
	const struct part *part;
	double most = 0;

	vector_for_each(part, &division->parts)
		most = larger(most, part->fraction / device->shares.members[part->member].weight);
	return most;
}
