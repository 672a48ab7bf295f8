/* SPDX-License-Identifier: MIT */
/* Work that may block, and so stays off the threads that receive. */
#ifndef SNUCL_RUNTIME_ERRAND_H
#define SNUCL_RUNTIME_ERRAND_H

#include "runtime/runtime.h"

/* Each has a thread of its own, which runs its errands in order. */
enum errand_kind {
	/* The application's callbacks, which may call us. */
	ERRAND_CALLBACK,
	/* What kernels print. */
	ERRAND_OUTPUT,
	/* Giving memory back to the system. */
	ERRAND_DISCARD,
	ERRAND_KINDS
};

/* The last of the two functions that is set owns the errand. */
struct errand {
	/* Called without the lock, and not in the child of a fork. */
	void (*run)(struct errand *errand);
	/* Then called with it, also in such a child. */
	void (*finish)(struct errand *errand);
	struct list node;
};

void errand_post(enum errand_kind kind, struct errand *errand);
void errands_after_fork(void);

/* A detached thread that takes no signals but those of its own faults. */
bool start_thread(void *(*function)(void *), void *argument, const char *name);

#endif
