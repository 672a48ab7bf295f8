// SPDX-License-Identifier: MIT
/* Decides how a joined device runs a launch: whole or in parts, now or after a sample. */
#include "runtime/plan/bill.h"
#include "runtime/plan/check.h"
#include "runtime/plan/cut.h"
#include "runtime/plan/history.h"
#include "runtime/plan/rough.h"
#include "runtime/plan/sample.h"

/* A queue decides no further ahead than this many nanoseconds, or else this many launches. */
#define HORIZON 30000000
#define MIN_LAUNCHES_AHEAD 3
/* However short they seem: the next may be long. */
#define MAX_LAUNCHES_AHEAD 1024
/* The ledger counts on so many of the commands that wait meanwhile. */
#define LOOK_AHEAD 512
/* Timing a launch costs a few microseconds, so of those below this, only some are timed. */
#define BRIEF 500000
#define BRIEF_PER_TIMED 16
/* How a kernel's planning time follows the last few launches. */
#define PLANNING_MEMORY 4
#define FORGETTING 0.99
/* Of a launch's time: what may go into planning that will probably come to nothing. */
#define WASTED_SHARE 0.05
/* With fewer groups for each member, its times say more of rounding than of speed. */
#define TELLING_GROUPS 4

static struct cause find_obstacle(const struct estimator *estimator,
				  struct launch_geometry *geometry)
{
	const struct device *device = estimator->device;

	if (device->members[0]->planner->split.mode == SPLIT_NEVER)
		return (struct cause){ .text = "SNUCL_SPLIT forbids splitting" };
	return division_prepare(&estimator->operation->launch, device->shares.count, geometry);
}

enum readiness launch_readiness(struct command *command)
{
	const struct queue *queue = command->queue;
	struct launch_geometry geometry;
	struct estimator estimator;
	bool is_far_ahead;

	if (!command->bill)
		command->bill = bill_create(queue->device);
	if (command->bill->sampled)
		return command->parts || sample_again(command) ? WAITS_FOR_PARTS : READY;
	rough_reconsider(command);
	if (command->cancelled || command->wait_list_failed || device_must_split(queue->device))
		return READY;
	is_far_ahead = queue->billed >=
		       (queue->forecast > HORIZON ? MIN_LAUNCHES_AHEAD : MAX_LAUNCHES_AHEAD);
	if (!is_far_ahead && history_predict(&command->operation->launch) >= 0)
		return READY;
	estimator = estimator_for(command);
	if (find_obstacle(&estimator, &geometry).text)
		return READY;
	if (is_far_ahead)
		return WAITS_FOR_QUEUE;
	if (launch_is_surely_short(&command->operation->launch) ||
	    !ledger_affords_sample(&queue->device->ledger))
		return READY;
	return sample_start(command, &geometry) ? WAITS_FOR_PARTS : READY;
}

struct choice {
	struct placement *placement;
	struct estimator estimator;
	/* How it would run whole, and where. */
	struct estimate whole;
	size_t member;
};

static double time_queued_behind(const struct command *command)
{
	const struct list *node = command->in_queue.next;
	double sum = 0;

	for (int i = 0; i < LOOK_AHEAD && node != &command->queue->commands;
	     i++, node = node->next) {
		const struct command *next = container_of(node, struct command, in_queue);
		double time;

		if (next->operation->type != OPERATION_LAUNCH || command_is_placed(next))
			continue;
		time = history_predict(&next->operation->launch);
		sum += time > 0 ? time : 0;
	}
	return sum;
}

static const char *objection_to(const struct choice *choice, const struct estimate *parts,
				double alone)
{
	const struct ledger *ledger = &choice->placement->device->ledger;
	struct quote quote = { alone, estimate_total(&choice->whole), estimate_total(parts),
			       parts->work + parts->overhead, .home = parts->home };

	if (device_must_split(choice->estimator.device) || !ledger_objection(ledger, &quote))
		return NULL;
	quote.queued = time_queued_behind(choice->placement->command);
	return ledger_objection(ledger, &quote);
}

/* Places the parts, or says why not. */
static struct cause try_parts(struct choice *choice, const struct division *division)
{
	struct placement *placement = choice->placement;
	struct command *command = placement->command;
	struct device *device = placement->device;
	double alone = choice->estimator.work + choice->whole.loading;
	struct cause cause = cut_obstacle(division, estimate_total(&choice->whole));
	struct estimate parts;

	if (cause.text)
		return cause;
	parts = estimate_parts(&choice->estimator, division);
	cause.text = objection_to(choice, &parts, alone);
	if (cause.text) {
		if (parts.work < choice->estimator.work)
			gauges_doubt(device);
		return cause;
	}
	for (size_t i = 0; i < division->parts.count; i++)
		command->bill->stints[division->parts.items[i].member].fraction =
			division->parts.items[i].fraction;
	bill_charge(command, &choice->estimator, &parts, alone);
	command->bill->has_idle_groups = division->has_idle_groups;
	command->timed = true;
	command->tally.members = division->parts.count;
	if (placement->planner->split.mode == SPLIT_CHECK) {
		command->bill->check =
			check_place(placement, division, device->members[choice->member]);
		if (command->bill->check)
			return cause;
		log_line("check: there is no memory to compare the results of %s",
			 placement->operation->name);
	}
	if (!division->has_idle_groups &&
	    division_groups(division) >= TELLING_GROUPS * device->shares.count)
		command->bill->shares_version = device->shares.version;
	place_parts(placement, division);
	return cause;
}

/* Whether even parts that took no time could repay their planning. */
static bool is_worth_a_thought(const struct choice *choice)
{
	const struct kernel_history *history = choice->placement->operation->launch.history;
	double least =
		2 * time_to_split(&choice->estimator, choice->estimator.device->shares.count);

	if (history->was_refused)
		least += history->planning_time / WASTED_SHARE;
	if (device_must_split(choice->estimator.device))
		return true;
	/* A short one may still be cheaper where its bytes are. */
	if (choice->estimator.work < SHORTEST_SPLIT)
		return choice->whole.fetching - choice->whole.loading > least / 2;
	return estimate_total(&choice->whole) > least;
}

static const struct cause too_short = { .text = "it is too short to gain" };

/* A kernel whose arguments keep changing is divided anew each time, which can outweigh its work. */
static struct cause consider_parts(struct choice *choice, const struct launch_geometry *geometry)
{
	struct kernel_history *history = choice->placement->operation->launch.history;
	uint64_t start = planner_time(choice->placement->planner, CLOCK_THREAD_CPUTIME_ID);
	const struct division *division = cut_launch(&choice->estimator, geometry);
	struct cause cause = try_parts(choice, division);
	double time =
		(double)(planner_time(choice->placement->planner, CLOCK_THREAD_CPUTIME_ID) - start);

	history->planning_time += (time - history->planning_time) / PLANNING_MEMORY;
	history->was_refused = cause.text;
	if (cause.text)
		history->unforeseen_time *= FORGETTING;
	return cause;
}

static struct cause try_to_split(struct choice *choice, bool is_measured)
{
	struct kernel_history *history = choice->placement->operation->launch.history;
	struct launch_geometry geometry;
	struct cause cause = find_obstacle(&choice->estimator, &geometry);

	if (cause.text)
		return cause;
	if (is_worth_a_thought(choice))
		return consider_parts(choice, &geometry);
	if (!is_measured && !launch_is_surely_short(&choice->placement->operation->launch))
		return (struct cause){ .text = "its time was not known yet" };
	/* In time it is considered again. */
	history->planning_time *= FORGETTING;
	history->unforeseen_time *= FORGETTING;
	return too_short;
}

/* Variables and printed lines are in no directory, so such launches keep to one member and line. */
static bool must_keep_order(const struct kernel_history *history)
{
	return !history->conduct || history->conduct->has_variables || history->conduct->prints;
}

static struct holder *residence_of(const struct choice *choice)
{
	struct kernel_history *history = choice->placement->operation->launch.history;
	struct holder *lead = choice->placement->device->members[choice->estimator.lead];

	if (history->conduct && !history->conduct->has_variables)
		return lead;
	return history->program->residence = history->program->residence ?: lead;
}

static void run_whole(struct choice *choice)
{
	struct placement *placement = choice->placement;
	struct task **last = &placement->device->last_in_line, *task;
	struct holder *member;

	if (!must_keep_order(placement->operation->launch.history)) {
		place_whole(placement, placement->device->members[choice->member], ACTION_LAUNCH);
		return;
	}
	member = residence_of(choice);
	if (task_is_pending(*last) && (*last)->holder == member)
		draft_depend(placement_gate(placement, member), *last, DEPENDS_ORDER);
	task = task_get(place_whole(placement, member, ACTION_LAUNCH));
	task_put(*last);
	*last = task;
}

static struct cause try_to_split_rest(struct choice *choice)
{
	const struct bill *bill = choice->placement->command->bill;
	struct division rest = { bill->geometry, .cut = bill->cut };
	struct cause cause;

	if (choice->placement->status || choice->estimator.device->shares.count < 2 ||
	    !is_worth_a_thought(choice))
		return too_short;
	division_deal(&rest, &choice->placement->operation->launch, choice->placement->device,
		      bill->sampled, false);
	cause = try_parts(choice, &rest);
	division_free(&rest);
	return cause;
}

void place_launch(struct placement *placement)
{
	struct command *command = placement->command;
	struct choice choice = { .placement = placement };
	struct bill *bill = command->bill;
	bool is_measured;

	if (bill->sampled) {
		bill_note_sample(command);
		placement->status = status_worse(placement->status, unstarted(command->error));
	}
	choice.estimator = estimator_for(command);
	is_measured = choice.estimator.work >= 0;
	choice.estimator.work *= bill->rest;
	if (!is_measured)
		choice.estimator.work = 0;
	bill->is_first = !is_measured || bill->sampled;
	/* Few launches follow this one before its time is known; a sample's may be far off. */
	if (bill->is_first)
		bill->forecast = HORIZON;
	choice.whole = estimate_whole(&choice.estimator, &choice.member);
	command->tally.whole =
		bill->sampled ? try_to_split_rest(&choice) : try_to_split(&choice, is_measured);
	if (!command->tally.whole.text)
		return;
	command->timed |=
		!is_measured || choice.estimator.work > BRIEF ||
		++placement->operation->launch.history->brief_launches % BRIEF_PER_TIMED == 0;
	bill_charge(command, &choice.estimator, &choice.whole,
		    choice.estimator.work + choice.whole.loading);
	if (bill->sampled)
		sample_run_rest(placement, choice.member);
	else
		run_whole(&choice);
}
