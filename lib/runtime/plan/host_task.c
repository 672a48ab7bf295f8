// SPDX-License-Identifier: MIT
/*
 * The host's tasks are ordered by the addresses that they use, whatever those
 * belong to: a program may read one buffer into the mapping of another, or
 * write from where an earlier read is still landing.
 */
#include "runtime/memory/record.h"
#include "runtime/plan/planner.h"

struct host_task {
	struct task task;
	/* Its peer is held until it starts. */
	struct action action;
	/* Where it stands in the map of addresses. That may be more than it uses. */
	struct box addresses;
	/* The status that it will start with, once @unmet dependencies have ended. */
	int inherited;
	size_t unmet;
	/* Here, each is a task that waits for this one. */
	vector(struct dependency) waiters;
	struct list ready;
};

static struct host_task *host_task_of(struct task *task)
{
	return container_of(task, struct host_task, task);
}

struct task *host_task_allocate(void)
{
	struct host_task *self = pool_take(sizeof(*self));

	self->unmet = 0;
	self->waiters = (typeof(self->waiters)){};
	return &self->task;
}

void host_task_free(struct task *task)
{
	pool_give(host_task_of(task), sizeof(struct host_task));
}

struct ordering {
	struct host_task *self;
	struct draft *draft;
	bool crowded;
};

static void follow_earlier(void *context, const struct cell *cell)
{
	struct ordering *ordering = context;
	struct record *record = *cell->record;

	if (record)
		draft_depend(ordering->draft, record->author, DEPENDS_ORDER);
	if (ordering->self->action.writes)
		record_follow(record, ordering->draft);
}

static void note_use(void *context, const struct cell *cell)
{
	struct ordering *ordering = context;
	struct task *task = &ordering->self->task;

	if (!ordering->self->action.writes) {
		ordering->crowded |= record_add_user(cell->record, task);
		return;
	}
	record_put(*cell->record);
	*cell->record = NULL;
	record_edit(cell->record, 0)->author = task_get(task);
}

static void start(struct host_task *self)
{
	struct holder *host = self->task.holder, *peer = self->action.peer;

	host->ops->start(host, &self->task,
			 &(struct draft){ .holder = host, .status = self->inherited },
			 &self->action);
	if (peer)
		holder_put(peer);
}

void host_task_submit(struct task *task, struct draft *draft, const struct action *action)
{
	struct byte_map *addresses = &task->holder->planner->addresses;
	struct host_task *self = host_task_of(task);
	struct ordering ordering = { self, .draft = draft };
	struct dependency *dependency;

	self->action = *action;
	if (action->peer)
		holder_get(action->peer);
	self->addresses = action->box;
	if (action->base) {
		self->addresses.offset += (uintptr_t)action->base;
		if (!byte_map_suits(addresses, &self->addresses))
			self->addresses = box_span(&self->addresses);
		if (!byte_map_is_empty(addresses))
			byte_map_visit(addresses, &self->addresses, follow_earlier, &ordering);
	}
	self->inherited = draft->status;
	vector_for_each(dependency, &draft->dependencies) {
		vector_push(&host_task_of(dependency->task)->waiters,
			    (struct dependency){ task, dependency->kind });
		self->unmet++;
	}
	if (!self->unmet)
		start(self);
	if (action->base && task_is_pending(task)) {
		byte_map_visit(addresses, &self->addresses, note_use, &ordering);
		if (ordering.crowded)
			byte_map_join_users(addresses, &self->addresses, task->holder);
	}
}

void host_task_ended(struct task *task)
{
	struct planner *planner = task->holder->planner;
	struct host_task *self = host_task_of(task);
	struct dependency *dependency;

	if (self->addresses.width && !byte_map_is_empty(&planner->addresses))
		byte_map_tidy(&planner->addresses, &self->addresses);
	vector_for_each(dependency, &self->waiters) {
		struct host_task *waiter = host_task_of(dependency->task);

		waiter->inherited =
			status_inherit(waiter->inherited, dependency->kind, task->status);
		if (!--waiter->unmet)
			list_append(&planner->ready_host_tasks, &waiter->ready);
	}
	vector_free(&self->waiters);

	/* One that ends as it starts comes back here. */
	if (planner->starting_host_tasks)
		return;
	planner->starting_host_tasks = true;
	while (!list_empty(&planner->ready_host_tasks))
		start(list_pop(&planner->ready_host_tasks, struct host_task, ready));
	planner->starting_host_tasks = false;
}
