// SPDX-License-Identifier: MIT
/* Chooses workers for a command, orders its parts there, and gives it one end on each. */
#include <string.h>

#include "runtime/memory/directory.h"
#include "runtime/plan/bill.h"
#include "runtime/plan/gaps.h"
#include "runtime/plan/placement.h"

/* More accesses than this are copied to the heap. */
#define FEW_ACCESSES 16
#define FEW_ENDS 2

void planner_init(struct planner *planner, struct holder *host, uint64_t block_size,
		  uint64_t cache_limit)
{
	*planner = (struct planner){
		.host = host,
		.cache = { .limit = cache_limit, .block_size = block_size },
	};
	byte_map_init(&planner->addresses, UINT64_MAX);
	list_init(&planner->ready_host_tasks);
	list_init(&planner->cache.blocks);
	list_init(&planner->worklist);
}

void planner_destroy(struct planner *planner)
{
	byte_map_destroy(&planner->addresses);
	vector_free(&planner->split.shares);
}

static struct station *station_at(struct placement *placement, struct holder *worker)
{
	struct station *station;

	vector_for_each(station, &placement->stations)
		if (station->worker == worker)
			return station;
	return pooled_push(&placement->stations, (struct station){ .worker = worker });
}

/* NULL unless the queue is in order, and the worker is of its device. */
static struct task **tail_at(const struct placement *placement, const struct holder *worker)
{
	struct queue *queue = placement->command->queue;
	size_t index = device_member_index(placement->device, worker);

	return !queue->out_of_order && index < placement->device->member_count ?
		       &queue->tails[index] :
		       NULL;
}

/* Spares each of many members a signal from each of many others. */
static struct task *last_end(struct command *command)
{
	struct draft join = {};
	struct task **end;

	if (command->last_end)
		return command->last_end;
	join.holder = device_choose(command->queue->device, NULL, 0);
	vector_for_each(end, &command->ends)
		draft_await(&join, *end);
	return command->last_end = task_issue(&join, &(struct action){ .type = ACTION_JOIN });
}

/*
 * A worker takes a task that it does not know for one that succeeded, so only
 * its own may be named. Across workers, the queue's order is left to the bytes.
 */
static void await_edge(struct draft *gate, const struct edge *edge)
{
	struct task **end;

	if (edge->kind == EDGE_EVENT && edge->awaited->ends.count > FEW_ENDS &&
	    gate->command->queue->device->member_count > FEW_ENDS) {
		draft_await(gate, last_end(edge->awaited));
		return;
	}
	vector_for_each(end, &edge->awaited->ends) {
		if (edge->kind == EDGE_EVENT)
			draft_await(gate, *end);
		else if (task_is_pending(*end) && (*end)->holder == gate->holder)
			draft_depend(gate, *end, DEPENDS_ORDER);
	}
}

struct draft *placement_gate(struct placement *placement, struct holder *worker)
{
	struct station *station = station_at(placement, worker);
	struct task **tail = tail_at(placement, worker);
	struct command *command = placement->command;
	struct draft *gate = &station->gate;

	if (station->gated)
		return gate;
	station->gated = true;
	*gate = (struct draft){ worker, command, .in_sequence = tail, .status = placement->status,
				.cause = placement->operation->name };
	if (queue_runs_on(command->queue, worker))
		gate->queue = command->queue;
	if (tail)
		draft_depend(gate, *tail, DEPENDS_ORDER);
	for (size_t i = 0; i < command->edge_count; i++)
		if (command->edges[i].awaited)
			await_edge(gate, &command->edges[i]);
	return gate;
}

struct draft part_fetch(struct placement *placement, struct holder *worker, struct access *accesses,
			size_t count, bool exact_writes)
{
	struct draft draft = draft_copy(placement_gate(placement, worker));
	uint64_t serial = placement->command->serial, used = worker->used;

	for (size_t i = 0; i < count; i++)
		replica_use(accesses[i].memory, worker, serial);
	if (worker->used > used)
		replicas_make_room(worker, serial);
	for (struct access *access = accesses; access < accesses + count; access++) {
		if (access->mode && !(exact_writes && access->mode & ACCESS_WRITE))
			directory_admit(access);
		if (access->mode & ACCESS_READ)
			fetch(access->memory, &access->box, &draft, &placement->fetcher);
	}
	return draft;
}

void part_order(struct draft *draft, const struct access *accesses, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (accesses[i].mode)
			directory_order(&accesses[i], draft);
}

struct draft part_prepare(struct placement *placement, struct holder *worker,
			  struct access *accesses, size_t count)
{
	struct draft draft = part_fetch(placement, worker, accesses, count, false);

	part_order(&draft, accesses, count);
	return draft;
}

struct task *part_issue(struct placement *placement, struct draft *draft,
			const struct access *accesses, size_t count, const struct action *action)
{
	struct holder *worker = draft->holder;
	struct task *task = task_issue(draft, action);

	/* Writes come first, or the records that the task keeps for an undo would hold the task. */
	for (size_t i = 0; i < count; i++)
		if (accesses[i].mode & ACCESS_WRITE)
			directory_commit(&accesses[i], worker, task);
	for (size_t i = 0; i < count; i++)
		if (accesses[i].mode && !(accesses[i].mode & ACCESS_WRITE))
			directory_commit(&accesses[i], worker, task);
	directory_tidy_all(accesses, count);
	return *pooled_push(&station_at(placement, worker)->parts, task);
}

struct task *part_run(struct placement *placement, struct holder *worker, struct access *accesses,
		      size_t count, const struct action *action)
{
	struct draft draft = part_prepare(placement, worker, accesses, count);

	return part_issue(placement, &draft, accesses, count, action);
}

void part_copy(struct placement *placement, struct holder *worker, const struct access *from,
	       const struct access *to)
{
	struct access accesses[] = { { from->memory, ACCESS_READ, .box = from->box },
				     { to->memory, ACCESS_WRITE, .box = to->box } };
	struct draft draft = part_prepare(placement, worker, accesses, ARRAY_SIZE(accesses));

	draft.object = to->memory->object;
	part_issue(placement, &draft, accesses, ARRAY_SIZE(accesses),
		   &(struct action){ ACTION_COPY, .source = from->memory,
				     .source_offset = from->box.offset, .memory = to->memory,
				     .box = to->box });
}

void part_adopt(struct placement *placement, struct task *task)
{
	struct station *station = station_at(placement, task->holder);

	pooled_push(&station->parts, task);
	station->has_ungated = true;
}

struct task *place_whole(struct placement *placement, struct holder *worker, enum action_type type)
{
	const struct operation *operation = placement->operation;
	size_t count = operation->access_count, size = count * sizeof(struct access);
	struct access few[FEW_ACCESSES];
	struct access *accesses = count <= FEW_ACCESSES ? few : must_realloc(NULL, size);
	struct task *task;

	memcpy(accesses, operation->accesses, size);
	if (placement->command->bill)
		gaps_close(accesses_of_whole(operation), accesses, worker);
	task = part_run(placement, worker, accesses, count,
			&(struct action){ type, .operation = operation });
	if (accesses != few)
		free(accesses);
	return task;
}

static struct holder *best_member(const struct placement *placement)
{
	return device_choose(placement->device, placement->operation->accesses,
			     placement->operation->access_count);
}

static void place_operation(struct placement *placement)
{
	switch (placement->operation->type) {
	case OPERATION_MARKER:
		break;
	case OPERATION_READ:
		place_read(placement);
		break;
	case OPERATION_WRITE:
		place_write(placement);
		break;
	case OPERATION_COPY:
		place_copy(placement);
		break;
	case OPERATION_FILL:
		place_fill(placement);
		break;
	case OPERATION_LAUNCH:
		if (placement->command->bill)
			place_launch(placement);
		else
			place_whole(placement, best_member(placement), ACTION_LAUNCH);
		break;
	case OPERATION_MAP:
		place_map(placement);
		break;
	case OPERATION_UNMAP:
		place_unmap(placement);
		break;
	case OPERATION_MIGRATE:
		place_whole(placement, best_member(placement), ACTION_JOIN);
		break;
	}
}

static struct task *end_station(struct placement *placement, struct station *station)
{
	struct draft join = { station->worker, .command = placement->command };
	bool is_member = queue_runs_on(placement->command->queue, station->worker);
	struct task **part;

	if (station->parts.count == 1 && !(is_member && station->has_ungated))
		return task_get(station->parts.items[0]);
	if (is_member)
		join = draft_copy(placement_gate(placement, station->worker));
	vector_for_each(part, &station->parts)
		draft_depend(&join, *part, DEPENDS_INPUT);
	return task_issue(&join, &(struct action){ .type = ACTION_JOIN });
}

/* Later commands find the queue's order and this one's wait list behind an end on a member. */
void placement_end(struct placement *placement, bool urgent)
{
	struct command *command = placement->command;
	struct station *station;
	bool has_member = false, is_alone;

	vector_for_each(station, &placement->stations)
		has_member |= queue_runs_on(command->queue, station->worker);
	if (!has_member)
		station_at(placement, device_choose(placement->device, NULL, 0));
	is_alone = placement->stations.count == 1 && !placement->bytes_moved;
	vector_for_each(station, &placement->stations) {
		struct holder *worker = station->worker;
		struct task *end = end_station(placement, station),
			    **tail = tail_at(placement, worker);
		/* Only a worker that is sure to report on this queue has its batch carried off. */
		bool will_report = placement->device->member_count == 1 ?
					   queue_runs_on(command->queue, worker) :
					   is_alone && tail && task_is_pending(*tail);

		pooled_push(&command->ends, end);
		if (tail) {
			task_put(*tail);
			*tail = task_get(end);
		}
		worker->ops->placed(worker, urgent || !will_report);
		draft_free(&station->gate);
		task_list_free(&station->parts);
	}
	pooled_free(&placement->stations);
	command->tally.bytes_moved += placement->bytes_moved;
	placement->planner->placing = false;
}

void placement_begin(struct placement *placement, struct command *command)
{
	struct queue *queue = command->queue;

	*placement = (struct placement){
		.command = command,
		.operation = command->operation,
		.device = queue->device,
		.planner = queue_planner(queue),
		.fetcher = { .queue = queue,
			     .cause = command->operation->name,
			     .bytes_moved = &placement->bytes_moved },
	};
	if (command->wait_list_failed || command->cancelled)
		placement->status = unstarted(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
	placement->planner->placing = true;
}

enum readiness planner_readiness(struct command *command)
{
	const struct sharing_ops *sharing = queue_planner(command->queue)->sharing;
	const struct operation *operation = command->operation;

	if (sharing && !sharing->publish(command))
		return WAITS_FOR_PARTS;
	if (operation->type != OPERATION_LAUNCH || !operation->launch.history)
		return READY;
	return launch_readiness(command);
}

void planner_place(struct command *command, bool urgent)
{
	struct placement placement;

	placement_begin(&placement, command);
	command->tally.members = 1;
	if (!command->cancelled || placement.operation->type == OPERATION_UNMAP)
		place_operation(&placement);
	placement_end(&placement, urgent);
}

void planner_retire(struct command *command)
{
	const struct sharing_ops *sharing = queue_planner(command->queue)->sharing;
	const struct operation *operation = command->operation;

	if (sharing)
		sharing->note_writes(command);
	if (operation->type == OPERATION_UNMAP)
		host_copy_unpin(operation->accesses->memory, &operation->accesses->box);
	if (command->bill)
		bill_settle(command);
	if (command->queue->device->member_count > 1)
		command->queue->last_retired_at =
			planner_time(queue_planner(command->queue), CLOCK_MONOTONIC);
}
