/* SPDX-License-Identifier: MIT */
/* A program that a driver will compile, on its way to IR that is ready for analysis. */
#ifndef SNUCLC_PROGRAM_H
#define SNUCLC_PROGRAM_H

#include <llvm-c/Core.h>
#include <stdio.h>

#include "program/analysis/format.h"
#include "program/bundle/options.h"
#include "support.h"

/* Each doubles the work. */
#define MAX_ASSUMPTIONS 2

/* Drivers differ on quotes in a -D option. */
enum quoting {
	QUOTES_REMOVED,
	SINGLE_QUOTES_KEPT,
	QUOTES_KEPT,
	QUOTING_COUNT
};

/* One way in which a driver may read the program. */
struct reading {
	enum quoting quoting;
	struct assumption {
		const char *macro;
		bool defined;
	} assumptions[MAX_ASSUMPTIONS];
	unsigned int assumption_count;
};

struct program {
	struct bundle bundle;
	struct analysis_target target;
	/* Set for a person to read: the source's name, and IR with line numbers. */
	const char *path;
	/* Why nothing is known of the program, and the driver's macro that is the cause, if any. */
	const char *refusal, *unknown_macro;
};

/* What the driver compiles is one of these. */
struct variants {
	struct slice bitcode[QUOTING_COUNT << MAX_ASSUMPTIONS];
	unsigned int count;
};

/* program.c: for a typical device. @options end with NULL. */
struct program program_from_file(const char *path, const char *const *options);

/* frontend.c */
/* As given with -cl-std, times 100; 0 leaves the choice to the driver. */
unsigned int program_language_version(const struct program *program);
const char *option_as_read(const struct build_option *option, enum quoting quoting);
/* Empty, with a refusal, if the program does not compile or depends on what we cannot know. */
struct slice program_compile(struct program *program, const struct reading *reading);

/* variants.c: none, with a refusal, unless they cover every reading. */
struct variants variants_find(struct program *program);
/* The result for the library. @explanation may be NULL. */
struct slice variants_analyze(const struct variants *variants, FILE *explanation);

#endif
