/* SPDX-License-Identifier: MIT */
/* One command on its way to being tasks. */
#ifndef SNUCL_RUNTIME_PLAN_PLACEMENT_H
#define SNUCL_RUNTIME_PLAN_PLACEMENT_H

#include "runtime/graph/command.h"
#include "runtime/memory/fetch.h"
#include "runtime/plan/planner.h"

struct division;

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

/* Between these two, all tasks of the command are issued, or all of its sample. */
void placement_begin(struct placement *placement, struct command *command);
void placement_end(struct placement *placement, bool urgent);
/* What every part on @worker waits for. It holds until a part is next made. */
struct draft *placement_gate(struct placement *placement, struct holder *worker);

/*
 * A part is made in steps, so that other tasks can come between them. The first fetches
 * what it reads, and may widen the accesses; with @exact_writes, only those that read.
 */
struct draft part_fetch(struct placement *placement, struct holder *worker, struct access *accesses,
			size_t count, bool exact_writes);
void part_order(struct draft *draft, const struct access *accesses, size_t count);
/* The placement holds the task. */
struct task *part_issue(struct placement *placement, struct draft *draft,
			const struct access *accesses, size_t count, const struct action *action);
/* The first two steps, and all three. */
struct draft part_prepare(struct placement *placement, struct holder *worker,
			  struct access *accesses, size_t count);
struct task *part_run(struct placement *placement, struct holder *worker, struct access *accesses,
		      size_t count, const struct action *action);
/* Between two ranges of buffers, whatever their modes. The task holds the target. */
void part_copy(struct placement *placement, struct holder *worker, const struct access *from,
	       const struct access *to);
/* Adds a pending task that was issued by other means, and takes over the reference. */
void part_adopt(struct placement *placement, struct task *task);

/* The operation as one task. */
struct task *place_whole(struct placement *placement, struct holder *worker, enum action_type type);

/* place_launch.c and place_parts.c: launches on a joined device. */
enum readiness launch_readiness(struct command *command);
void place_launch(struct placement *placement);
void place_parts(struct placement *placement, const struct division *division);

/* place_moves.c: the operations that move bytes, or make them where they will be wanted. */
void place_read(struct placement *placement);
void place_write(struct placement *placement);
void place_fill(struct placement *placement);
void place_copy(struct placement *placement);
void place_map(struct placement *placement);
void place_unmap(struct placement *placement);

#endif
