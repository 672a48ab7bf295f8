/* SPDX-License-Identifier: MIT */
/* Makes a program fail to compile if its meaning depends on a macro of the device's compiler. */
#ifndef SNUCLC_VENDOR_MACROS_H
#define SNUCLC_VENDOR_MACROS_H

#include "program.h"

/* Rewrites the bundle's conditionals, and returns the text to compile ahead of it. */
struct slice vendor_macros_fence(struct program *program);
/* A refusal in plain words if clang's @log shows that a fence was hit, else NULL. */
const char *vendor_macros_refusal(const char *log);

#endif
