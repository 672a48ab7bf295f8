/* SPDX-License-Identifier: MIT */
/* A program on its way from source to IR that is ready for analysis. */
#ifndef SNUCLC_PROGRAM_H
#define SNUCLC_PROGRAM_H

#include <llvm-c/Core.h>

#include "runtime/analysis_format.h"
#include "runtime/bundle_options.h"
#include "support.h"

/* After inlining. */
#define KERNEL_MAX_INSTRUCTIONS 400000

struct program {
	struct bundle bundle;
	struct analysis_target target;
	/* Set for a person to read: the source's name, and IR with line numbers. */
	const char *path;
	/* Why nothing is known of the program. */
	const char *refusal;
};

/* As given with -cl-std, times 100; 0 leaves the choice to the driver. */
unsigned int program_language_version(const struct program *program);
/* NULL, with a refusal, if the program does not compile or depends on what we cannot know. */
LLVMModuleRef program_compile(struct program *program);
/* Inlines calls and turns variables into values, with no pass that exploits undefined behaviour. */
void module_flatten(LLVMModuleRef module);

#endif
