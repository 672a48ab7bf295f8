/* SPDX-License-Identifier: MIT */
/*
 * The planner turns commands into tasks. Tasks are ordered by the bytes that
 * they use, in the order of placement, and by wait lists. So the result is
 * right however the workers of a device share a command.
 */
#ifndef SNUCL_RUNTIME_PLAN_PLANNER_H
#define SNUCL_RUNTIME_PLAN_PLANNER_H

#include "runtime/memory/memory.h"
#include "runtime/plan/settings.h"

/* What fine-grained shared memory adds to a command; see shared/twin.h and shared/refresh.h. */
struct sharing_ops {
	/* Before it is placed. False if it has got parts that must end first. */
	bool (*publish)(struct command *command);
	void (*note_writes)(const struct command *command);
};

struct planner {
	struct holder *host;
	/* Which of the host's tasks use which addresses of this process. */
	struct byte_map addresses;
	struct list ready_host_tasks;
	bool starting_host_tasks;
	struct host_cache cache;
	struct split_settings split;

	/* Commands to look at again. A list, since chains are too long for recursion. */
	struct list worklist;
	bool working;
	/* A command is half placed, so nothing else may change a directory. */
	bool placing;
	/* NULL until there is such memory. */
	const struct sharing_ops *sharing;
	/* NULL for one that is lost or gone. */
	struct holder *(*find_worker)(uint32_t id);
	/* If set: the time on that clock, in nanoseconds. */
	uint64_t (*clock)(clockid_t clock);
	/* If set, called while the command still has its operation. */
	void (*on_launch_ended)(const struct command *command);
};

static inline uint64_t planner_time(const struct planner *planner, clockid_t clock)
{
	return planner->clock ? planner->clock(clock) : 0;
}

/* @block_size, a multiple of the page size, and @cache_limit are those of struct host_cache. */
void planner_init(struct planner *planner, struct holder *host, uint64_t block_size,
		  uint64_t cache_limit);
void planner_destroy(struct planner *planner);

enum readiness {
	READY,
	/* It has parts, and should be asked again when they have ended. */
	WAITS_FOR_PARTS,
	/* It should be asked again when a launch of its queue has ended. */
	WAITS_FOR_QUEUE,
};

/* For a command whose edges let it be placed. Any wait ends without a call of the program's. */
enum readiness planner_readiness(struct command *command);
/* Issues the command's tasks, and sets its ends. If @urgent, they leave at once. */
void planner_place(struct command *command, bool urgent);
/* The command has ended, and nobody has been told yet. */
void planner_retire(struct command *command);

#endif
