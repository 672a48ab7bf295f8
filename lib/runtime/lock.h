/* SPDX-License-Identifier: MIT */
/* The runtime's lock, and its rules. They are checked in builds that define SNUCL_ASSERTIONS. */
#ifndef SNUCL_RUNTIME_LOCK_H
#define SNUCL_RUNTIME_LOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Unlike runtime_unlock(), these send nothing, so whoever drops the lock must come back. */
void lock_take(void);
void lock_drop(void);
/* @deadline is of monotonic_ns(), or 0 for none. It may wake early. */
void lock_sleep_until(pthread_cond_t *condition, uint64_t deadline);
/* By the calling thread. */
bool lock_is_held(void);
/* How often it has been taken. While that stays the same, so does the runtime. Needs no lock. */
unsigned int lock_takings(void);

/* Between these, the runtime's state is half changed, and the lock must not be dropped. They nest. */
void lock_pin(void);
void lock_unpin(void);

void rule_broken(const char *rule, const char *function) __attribute__((noreturn));

#ifdef SNUCL_ASSERTIONS
#define assert_rule(holds) ((holds) ? (void)0 : rule_broken(#holds, __func__))
#else
#define assert_rule(holds) ((void)sizeof(holds))
#endif

#define assert_locked() assert_rule(lock_is_held())
#define assert_unlocked() assert_rule(!lock_is_held())

#endif
