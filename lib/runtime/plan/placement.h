/* SPDX-License-Identifier: MIT */
/* One command on its way to being tasks. */
#ifndef SNUCL_RUNTIME_PLAN_PLACEMENT_H
#define SNUCL_RUNTIME_PLAN_PLACEMENT_H

#include "runtime/graph/command.h"
#include "runtime/memory/fetch.h"
#include "runtime/plan/planner.h"

/* The command's share of one worker. */
struct station {
	struct holder *worker;
	/* If @gated: what its queue and its wait list put before it there. */
	struct draft gate;
	bool gated;
	/* Its tasks there, each held, and whether some have not passed the gate. */
	struct task_list parts;
	bool has_ungated;
};

struct placement {
	struct command *command;
	const struct operation *operation;
	struct device *device;
	struct planner *planner;
	struct fetcher fetcher;
	/* A failure that is known already, and that no part carries. */
	int status;
	uint64_t bytes_moved;
	vector(struct station) stations;
};

/*
 * A part is made in two steps, so that the other end of a transfer can come
 * between them. The first fetches what it reads, and may widen the accesses.
 */
struct draft part_prepare(struct placement *placement, struct holder *worker,
			  struct access *accesses, size_t count);
void part_issue(struct placement *placement, struct draft *draft, const struct access *accesses,
		size_t count, const struct action *action);
void part_run(struct placement *placement, struct holder *worker, struct access *accesses,
	      size_t count, const struct action *action);
/* Adds a pending task that was issued by other means, and takes over the reference. */
void part_adopt(struct placement *placement, struct task *task);

/* place_moves.c: the operations that take bytes from one holder to another. */
void place_read(struct placement *placement);
void place_write(struct placement *placement);
void place_map(struct placement *placement);
void place_unmap(struct placement *placement);
/* False if the copy's source must first be fetched to @worker. */
bool place_passing_copy(struct placement *placement, struct holder *worker);

#endif
