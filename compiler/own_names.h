/* SPDX-License-Identifier: MIT */
/*
 * A program may declare a name that a built-in function has. Most drivers
 * declare every built-in first, so the program adds an overload. clang by
 * itself declares a built-in only if it finds nothing else of that name, so
 * the program hides all of its overloads; some drivers do the same.
 *
 * Every @clang below is a command that lacks only its input.
 */
#ifndef SNUCLC_OWN_NAMES_H
#define SNUCLC_OWN_NAMES_H

#include "tool.h"

/* In any version or extension that clang knows. */
bool is_built_in_name(const char *name);

/*
 * Changes @clang so that @source, a file in @folder, hides no built-in that it
 * can overload. Returns false if it declares no such name.
 */
bool own_names_keep_built_ins(struct command *clang, struct slice source, const char *folder);

/*
 * llvm-spirv and the targets' libraries know a built-in by its name alone, so
 * the program's functions get others. The first renames those with a signature
 * of their own, in what a changed @clang gave; the second whatever has a body.
 */
void own_names_rename_overloads(LLVMModuleRef module);
void own_names_rename_definitions(LLVMModuleRef module);

/*
 * The bitcode of @source, with doubts wherever drivers may read it differently.
 * It is empty if it does not compile. *@log gets clang's messages.
 */
struct slice own_names_compile(const struct command *clang, struct slice source, const char **log);

#endif
