/* SPDX-License-Identifier: MIT */
/* A second thread of the application, which may get stuck in a call. */
#ifndef SNUCL_TESTS_API_THREAD_H
#define SNUCL_TESTS_API_THREAD_H

#include <pthread.h>
#include <stdatomic.h>

#include "rig.h"

struct thread {
	pthread_t handle;
	cl_int (*function)(void *argument);
	void *argument;
	cl_int result;
	atomic_bool started, ended;
};

void thread_start(struct thread *thread, cl_int (*function)(void *argument), void *argument);
/* Waits until it has ended, or it and all other threads sleep, so that none waits for a lock. */
void thread_settle(struct thread *thread);
cl_int thread_join(struct thread *thread);

#endif
