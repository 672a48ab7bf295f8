/* SPDX-License-Identifier: MIT */
/*
 * What is known of a set of bytes: who has their newest value, and which tasks
 * use them. Records are shared, and copied before they are changed. NULL is the
 * record of bytes that were never written and are not in use.
 */
#ifndef SNUCL_RUNTIME_MEMORY_RECORD_H
#define SNUCL_RUNTIME_MEMORY_RECORD_H

#include "runtime/plan/task.h"

/* A holder's copy of the newest value, or a task's use of whatever the holder has. */
struct claim {
	struct holder *holder;
	/* Held. For a copy: the task that writes it, unless that is known to have succeeded. */
	struct task *task;
	bool is_copy;
	/* How many copies lie between this one and the first, and how many were made from it. */
	uint16_t depth, served;
};

struct record {
	unsigned int references;
	/* They have a value. With no copy, it is lost. */
	bool written;
	/* Held: the task that computes that value, unless it is known to have succeeded. */
	struct task *author;
	/* Held: until this task has started, the host's outdated copy may be needed again. */
	struct task *supplanter;
	unsigned int count, capacity;
	struct claim claims[];
};

#define record_for_each(claim, record)                     \
	for ((claim) = (record) ? (record)->claims : NULL; \
	     (claim) && (claim) < (record)->claims + (record)->count; (claim)++)

static inline struct record *record_get(struct record *record)
{
	if (record)
		record->references++;
	return record;
}

void record_put(struct record *record);
/* Makes *@place a record that nobody shares, with room for @more claims. */
struct record *record_edit(struct record **place, unsigned int more);
/* Forgets what no longer matters. That is true for all who share it, so it is not copied. */
void record_settle(struct record **place);
bool records_equal(const struct record *a, const struct record *b);

/* Whether the claim is a copy that is there, or will be if nothing fails. */
static inline bool claim_holds(const struct claim *claim)
{
	return claim->is_copy && !task_has_failed(claim->task) && !claim->holder->lost;
}

/* NULL unless @holder holds the bytes. */
struct claim *record_copy_at(struct record *record, const struct holder *holder);
/* Whether a holder other than @holder has them for certain. */
bool record_is_safe_without(struct record *record, const struct holder *holder);
/* For bytes that nobody holds: why not, or 0 if they were never written. */
int record_loss(const struct record *record);

/* Makes @draft wait until no other task uses the bytes on its holder. */
void record_follow(struct record *record, struct draft *draft);
/* These take references to the tasks. For the first two, the record must have room. */
void record_add_claim(struct record *record, const struct claim *claim);
/* Adds the pending tasks of @old as users, except those on @holder. */
void record_keep_users(struct record *record, struct record *old, const struct holder *holder);
/* Returns whether its holder's users have become so many that they should be joined. */
bool record_add_user(struct record **place, struct task *task);
bool record_is_crowded(struct record *record, const struct holder *holder);
/* Each drops the claims of @holder: all of them, or its users alone. */
void record_drop_holder(struct record *record, const struct holder *holder);
void record_drop_users(struct record *record, const struct holder *holder);

#endif
