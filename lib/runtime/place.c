// SPDX-License-Identifier: MIT
/* Turns a command into tasks. */
#include "runtime/command.h"
#include "runtime/host.h"
#include "runtime/runtime.h"

static void add_dependencies(struct command *command, struct plan *plan)
{
	for (size_t i = 0; i < command->edge_count; i++) {
		const struct edge *edge = &command->edges[i];
		struct task *task = edge->awaited ? edge->awaited->task : NULL;

		if (!task)
			continue;
		if (!edge->needed) {
			plan_follow(plan, task);
			continue;
		}
		command->cancelled |= edge->awaited->cancelled;
		if (task->status == TASK_PENDING && task->remote != plan->remote)
			plan_need_signal(plan, task);
		else
			plan_need(plan, task);
	}
	if (command->cancelled || plan->status)
		command->error = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
	plan->status = command->error;
}

static struct task *place_on_device(struct command *command, struct plan *plan)
{
	struct access *access;
	struct task *task;

	bytes_for_each(access, &command->accesses)
		access_prepare(access, plan);
	task = task_issue(plan, command->op, command->body.data, command->body.size);
	bytes_for_each(access, &command->accesses)
		access_commit(access, plan->remote, task);
	return task;
}

static void host_part_done(void *command, cl_int status)
{
	command_end_part(command, status, 0, 0);
}

static struct task *place_piece(struct command *command, struct plan *plan, uint64_t done,
				bool only)
{
	struct access access = *(struct access *)command->accesses.data;
	struct box host_box = box_part(&command->host.box, done, MAX_TRANSFER_SIZE);
	uint64_t id = runtime_new_id();
	struct task *task;

	access.box = box_part(&access.box, done, MAX_TRANSFER_SIZE);
	access_prepare(&access, plan);
	command_add_part(command);
	/* Ahead of the task, so that a small write finds its bytes there. */
	if (command->op == TASK_RECEIVE)
		host_send(plan->remote, id, command->host.base, &host_box, host_part_done, command);
	else
		host_receive(plan->remote, id, command->host.base, &host_box, host_part_done,
			     command);
	task = task_issue_move(
		plan, command->op, id,
		&(struct task_move){ PEER_APPLICATION, access.memory->object->id, access.box });
	/* Pieces run side by side, so none can stand for another. */
	if (!only)
		task->sequence = 0;
	access_commit(&access, plan->remote, task);
	return task;
}

static struct task *place_in_pieces(struct command *command, struct plan *plan)
{
	const struct access *accesses = (const struct access *)command->accesses.data;
	struct plan join = { .remote = plan->remote, .command = command };
	uint64_t done = 0;

	while (done < box_size(&accesses->box)) {
		struct plan piece = plan_copy(plan);
		struct task *task = command->op == TASK_COPY ?
					    memory_pass(&accesses[0], &accesses[1], done, &piece) :
					    place_piece(command, &piece, done, false);

		done += task->size;
		plan_need(&join, task);
		task_put(task);
	}
	plan_free(plan);
	return task_issue(&join, TASK_MARKER, NULL, 0);
}

static bool goes_direct(const struct command *command)
{
	const struct access *accesses = (const struct access *)command->accesses.data;

	return command->passage && accesses[0].memory != accesses[1].memory &&
	       memory_can_pass(&accesses[0], command->queue->remote, command->passage);
}

static bool is_idle_map(const struct command *command)
{
	const struct access *access = (const struct access *)command->accesses.data;

	return command->host.is_map && command->op == TASK_SEND &&
	       memory_needs_no_read(access->memory, &access->box,
				    command->host.base + command->host.box.offset);
}

void command_place(struct command *command)
{
	struct plan plan = { .remote = command->queue->remote,
			     .command = command,
			     .cause = command->name };
	struct object **object;

	object_define(command->queue->object, plan.remote);
	bytes_for_each(object, &command->objects)
		object_define(*object, plan.remote);
	add_dependencies(command, &plan);

	if (command->cancelled || is_idle_map(command))
		command->task = task_issue(&plan, TASK_MARKER, NULL, 0);
	else if (box_size(&command->host.box) > MAX_TRANSFER_SIZE || goes_direct(command))
		command->task = place_in_pieces(command, &plan);
	else if (command->op == TASK_SEND || command->op == TASK_RECEIVE)
		command->task = place_piece(command, &plan, 0, true);
	else
		command->task = place_on_device(command, &plan);

	if (command->task->status < 0 && !command->error)
		command->error = command->task->status;
	plan.remote->link.commands++;
}
