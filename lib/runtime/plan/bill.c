// SPDX-License-Identifier: MIT
#include "runtime/plan/bill.h"

#include <string.h>

#include "runtime/plan/check.h"
#include "runtime/plan/history.h"
#include "runtime/plan/planner.h"

/* Any launch may take this long, which must not be multiplied as if it were the sample's work. */
#define SAMPLE_COST 60000.0
/* A shorter launch is not worth a report of its own. */
#define WATCHED_TIME 500000.0
/* What fresh pages and code may add to a first launch. */
#define COLD_START 5e6
/* How many launches a correction is spread over. */
#define CORRECTIONS 8
/* One part has taken this much of the time of all. */
#define LOPSIDED 0.8

struct bill *bill_create(const struct device *device)
{
	struct bill *bill =
		must_zalloc(sizeof(*bill) + device->member_count * sizeof(*bill->stints));

	bill->rest = 1;
	return bill;
}

struct estimator estimator_for(const struct command *command)
{
	struct device *device = command->queue->device;

	shares_refresh(device);
	return (struct estimator){ device, command->operation, gauges_read(device),
				   device_lead(device),
				   history_predict(&command->operation->launch) };
}

void bill_charge(struct command *command, const struct estimator *estimator,
		 const struct estimate *estimate, double alone)
{
	struct bill *bill = command->bill;

	bill->charged = (struct account){ estimate_total(estimate), alone };
	bill->charged_at = planner_time(queue_planner(command->queue), CLOCK_MONOTONIC);
	bill->expected_work = (struct account){ estimate->work, estimator->work };
	ledger_charge(&command->queue->device->ledger, bill->charged);
	bill->forecast += (uint64_t)bill->charged.spent + 1;
	command->queue->forecast += bill->forecast;
	command->queue->billed++;
	command->watched |= (double)bill->forecast > WATCHED_TIME;
}

void bill_note_part(struct command *command, const struct task *task, uint64_t start, uint64_t end)
{
	struct device *device = command->queue->device;
	size_t member = device_member_index(device, task->holder);
	double time = end > start ? (double)(end - start) : 0;
	struct bill *bill = command->bill;

	bill->has_run |= !status_is_unstarted(task->status);
	bill->work.spent = time > bill->work.spent ? time : bill->work.spent;
	bill->work.alone +=
		time *
		member_speed(&(struct estimator){ device, .lead = device_lead(device) }, member);
	bill->stints[member].time += time;
}

double bill_extrapolate(const struct bill *bill)
{
	double work = bill->work.alone - SAMPLE_COST;

	return work > 0 ? work * (double)bill_groups(bill) /
				  (double)(bill->sampled - bill->sample_first) :
			  0;
}

void bill_note_sample(struct command *command)
{
	struct bill *bill = command->bill;

	bill->rest = 1 - (double)bill->sampled / (double)bill_groups(bill);
	if (!command->error)
		history_note(&command->operation->launch, bill_extrapolate(bill),
			     bill->sample_first);
	ledger_charge(&command->queue->device->ledger, bill->work);
	bill->work = (struct account){};
	memset(bill->stints, 0, command->queue->device->member_count * sizeof(*bill->stints));
}

static double time_to_move_all(const struct command *command)
{
	const struct operation *operation = command->operation;
	uint64_t bytes = 0;

	for (size_t i = 0; i < operation->access_count; i++)
		bytes += operation->accesses[i].mode ? box_size(&operation->accesses[i].box) : 0;
	return (double)bytes * gauges_read(command->queue->device).time_per_byte;
}

/*
 * Estimates know nothing of wake-ups, nor of transfers that share a core with kernels. So a
 * split launch's real time corrects them, by no more than its work: the driver may have compiled.
 */
static void note_real_time(const struct command *command, double expected)
{
	struct kernel_history *history = command->operation->launch.history;
	const struct bill *bill = command->bill;
	const struct queue *queue = command->queue;
	uint64_t now = planner_time(queue_planner(queue), CLOCK_MONOTONIC);
	double excess = (double)(now - max_u64(bill->charged_at, queue->last_retired_at)) -
			gauges_read(queue->device).round_trip - expected;

	if (!now || bill->is_first)
		return;
	history->unforeseen_time +=
		(excess < bill->work.alone ? excess : bill->work.alone) / CORRECTIONS;
	if (history->unforeseen_time < 0)
		history->unforeseen_time = 0;
}

static void learn(const struct command *command)
{
	struct device *device = command->queue->device;
	const struct bill *bill = command->bill;
	struct account error = { bill->work.spent - bill->expected_work.spent,
				 bill->work.alone - bill->expected_work.alone };
	double time = bill->work.alone / bill->rest;

	/* Then the next runs whole too, and shows whether that was more than a cold start. */
	if (bill->is_first && command->tally.members == 1 && time > SHORTEST_SPLIT &&
	    time < COLD_START)
		time = 0.9 * SHORTEST_SPLIT;
	history_note(&command->operation->launch, time, bill->sampled);
	if (bill->has_idle_groups && bill->work.spent > LOPSIDED * bill->work.alone)
		command->operation->launch.history->idle_groups_work = true;
	if (command->tally.members > 1)
		note_real_time(command, bill->charged.spent + error.spent);
	ledger_charge(&device->ledger, error);
	ledger_review(&device->ledger,
		      (struct account){ bill->charged.spent + error.spent,
					bill->charged.alone + error.alone },
		      command->tally.members > 1);
	if (bill->shares_version == device->shares.version)
		shares_review(device, bill->stints, time_to_move_all(command));
}

void bill_settle(struct command *command)
{
	struct bill *bill = command->bill;

	/* The old bytes of one part must not come back beside the new ones of another. */
	if (bill->has_run)
		task_list_free(&command->unstarted);
	if (bill->check)
		check_conclude(bill->check, command);
	else if (!command->error && command->timed)
		learn(command);
	command->queue->forecast -= bill->forecast;
	command->queue->billed -= bill->forecast > 0;
	free(bill);
	command->bill = NULL;
}
