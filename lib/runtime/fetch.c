// SPDX-License-Identifier: MIT
/*
 * Brings a worker the bytes that it lacks, straight from one that has them.
 *
 * A copy that is still on its way counts as a source, and each source serves
 * two others before the next is used. Bytes that many workers want therefore
 * spread as a binary tree, and since each transfer waits only for the same
 * piece one level up, the levels overlap.
 */
#include <string.h>

#include "runtime/command.h"
#include "runtime/host.h"
#include "runtime/runtime.h"

#define FAN_OUT 2

struct source {
	/* NULL if no copy can provide the bytes. */
	struct replica *replica;
	/* The same choice holds up to here. */
	uint64_t end;
	uint32_t depth;
	/* With no replica: why the bytes were lost, or 0 if they were never written. */
	cl_int loss;
};

bool replica_holds(const struct replica *replica, const struct extent *extent)
{
	return extent->current && !(extent->writer && extent->writer->status < 0) &&
	       !(replica->remote && replica->remote->lost);
}

/* Lower is nearer. A copy on the same node costs the network nothing. */
static uint64_t distance(const struct replica *from, const struct extent *extent,
			 const struct remote *to)
{
	if (from->remote && !strcmp(from->remote->device->desc.node, to->device->desc.node))
		return extent->served;
	return (1ULL + extent->served / FAN_OUT) << 32 | (uint64_t)extent->depth << 1 |
	       !from->remote;
}

static struct source choose_source(const struct memory *memory, const struct remote *to,
				   uint64_t start)
{
	uint64_t nearest = UINT64_MAX, next_change = UINT64_MAX;
	struct source source = {};
	struct replica *replica;

	list_for_each(replica, &memory->replicas, in_memory) {
		const struct extent *extent = extent_at(&replica->map, start);

		next_change = min_u64(next_change, extent->end);
		if (!extent->current)
			continue;
		if (!replica_holds(replica, extent)) {
			source.loss = extent->writer && extent->writer->status < 0 ?
					      extent->writer->status :
					      STATUS_LOST;
		} else if (distance(replica, extent, to) < nearest) {
			nearest = distance(replica, extent, to);
			source.replica = replica;
			source.end = extent->end;
			source.depth = extent->depth;
		}
	}
	if (!source.replica)
		source.end = next_change;
	return source;
}

static void seed_sent(void *owner, cl_int status)
{
	struct memory *memory = owner;

	memory->seed_readers--;
	memory_drop_unused_seed(memory);
	object_put(memory->object);
}

static void send_piece(struct replica *from, struct remote *to, uint64_t id, const struct box *box)
{
	struct memory *memory = from->memory;
	struct extent *extent = extents_cut(&from->map, box->offset, box_end(box)).first;
	struct plan plan = { .remote = from->remote, .object = memory->object };
	struct task *task;

	extent->served++;
	if (!from->remote) {
		memory->seed_readers++;
		object_get(memory->object);
		host_send(to, id, memory->seed, box, seed_sent, memory);
		return;
	}
	remotes_introduce(from->remote, to);
	plan_need(&plan, extent->writer);
	task = task_issue_move(&plan, TASK_SEND, id,
			       &(struct task_move){ to->id, memory->object->id, *box });
	extent_add_reader(extent, task);
	task_put(task);
}

static void fetch_piece(struct replica *target, const struct source *source, const struct box *box,
			const struct plan *user)
{
	struct object *object = target->memory->object;
	struct remote *from = source->replica->remote;
	struct plan plan = { .remote = target->remote, .object = object, .cause = user->cause };
	struct extent_run run = extents_cut(&target->map, box->offset, box_end(box));
	struct task_move move = { from ? from->id : PEER_APPLICATION, object->id, *box };
	uint64_t id = runtime_new_id();
	struct task *task;

	/* Right ahead of its user, a small seed spares the worker a wait for the GPU. */
	if (!from && target->remote->device->desc.type != SNUCL_DEVICE_CPU)
		plan.queue = user->command->queue->object->id;
	send_piece(source->replica, target->remote, id, box);
	for (struct extent *extent = run.first; extent < run.end; extent++)
		extent_follow_users(extent, &plan);
	task = task_issue_move(&plan, TASK_RECEIVE, id, &move);
	for (struct extent *extent = run.first; extent < run.end; extent++)
		extent_set_writer(extent, task, source->depth + 1);
	task_put(task);
}

/* The end of the run of bytes from @start that the replica lacks. */
static uint64_t end_of_gap(const struct replica *replica, uint64_t start, uint64_t end)
{
	struct extent_run run = extents_over(&replica->map, start, end);

	for (struct extent *extent = run.first; extent < run.end; extent++)
		if (replica_holds(replica, extent))
			return extent->start;
	return end;
}

void replica_fetch(struct replica *replica, uint64_t start, uint64_t end, struct plan *plan)
{
	while (start < end && !plan->status && !replica->remote->lost) {
		const struct extent *own = extent_at(&replica->map, start);
		struct source source;
		struct box piece;
		uint64_t limit;

		if (replica_holds(replica, own)) {
			start = own->end;
			continue;
		}
		source = choose_source(replica->memory, replica->remote, start);
		if (!source.replica) {
			plan->status = source.loss;
			start = source.end;
			continue;
		}
		limit = min_u64(min_u64(end, source.end), start + MAX_TRANSFER_SIZE);
		piece = box_part(&replica->memory->shape, start,
				 end_of_gap(replica, start, limit) - start);
		fetch_piece(replica, &source, &piece, plan);
		start += box_size(&piece);
	}
}

bool memory_can_pass(const struct access *from, const struct remote *remote, enum passage passage)
{
	struct replica *replica;
	struct source source;

	list_for_each(replica, &from->memory->replicas, in_memory)
		if (replica->remote == remote)
			return false;
	for (uint64_t at = from->box.offset; at < box_end(&from->box); at = source.end) {
		source = choose_source(from->memory, remote, at);
		if (!source.replica ||
		    (passage == PASS_FIRST_TIME &&
		     (source.depth || extent_at(&source.replica->map, at)->served)))
			return false;
	}
	return true;
}

struct task *memory_pass(const struct access *from, const struct access *to, uint64_t done,
			 struct plan *plan)
{
	uint64_t start = from->box.offset + done, id = runtime_new_id();
	struct source source = choose_source(from->memory, plan->remote, start);
	uint64_t size =
		min_u64(min_u64(source.end, box_end(&from->box)) - start, MAX_TRANSFER_SIZE);
	struct access piece = { to->memory, ACCESS_WRITE,
				box_of_range(to->box.offset + done, size) };
	struct box sent = box_of_range(start, size);
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): memory_can_pass() found it */
	struct remote *holder = source.replica->remote;
	struct task *task;

	send_piece(source.replica, plan->remote, id, &sent);
	access_prepare(&piece, plan);
	task = task_issue_move(plan, TASK_RECEIVE, id,
			       &(struct task_move){ holder ? holder->id : PEER_APPLICATION,
						    to->memory->object->id, piece.box });
	task->sequence = 0;
	access_commit(&piece, plan->remote, task);
	return task;
}

struct remote *memory_holder(const struct memory *memory, uint64_t offset)
{
	struct replica *replica, *nearest = NULL;

	list_for_each(replica, &memory->replicas, in_memory) {
		const struct extent *extent = extent_at(&replica->map, offset);

		if (replica->remote && replica_holds(replica, extent) &&
		    (!nearest || !extent->depth))
			nearest = replica;
	}
	return nearest ? nearest->remote : NULL;
}
