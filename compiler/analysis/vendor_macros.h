/* SPDX-License-Identifier: MIT */
/* Makes a program fail to compile if its meaning depends on a macro of the device's compiler. */
#ifndef SNUCLC_VENDOR_MACROS_H
#define SNUCLC_VENDOR_MACROS_H

#include "program.h"

/* Gives the bundle new texts, with fenced conditionals, and returns what to compile ahead of it. */
struct slice vendor_macros_fence(struct program *program, const struct reading *reading);
/* Sets the refusal from clang's @log, and the unknown macro if a fence was hit. */
void vendor_macros_refuse(struct program *program, const char *log);

#endif
