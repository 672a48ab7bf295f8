// SPDX-License-Identifier: MIT
#include "runtime/errand.h"

#include "runtime/guest.h"

struct runner {
	struct list posted;
	/* The errand that is running, if it has yet to be finished. */
	struct errand *current;
	pthread_cond_t more;
	bool started;
};

#define RUNNER(kind) [kind] = { LIST_INIT(runners[kind].posted), .more = PTHREAD_COND_INITIALIZER }

static struct runner runners[ERRAND_KINDS] = {
	RUNNER(ERRAND_CALLBACK),
	RUNNER(ERRAND_OUTPUT),
	RUNNER(ERRAND_DISCARD),
};

bool start_thread(void *(*function)(void *), void *argument, const char *name)
{
	sigset_t blocked, before;
	pthread_t thread;
	int error;

	asynchronous_signals(&blocked);
	pthread_sigmask(SIG_SETMASK, &blocked, &before);
	error = pthread_create(&thread, NULL, function, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (error)
		return false;
	pthread_setname_np(thread, name);
	pthread_detach(thread);
	return true;
}

static void *run_errands(void *argument)
{
	struct runner *runner = argument;

	runtime_lock();
	for (;;) {
		struct errand *errand;

		while (list_empty(&runner->posted))
			lock_sleep_until(&runner->more, 0);
		errand = list_pop(&runner->posted, struct errand, node);
		runner->current = errand->finish ? errand : NULL;
		runtime_unlock();
		errand->run(errand);
		runtime_lock();
		if (runner->current) {
			runner->current = NULL;
			errand->finish(errand);
			/* What that made due must leave before this thread sleeps. */
			runtime_unlock();
			runtime_lock();
		}
	}
	return NULL;
}

void errand_post(enum errand_kind kind, struct errand *errand)
{
	static const char *const names[ERRAND_KINDS] = { "snucl-callback", "snucl-output",
							 "snucl-discard" };
	struct runner *runner = &runners[kind];

	assert_locked();
	if (!runner->started)
		runner->started = start_thread(run_errands, runner, names[kind]);
	/* Commands wait for these, so holding others up is better than never ending. */
	if (!runner->started && errand->finish) {
		errand->run(errand);
		errand->finish(errand);
		return;
	}
	list_append(&runner->posted, &errand->node);
	pthread_cond_signal(&runner->more);
}

/* The parent runs what it posted. */
void errands_after_fork(void)
{
	struct list inherited = LIST_INIT(inherited);

	for (struct runner *runner = runners; runner < runners + ERRAND_KINDS; runner++) {
		if (runner->current)
			list_append(&inherited, &runner->current->node);
		while (!list_empty(&runner->posted))
			list_append(&inherited, list_shift(&runner->posted));
		runner->current = NULL;
		runner->started = false;
		pthread_cond_init(&runner->more, NULL);
	}
	while (!list_empty(&inherited)) {
		struct errand *errand = list_pop(&inherited, struct errand, node);

		if (errand->finish)
			errand->finish(errand);
	}
}
