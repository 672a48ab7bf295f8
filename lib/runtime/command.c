// SPDX-License-Identifier: MIT
#include "runtime/command.h"

#include <stdlib.h>

#include "runtime/runtime.h"
#include "runtime/trace.h"

/*
 * Credit for placed commands that have not ended. One costs 1, and more for
 * the bytes that it takes along. A caller that runs out waits for a quarter.
 */
#define MAX_CREDIT 16384
#define BYTES_PER_CREDIT (4 * KiB)

static size_t credit_used;
/* The serial of the command that is being submitted, else 0. */
static uint64_t submitting;
/* Unended commands that will write the application's memory. */
static struct list host_writers = LIST_INIT(host_writers);
/* Commands to look at again. A list, since chains are too long for recursion. */
static struct list worklist = LIST_INIT(worklist);

void queue_init(struct queue *queue, struct object *object, struct remote *remote, bool profiling,
		bool out_of_order)
{
	*queue = (struct queue){
		.object = object,
		.remote = remote,
		.definition = { object->id, profiling || trace_enabled(), out_of_order },
	};
	list_init(&queue->commands);
	object_set_definition(object, MSG_QUEUE, &queue->definition, sizeof(queue->definition));
}

void command_init(struct command *command, struct object *object, struct queue *queue,
		  void (*changed)(struct command *command))
{
	*command = (struct command){
		.object = object, .queue = queue, .changed = changed, .status = CL_QUEUED
	};
	list_init(&command->waiters);
	list_init(&command->in_queue);
	list_init(&command->in_host_writers);
	list_init(&command->in_worklist);
}

void command_use(struct command *command, struct object *object)
{
	bytes_push(&command->objects, struct object *, object_get(object));
}

void command_access(struct command *command, struct memory *memory, unsigned int mode,
		    const struct box *box)
{
	bytes_push(&command->accesses, struct access, (struct access){ memory, mode, *box });
}

void command_drop_work(struct command *command)
{
	struct object **object;

	bytes_for_each(object, &command->objects)
		object_put(*object);
	bytes_free(&command->objects);
	bytes_free(&command->accesses);
	bytes_free(&command->body);
}

static size_t cost_of(const struct command *command)
{
	return 1 + min_u64(box_size(&command->host.box), MAX_INLINE_SIZE) / BYTES_PER_CREDIT;
}

static void revisit(struct command *command)
{
	if (list_empty(&command->in_worklist))
		list_append(&worklist, &command->in_worklist);
}

static bool share_host_memory(const struct command *a, const struct command *b)
{
	uintptr_t a_base = (uintptr_t)a->host.base, b_base = (uintptr_t)b->host.base;

	return a_base + a->host.box.offset < b_base + box_end(&b->host.box) &&
	       b_base + b->host.box.offset < a_base + box_end(&a->host.box);
}

/* Small reads of one in-order queue arrive in order, on one connection. */
static bool land_in_order(const struct command *a, const struct command *b)
{
	return a->op == TASK_SEND && b->op == TASK_SEND && a->queue == b->queue &&
	       !a->queue->definition.out_of_order && box_size(&a->host.box) <= MAX_INLINE_SIZE &&
	       box_size(&b->host.box) <= MAX_INLINE_SIZE;
}

/* Whether an earlier read may yet change the host memory that the command uses. */
static bool host_memory_unsettled(const struct command *command)
{
	struct command *writer;

	if (!command->host.base)
		return false;
	list_for_each(writer, &host_writers, in_host_writers)
		if (writer->serial < command->serial && share_host_memory(writer, command) &&
		    !land_in_order(writer, command))
			return true;
	return false;
}

static void place(struct command *command)
{
	struct edge *edge;

	/* With nothing of this queue ahead of it, the device would wait for the batch. */
	if (!command->queue->placed++)
		remote_flush_soon(command->queue->remote);
	/* One that is placed late may have been flushed already. */
	if (command->serial != submitting)
		remotes_flush_soon();
	command->queue->held_back--;
	credit_used += cost_of(command);
	command->placed_at = command->timed ? monotonic_ns() : 0;
	command_place(command);
	command->status = CL_SUBMITTED;
	command->changed(command);
	list_for_each(edge, &command->waiters, node)
		if (!--edge->waiter->unplaced)
			revisit(edge->waiter);
}

static void inherit(struct command *waiter, const struct command *ended, bool needed)
{
	waiter->not_before = max_u64(waiter->not_before, ended->ended_at);
	if (needed && ended->status < 0) {
		waiter->error = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
		waiter->cancelled |= ended->cancelled && !command_is_placed(waiter);
	}
}

/* Clocks of different nodes agree only roughly; causes must still precede effects. */
static void settle_times(struct command *command)
{
	uint64_t duration = command->ended_at - command->started_at;

	command->started_at =
		max_u64(command->started_at, max_u64(command->placed_at, command->not_before));
	command->ended_at = command->started_at + duration;
}

static void leave_queue(struct command *command)
{
	struct queue *queue = command->queue;

	/* Programs wait for a marker in place of clFinish(), so it must not hide a loss. */
	if (command->awaits_queue && !command->error)
		command->error = queue->error;
	if (!queue->error && !command->cancelled)
		queue->error = command->error;
	if (queue->barrier == command)
		queue->barrier = NULL;
	queue->placed--;
	credit_used -= cost_of(command);
	list_remove(&command->in_queue);
	list_remove(&command->in_host_writers);
	settle_times(command);
	if (!queue->definition.out_of_order)
		queue->last_ended_at = command->ended_at;
}

static void end(struct command *command)
{
	if (command->queue)
		leave_queue(command);
	command->status = command->error;
	while (!list_empty(&command->waiters)) {
		struct edge *edge = list_pop(&command->waiters, struct edge, node);

		inherit(edge->waiter, command, edge->needed);
		edge->awaited = NULL;
		edge->waiter->unended--;
		edge->waiter->unplaced -= !command->queue;
		revisit(edge->waiter);
	}
	task_put(command->task);
	command->task = NULL;
	free(command->edges);
	command_drop_work(command);
	command->changed(command);
	runtime_changed();
	object_put(command->object);
}

static void advance(struct command *command)
{
	if (!command_is_placed(command)) {
		if (command->unplaced)
			return;
		if (command->unended && !command->must_come_last)
			command->must_come_last = host_memory_unsettled(command);
		if (command->unended && command->must_come_last)
			return;
		place(command);
	}
	if (!command->unended && !command->parts) {
		list_remove(&command->in_worklist);
		end(command);
	}
}

static void work_off(void)
{
	static bool working;

	/* Placing a command can end parts of it at once. */
	if (working)
		return;
	working = true;
	while (!list_empty(&worklist))
		advance(list_pop(&worklist, struct command, in_worklist));
	working = false;
}

void command_add_part(struct command *command)
{
	command->parts++;
}

void command_end_part(struct command *command, cl_int status, uint64_t start, uint64_t end)
{
	if (!command->error)
		command->error = status;
	if (end) {
		command->started_at =
			command->ended_at ? min_u64(command->started_at, start) : start;
		command->ended_at = max_u64(command->ended_at, max_u64(start, end));
	}
	if (--command->parts)
		return;
	revisit(command);
	work_off();
}

static void await(struct command *command, struct command *awaited, bool needed)
{
	struct edge *edge = &command->edges[command->edge_count];

	if (awaited->status <= CL_COMPLETE) {
		inherit(command, awaited, needed);
		return;
	}
	*edge = (struct edge){ .waiter = command, .awaited = awaited, .needed = needed };
	list_append(&awaited->waiters, &edge->node);
	command->edge_count++;
	command->unended++;
	command->unplaced += !command_is_placed(awaited);
}

static void add_edges(struct command *command, struct command *const *wait_list, size_t count)
{
	struct queue *queue = command->queue;
	bool awaits_each = queue->definition.out_of_order && command->awaits_queue;
	struct command *earlier;
	size_t room = count + 1;

	if (awaits_each)
		list_for_each(earlier, &queue->commands, in_queue)
			room++;
	command->edges = must_zalloc(room * sizeof(*command->edges));
	for (size_t i = 0; i < count; i++)
		await(command, wait_list[i], true);

	if (awaits_each) {
		list_for_each(earlier, &queue->commands, in_queue)
			await(command, earlier, false);
	} else if (queue->definition.out_of_order) {
		if (queue->barrier)
			await(command, queue->barrier, false);
	} else if (!list_empty(&queue->commands)) {
		await(command, list_last(&queue->commands, struct command, in_queue), false);
	}
}

static bool has_credit(void *unused)
{
	return credit_used < MAX_CREDIT - MAX_CREDIT / 4;
}

void command_submit(struct command *command, struct command *const *wait_list, size_t count)
{
	struct queue *queue = command->queue;

	object_get(command->object);
	command->serial = runtime_new_id();
	command->queued_at = command->timed ? monotonic_ns() : 0;
	command->not_before = queue->last_ended_at;
	add_edges(command, wait_list, count);
	list_append(&queue->commands, &command->in_queue);
	queue->held_back++;
	if (command->blocks_queue)
		queue->barrier = command;
	if (command->op == TASK_SEND)
		list_append(&host_writers, &command->in_host_writers);
	revisit(command);
	submitting = command->serial;
	work_off();
	submitting = 0;
	/* What is placed ends without any further call, so this wait does too. */
	if (credit_used >= MAX_CREDIT)
		runtime_wait(has_credit, NULL);
}

static bool has_ended(void *command)
{
	return ((struct command *)command)->status <= CL_COMPLETE;
}

cl_int command_wait(struct command *command)
{
	runtime_wait(has_ended, command);
	/* The caller is about to hear of it. */
	if (command->status && command->queue && !command->cancelled)
		command->queue->error = CL_SUCCESS;
	return command->status;
}

struct drain {
	struct queue *queue;
	uint64_t serial;
};

static bool is_drained(void *context)
{
	struct drain *drain = context;

	return list_empty(&drain->queue->commands) ||
	       list_first(&drain->queue->commands, struct command, in_queue)->serial >
		       drain->serial;
}

cl_int queue_finish(struct queue *queue)
{
	cl_int error;

	runtime_wait(is_drained, &(struct drain){ queue, runtime_new_id() });
	error = queue->error;
	queue->error = CL_SUCCESS;
	return error;
}

void user_event_start(struct command *command)
{
	command->status = CL_SUBMITTED;
}

void user_event_set(struct command *command, cl_int status)
{
	command->error = status;
	command->cancelled = status < 0;
	object_get(command->object);
	end(command);
	work_off();
	remotes_flush_soon();
}
