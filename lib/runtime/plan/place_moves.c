// SPDX-License-Identifier: MIT
#include "protocol/limits.h"
#include "runtime/memory/directory.h"
#include "runtime/plan/placement.h"

#define SHARES_PER_MEMBER 4

/* The same bytes, where the range @from lies at the start of @to. */
static struct box shifted(struct box box, const struct box *from, const struct box *to)
{
	box.offset += to->offset - from->offset;
	return box;
}

/* One transfer between a worker and the program's memory. */
static void move_piece(struct placement *placement, struct holder *worker, const struct box *box,
		       const struct box *host_box)
{
	const struct operation *operation = placement->operation;
	struct access access = { operation->accesses->memory, operation->accesses->mode,
				 .box = *box };
	bool reads = operation->type == OPERATION_READ;
	struct draft draft = part_prepare(placement, worker, &access, 1);
	struct holder *host = placement->planner->host;
	uint64_t id = runtime_new_id();

	/* Ahead of the worker's end, so that a small write finds its bytes there. */
	task_put(task_issue(&(struct draft){ host, .command = placement->command },
			    &(struct action){ reads ? ACTION_RECEIVE : ACTION_SEND, .transfer = id,
					      .peer = worker, .base = operation->host.base,
					      .box = *host_box, .writes = reads }));
	part_issue(placement, &draft, &access, 1,
		   &(struct action){ reads ? ACTION_SEND : ACTION_RECEIVE, .transfer = id,
				     .peer = host, .memory = access.memory, .box = *box });
}

static void move_whole(struct placement *placement, struct holder *worker)
{
	const struct box *box = &placement->operation->accesses->box;
	struct box piece, host_piece;

	for (uint64_t done = 0; done < box_size(box); done += box_size(&piece)) {
		piece = box_part(box, done, MAX_TRANSFER_SIZE);
		host_piece = box_part(&placement->operation->host.box, done, MAX_TRANSFER_SIZE);
		move_piece(placement, worker, &piece, &host_piece);
	}
}

/* Only then does any part of the one side have a plain place in the other. */
static bool moves_a_range(const struct operation *operation)
{
	return box_is_range(&operation->accesses->box) && box_is_range(&operation->host.box);
}

static void move_part_of_range(struct placement *placement, struct holder *worker,
			       const struct box *part)
{
	const struct operation *operation = placement->operation;
	struct box piece, host_piece;

	for (uint64_t done = 0; done < box_size(part); done += box_size(&piece)) {
		piece = memory_next_piece(operation->accesses->memory, part, done);
		host_piece = shifted(piece, &operation->accesses->box, &operation->host.box);
		move_piece(placement, worker, &piece, &host_piece);
	}
}

/* Each member sends what it holds. What none does is fetched by the one that holds most. */
void place_read(struct placement *placement)
{
	const struct access *access = placement->operation->accesses;
	struct holder *best = device_choose(placement->device, access, 1);
	struct source *source;
	struct located found;

	if (placement->device->member_count == 1 || !moves_a_range(placement->operation)) {
		move_whole(placement, best);
		return;
	}
	found = locate(access->memory, &access->box, best, LOCATE_WORKERS);
	vector_for_each(source, &found.sources) {
		bool is_member = queue_runs_on(placement->command->queue, source->holder);

		move_part_of_range(placement, is_member ? source->holder : best, &source->box);
	}
	vector_free(&found.sources);
}

/*
 * The ranges of @access that members have made, which is where the next kernel will want
 * what takes their place. None unless all are multiples of @unit, and there are few.
 */
static struct located find_shares(const struct placement *placement, const struct access *access,
				  uint64_t unit)
{
	const struct device *device = placement->device;
	struct holder *lead = device_choose(device, NULL, 0);
	struct located found = {};
	struct source *source;
	bool suits;

	if (device->member_count == 1 || memory_is_image(access->memory) ||
	    !box_is_range(&access->box))
		return found;
	found = locate(access->memory, &access->box, lead, LOCATE_AUTHORS);
	suits = found.sources.count > 1 &&
		found.sources.count <= SHARES_PER_MEMBER * device->member_count;
	vector_for_each(source, &found.sources) {
		suits &= box_is_range(&source->box) && box_size(&source->box) % unit == 0;
		if (!queue_runs_on(placement->command->queue, source->holder))
			source->holder = lead;
	}
	if (!suits)
		vector_free(&found.sources);
	directory_tidy(access);
	return found;
}

void place_write(struct placement *placement)
{
	const struct access *all = placement->operation->accesses;
	struct located shares = {};
	struct source *share;

	if (moves_a_range(placement->operation))
		shares = find_shares(placement, all, 1);
	if (!shares.sources.count)
		move_whole(placement, device_choose(placement->device, all, 1));
	vector_for_each(share, &shares.sources)
		move_part_of_range(placement, share->holder, &share->box);
	vector_free(&shares.sources);
}

static void fill_box(struct placement *placement, struct holder *worker, const struct box *box)
{
	const struct operation *operation = placement->operation;

	part_run(placement, worker,
		 &(struct access){ operation->accesses->memory, ACCESS_WRITE, .box = *box }, 1,
		 &(struct action){ ACTION_FILL, .operation = operation, .box = *box });
}

void place_fill(struct placement *placement)
{
	const struct access *all = placement->operation->accesses;
	const struct fill *fill = &placement->operation->fill;
	struct located shares = {};
	struct source *share;

	if (!memory_is_image(fill->to.memory))
		shares = find_shares(placement, all, max_u64(fill->pattern_size, 1));
	if (!shares.sources.count)
		fill_box(placement, device_choose(placement->device, all, 1), &all->box);
	vector_for_each(share, &shares.sources)
		fill_box(placement, share->holder, &share->box);
	vector_free(&shares.sources);
}

/*
 * The access is never widened: other maps may lie in its gaps. Its transfers pass
 * no gate, since a map on another queue may come to rely on them.
 */
void place_map(struct placement *placement)
{
	const struct access *access = placement->operation->accesses;
	struct draft join = { placement->planner->host, placement->command,
			      .status = placement->status };
	struct action action = { ACTION_JOIN, .box = access->box };
	struct fetcher fetcher = placement->fetcher;
	struct task_list sends = {};
	struct task **send;

	fetcher.command = placement->command;
	fetcher.tasks = &sends;
	if (access->mode & ACCESS_READ) {
		fetch(access->memory, &access->box, &join, &fetcher);
		directory_order(access, &join);
		directory_tidy(access);
	}
	placement->status = join.status;
	host_copy_address(access->memory, access->mode & ACCESS_WRITE, &action);
	task_put(task_issue(&join, &action));
	vector_for_each(send, &sends)
		part_adopt(placement, *send);
	vector_free(&sends);
}

/* By now its map and its wait list have ended. */
void place_unmap(struct placement *placement)
{
	struct access access = *placement->operation->accesses;
	struct command *command = placement->command;
	struct device *device = placement->device;

	if (!(access.mode & ACCESS_WRITE))
		return;
	if (command->map_failed) {
		directory_distrust_host(access.memory, &access.box);
		return;
	}
	if (placement->status) {
		directory_distrust_host(access.memory, &access.box);
		access.memory->host.trusted_since = runtime_new_id();
		if (command->cancelled)
			return;
		/* Like any writer that does not start, it makes readers fail until it is reported. */
		access.mode = ACCESS_WRITE;
	} else {
		host_copy_publish(access.memory, &access.box);
		/* Which of several members will want which bytes is not known yet. */
		if (device->member_count > 1)
			return;
		access.mode = ACCESS_READ;
		placement->fetcher.command = command;
	}
	part_run(placement, device_choose(device, NULL, 0), &access, 1,
		 &(struct action){ .type = ACTION_JOIN });
}

static void pass_piece(struct placement *placement, struct holder *source, struct holder *worker,
		       const struct box *piece)
{
	const struct access *from = placement->operation->accesses, *to = from + 1;
	struct action action = { ACTION_RECEIVE, .peer = source, .memory = to->memory,
				 .box = shifted(*piece, &from->box, &to->box) };
	struct access access = { to->memory, ACCESS_WRITE, .box = action.box };
	struct draft draft = part_prepare(placement, worker, &access, 1);

	action.transfer = runtime_new_id();
	fetch_send(from->memory, piece, source, worker, action.transfer, &placement->fetcher);
	part_issue(placement, &draft, &access, 1, &action);
}

/* False if the copy's source must first be fetched to @worker. */
static bool place_passing_copy(struct placement *placement, struct holder *worker)
{
	const struct access *from = placement->operation->accesses, *to = from + 1;
	enum passage passage = placement->operation->copy.passage;
	struct source *source;
	struct located found;
	struct box piece;
	bool passes;

	if (passage == PASS_NEVER || from->memory == to->memory ||
	    replica_exists_since(from->memory, worker, UINT64_MAX))
		return false;
	found = locate(from->memory, &from->box, worker, LOCATE_MISSING);
	passes = !found.has_gaps && !(passage == PASS_FIRST_TIME && found.has_spread);
	if (!passes)
		found.sources.count = 0;
	vector_for_each(source, &found.sources) {
		for (uint64_t done = 0; done < box_size(&source->box); done += box_size(&piece)) {
			piece = memory_next_piece(from->memory, &source->box, done);
			pass_piece(placement, source->holder, worker, &piece);
		}
	}
	vector_free(&found.sources);
	directory_tidy(from);
	return passes;
}

void place_copy(struct placement *placement)
{
	const struct access *from = placement->operation->accesses, *to = from + 1;
	struct located shares = {};
	struct holder *worker;
	struct source *share;

	if (box_is_range(&to->box) && !memory_is_image(to->memory))
		shares = find_shares(placement, from, 1);
	vector_for_each(share, &shares.sources)
		part_copy(placement, share->holder,
			  &(struct access){ from->memory, .box = share->box },
			  &(struct access){ to->memory,
					    .box = shifted(share->box, &from->box, &to->box) });
	if (!shares.sources.count) {
		worker = device_choose(placement->device, from, 2);
		if (!place_passing_copy(placement, worker))
			place_whole(placement, worker, ACTION_COPY);
	}
	vector_free(&shares.sources);
}
