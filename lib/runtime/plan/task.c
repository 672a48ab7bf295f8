// SPDX-License-Identifier: MIT
#include "runtime/plan/task.h"

#include "runtime/graph/command.h"
#include "runtime/memory/record.h"
#include "runtime/plan/planner.h"

/* A kernel's queue and buffers mostly lead back to a few tasks. Others may repeat. */
#define RECENT_DEPENDENCIES 4

void draft_depend(struct draft *draft, struct task *task, enum dependency_kind kind)
{
	size_t count = draft->dependencies.count;

	if (!task_is_pending(task)) {
		draft->status = status_inherit(draft->status, kind, task ? task->status : 0);
		return;
	}
	assert_rule(task->holder == draft->holder);
	for (size_t i = count; i-- && count - i <= RECENT_DEPENDENCIES;) {
		struct dependency *known = &draft->dependencies.items[i];

		if (known->task == task) {
			known->kind = max_u64(known->kind, kind);
			return;
		}
	}
	pooled_push(&draft->dependencies, (struct dependency){ task_get(task), kind });
}

void draft_await(struct draft *draft, struct task *task)
{
	struct draft sender = { .holder = task->holder }, receiver = { .holder = draft->holder };
	struct action signal = { ACTION_SEND, .peer = draft->holder };
	struct task *arrival;

	if (!task_is_pending(task) || task->holder == draft->holder) {
		draft_depend(draft, task, DEPENDS_EVENT);
		return;
	}
	if (draft->holder->lost || task->holder->lost) {
		draft->status = status_inherit(draft->status, DEPENDS_EVENT, STATUS_LOST);
		return;
	}
	signal.transfer = runtime_new_id();
	draft_depend(&sender, task, DEPENDS_EVENT);
	task_put(task_issue(&sender, &signal));
	signal.type = ACTION_RECEIVE;
	signal.peer = sender.holder;
	arrival = task_issue(&receiver, &signal);
	draft_depend(draft, arrival, DEPENDS_EVENT);
	task_put(arrival);
}

struct draft draft_copy(const struct draft *draft)
{
	struct draft copy = *draft;
	struct dependency *dependency;

	copy.dependencies = (typeof(copy.dependencies)){};
	vector_for_each(dependency, &draft->dependencies)
		draft_depend(&copy, dependency->task, dependency->kind);
	return copy;
}

void draft_free(struct draft *draft)
{
	struct dependency *dependency;

	vector_for_each(dependency, &draft->dependencies)
		task_put(dependency->task);
	pooled_free(&draft->dependencies);
}

struct task *task_issue(struct draft *draft, const struct action *action)
{
	struct holder *holder = draft->holder;
	struct task *task =
		holder_is_host(holder) ? host_task_allocate() : pool_take(sizeof(*task));

	assert_locked();
	*task = (struct task){
		.id = action->transfer ?: runtime_new_id(),
		/* The caller's, and one until it ends. */
		.references = 2,
		.status = TASK_PENDING,
		.type = action->type,
		.is_hosts = holder_is_host(holder),
		.is_trial = action->is_trial,
		.peer = action->peer ? action->peer->id : 0,
		.size = action->peer ? box_size(&action->box) : 0,
		.sequence = draft->in_sequence ? draft->queue->object->id : 0,
		.serial = draft->command ? draft->command->serial : 0,
		.holder = holder,
		.command = draft->command,
		.object = draft->object ? object_get(draft->object) : NULL,
	};
	holder->pending_tasks++;
	if (task->command)
		command_add_part(task->command);
	if (holder_is_host(holder))
		host_task_submit(task, draft, action);
	else if (holder->lost)
		task_end(task, status_worse(unstarted(STATUS_LOST), draft->status), 0, 0);
	else
		holder->ops->start(holder, task, draft, action);
	draft_free(draft);
	return task;
}

static void drop_changes(struct task *task)
{
	struct change *change;

	vector_for_each(change, &task->changes)
		record_put(change->before);
	pooled_free(&task->changes);
}

/* For both ends, since a command does not wait for the sender's report. */
static void count_received(const struct task *task)
{
	struct holder *sender = task->peer ? task->holder->planner->find_worker(task->peer) : NULL;

	task->holder->bytes_received += task->size;
	if (sender)
		sender->bytes_sent += task->size;
}

static void count_success(const struct task *task)
{
	struct change *change;

	if (task->type == ACTION_RECEIVE)
		count_received(task);
	vector_for_each(change, &task->changes)
		if (change->frees_host)
			host_copy_offer(change->memory, &change->box);
}

void task_end(struct task *task, int status, uint64_t start, uint64_t end)
{
	struct planner *planner = task->holder->planner;

	lock_pin();
	task->status = status;
	task->holder->pending_tasks--;
	if (!status && !task->is_trial)
		count_success(task);
	if (end && gauge_wants(task))
		gauge_note(task, start, end);
	if (!status_is_unstarted(status))
		drop_changes(task);
	if (holder_is_host(task->holder))
		host_task_ended(task);
	if (task->object)
		object_put(task->object);
	if (task->command)
		command_end_task(task->command, task, start, end);
	task_put(task);
	host_cache_trim(planner);
	lock_unpin();
}

static void free_one(struct task *task)
{
	free(task->label);
	if (task->is_hosts)
		host_task_free(task);
	else
		pool_give(task, sizeof(*task));
}

void task_destroy(struct task *task)
{
	/* Failed tasks hold each other through their changes, in chains too long for recursion. */
	static struct task_list dead;
	static bool freeing;

	if (!task->changes.items) {
		free_one(task);
		return;
	}
	vector_push(&dead, task);
	if (freeing)
		return;
	freeing = true;
	while (dead.count) {
		task = vector_pop(&dead);
		drop_changes(task);
		free_one(task);
	}
	freeing = false;
}

void task_list_free(struct task_list *tasks)
{
	struct task **task;

	vector_for_each(task, tasks)
		task_put(*task);
	pooled_free(tasks);
}
