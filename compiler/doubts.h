/* SPDX-License-Identifier: MIT */
/* Marks the functions whose meaning depends on how a driver declares its built-ins. */
#ifndef SNUCLC_DOUBTS_H
#define SNUCLC_DOUBTS_H

#include "support.h"

/* A call of a function named thus, plus a reason, says that nothing is known of the caller. */
#define DOUBT_PREFIX "snuclc.doubt: "
/* An attribute of every built-in, which a function with the very same signature inherits. */
#define BUILT_IN_MARK "hot"

/* A built-in's name that the program declares. */
struct own_name {
	struct own_name *next;
	const char *text;
	/* The built-ins of this name clash with it, or belong to another version or extension. */
	bool stands_alone;
};

bool has_built_in_mark(LLVMValueRef function);
struct own_name *own_name_find(struct own_name *names, const char *text);

/*
 * Makes one module of two readings of a program. In @overloading the built-ins
 * are declared first, with their mark. @hiding is empty if it does not compile.
 */
struct slice doubts_add(struct slice overloading, struct slice hiding, struct own_name *names);

#endif
