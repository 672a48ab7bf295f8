/* SPDX-License-Identifier: MIT */
/*
 * One lock guards the runtime and every OpenCL object. Unless it says
 * otherwise, a function of lib/runtime is called with the lock held.
 */
#ifndef SNUCL_RUNTIME_H
#define SNUCL_RUNTIME_H

#include <pthread.h>

#include "base/bytes.h"
#include "base/list.h"

struct fabric;

/* Once, before anything else, without the lock. */
void runtime_init(void);

void runtime_lock(void);
/* First sends the batches that are due, and sees that someone will receive. */
void runtime_unlock(void);

uint64_t runtime_new_id(void);
/* NULL if it cannot be made. */
struct fabric *runtime_fabric(void);

/*
 * Sends every batch, then receives until @done says so. The lock is dropped
 * while it sleeps.
 */
void runtime_wait(bool (*done)(void *context), void *context);
/* The same for one round, without sleeping. */
void runtime_poll(void);
/* What a waiter waits for may have happened. */
void runtime_changed(void);
/* How many times a caller had to wait. */
uint64_t runtime_wait_count(void);

/* A detached thread that takes none of the application's signals. */
bool runtime_start_thread(void *(*function)(void *), void *argument, const char *name);
/* Sleeps on @condition with the lock dropped. */
void runtime_sleep(pthread_cond_t *condition);

/* callback.c */

struct callback {
	/* Called without the lock; it owns the callback. */
	void (*run)(struct callback *callback);
	struct list node;
};

/* Callbacks run in order, on a thread of their own. */
void callback_post(struct callback *callback);
void callbacks_after_fork(void);

/* log.c: one line on standard error. These need no lock. */

bool log_enabled(void);
void log_line(const char *format, ...) PRINTF_LIKE(1, 2);
void write_fully(int file, const char *text, size_t size);

#endif
