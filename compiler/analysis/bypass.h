/* SPDX-License-Identifier: MIT */
/*
 * A build for parts replaces the id functions with macros. A program can get past those by
 * naming a function's symbol, and its IR then looks like any other: only its text tells.
 */
#ifndef SNUCLC_BYPASS_H
#define SNUCLC_BYPASS_H

#include "program/analysis/conduct.h"
#include "program/bundle/names.h"
#include "tool.h"

/* Whether the program has the words, or can paste them together. */
bool bypass_is_possible(const struct names *names);
/* Returns @bitcode, with a note if @preprocessed, the same program, may bypass the macros. */
struct slice bypass_note(struct slice bitcode, struct slice preprocessed);
/* From the notes of all that was linked into @module. Without a text if there is none. */
struct cause bypass_of(LLVMModuleRef module);

#endif
