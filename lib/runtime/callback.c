// SPDX-License-Identifier: MIT
/* The application's callbacks may block or call us, so they stay off the threads that receive. */
#include "runtime/runtime.h"

static struct list posted = LIST_INIT(posted);
static pthread_cond_t more = PTHREAD_COND_INITIALIZER;
static bool thread_started;

static void *run_callbacks(void *unused)
{
	runtime_lock();
	for (;;) {
		struct callback *callback;

		while (list_empty(&posted))
			runtime_sleep(&more);
		callback = list_pop(&posted, struct callback, node);
		runtime_unlock();
		callback->run(callback);
		runtime_lock();
	}
	return NULL;
}

void callback_post(struct callback *callback)
{
	list_append(&posted, &callback->node);
	if (!thread_started)
		thread_started = runtime_start_thread(run_callbacks, NULL, "snucl-callback");
	pthread_cond_signal(&more);
}

/* The parent runs what it posted. */
void callbacks_after_fork(void)
{
	list_init(&posted);
	pthread_cond_init(&more, NULL);
	thread_started = false;
}
