// SPDX-License-Identifier: MIT
#include "runtime/plan/gauge.h"

#include "runtime/plan/device.h"

/* The time of a smaller one is mostly delay. */
#define MIN_TRANSFER (128 * KiB)
#define REMEMBERED_BYTES (64 * MiB)
#define TRIAL_SIZE MiB
#define ECHOES 3

/* A gigabit network, where nothing has been measured. */
static const struct network assumed = { 8, 100000 };

/* Sends once @after has ended, which it puts. Returns the receiving end. */
static struct task *pass(struct holder *from, struct holder *to, struct task *after,
			 struct action action)
{
	struct object *object = action.memory ? action.memory->object : NULL;
	struct draft sender = { from, .object = object, .cause = "gauge" }, receiver = sender;

	draft_depend(&sender, after, DEPENDS_ORDER);
	task_put(after);
	action.transfer = runtime_new_id();
	action.type = ACTION_SEND;
	action.peer = receiver.holder = to;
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
	last = pass(near, far, NULL,
		    (struct action){ .memory = trial, .box = trial->box, .is_trial = true });
	object_put(trial->object);
	for (int i = 0; i < ECHOES; i++)
		last = pass(near, far, pass(far, near, last, (struct action){}),
			    (struct action){ .is_trial = true });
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

	gauge->last_end = max_u64(gauge->last_end, end);
	if (!task->size) {
		gauge->round_trip = min_u64(gauge->round_trip ?: UINT64_MAX, since_last);
		return;
	}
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
	if (bytes)
		network.time_per_byte = (double)time / (double)bytes;
	if (round_trip)
		network.round_trip = (double)round_trip;
	return network;
}
