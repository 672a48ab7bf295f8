/* SPDX-License-Identifier: MIT */
/* Runs snuclc from inside an application that must not notice. */
#ifndef SNUCL_PROGRAM_COMPILER_PROCESS_H
#define SNUCL_PROGRAM_COMPILER_PROCESS_H

#include "base/descriptor.h"
#include "program/compiler.h"

/* Appends all of a regular file, unless it is larger than @limit. */
bool read_whole_file(int fd, size_t limit, struct bytes *contents);

/* Blocks. The calling thread must be ours, with every signal blocked. */
struct compiler_answer compiler_execute(const char *compiler, const struct bytes *inquiry,
					unsigned int limit_ms);

#endif
