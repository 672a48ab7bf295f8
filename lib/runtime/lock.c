// SPDX-License-Identifier: MIT
#include "runtime/lock.h"

#include <stdio.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __thread bool held;
static unsigned int pins, takings;

static void note_taken(void)
{
	held = true;
	__atomic_store_n(&takings, takings + 1, __ATOMIC_RELAXED);
}

void lock_take(void)
{
	assert_unlocked();
	pthread_mutex_lock(&lock);
	note_taken();
}

void lock_drop(void)
{
	assert_rule(held && !pins);
	held = false;
	pthread_mutex_unlock(&lock);
}

void lock_sleep_until(pthread_cond_t *condition, uint64_t deadline)
{
	const struct timespec until = { deadline / 1000000000, deadline % 1000000000 };

	assert_rule(held && !pins);
	if (deadline)
		pthread_cond_clockwait(condition, &lock, CLOCK_MONOTONIC, &until);
	else
		pthread_cond_wait(condition, &lock);
	note_taken();
}

bool lock_is_held(void)
{
	return held;
}

unsigned int lock_takings(void)
{
	return __atomic_load_n(&takings, __ATOMIC_RELAXED);
}

void lock_pin(void)
{
	assert_locked();
	pins++;
}

void lock_unpin(void)
{
	pins--;
}

void rule_broken(const char *rule, const char *function)
{
	fprintf(stderr, "snucl: %s() needs %s\n", function, rule);
	abort();
}
