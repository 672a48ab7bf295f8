/* SPDX-License-Identifier: MIT */
/* A program that a driver will compile, on its way to IR that is ready for analysis. */
#ifndef SNUCLC_PROGRAM_H
#define SNUCLC_PROGRAM_H

#include <llvm-c/Core.h>
#include <stdio.h>

#include "program/analysis/format.h"
#include "program/bundle/options.h"
#include "support.h"

struct program {
	struct bundle bundle;
	struct analysis_target target;
	/* The driver's answer to the survey (program/survey.h); empty if none was asked. */
	const char *report;
	/* The source's name for a person to read, if it has one. */
	const char *path;
	/* Why nothing is known of the program. */
	const char *refusal;
};

/* program.c: for a typical device. @options end with NULL. */
struct program program_from_file(const char *path, const char *const *options);
/* Fails if nothing is known. */
void program_explain(const char *path, const char *const *options);

/* frontend.c */
/* Empty, with a refusal, if the program does not compile or depends on what we cannot know. */
struct slice program_compile(struct program *program);
/* For code that clang will make with the further options in @words: takes its report. */
bool program_survey_clang(struct program *program, const char *const *words);

/* result.c: what the library gets. @explanation may be NULL. */
struct slice result_of_module(LLVMModuleRef module, FILE *explanation);
struct slice result_of_refusal(const char *cause);
struct slice result_of_program(struct program *program);

#endif
