// SPDX-License-Identifier: MIT
#include "runtime/plan/gauge.h"

#include "runtime/plan/device.h"

/* The time of a smaller one is mostly delay. */
#define MIN_TRANSFER (128 * KiB)
#define REMEMBERED_BYTES (64 * MiB)
#define TRIAL_SIZE MiB
#define ECHOES 3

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

void gauges_start(struct device *device)
{
	struct holder *near = device->members[0], *far = device->members[device->member_count - 1];
	struct memory *trial;
	struct task *last;

	if (near == far)
		return;
	for (size_t i = 0; i < device->member_count; i++)
		device->members[i]->gauge.enabled = true;
	trial = memory_create_scratch(near->planner, TRIAL_SIZE);
	last = pass(near, NULL, far, NULL,
		    (struct action){ .memory = trial, .box = trial->box, .is_trial = true });
	object_put(trial->object);
	/* The last end starts as the first does, so its time is the round trip. */
	for (int i = 0; i < ECHOES; i++)
		last = pass(near, pass(far, task_get(last), near, NULL, (struct action){}), far,
			    last, (struct action){ .is_trial = true });
	task_put(last);
}

bool gauge_wants(const struct task *task)
{
	return task->holder->gauge.enabled && task->type == ACTION_RECEIVE &&
	       (task->is_trial || task->size >= MIN_TRANSFER);
}

void gauge_note(const struct task *task, uint64_t start, uint64_t end)
{
	struct gauge *gauge = &task->holder->gauge;
	uint64_t since_last = end > gauge->last_end ? end - gauge->last_end : 1;

	if (!task->size) {
		gauge->round_trip = min_u64(gauge->round_trip ?: UINT64_MAX, end - start + 1);
		return;
	}
	gauge->last_end = max_u64(gauge->last_end, end);
	/* Transfers overlap, and the time that they share counts once. */
	gauge->time += min_u64(end - start, since_last);
	gauge->bytes += task->size;
	if (gauge->bytes > REMEMBERED_BYTES) {
		gauge->bytes /= 2;
		gauge->time /= 2;
	}
}

struct network gauges_read(const struct device *device)
{
	uint64_t bytes = 0, time = 0, round_trip = 0;
	struct network network = assumed;

	for (size_t i = 0; i < device->member_count; i++) {
		const struct gauge *gauge = &device->members[i]->gauge;

		bytes += gauge->bytes;
		time += gauge->time;
		round_trip = max_u64(round_trip, gauge->round_trip);
	}
	network.is_measured = bytes && time;
	if (network.is_measured)
		network.time_per_byte = (double)time / (double)bytes;
	if (round_trip)
		network.round_trip = (double)round_trip;
	return network;
}
