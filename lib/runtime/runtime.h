/* SPDX-License-Identifier: MIT */
/*
 * One lock guards the runtime and every OpenCL object. Unless it says
 * otherwise, a function of lib/runtime is called with the lock held and keeps
 * it. Nothing that may block or take long is done with it held.
 */
#ifndef SNUCL_RUNTIME_H
#define SNUCL_RUNTIME_H

#include "base/list.h"
#include "base/vector.h"
#include "runtime/lock.h"
#include "runtime/log.h"
#include "runtime/pool.h"

struct planner;

/* Once, before anything else, without the lock. */
void runtime_init(void);
/* The one that plans for this process's workers. */
struct planner *runtime_planner(void);

void runtime_lock(void);
/* First sends the batches that are due, and sees that someone will receive. */
void runtime_unlock(void);

/* Names an object, a task or a command. A later one is greater. */
uint64_t runtime_new_id(void);

/* Has every batch leave before the lock is next released. */
void runtime_flush(void);
/* Sends every batch, then receives until @done says so. Drops the lock. */
void runtime_wait(bool (*done)(void *context), void *context);
/* The same for one round, without sleeping. */
void runtime_poll(void);
/* What a waiter waits for may have happened. */
void runtime_changed(void);
/* How many times a caller had to wait. */
uint64_t runtime_wait_count(void);

#endif
