/* SPDX-License-Identifier: MIT */
/* Kernels that a joined device of fake workers can split. They stand in for the analysis too. */
#ifndef SNUCL_TESTS_PLANNER_RECIPES_H
#define SNUCL_TESTS_PLANNER_RECIPES_H

#include "runtime/plan/history.h"

enum recipe_argument {
	RECIPE_IN,
	RECIPE_OUT,
	RECIPE_VALUE,
	RECIPE_ARGUMENTS
};

enum recipe_kind {
	/* Each group makes its run of bytes from the same run of the input and its two neighbours. */
	STENCIL,
	/* The same, but only the groups from the middle on do anything. */
	LATE_STENCIL,
	/* Each makes one column from bytes anywhere in the input. */
	COLUMNS,
	/* Each makes its run but for the first and last byte; or only those two. */
	INTERIORS,
	FACES,
	/* Each changes some bytes of its run, but is predicted to reach into its neighbours'. */
	WINDOWS,
	/* Each changes some bytes that no other does, anywhere. */
	SCATTER,
	/* Each adds to 32-bit counters anywhere. */
	HISTOGRAM,
	RECIPE_KINDS
};

/* Both buffers have @groups times @width bytes, and @width is a multiple of 4. */
struct recipe {
	uint64_t kind, groups, width;
	/* A group's work grows with its index, from nothing to twice the mean. */
	uint64_t is_uneven;
};

/* It has a kernel of each kind. */
struct program_history *recipes_create(void);
const struct operation *recipe_launch(struct program_history *program, const struct recipe *recipe,
				      struct memory *in, struct memory *out);

static inline const struct recipe *recipe_of(const struct launch *launch)
{
	return launch->arguments[RECIPE_VALUE].value;
}

/* Where the fake workers count the groups that they have run of it. */
uint64_t *recipe_groups_run(const struct launch *launch);
void recipe_run(const struct recipe *recipe, uint64_t first, uint64_t count, const uint8_t *in,
		uint8_t *out);
/* In mean groups. */
double recipe_work(const struct recipe *recipe, uint64_t first, uint64_t count);

#endif
