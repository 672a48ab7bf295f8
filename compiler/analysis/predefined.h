/* SPDX-License-Identifier: MIT */
/* Gives the names that a program uses the meanings that its driver has reported for them. */
#ifndef SNUCLC_PREDEFINED_H
#define SNUCLC_PREDEFINED_H

#include <stdio.h>

#include "program.h"
#include "program/survey.h"

#define PASTED_NAME "pasting makes this name, so the driver was not asked for it"

/* What to compile ahead of the program. */
struct slice predefined_prelude(const struct program *program, const struct names *names);
/* A pragma for each of clang's own @definitions that only pasting could reach, to make that fail. */
struct slice predefined_traps(const struct names *names, struct slice definitions);
/* The rest of the report's first line that begins with @start, or NULL. */
const char *report_find(const struct program *program, const char *start);
/* With no report: names the macros on which the result rests, and that a driver may have. */
void predefined_explain(const struct program *program, FILE *out);

#endif
