// SPDX-License-Identifier: MIT
/* Chooses workers for a command, orders its parts there, and gives it one end on each. */
#include <string.h>

#include "runtime/memory/directory.h"
#include "runtime/plan/placement.h"

/* More accesses than this are copied to the heap. */
#define FEW_ACCESSES 16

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
}

static struct station *station_at(struct placement *placement, struct holder *worker)
{
	struct station *station;

	vector_for_each(station, &placement->stations)
		if (station->worker == worker)
			return station;
	return vector_push(&placement->stations, (struct station){ .worker = worker });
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

/*
 * A worker takes a task that it does not know for one that succeeded, so only
 * its own may be named. Across workers, the queue's order is left to the bytes.
 */
static void await_edge(struct draft *gate, const struct edge *edge)
{
	struct task **end;

	vector_for_each(end, &edge->awaited->ends) {
		if (edge->kind == EDGE_EVENT)
			draft_await(gate, *end);
		else if (task_is_pending(*end) && (*end)->holder == gate->holder)
			draft_depend(gate, *end, DEPENDS_ORDER);
	}
}

static struct draft pass_gate(struct placement *placement, struct holder *worker)
{
	struct station *station = station_at(placement, worker);
	struct task **tail = tail_at(placement, worker);
	struct command *command = placement->command;
	struct draft *gate = &station->gate;

	if (station->gated)
		return draft_copy(gate);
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
	return draft_copy(gate);
}

struct draft part_prepare(struct placement *placement, struct holder *worker,
			  struct access *accesses, size_t count)
{
	struct draft draft = pass_gate(placement, worker);
	uint64_t serial = placement->command->serial, used = worker->used;

	for (size_t i = 0; i < count; i++)
		replica_use(accesses[i].memory, worker, serial);
	if (worker->used > used)
		replicas_make_room(worker, serial);
	for (struct access *access = accesses; access < accesses + count; access++) {
		if (!access->mode)
			continue;
		directory_admit(access);
		if (access->mode & ACCESS_READ)
			fetch(access->memory, &access->box, &draft, &placement->fetcher);
		directory_order(access, &draft);
	}
	return draft;
}

void part_issue(struct placement *placement, struct draft *draft, const struct access *accesses,
		size_t count, const struct action *action)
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
	for (size_t i = 0; i < count; i++)
		if (accesses[i].mode)
			directory_tidy(&accesses[i]);
	vector_push(&station_at(placement, worker)->parts, task);
}

void part_run(struct placement *placement, struct holder *worker, struct access *accesses,
	      size_t count, const struct action *action)
{
	struct draft draft = part_prepare(placement, worker, accesses, count);

	part_issue(placement, &draft, accesses, count, action);
}

void part_adopt(struct placement *placement, struct task *task)
{
	struct station *station = station_at(placement, task->holder);

	vector_push(&station->parts, task);
	station->has_ungated = true;
}

static void run_whole(struct placement *placement, struct holder *worker, enum action_type type)
{
	const struct operation *operation = placement->operation;
	size_t count = operation->access_count, size = count * sizeof(struct access);
	struct access few[FEW_ACCESSES];
	struct access *accesses = count <= FEW_ACCESSES ? few : must_realloc(NULL, size);

	memcpy(accesses, operation->accesses, size);
	part_run(placement, worker, accesses, count,
		 &(struct action){ type, .operation = operation });
	if (accesses != few)
		free(accesses);
}

static struct holder *best_member(const struct placement *placement)
{
	return device_choose(placement->device, placement->operation->accesses,
			     placement->operation->access_count);
}

static void place_fill(struct placement *placement)
{
	const struct operation *operation = placement->operation;
	const struct access *all = operation->accesses;
	struct action action = { ACTION_FILL, .operation = operation };

	if (memory_is_image(operation->fill.to.memory)) {
		run_whole(placement, best_member(placement), ACTION_FILL);
		return;
	}
	for (uint64_t at = all->box.offset; at < box_end(&all->box); at = box_end(&action.box)) {
		struct holder *member;

		action.box = box_of_range(at, box_end(&all->box) - at);
		member = device_deal(placement->device, all->memory, &action.box);
		part_run(placement, member, &(struct access){ all->memory, all->mode, action.box },
			 1, &action);
	}
}

static void place_operation(struct placement *placement)
{
	struct holder *worker;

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
		worker = best_member(placement);
		if (!place_passing_copy(placement, worker))
			run_whole(placement, worker, ACTION_COPY);
		break;
	case OPERATION_FILL:
		place_fill(placement);
		break;
	case OPERATION_LAUNCH:
		run_whole(placement, best_member(placement), ACTION_LAUNCH);
		break;
	case OPERATION_MAP:
		place_map(placement);
		break;
	case OPERATION_UNMAP:
		place_unmap(placement);
		break;
	case OPERATION_MIGRATE:
		run_whole(placement, best_member(placement), ACTION_JOIN);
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
		join = pass_gate(placement, station->worker);
	vector_for_each(part, &station->parts)
		draft_depend(&join, *part, DEPENDS_INPUT);
	return task_issue(&join, &(struct action){ .type = ACTION_JOIN });
}

/* Later commands find the queue's order and this one's wait list behind an end on a member. */
static void end_stations(struct placement *placement, bool urgent)
{
	struct command *command = placement->command;
	struct station *station;
	bool has_member = false;

	vector_for_each(station, &placement->stations)
		has_member |= queue_runs_on(command->queue, station->worker);
	if (!has_member)
		station_at(placement, device_choose(placement->device, NULL, 0));
	vector_for_each(station, &placement->stations) {
		struct holder *worker = station->worker;
		struct task *end = end_station(placement, station),
			    **tail = tail_at(placement, worker);

		vector_push(&command->ends, end);
		if (tail) {
			task_put(*tail);
			*tail = task_get(end);
		}
		/* Only a sole member is sure to report on this queue, which carries its batch off. */
		worker->ops->placed(worker, urgent || placement->device->member_count > 1 ||
						    !queue_runs_on(command->queue, worker));
		draft_free(&station->gate);
		task_list_free(&station->parts);
	}
	vector_free(&placement->stations);
}

void planner_place(struct command *command, bool urgent)
{
	struct queue *queue = command->queue;
	struct placement placement = {
		.command = command,
		.operation = command->operation,
		.device = queue->device,
		.planner = queue_planner(queue),
		.fetcher = { .queue = queue,
			     .cause = command->operation->name,
			     .bytes_moved = &placement.bytes_moved },
	};

	if (command->wait_list_failed || command->cancelled)
		placement.status = unstarted(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
	placement.planner->placing = true;
	if (!command->cancelled || placement.operation->type == OPERATION_UNMAP)
		place_operation(&placement);
	end_stations(&placement, urgent);
	command->tally.members = 1;
	command->tally.bytes_moved = placement.bytes_moved;
	placement.planner->placing = false;
}

void planner_retire(const struct command *command)
{
	const struct operation *operation = command->operation;

	if (operation->type == OPERATION_UNMAP)
		host_copy_unpin(operation->accesses->memory, &operation->accesses->box);
}
