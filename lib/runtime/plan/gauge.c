// SPDX-License-Identifier: MIT
#include "runtime/plan/gauge.h"

#include "runtime/plan/device.h"

/* The time of a smaller one is mostly delay. */
#define MIN_TRANSFER (128 * KiB)
#define REMEMBERED_BYTES (64 * MiB)
#define TRIAL_SIZE MiB
/* The first pass also pays for fresh pages and a cold connection. */
#define PASSES 3
#define ECHOES 3
/* A meter with fewer bytes counts for nothing. */
#define TELLING_BYTES (4 * MiB)
/* In nanoseconds of launches, before the first repeat. Each interval is twice the last. */
#define RETRIAL_TIME 2e8

/* A gigabit network, where nothing has been measured. */
static const struct network assumed = { 8, .round_trip = 100000 };

/* Each end waits for a task, which it puts. Returns the receiving end. */
static struct task *pass(struct holder *from, struct task *before_sending, struct holder *to,
			 struct task *before_receiving, struct action action)
{
	struct object *object = action.memory ? action.memory->object : NULL;
	struct draft sender = { from, .object = object, .cause = "gauge" }, receiver = sender;

	receiver.holder = to;
	draft_depend(&sender, before_sending, DEPENDS_ORDER);
	draft_depend(&receiver, before_receiving, DEPENDS_ORDER);
	task_put(before_sending);
	task_put(before_receiving);
	action.transfer = runtime_new_id();
	action.type = ACTION_SEND;
	action.peer = to;
	task_put(task_issue(&sender, &action));
	action.type = ACTION_RECEIVE;
	action.peer = from;
	return task_issue(&receiver, &action);
}

static void start_trial(struct holder *near, struct holder *far)
{
	struct memory *trial = memory_create_scratch(near->planner, TRIAL_SIZE);
	struct task *last = NULL;

	for (int i = 0; i < PASSES; i++)
		last = pass(
			near, NULL, far, last,
			(struct action){ .memory = trial, .box = trial->box, .is_trial = true });
	object_put(trial->object);
	/* The last end starts as the first does, so its time is the round trip. */
	for (int i = 0; i < ECHOES; i++)
		last = pass(near, pass(far, task_get(last), near, NULL, (struct action){}), far,
			    last, (struct action){ .is_trial = true });
	task_put(last);
}

void gauges_start(struct device *device)
{
	if (device->member_count == 1)
		return;
	for (size_t i = 0; i < device->member_count; i++)
		device->members[i]->gauge.enabled = true;
	start_trial(device->members[0], device->members[device->member_count - 1]);
	/* A channel takes milliseconds to open, which a short first split could not repay. */
	for (size_t i = 1; i < device->member_count - 1; i++)
		task_put(pass(device->members[0], NULL, device->members[i], NULL,
			      (struct action){}));
}

void gauges_doubt(struct device *device)
{
	struct holder *near = device->members[device_lead(device)];
	struct holder *far = device->members[device->member_count - 1];
	double now = device->ledger.total.alone;

	if (near == far || far->lost || now < 2 * device->last_trial + RETRIAL_TIME)
		return;
	device->last_trial = now;
	start_trial(near, far);
	near->ops->placed(near, true);
	far->ops->placed(far, true);
}

/* The host's one link serves all members at once, so its transfers say little of theirs. */
bool gauge_wants(const struct task *task)
{
	if (!task->holder->gauge.enabled)
		return false;
	return task->is_trial ? task->type == ACTION_RECEIVE :
				task->peer && task->size >= MIN_TRANSFER;
}

static void note_trial(struct gauge *gauge, uint64_t size, uint64_t time)
{
	uint64_t *best = size ? &gauge->trial_time : &gauge->round_trip;

	*best = min_u64(*best ?: UINT64_MAX, time + 1);
}

void gauge_note(const struct task *task, uint64_t start, uint64_t end)
{
	struct gauge *gauge = &task->holder->gauge;
	struct meter *meter = task->type == ACTION_SEND ? &gauge->out : &gauge->in;

	if (task->is_trial) {
		note_trial(gauge, task->size, end - start);
		return;
	}
	/* Transfers overlap, and the time that they share counts once. */
	meter->time += min_u64(end - start, end > meter->last_end ? end - meter->last_end : 1);
	meter->last_end = max_u64(meter->last_end, end);
	meter->bytes += task->size;
	if (meter->bytes > REMEMBERED_BYTES) {
		meter->bytes /= 2;
		meter->time /= 2;
		gauge->trial_time = 0;
	}
}

static void take_if_quicker(struct network *network, uint64_t time, uint64_t bytes)
{
	double time_per_byte = (double)time / (double)bytes;

	if (time && (!network->is_measured || time_per_byte < network->time_per_byte)) {
		network->time_per_byte = time_per_byte;
		network->is_measured = true;
	}
}

/*
 * An estimate counts the bytes of the busiest end. The other ends of a scatter or a gather
 * only wait for that one, and look slow. So the quickest end that has been busy is the measure.
 */
struct network gauges_read(const struct device *device)
{
	struct network network = assumed;
	uint64_t round_trip = 0;

	for (size_t i = 0; i < device->member_count; i++) {
		const struct gauge *gauge = &device->members[i]->gauge;

		take_if_quicker(&network, gauge->trial_time, TRIAL_SIZE);
		if (gauge->in.bytes >= TELLING_BYTES)
			take_if_quicker(&network, gauge->in.time, gauge->in.bytes);
		if (gauge->out.bytes >= TELLING_BYTES)
			take_if_quicker(&network, gauge->out.time, gauge->out.bytes);
		round_trip = max_u64(round_trip, gauge->round_trip);
	}
	if (round_trip)
		network.round_trip = (double)round_trip;
	return network;
}
