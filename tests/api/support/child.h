/* SPDX-License-Identifier: MIT */
/* For tests that do something to a whole process. */
#ifndef SNUCL_TESTS_API_CHILD_H
#define SNUCL_TESTS_API_CHILD_H

#include <sys/types.h>

#include "rig.h"

/* The child exits once @function returns, and aborts if an assertion fails. */
pid_t start_child(void (*function)(void));
void assert_succeeds(pid_t child);

#endif
