// SPDX-License-Identifier: MIT
#include "child.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_child;

/* Children exit in the midst of their work, and without the threads that LeakSanitizer knows. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
__attribute__((visibility("default"))) int __lsan_is_turned_off(void)
{
	return is_child;
}

pid_t start_child(void (*function)(void))
{
	pid_t child;

	fflush(NULL);
	child = fork();
	assert_true(child >= 0);
	if (child)
		return child;
	is_child = true;
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	function();
	exit(EXIT_SUCCESS);
}

void assert_succeeds(pid_t child)
{
	int status;

	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}
