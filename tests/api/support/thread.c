// SPDX-License-Identifier: MIT
#include "thread.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

/* Threads are looked at one after another, so a single look can miss a hand-over. */
#define QUIET_LOOKS 20

static void *run(void *argument)
{
	struct thread *thread = argument;

	thread->started = true;
	thread->result = thread->function(thread->argument);
	thread->ended = true;
	return NULL;
}

void thread_start(struct thread *thread, cl_int (*function)(void *argument), void *argument)
{
	*thread = (struct thread){ .function = function, .argument = argument };
	assert_int_equal(pthread_create(&thread->handle, NULL, run, thread), 0);
}

static bool is_awake(const char *path)
{
	FILE *file = fopen(path, "re");
	char line[256], *name_end;

	if (!file)
		return false;
	name_end = fgets(line, sizeof(line), file) ? strrchr(line, ')') : NULL;
	fclose(file);
	return name_end && name_end[2] != 'S';
}

static bool others_sleep(void)
{
	size_t awake = 0;
	glob_t threads;

	assert_int_equal(glob("/proc/self/task/*/stat", GLOB_NOSORT, NULL, &threads), 0);
	for (size_t i = 0; i < threads.gl_pathc; i++)
		awake += is_awake(threads.gl_pathv[i]);
	globfree(&threads);
	return awake <= 1;
}

static bool has_settled(const struct thread *thread, int *quiet_looks)
{
	*quiet_looks = thread->started && others_sleep() ? *quiet_looks + 1 : 0;
	return thread->ended || *quiet_looks == QUIET_LOOKS;
}

void thread_settle(struct thread *thread)
{
	int quiet_looks = 0;

	assert_true(eventually(has_settled(thread, &quiet_looks)));
}

cl_int thread_join(struct thread *thread)
{
	assert_int_equal(pthread_join(thread->handle, NULL), 0);
	return thread->result;
}
