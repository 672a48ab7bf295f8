// SPDX-License-Identifier: MIT
#include "runtime/memory/directory.h"

#include "runtime/memory/record.h"
#include "runtime/plan/planner.h"

/* One access by one task. */
struct use {
	const struct access *access;
	struct holder *holder;
	struct draft *draft;
	struct task *task;
	uint64_t moment;
	bool crowded;
};

void directory_admit(struct access *access)
{
	if (byte_map_suits(&access->memory->directory, &access->box))
		return;
	access->box = box_span(&access->box);
	access->mode |= ACCESS_READ;
}

static void order_cell(void *context, const struct cell *cell)
{
	const struct use *use = context;
	struct claim *claim;

	if (use->access->mode & ACCESS_READ)
		record_for_each(claim, *cell->record)
			if (claim->is_copy && claim->holder == use->draft->holder)
				draft_depend(use->draft, claim->task, DEPENDS_INPUT);
	if (use->access->mode & (ACCESS_WRITE | ACCESS_SPOIL))
		record_follow(*cell->record, use->draft);
}

void directory_order(const struct access *access, struct draft *draft)
{
	byte_map_visit(&access->memory->directory, &access->box, order_cell,
		       &(struct use){ access, .draft = draft });
}

static void commit_read(void *context, const struct cell *cell)
{
	struct use *use = context;

	if (!*cell->record || (*cell->record)->author != use->task)
		use->crowded |= record_add_user(cell->record, use->task);
}

static struct task *supplanter_after(struct record *old, const struct use *use)
{
	struct task *earlier = old ? old->supplanter : NULL;

	if (record_copy_at(old, use->holder->planner->host))
		return use->task;
	if (earlier && status_is_unstarted(earlier->status))
		return use->task;
	return task_is_pending(earlier) ? earlier : NULL;
}

static void note_changes(const struct use *use, const struct cell *cell, bool frees_host)
{
	struct memory *memory = use->access->memory;

	if (!task_is_pending(use->task) && !status_is_unstarted(use->task->status))
		return;
	for (unsigned int i = 0; i < cell->box_count; i++)
		pooled_push(&use->task->changes,
			    (struct change){ memory, memory->object->id, use->moment,
					     cell->boxes[i], record_get(*cell->record),
					     frees_host });
}

/* The task has followed all users on its own holder, so it stands for them from now on. */
static void commit_write(void *context, const struct cell *cell)
{
	struct record *old = *cell->record, *new = NULL;
	const struct use *use = context;

	if (old && use->task && old->author == use->task)
		return;
	record_edit(&new, (old ? old->count : 0) + 1);
	record_add_claim(new, &(struct claim){ use->holder, use->task, .is_copy = true });
	record_keep_users(new, old, use->holder);
	new->written = true;
	if (use->task) {
		new->author = task_get(use->task);
		new->supplanter = task_get(supplanter_after(old, use));
		note_changes(use, cell, new->supplanter);
	}
	record_put(old);
	*cell->record = new;
}

void directory_commit(const struct access *access, struct holder *holder, struct task *task)
{
	struct use use = { access, holder, .task = task, .moment = runtime_new_id() };
	struct byte_map *directory = &access->memory->directory;

	if (access->mode & ACCESS_WRITE)
		byte_map_visit(directory, &access->box, commit_write, &use);
	else if (task_is_pending(task) && !holder_is_host(holder))
		byte_map_visit(directory, &access->box, commit_read, &use);
	if (use.crowded)
		byte_map_join_users(directory, &access->box, holder);
}

void directory_tidy(const struct access *access)
{
	byte_map_tidy(&access->memory->directory, &access->box);
}

/* Tidying walks a box's whole span, and a stencil's boxes have nearly the same. */
void directory_tidy_all(const struct access *accesses, size_t count)
{
	for (size_t first = 0, next; first < count; first = next) {
		struct memory *memory = accesses[first].memory;
		uint64_t start = accesses[first].box.offset, end = box_end(&accesses[first].box);
		struct box span;

		next = first + 1;
		if (!accesses[first].mode)
			continue;
		for (; next < count && accesses[next].memory == memory &&
		       accesses[next].box.offset < end && start < box_end(&accesses[next].box);
		     next++) {
			start = min_u64(start, accesses[next].box.offset);
			end = max_u64(end, box_end(&accesses[next].box));
		}
		span = box_of_range(start, end - start);
		byte_map_tidy(&memory->directory, &span);
	}
}

/* One holder's part in some bytes. */
struct stake {
	const struct holder *holder;
	bool needed;
	uint64_t bytes;
};

static void examine(struct memory *memory, const struct box *box, cell_visitor visit, void *context)
{
	byte_map_visit(&memory->directory, box, visit, context);
	byte_map_tidy(&memory->directory, box);
}

/* Where a rough answer will do. */
static void examine_roughly(const struct access *access, cell_visitor visit, void *context)
{
	struct access admitted = *access;

	directory_admit(&admitted);
	examine(access->memory, &admitted.box, visit, context);
}

static void check_needed(void *context, const struct cell *cell)
{
	struct stake *stake = context;
	struct record *record;
	struct claim *claim;

	record_settle(cell->record);
	record = *cell->record;
	record_for_each(claim, record)
		if (claim->holder == stake->holder)
			stake->needed |=
				claim->task || !record_is_safe_without(record, stake->holder);
	stake->needed |= record && record->supplanter && holder_is_host(stake->holder);
}

static void drop_if_held_elsewhere(void *context, const struct cell *cell)
{
	const struct stake *stake = context;
	struct claim *claim;

	record_for_each(claim, *cell->record) {
		if (claim->holder != stake->holder && claim_holds(claim)) {
			record_drop_holder(record_edit(cell->record, 0), stake->holder);
			return;
		}
	}
}

bool directory_release(struct memory *memory, const struct box *box, struct holder *holder)
{
	struct stake stake = { .holder = holder };

	examine(memory, box, check_needed, &stake);
	if (!stake.needed)
		examine(memory, box, drop_if_held_elsewhere, &stake);
	return !stake.needed;
}

void directory_distrust_host(struct memory *memory, const struct box *box)
{
	examine(memory, box, drop_if_held_elsewhere,
		&(struct stake){ .holder = memory->planner->host });
}

static void count_held(void *context, const struct cell *cell)
{
	struct stake *stake = context;

	if (record_copy_at(*cell->record, stake->holder))
		stake->bytes += cell_size(cell);
}

uint64_t directory_bytes_held(struct memory *memory, const struct box *box,
			      const struct holder *holder)
{
	struct stake stake = { .holder = holder };

	examine_roughly(&(struct access){ memory, .box = *box }, count_held, &stake);
	return stake.bytes;
}

struct survey {
	const struct holder *holder;
	struct holding holding;
};

static void survey_cell(void *context, const struct cell *cell)
{
	struct survey *survey = context;
	struct record *record = *cell->record;
	unsigned int copies = 0;
	struct claim *claim;

	record_for_each(claim, record)
		copies += claim_holds(claim);
	survey->holding.is_damaged |=
		record && ((record->written && !copies) || task_has_failed(record->author));
	claim = record_copy_at(record, survey->holder);
	if (!claim)
		return;
	survey->holding.is_coming |= task_is_pending(claim->task);
	survey->holding.held += cell_size(cell);
	survey->holding.shared += copies > 1 ? cell_size(cell) : 0;
}

struct holding directory_holding(struct memory *memory, const struct box *box,
				 const struct holder *holder)
{
	struct survey survey = { .holder = holder };

	examine(memory, box, survey_cell, &survey);
	return survey.holding;
}

struct standing {
	const struct holder *host;
	enum host_standing worst;
};

static void find_standing(void *context, const struct cell *cell)
{
	struct standing *standing = context;
	struct record *record = *cell->record;
	struct claim *claim;

	if (record && record->written && !record_copy_at(record, standing->host))
		standing->worst = max_u64(standing->worst, HOST_LACKS);
	record_for_each(claim, record)
		if (claim->holder == standing->host && task_is_pending(claim->task))
			standing->worst = HOST_RECEIVES;
}

enum host_standing directory_host_standing(struct memory *memory, const struct box *box)
{
	struct standing standing = { memory->planner->host, HOST_HOLDS };

	examine(memory, box, find_standing, &standing);
	return standing.worst;
}

struct wanting {
	const struct holder *holder, *lead;
	struct want *want;
};

static void count_want(void *context, const struct cell *cell)
{
	const struct wanting *wanting = context;
	struct record *record = *cell->record;
	bool elsewhere = false;
	struct claim *claim;
	uint64_t size;

	if (!record || !record->written || record_copy_at(record, wanting->holder))
		return;
	size = cell_size(cell);
	wanting->want->missing += size;
	record_for_each(claim, record)
		elsewhere |= claim_holds(claim) && !holder_is_host(claim->holder) &&
			     claim->holder != wanting->lead;
	if (!elsewhere)
		*(record_copy_at(record, wanting->lead) ? &wanting->want->from_lead :
							  &wanting->want->from_host) += size;
}

void directory_count_want(const struct access *access, const struct holder *holder,
			  const struct holder *lead, struct want *want)
{
	examine_roughly(access, count_want, &(struct wanting){ holder, lead, want });
}

static void vote(void *unused, const struct cell *cell)
{
	struct claim *claim;

	record_for_each(claim, *cell->record)
		if (claim_holds(claim))
			claim->holder->votes += cell_size(cell);
}

void directory_vote(const struct access *access)
{
	struct access rough = *access;

	if (access->box.slices > 1)
		rough.box = box_span(&access->box);
	examine_roughly(&rough, vote, NULL);
}

static void find_worker(void *context, const struct cell *cell)
{
	struct holder **worker = context;
	struct claim *claim;

	record_for_each(claim, *cell->record)
		if (claim_holds(claim) && !holder_is_host(claim->holder) &&
		    (!*worker || !claim->depth))
			*worker = claim->holder;
}

struct holder *directory_worker_at(struct memory *memory, uint64_t offset)
{
	struct box byte = box_of_range(offset, 1);
	struct holder *worker = NULL;

	examine(memory, &byte, find_worker, &worker);
	return worker;
}
