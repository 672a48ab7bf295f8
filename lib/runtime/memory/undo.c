// SPDX-License-Identifier: MIT
/*
 * A task that never started has changed no byte, and neither has any transfer
 * of its results, which failed with it. So whoever had the old value still has
 * it, unless that storage was given up meanwhile.
 */
#include "runtime/memory/directory.h"
#include "runtime/memory/record.h"
#include "runtime/plan/planner.h"

struct undoing {
	struct memory *memory;
	const struct task *task;
	const struct change *change;
};

/* A worker that fails this test may have been freed. */
static bool has_kept(const struct undoing *undoing, const struct holder *holder)
{
	const struct memory *memory = undoing->memory;

	if (holder == memory->planner->host)
		return memory->host.trusted_since < undoing->change->moment;
	return replica_exists_since(memory, holder, undoing->change->moment);
}

static void restore(void *context, const struct cell *cell)
{
	const struct undoing *undoing = context;
	struct record *failed = *cell->record, *before = undoing->change->before, *new = NULL;
	struct claim *claim;

	if (!failed || failed->author != undoing->task)
		return;
	record_edit(&new, failed->count + (before ? before->count : 0));
	record_keep_users(new, failed, NULL);
	record_for_each(claim, before)
		if (claim->is_copy && has_kept(undoing, claim->holder))
			record_add_claim(new, claim);
	if (before) {
		new->written = before->written;
		new->author = task_get(before->author);
		new->supplanter = task_get(before->supplanter);
	}
	record_put(failed);
	*cell->record = new;
}

void directory_undo(struct memory *memory, struct task *task)
{
	struct undoing undoing = { memory, .task = task };

	vector_for_each(undoing.change, &task->changes)
		if (undoing.change->memory_id == memory->object->id)
			byte_map_visit(&memory->directory, &undoing.change->box, restore, &undoing);
}
