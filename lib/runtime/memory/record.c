// SPDX-License-Identifier: MIT
#include "runtime/memory/record.h"

/* For each holder. This bounds what a record costs to copy, and a writer to order. */
#define MAX_USERS 32

static size_t size_for(unsigned int capacity)
{
	return sizeof(struct record) + capacity * sizeof(struct claim);
}

void record_put(struct record *record)
{
	struct claim *claim;

	if (!record || --record->references)
		return;
	record_for_each(claim, record)
		task_put(claim->task);
	task_put(record->author);
	task_put(record->supplanter);
	pool_give(record, size_for(record->capacity));
}

void record_add_claim(struct record *record, const struct claim *claim)
{
	assert_rule(record->references == 1 && record->count < record->capacity);
	task_get(claim->task);
	record->claims[record->count++] = *claim;
}

void record_keep_users(struct record *record, struct record *old, const struct holder *holder)
{
	struct claim *claim;

	record_for_each(claim, old)
		if (claim->holder != holder && task_is_pending(claim->task))
			record_add_claim(record,
					 &(struct claim){ claim->holder, .task = claim->task });
}

struct record *record_edit(struct record **place, unsigned int more)
{
	struct record *old = *place, *new;
	unsigned int capacity = (old ? old->count : 0) + more;
	struct claim *claim;

	if (old && old->references == 1 && capacity <= old->capacity)
		return old;
	capacity += capacity / 2;
	new = pool_take(size_for(capacity));
	*new = (struct record){ .references = 1, .capacity = capacity };
	if (old) {
		new->written = old->written;
		new->author = task_get(old->author);
		new->supplanter = task_get(old->supplanter);
	}
	record_for_each(claim, old)
		record_add_claim(new, claim);
	record_put(old);
	return *place = new;
}

static void forget(struct task **task)
{
	task_put(*task);
	*task = NULL;
}

static void keep_claims(struct record *record,
			bool (*keeps)(const struct claim *claim, const void *context),
			const void *context)
{
	struct claim *claim, *kept = record->claims;

	record_for_each(claim, record) {
		if (keeps(claim, context))
			*kept++ = *claim;
		else
			task_put(claim->task);
	}
	record->count = kept - record->claims;
}

static bool matters(const struct claim *claim, const void *unused)
{
	return task_is_pending(claim->task) || claim_holds(claim);
}

void record_settle(struct record **place)
{
	struct record *record = *place;
	struct claim *claim;

	if (!record)
		return;
	keep_claims(record, matters, NULL);
	record_for_each(claim, record)
		if (!task_is_pending(claim->task))
			forget(&claim->task);
	/* A failed author stays, as the reason why the bytes are lost. */
	if (!task_is_pending(record->author) &&
	    !(record->written && task_has_failed(record->author)))
		forget(&record->author);
	if (record->supplanter &&
	    (!record->author || (!task_is_pending(record->supplanter) &&
				 !status_is_unstarted(record->supplanter->status))))
		forget(&record->supplanter);
	if (!record->written && !record->author && !record->count) {
		record_put(record);
		*place = NULL;
	}
}

static bool claims_equal(const struct claim *a, const struct claim *b)
{
	return a->holder == b->holder && a->task == b->task && a->is_copy == b->is_copy &&
	       a->depth == b->depth && a->served == b->served;
}

/* Of records with as many claims. Most stand in the same order. */
static bool has_claims_of(const struct record *a, const struct record *b)
{
	for (unsigned int i = 0; i < b->count; i++) {
		unsigned int step = 0;

		while (step < a->count &&
		       !claims_equal(&a->claims[(i + step) % a->count], &b->claims[i]))
			step++;
		if (step == a->count)
			return false;
	}
	return true;
}

bool records_equal(const struct record *a, const struct record *b)
{
	if (a == b)
		return true;
	return a && b && a->count == b->count && a->written == b->written &&
	       a->author == b->author && a->supplanter == b->supplanter && has_claims_of(a, b) &&
	       has_claims_of(b, a);
}

struct claim *record_copy_at(struct record *record, const struct holder *holder)
{
	struct claim *claim;

	record_for_each(claim, record)
		if (claim->holder == holder && claim_holds(claim))
			return claim;
	return NULL;
}

bool record_is_safe_without(struct record *record, const struct holder *holder)
{
	struct claim *claim;

	record_for_each(claim, record)
		if (claim->holder != holder && claim_holds(claim) && !task_is_pending(claim->task))
			return true;
	return false;
}

int record_loss(const struct record *record)
{
	if (!record || !record->written)
		return 0;
	return task_has_failed(record->author) ? record->author->status : STATUS_LOST;
}

void record_follow(struct record *record, struct draft *draft)
{
	struct claim *claim;

	record_for_each(claim, record)
		if (claim->holder == draft->holder)
			draft_depend(draft, claim->task, DEPENDS_ORDER);
}

static bool is_not_covered_by(const struct claim *claim, const void *context)
{
	const struct task *task = context;

	if (claim->is_copy)
		return true;
	if (!task_is_pending(claim->task) || claim->task == task)
		return false;
	return claim->holder != task->holder || !task->sequence ||
	       claim->task->sequence != task->sequence || claim->task->serial == task->serial;
}

bool record_add_user(struct record **place, struct task *task)
{
	struct record *record = record_edit(place, 1);

	keep_claims(record, is_not_covered_by, task);
	record_add_claim(record, &(struct claim){ task->holder, .task = task });
	return record_is_crowded(record, task->holder);
}

bool record_is_crowded(struct record *record, const struct holder *holder)
{
	unsigned int users = 0;
	struct claim *claim;

	if (record && record->count > MAX_USERS)
		record_for_each(claim, record)
			users += claim->holder == holder && !claim->is_copy;
	return users > MAX_USERS;
}

static bool is_of_another(const struct claim *claim, const void *holder)
{
	return claim->holder != holder;
}

static bool is_copy_or_of_another(const struct claim *claim, const void *holder)
{
	return claim->is_copy || claim->holder != holder;
}

void record_drop_holder(struct record *record, const struct holder *holder)
{
	keep_claims(record, is_of_another, holder);
}

void record_drop_users(struct record *record, const struct holder *holder)
{
	keep_claims(record, is_copy_or_of_another, holder);
}
