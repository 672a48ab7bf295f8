// SPDX-License-Identifier: MIT
#include "runtime/graph/command.h"

#include "protocol/limits.h"
#include "runtime/graph/loan.h"
#include "runtime/plan/bill.h"
#include "runtime/plan/planner.h"

/*
 * A queue's credit for placed commands that have not ended. One costs 1, and more
 * for the bytes that it takes along. A caller that runs out waits for a quarter.
 */
#define MAX_CREDIT 16384
#define BYTES_PER_CREDIT (4 * KiB)

struct command *command_create(struct queue *queue, const struct operation *operation)
{
	struct command *command = pool_take(sizeof(*command));

	*command = (struct command){
		.references = 1, .queue = queue, .operation = operation, .status = CL_QUEUED
	};
	list_init(&command->waiters);
	list_init(&command->in_queue);
	list_init(&command->in_worklist);
	return command;
}

struct command *command_get(struct command *command)
{
	command->references++;
	return command;
}

void command_put(struct command *command)
{
	if (--command->references)
		return;
	operation_put(command->operation);
	task_list_free(&command->unstarted);
	pool_give(command, sizeof(*command));
}

static size_t cost_of(const struct command *command)
{
	const struct operation *operation = command->operation;

	switch (operation->type) {
	case OPERATION_READ:
	case OPERATION_WRITE:
	case OPERATION_MAP:
	case OPERATION_UNMAP:
		return 1 + min_u64(box_size(&operation->accesses->box), MAX_INLINE_SIZE) /
				   BYTES_PER_CREDIT;
	default:
		return 1;
	}
}

static void revisit(struct command *command)
{
	if (list_empty(&command->in_worklist))
		list_append(&queue_planner(command->queue)->worklist, &command->in_worklist);
}

static void set_status(struct command *command, cl_int status)
{
	command->status = status;
	if (command->changed)
		command->changed(command);
}

static void wake_paced(struct queue *queue)
{
	if (!list_empty(&queue->paced))
		revisit(list_pop(&queue->paced, struct command, in_worklist));
}

static bool is_ready(struct command *command)
{
	struct queue *queue = command->queue;
	enum readiness readiness;

	for (struct edge *edge = command->edges; edge < command->edges + command->edge_count;
	     edge++)
		command->cancelled |=
			edge->awaited && edge->kind == EDGE_EVENT && edge->awaited->cancelled;
	readiness = planner_readiness(command);
	queue->deferred += (readiness != READY) - command->deferred;
	command->deferred = readiness != READY;
	if (readiness == WAITS_FOR_QUEUE)
		list_append(&queue->paced, &command->in_worklist);
	else
		wake_paced(queue);
	return readiness == READY;
}

/* One that is placed @late may have been flushed already. */
static void place(struct command *command, bool late)
{
	struct queue *queue = command->queue;
	struct edge *edge;

	queue->held_back--;
	queue->credit_used += cost_of(command);
	if (command->timed && !command->placed_at)
		command->placed_at = monotonic_ns();
	/* With nothing of this queue ahead of it, the device would wait for the batch. */
	planner_place(command, !queue->placed++ || late);
	set_status(command, CL_SUBMITTED);
	list_for_each(edge, &command->waiters, node)
		if (!edge->holds_back && !--edge->waiter->unplaced)
			revisit(edge->waiter);
}

static void inherit(struct command *waiter, const struct command *ended, enum edge_kind kind)
{
	struct task **task;

	waiter->not_before = max_u64(waiter->not_before, ended->ended_at);
	if (ended->status >= 0)
		return;
	waiter->map_failed |= kind == EDGE_MAP;
	if (kind != EDGE_EVENT)
		return;
	waiter->wait_list_failed = true;
	waiter->cancelled |= ended->cancelled && !command_is_placed(waiter);
	if (ended->internal && !waiter->internal)
		vector_for_each(task, &ended->unstarted)
			vector_push(&waiter->unstarted, task_get(*task));
}

/* Clocks of different nodes agree only roughly; causes must still precede effects. */
static void settle_times(struct command *command)
{
	uint64_t duration = command->ended_at - command->started_at;

	command->started_at =
		max_u64(command->started_at, max_u64(command->placed_at, command->not_before));
	command->ended_at = command->started_at + duration;
}

static void tell_waiters(struct command *command)
{
	while (!list_empty(&command->waiters)) {
		struct edge *edge = list_pop(&command->waiters, struct edge, node);

		inherit(edge->waiter, command, edge->kind);
		edge->awaited = NULL;
		edge->waiter->unended--;
		edge->waiter->unplaced -= edge->holds_back;
		revisit(edge->waiter);
	}
	runtime_changed();
}

static void leave_queue(struct command *command)
{
	struct queue *queue = command->queue;

	if (queue->barrier == command)
		queue->barrier = NULL;
	queue->placed--;
	queue->credit_used -= cost_of(command);
	list_remove(&command->in_queue);
	settle_times(command);
	if (!queue->out_of_order)
		queue->last_ended_at = command->ended_at;
}

/*
 * Some failures never reach a worker, as when a marker speaks for its queue. A
 * command that has changed bytes all the same must not look as if it had not run.
 */
static bool has_written(const struct command *command)
{
	const struct operation *operation = command->operation;

	for (size_t i = 0; !command->error && i < operation->access_count; i++)
		if (operation->accesses[i].mode & ACCESS_WRITE)
			return true;
	return false;
}

static void end(struct command *command)
{
	struct queue *queue = command->queue;
	cl_int status;

	if (command->wait_list_failed && !has_written(command))
		command->error = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
	status = command->error;
	planner_retire(command);
	leave_queue(command);
	wake_paced(queue);
	/* Programs wait for a marker in place of clFinish(), so it must not hide a loss. */
	if (!status && command->awaits_queue && !command->internal)
		status = queue_verdict(queue, &command->witness);
	set_status(command, status);
	if (command->operation->type == OPERATION_LAUNCH && queue_planner(queue)->on_launch_ended)
		queue_planner(queue)->on_launch_ended(command);
	if (command->error && !command->cancelled && !command->internal)
		queue_note_failure(queue, command);
	if (command->error && queue->on_failure)
		queue->on_failure(queue, command);
	tell_waiters(command);

	loans_return(command);
	task_list_free(&command->ends);
	task_put(command->last_end);
	if (command->edges != &command->only_edge)
		free(command->edges);
	operation_put(command->operation);
	command->operation = NULL;
	if (command->owner)
		object_put(command->owner);
	object_put(queue->object);
	command_put(command);
}

static void advance(struct command *command, bool late)
{
	if (!command_is_placed(command)) {
		if (command->unplaced || !is_ready(command))
			return;
		place(command, late);
	}
	if (!command->unended && !command->parts) {
		list_remove(&command->in_worklist);
		end(command);
	}
}

/* @submitted, if any, is the one command whose caller may yet add to the batch. */
static void work_off(struct planner *planner, const struct command *submitted)
{
	/* Placing a command can end parts of it at once. */
	if (planner->working)
		return;
	planner->working = true;
	lock_pin();
	while (!list_empty(&planner->worklist)) {
		struct command *command = list_pop(&planner->worklist, struct command, in_worklist);

		advance(command, command != submitted);
	}
	lock_unpin();
	planner->working = false;
}

void command_add_part(struct command *command)
{
	command->parts++;
}

void command_end_part(struct command *command)
{
	if (--command->parts)
		return;
	revisit(command);
	work_off(queue_planner(command->queue), NULL);
}

void command_end_task(struct command *command, struct task *task, uint64_t start, uint64_t end)
{
	/* The parts that a failed one has kept from starting may be reported before it. */
	if (!command->error ||
	    (task->status && command->error == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST))
		command->error = status_error(task->status);
	if (command->bill && task->type == ACTION_LAUNCH)
		bill_note_part(command, task, start, end);
	if (status_is_unstarted(task->status))
		vector_push(&command->unstarted, task_get(task));
	if (end) {
		command->started_at =
			command->ended_at ? min_u64(command->started_at, start) : start;
		command->ended_at = max_u64(command->ended_at, max_u64(start, end));
	}
	command_end_part(command);
}

static void await(struct command *command, struct command *awaited, enum edge_kind kind)
{
	const struct operation *operation = command->operation;
	struct edge *edge = &command->edges[command->edge_count];

	if (awaited->status <= CL_COMPLETE) {
		inherit(command, awaited, kind);
		return;
	}
	*edge = (struct edge){ command, awaited, kind, .holds_back = !awaited->queue };
	/* What the program has written into a mapping cannot be taken back once it counts. */
	if (operation->type == OPERATION_UNMAP && operation->accesses->mode & ACCESS_WRITE)
		edge->holds_back |= kind != EDGE_ORDER;
	/* The program may release a user event and never set it. */
	if (!awaited->queue && list_empty(&awaited->waiters))
		command_get(awaited);
	list_append(&awaited->waiters, &edge->node);
	command->edge_count++;
	command->unended++;
	command->unplaced += edge->holds_back || !command_is_placed(awaited);
}

/* The first of the commands at the queue's end that @command must wait for, or the list's head. */
static struct list *first_to_follow(const struct command *command, size_t *count)
{
	struct queue *queue = command->queue;
	struct list *first = &queue->commands;

	if (queue->out_of_order && !command->awaits_queue)
		return first;
	while (first->prev != &queue->commands) {
		first = first->prev;
		++*count;
		/* That one waits for all before it. */
		if (!queue->out_of_order ||
		    container_of(first, struct command, in_queue)->awaits_queue)
			break;
	}
	return first;
}

static void add_edges(struct command *command, struct command *const *wait_list, size_t count)
{
	struct queue *queue = command->queue;
	bool behind_barrier = queue->out_of_order && !command->awaits_queue && queue->barrier;
	size_t room = count + behind_barrier + !!command->map;
	struct list *earlier = first_to_follow(command, &room);

	command->edges =
		room > 1 ? must_realloc(NULL, room * sizeof(*command->edges)) : &command->only_edge;
	for (size_t i = 0; i < count; i++)
		await(command, wait_list[i], EDGE_EVENT);
	if (command->map)
		await(command, command->map, EDGE_MAP);
	if (behind_barrier)
		await(command, queue->barrier, EDGE_ORDER);
	for (; earlier != &queue->commands; earlier = earlier->next)
		await(command, container_of(earlier, struct command, in_queue), EDGE_ORDER);
}

/* Commands behind one that the planner puts off will be placed without a call, and so count. */
static size_t credit_claimed(const struct queue *queue)
{
	return queue->credit_used + (queue->deferred ? queue->held_back : 0);
}

static bool has_credit(void *queue)
{
	return credit_claimed(queue) < MAX_CREDIT - MAX_CREDIT / 4;
}

void command_submit(struct command *command, struct command *const *wait_list, size_t count)
{
	struct queue *queue = command->queue;

	command_get(command);
	object_get(queue->object);
	if (command->owner)
		object_get(command->owner);
	command->serial = runtime_new_id();
	command->queued_at = command->timed ? monotonic_ns() : 0;
	command->not_before = queue->last_ended_at;
	command->witness = queue_witness(queue);
	loans_take(command);
	add_edges(command, wait_list, count);
	list_append(&queue->commands, &command->in_queue);
	queue->held_back++;
	if (command->blocks_queue)
		queue->barrier = command;
	revisit(command);
	work_off(queue_planner(queue), command);
	/* What is placed ends without any further call, so this wait does too. */
	if (credit_claimed(queue) >= MAX_CREDIT) {
		object_get(queue->object);
		runtime_wait(has_credit, queue);
		object_put(queue->object);
	}
}

void command_forgive(struct command *command)
{
	struct task **task;

	if (command->status >= 0)
		return;
	vector_for_each(task, &command->unstarted)
		(*task)->forgiven = true;
	task_list_free(&command->unstarted);
}

void command_report(struct command *command)
{
	command_forgive(command);
	if (command->status < 0 && !list_empty(&command->in_queue)) {
		list_remove(&command->in_queue);
		command_put(command);
	}
}

static bool has_ended(void *command)
{
	return ((struct command *)command)->status <= CL_COMPLETE;
}

cl_int command_wait(struct command *command)
{
	cl_int status;

	runtime_wait(has_ended, command);
	status = command->status;
	/* Only a marker's event can be waited for, and that holds the queue. */
	if (status && command->awaits_queue && !command->cancelled)
		queue_report(command->queue, command->serial);
	command_report(command);
	return status;
}

struct command *user_event_create(void)
{
	struct command *command = command_create(NULL, NULL);

	command->status = CL_SUBMITTED;
	return command;
}

void user_event_set(struct command *command, cl_int status)
{
	struct planner *planner;

	command->cancelled = status < 0;
	set_status(command, status);
	runtime_changed();
	if (list_empty(&command->waiters))
		return;
	planner = queue_planner(list_first(&command->waiters, struct edge, node)->waiter->queue);
	tell_waiters(command);
	command_put(command);
	work_off(planner, NULL);
	runtime_flush();
}
