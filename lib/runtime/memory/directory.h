/* SPDX-License-Identifier: MIT */
/*
 * A root's directory says which holders have the newest value of which bytes,
 * as it will be once every task issued so far has succeeded.
 */
#ifndef SNUCL_RUNTIME_MEMORY_DIRECTORY_H
#define SNUCL_RUNTIME_MEMORY_DIRECTORY_H

#include "runtime/memory/memory.h"

/*
 * For each task: admit, fetch for and order each of its accesses, issue it,
 * commit each, and tidy each.
 */

/* Widens an access that would cost too much to track exactly. A write then keeps the gaps. */
void directory_admit(struct access *access);
/* Adds to @draft what must come before it on its holder. */
void directory_order(const struct access *access, struct draft *draft);
/* A write of the host's has no @task: it is done. */
void directory_commit(const struct access *access, struct holder *holder, struct task *task);
void directory_tidy(const struct access *access);
void directory_tidy_all(const struct access *accesses, size_t count);

/* If all in @box is safe elsewhere and no task uses it there, @holder gives it up. */
bool directory_release(struct memory *memory, const struct box *box, struct holder *holder);
/* The program may have changed the host's copy of @box, so others' count wherever there are any. */
void directory_distrust_host(struct memory *memory, const struct box *box);

uint64_t directory_bytes_held(struct memory *memory, const struct box *box,
			      const struct holder *holder);

/* How many bytes a holder has, and how many of those another has too. */
struct holding {
	uint64_t held, shared;
	/* Some are lost, or wait for their author's failure to be reported. */
	bool is_damaged;
	/* Some of those that it holds are still on their way. */
	bool is_coming;
};

struct holding directory_holding(struct memory *memory, const struct box *box,
				 const struct holder *holder);

/* In rising order of trouble. */
enum host_standing {
	/* It has all that was ever written. */
	HOST_HOLDS,
	HOST_LACKS,
	/* Some bytes are on their way to it, if only outdated ones. */
	HOST_RECEIVES,
};

enum host_standing directory_host_standing(struct memory *memory, const struct box *box);

/* Written bytes that a holder lacks, and those of them that no worker has, or only the lead. */
struct want {
	uint64_t missing, from_host, from_lead;
};

/* Adds to @want. */
void directory_count_want(const struct access *access, const struct holder *holder,
			  const struct holder *lead, struct want *want);
/* Adds to each holder's votes about as many as it has of these bytes. */
void directory_vote(const struct access *access);
/* The worker that has the byte at @offset at first hand, or another that has it, or NULL. */
struct holder *directory_worker_at(struct memory *memory, uint64_t offset);

/* undo.c: wherever the forgiven @task is still the author, the old value comes back. */
void directory_undo(struct memory *memory, struct task *task);

#endif
