/* SPDX-License-Identifier: MIT */
/* What a kernel does, apart from where, that decides whether its groups may run on several nodes. */
#ifndef SNUCL_PROGRAM_ANALYSIS_CONDUCT_H
#define SNUCL_PROGRAM_ANALYSIS_CONDUCT_H

#include "base/combine.h"

struct kernel_analysis;

/* Something in the source, in words that follow "runs whole: ". The line is 0 if unknown. */
struct cause {
	const char *text;
	uint32_t line;
};

struct argument_conduct {
	/*
	 * For plain stores: all have this scalar width, and are aligned to it from the pointer on.
	 * For an atomic: its result is unused, and nothing else touches the argument.
	 */
	struct merger merger;
	/* If the kernel may write it and the width is 0: why. */
	struct cause unmergeable;
	/* The line of its first write, or 0. */
	uint32_t write_line;
};

struct kernel_conduct {
	/* Without a text, its groups may run apart, as far as their bytes allow. */
	struct cause obstacle;
	/* Each of these four comes with an obstacle. */
	bool prints;
	/* Its program has a variable that outlives a launch and that some kernel may write. */
	bool has_variables;
	/* It has a loop that only waits for another group. */
	bool spins;
	/* It may reach global memory in other ways than through its pointer arguments. */
	bool follows_pointers;
	/* It has no loop, and few instructions. */
	bool is_brief;
	struct argument_conduct *arguments;
};

/* NULL if @kernel is, or if the first release analysed it. */
const struct kernel_conduct *analysis_conduct(const struct kernel_analysis *kernel);

#endif
