// SPDX-License-Identifier: MIT
#include "runtime/memory.h"

#include <stdlib.h>

#include "runtime/command.h"
#include "runtime/seed.h"

/* A box of more rows than this counts as the whole range that it spans. */
#define MAX_TRACKED_ROWS 1024

static struct replica *find_replica(const struct memory *memory, const struct remote *remote)
{
	struct replica *replica;

	list_for_each(replica, &memory->replicas, in_memory)
		if (replica->remote == remote)
			return replica;
	return NULL;
}

static struct replica *create_replica(struct memory *memory, struct remote *remote)
{
	struct replica *replica = must_zalloc(sizeof(*replica));

	replica->remote = remote;
	replica->memory = memory;
	extent_map_init(&replica->map, box_size(&memory->shape), !remote);
	list_append(&memory->replicas, &replica->in_memory);
	list_init(&replica->in_remote);
	if (remote)
		remote->memory_used += box_size(&memory->shape);
	return replica;
}

static void destroy_replica(struct replica *replica)
{
	if (replica->remote)
		replica->remote->memory_used -= box_size(&replica->memory->shape);
	else if (replica->memory->owns_seed)
		seed_free(replica->memory->seed, box_size(&replica->memory->shape));
	list_remove(&replica->in_memory);
	list_remove(&replica->in_remote);
	extent_map_free(&replica->map);
	free(replica);
}

void memory_init(struct memory *memory, struct object *object, const struct box *shape)
{
	*memory = (struct memory){ .object = object, .shape = *shape };
	list_init(&memory->replicas);
}

void memory_destroy(struct memory *memory)
{
	while (!list_empty(&memory->replicas))
		destroy_replica(list_pop(&memory->replicas, struct replica, in_memory));
}

void memory_set_seed(struct memory *memory, void *seed, bool owned)
{
	memory->seed = seed;
	memory->owns_seed = owned;
	create_replica(memory, NULL);
}

static bool all_alike(const struct replica *replica, uint64_t start, uint64_t end, bool current)
{
	struct extent_run run = extents_over(&replica->map, start, end);

	for (struct extent *extent = run.first; extent < run.end; extent++)
		if (extent->current != current)
			return false;
	return true;
}

void memory_drop_unused_seed(struct memory *memory)
{
	struct replica *seed;

	if (!memory->seed || memory->seed_readers)
		return;
	seed = find_replica(memory, NULL);
	if (all_alike(seed, 0, box_size(&memory->shape), false)) {
		destroy_replica(seed);
		memory->seed = NULL;
	}
}

bool memory_needs_no_read(const struct memory *memory, const struct box *box, const void *address)
{
	struct replica *replica;

	if (memory->seed && memory->seed + box->offset == address &&
	    all_alike(find_replica(memory, NULL), box->offset, box_end(box), true))
		return true;
	list_for_each(replica, &memory->replicas, in_memory)
		if (!all_alike(replica, box->offset, box_end(box), false))
			return false;
	return true;
}

static bool is_safe_elsewhere(const struct replica *replica, uint64_t start, uint64_t end)
{
	while (start < end) {
		uint64_t reached = start;
		struct replica *other;

		list_for_each(other, &replica->memory->replicas, in_memory) {
			const struct extent *extent = extent_at(&other->map, start);

			if (other != replica && replica_holds(other, extent) &&
			    (!extent->writer || !extent->writer->status))
				reached = max_u64(reached, extent->end);
		}
		if (reached == start)
			return false;
		start = reached;
	}
	return true;
}

static bool is_spare(const struct replica *replica)
{
	struct plan users = {};
	struct extent *extent;
	bool spare = true;

	bytes_for_each(extent, &replica->map.extents) {
		extent_follow_users(extent, &users);
		spare = spare && !users.follows.size &&
			(!extent->current ||
			 is_safe_elsewhere(replica, extent->start, extent->end));
	}
	plan_free(&users);
	return spare;
}

/* What still does not fit is for the driver to refuse, or to page. */
static void make_room(struct remote *remote, uint64_t command)
{
	struct replica *replica;

	list_for_each(replica, &remote->replicas, in_remote) {
		if (remote->memory_used <= remote->device->desc.memory)
			return;
		if (replica->used_by != command && is_spare(replica)) {
			link_post_id(remote_batch(remote), MSG_EVICT, replica->memory->object->id);
			destroy_replica(replica);
		}
	}
}

static struct replica *use_replica(struct memory *memory, const struct plan *plan)
{
	struct replica *replica = find_replica(memory, plan->remote);

	if (!replica) {
		object_define(memory->object, plan->remote);
		replica = create_replica(memory, plan->remote);
		make_room(plan->remote, plan->command->serial);
	}
	replica->used_by = plan->command->serial;
	list_remove(&replica->in_remote);
	list_append(&plan->remote->replicas, &replica->in_remote);
	return replica;
}

/*
 * The ranges to track for an access, as the rows of a box. Single rows pay off
 * only if the gaps are large and another worker may want them. Otherwise the
 * gaps are taken along, and a write must then keep what is in them.
 */
static struct access as_tracked(const struct access *access, const struct remote *remote)
{
	const struct box *box = &access->box;
	uint64_t span = box_end(box) - box->offset;
	struct access tracked = *access;
	struct replica *replica;

	if (!box_is_range(box)) {
		if (box->rows * box->slices <= MAX_TRACKED_ROWS && 2 * box_size(box) <= span)
			list_for_each(replica, &access->memory->replicas, in_memory)
				if (replica->remote && replica->remote != remote)
					return tracked;
		tracked.mode |= ACCESS_READ;
	}
	tracked.box = box_of_range(box->offset, span);
	return tracked;
}

static void prepare_range(struct replica *replica, uint64_t start, uint64_t end, unsigned int mode,
			  struct plan *plan)
{
	struct extent_run run;

	if (mode & ACCESS_READ)
		replica_fetch(replica, start, end, plan);
	run = extents_over(&replica->map, start, end);
	for (struct extent *extent = run.first; extent < run.end; extent++) {
		if ((mode & ACCESS_READ) && extent->current)
			plan_need(plan, extent->writer);
		if (mode & ACCESS_WRITE)
			extent_follow_users(extent, plan);
	}
}

void access_prepare(const struct access *access, struct plan *plan)
{
	struct replica *replica = use_replica(access->memory, plan);
	struct access tracked;

	if (!access->mode)
		return;
	tracked = as_tracked(access, plan->remote);
	for (uint64_t slice = 0; slice < tracked.box.slices; slice++) {
		for (uint64_t row = 0; row < tracked.box.rows; row++) {
			uint64_t start = box_row(&tracked.box, row, slice);

			prepare_range(replica, start, start + tracked.box.width, tracked.mode,
				      plan);
		}
	}
}

static void outdate(struct replica *replica, uint64_t start, uint64_t end)
{
	struct extent_run run;

	if (all_alike(replica, start, end, false))
		return;
	run = extents_cut(&replica->map, start, end);
	for (struct extent *extent = run.first; extent < run.end; extent++)
		extent->current = false;
	extents_tidy(&replica->map, start, end);
}

void memory_reseed(struct memory *memory, void *seed)
{
	struct replica *replica;

	list_for_each(replica, &memory->replicas, in_memory) {
		if (replica->remote)
			outdate(replica, 0, box_size(&memory->shape));
		else
			destroy_replica(replica);
	}
	memory_set_seed(memory, seed, false);
}

static void commit_range(struct replica *replica, uint64_t start, uint64_t end, bool writes,
			 struct task *task)
{
	struct extent_run run = extents_cut(&replica->map, start, end);
	struct replica *other;

	for (struct extent *extent = run.first; extent < run.end; extent++) {
		if (writes)
			extent_set_writer(extent, task, 0);
		else
			extent_add_reader(extent, task);
	}
	extents_tidy(&replica->map, start, end);
	if (writes)
		list_for_each(other, &replica->memory->replicas, in_memory)
			if (other != replica)
				outdate(other, start, end);
}

void access_commit(const struct access *access, struct remote *remote, struct task *task)
{
	struct replica *replica = find_replica(access->memory, remote);
	struct access tracked;

	if (!access->mode)
		return;
	tracked = as_tracked(access, remote);
	for (uint64_t slice = 0; slice < tracked.box.slices; slice++) {
		for (uint64_t row = 0; row < tracked.box.rows; row++) {
			uint64_t start = box_row(&tracked.box, row, slice);

			commit_range(replica, start, start + tracked.box.width,
				     access->mode & ACCESS_WRITE, task);
		}
	}
	memory_drop_unused_seed(access->memory);
}
