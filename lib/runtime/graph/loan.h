/* SPDX-License-Identifier: MIT */
/*
 * SNUCL_HOST_MEMORY=shared, for programs that use the memory of a
 * CL_MEM_USE_HOST_PTR buffer without mapping it. Such a buffer is lent to the
 * devices by the first command that uses it, and comes back when the program
 * has waited and all of those commands have ended.
 */
#ifndef SNUCL_RUNTIME_GRAPH_LOAN_H
#define SNUCL_RUNTIME_GRAPH_LOAN_H

#include "runtime/graph/command.h"

bool loans_are_wanted(void);
/* As the command is submitted, and as it ends. */
void loans_take(const struct command *command);
void loans_return(const struct command *command);
/* After each wait of the program's. Drops the lock. */
cl_int loans_collect(void);

#endif
