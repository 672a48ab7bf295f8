/* SPDX-License-Identifier: MIT */
/* Applies what another member's part has changed to a range of a buffer. */
#ifndef SNUCL_WORKER_MERGE_H
#define SNUCL_WORKER_MERGE_H

#include "base/combine.h"
#include "worker/lane.h"
#include "worker/memory.h"
#include "worker/staging.h"

struct merge {
	struct merger merger;
	struct memory *memory, *twin;
	struct box range, twin_range;
	const void *theirs;
	void (*done)(struct merge *merge, cl_int status);

	/* Where only the driver reaches the two, they are read, and the result is written back. */
	struct lane *lane;
	struct staging ours, before;
	struct submission read_twin, read_ours, write_ours;
};

/* Checks what the library has sent, and holds the twin. Returns a task's status. */
cl_int merge_prepare(struct merge *merge, const struct task_merge *parameters,
		     struct memory *memory, const struct box *range, struct object_list *held);
/* @theirs must last until @done is called, which may be at once. */
void merge_start(struct merge *merge, const void *theirs,
		 void (*done)(struct merge *merge, cl_int status));

#endif
