/* SPDX-License-Identifier: MIT */
/*
 * A survey is a small program that asks a driver how it will read another. Built
 * with that program's options, its one kernel takes a buffer and the buffer's
 * size, and writes a NUL-terminated report. The report's first line is
 * sizeof(1.0). Each of the others is one of:
 *
 *   NAME (TEXT)       The driver defines the name. TEXT is NAME for a function-like macro.
 *   NAME(A,B) (TEXT)  The same, for a function-like macro whose parameters an option gives.
 *   SURVEY_VALUE NAME OCTAL
 *                     The value of a CLK_ constant, be it a macro or not.
 *   SURVEY_HAS NAME   __has_include finds a header that the bundle lacks.
 *   SURVEY_HERE FORM  For that enum include_form, the current folder comes before -I.
 *
 * No name of the program is expanded within a TEXT, since the program may redefine it.
 */
#ifndef SNUCL_PROGRAM_SURVEY_H
#define SNUCL_PROGRAM_SURVEY_H

#include "program/bundle/names.h"

#define SURVEY_VALUE "!value"
#define SURVEY_HAS "!has"
#define SURVEY_HERE "!here"
#define SURVEY_LANGUAGE "__OPENCL_C_VERSION__"

/* Returns 0, -ENOMEM or -E2BIG. Free it with bundle_destroy(). */
int survey_create(struct bundle *survey, const struct bundle *program);

/* Whether a survey asks for it, so that a report without it means "undefined". */
bool survey_covers(const char *name);
/* Whether it is an operator like __has_builtin, of which a survey learns only that it exists. */
bool is_compiler_query(const char *name);

#endif
