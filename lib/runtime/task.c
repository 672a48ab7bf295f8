// SPDX-License-Identifier: MIT
#include "runtime/task.h"

#include <stdlib.h>

#include "runtime/command.h"
#include "runtime/runtime.h"
#include "runtime/trace.h"

/* Two machines' clocks part by at most one part in this many. */
#define CLOCK_DRIFT 5000

/* A kernel's queue and buffers mostly lead back to one task. */
static bool ends_with(const struct bytes *ids, uint64_t id)
{
	return ids->size && *(uint64_t *)(ids->data + ids->size - sizeof(id)) == id;
}

void plan_need(struct plan *plan, const struct task *task)
{
	if (!task)
		return;
	if (task->status != TASK_PENDING) {
		plan->status = plan->status ?: task->status;
		return;
	}
	if (ends_with(&plan->follows, task->id))
		plan->follows.size -= sizeof(task->id);
	if (!ends_with(&plan->needs, task->id))
		put_u64(&plan->needs, task->id);
}

void plan_follow(struct plan *plan, const struct task *task)
{
	if (task && task->status == TASK_PENDING && !ends_with(&plan->needs, task->id) &&
	    !ends_with(&plan->follows, task->id))
		put_u64(&plan->follows, task->id);
}

struct plan plan_copy(const struct plan *plan)
{
	struct plan copy = *plan;

	copy.needs = copy.follows = (struct bytes){};
	bytes_append(&copy.needs, plan->needs.data, plan->needs.size);
	bytes_append(&copy.follows, plan->follows.data, plan->follows.size);
	return copy;
}

void plan_free(struct plan *plan)
{
	bytes_free(&plan->needs);
	bytes_free(&plan->follows);
}

static void send_task(const struct plan *plan, const struct task *task, const void *body,
		      size_t size)
{
	const struct command *command = plan->command;
	struct msg_task header = {
		.id = task->id,
		.queue = command ? command->queue->object->id : plan->queue,
		.op = task->op,
		.status = plan->status,
		.needs = bytes_count(&plan->needs, uint64_t),
		.follows = bytes_count(&plan->follows, uint64_t),
	};
	struct link *link = remote_batch(plan->remote);
	struct bytes *out = link_begin(link, MSG_TASK);

	if (command && command->watched)
		header.flags |= TASK_WATCHED;
	if ((command && command->timed) || trace_enabled())
		header.flags |= TASK_TIMED;
	put_field(out, &header, sizeof(header));
	bytes_append(out, plan->needs.data, plan->needs.size);
	bytes_append(out, plan->follows.data, plan->follows.size);
	put_field(out, body, size);
	link_end(link);
}

static struct task *issue(struct plan *plan, enum task_op op, uint64_t id, const void *body,
			  size_t size)
{
	struct task *task = must_zalloc(sizeof(*task));
	struct command *command = plan->command;

	*task = (struct task){ .id = id, .references = 1, .status = STATUS_LOST, .op = op };
	if (!plan->remote->lost) {
		task->status = TASK_PENDING;
		task->remote = plan->remote;
		task->command = command;
		task->object = plan->object ? object_get(plan->object) : NULL;
		if (command && !command->queue->definition.out_of_order)
			task->sequence = command->queue->object->id;
		if (command)
			command_add_part(command);
		if (trace_enabled())
			task->label = must_strdup(plan->cause ? plan->cause : "");
		send_task(plan, task, body, size);
		table_add(&plan->remote->tasks, id, task_get(task));
		remotes_count_in_flight(1);
	}
	plan_free(plan);
	return task;
}

struct task *task_issue(struct plan *plan, enum task_op op, const void *body, size_t size)
{
	return issue(plan, op, runtime_new_id(), body, size);
}

struct task *task_issue_move(struct plan *plan, enum task_op op, uint64_t id,
			     const struct task_move *move)
{
	struct task *task = issue(plan, op, id, move, sizeof(*move));

	task->size = box_size(&move->box);
	task->peer = move->peer;
	/* Neither worker's own reports can be relied on to carry off the other's half. */
	if (move->peer != PEER_APPLICATION)
		remotes_flush_soon();
	return task;
}

void plan_need_signal(struct plan *plan, struct task *task)
{
	struct plan sender = { .remote = task->remote }, receiver = { .remote = plan->remote };
	uint64_t id = runtime_new_id();
	struct task *signal;

	if (plan->remote->lost)
		return;
	remotes_introduce(sender.remote, receiver.remote);
	plan_need(&sender, task);
	task_put(task_issue_move(&sender, TASK_SEND, id,
				 &(struct task_move){ .peer = receiver.remote->id }));
	signal = task_issue_move(&receiver, TASK_RECEIVE, id,
				 &(struct task_move){ .peer = sender.remote->id });
	plan_need(plan, signal);
	task_put(signal);
}

void task_put(struct task *task)
{
	if (!task || --task->references)
		return;
	free(task->label);
	free(task);
}

static void finish(struct task *task, cl_int status, uint64_t start, uint64_t end)
{
	task->status = status;
	remotes_count_in_flight(-1);
	if (!status && task->op == TASK_SEND)
		task->remote->bytes_sent += task->size;
	if (!status && task->op == TASK_RECEIVE)
		task->remote->bytes_received += task->size;
	trace_task(task, start, end);
	if (task->object)
		object_put(task->object);
	if (task->command)
		command_end_part(task->command, status, start, end);
	task_put(task);
}

/* A report is late by an unknown time, so the smallest difference seen is the best. */
static void read_clock(struct remote *remote, uint64_t its_time)
{
	uint64_t now = monotonic_ns();
	int64_t seen = (int64_t)(now - its_time);
	int64_t known =
		(int64_t)(remote->clock_offset + (now - remote->clock_read_at) / CLOCK_DRIFT);

	remote->clock_offset = !remote->clock_read_at || seen < known ? seen : known;
	remote->clock_read_at = now;
}

bool tasks_on_done(struct link *link, struct reader *body)
{
	struct remote *remote = container_of(link, struct remote, link);

	read_clock(remote, take_u64(body));
	while (body->left) {
		const struct task_report *report = take(body, struct task_report);
		struct task *task;
		int64_t offset;

		if (!report || report->status > 0 || report->status < INT32_MIN)
			return false;
		task = table_remove(&remote->tasks, report->id);
		if (!task)
			return false;
		if (report->status)
			link_post_id(remote_batch(remote), MSG_FORGET, task->id);
		offset = report->end ? remote->clock_offset : 0;
		finish(task, (cl_int)report->status, report->start + offset, report->end + offset);
	}
	return true;
}

void tasks_fail_all(struct remote *remote)
{
	struct table tasks = remote->tasks;
	struct task *task;

	remote->tasks = (struct table){};
	/* All of them first: ending one may place commands that look at the others. */
	table_for_each(task, &tasks)
		task->status = STATUS_LOST;
	table_for_each(task, &tasks)
		finish(task, STATUS_LOST, 0, 0);
	table_free(&tasks);
}
