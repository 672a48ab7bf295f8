// SPDX-License-Identifier: MIT
/*
 * Who receives. A caller that blocks does it itself, which saves a wake-up.
 * The progress thread steps in only when work is in flight and callers have
 * stayed away for a moment; with nothing in flight, it sleeps for good.
 */
#include "base/spin.h"
#include "runtime/errand.h"
#include "runtime/remote/gather.h"
#include "runtime/remote/worker.h"

/* How long the thread stands back: for work after a pause, and while callers keep coming. */
#define FIRST_NAP_NS 100000
#define BUSY_NAP_NS MAX_HOLD_NS

/* With more in flight, the answer that a caller waits for is not near. */
#define MAX_TASKS_TO_SPIN 8

/*
 * A core that has slept for a millisecond takes 100 us or more to wake, during which
 * a GPU has no work. So a caller sleeps in short steps while that is a share to notice.
 * Not beside work for a CPU, whose cores may be the caller's.
 */
#define DOZE_NS 100000
#define MAX_DOZING_NS 20000000

#define PROGRESS_INIT                                                                          \
	{                                                                                      \
		.changed = PTHREAD_COND_INITIALIZER, .thread_needed = PTHREAD_COND_INITIALIZER \
	}

static struct progress {
	struct fabric *fabric;
	pthread_cond_t changed, thread_needed;
	/* Someone is receiving, and whether that is a caller in fabric_wait(). */
	bool receiving, caller_receiving;
	/* Belongs to whoever is receiving. */
	struct spin spin;
	uint64_t doze_until;
	bool thread_asleep, thread_napping;
	struct gather gather;
	unsigned int waiters;
	uint64_t waits, visits;
} progress = PROGRESS_INIT;

void runtime_lock(void)
{
	lock_take();
}

void runtime_unlock(void)
{
	/* If no caller comes back for what is held, the thread sends it after its nap. */
	if (!batches_could_wait() || !gather_holds(&progress.gather) || !progress.thread_napping)
		batches_flush_if_due();
	if (progress.thread_asleep && !progress.waiters && in_flight()) {
		progress.thread_asleep = false;
		pthread_cond_signal(&progress.thread_needed);
	}
	lock_drop();
	log_catch_up();
}

void runtime_changed(void)
{
	if (progress.waiters)
		pthread_cond_broadcast(&progress.changed);
	if (progress.caller_receiving) {
		progress.caller_receiving = false;
		fabric_wake(progress.fabric);
	}
}

static int wait_for_channels(uint32_t *keys, int max_keys, bool spin, int timeout_ms)
{
	int count;

	if (spin)
		spin_start(&progress.spin);
	if (!spin || !spin_on(&progress.spin)) {
		while (progress.doze_until && monotonic_ns() < progress.doze_until)
			if (fabric_doze(progress.fabric, DOZE_NS))
				break;
		return fabric_wait(progress.fabric, timeout_ms, keys, max_keys);
	}
	/* A spinning round never goes on to sleep, for it may have swallowed a wake-up. */
	do
		count = fabric_wait(progress.fabric, 0, keys, max_keys);
	while (!count && spin_on(&progress.spin));
	return count;
}

/* Returns whether anything came. */
static bool receive(bool as_caller, bool spin, int timeout_ms)
{
	uint32_t keys[32];
	int count;

	progress.doze_until =
		as_caller && workers_only_gpus_work() ? monotonic_ns() + MAX_DOZING_NS : 0;
	progress.receiving = true;
	progress.caller_receiving = as_caller;
	lock_drop();
	count = wait_for_channels(keys, ARRAY_SIZE(keys), spin, timeout_ms);
	lock_take();
	progress.caller_receiving = false;
	for (int i = 0; i < count; i++)
		worker_poll(keys[i]);
	progress.receiving = false;
	/* While the application goes on enqueueing, other workers' batches may grow. */
	if (progress.waiters)
		batches_flush();
	else
		batches_flush_if_due();
	/* One of the others may have to take over. */
	runtime_changed();
	return count > 0;
}

void runtime_wait(bool (*done)(void *context), void *context)
{
	bool brief = in_flight() <= MAX_TASKS_TO_SPIN, spin = brief;

	if (done(context))
		return;
	gather_learn(&progress.gather, in_flight());
	batches_flush();
	progress.waits++;
	progress.waiters++;
	while (!done(context)) {
		if (progress.receiving || !progress.fabric)
			lock_sleep(&progress.changed);
		else
			spin = receive(true, spin && in_flight(), -1) &&
			       (brief || host_is_streaming());
	}
	progress.waiters--;
	progress.visits++;
}

void runtime_poll(void)
{
	batches_flush();
	if (progress.fabric && !progress.receiving)
		receive(false, false, 0);
}

uint64_t runtime_wait_count(void)
{
	return progress.waits;
}

static void nap(uint64_t duration)
{
	struct timespec span = { .tv_nsec = (long)duration };

	progress.thread_napping = true;
	lock_drop();
	log_catch_up();
	nanosleep(&span, NULL);
	lock_take();
	progress.thread_napping = false;
	batches_flush_if_due();
}

static void *run_progress(void *unused)
{
	uint64_t seen_visits = 0;

	lock_take();
	for (;;) {
		if (progress.visits != seen_visits || (progress.receiving && !progress.waiters)) {
			seen_visits = progress.visits;
			nap(BUSY_NAP_NS);
		} else if (in_flight() && !progress.waiters) {
			receive(false, false, -1);
			lock_drop();
			log_catch_up();
			lock_take();
		} else {
			progress.thread_asleep = true;
			while (progress.thread_asleep)
				lock_sleep(&progress.thread_needed);
			seen_visits = progress.visits;
			nap(FIRST_NAP_NS);
		}
	}
	return NULL;
}

struct fabric *runtime_fabric(void)
{
	if (progress.fabric || fabric_create(&progress.fabric))
		return progress.fabric;
	if (!start_thread(run_progress, NULL, "snucl-progress")) {
		fabric_destroy(progress.fabric);
		progress.fabric = NULL;
	}
	return progress.fabric;
}

void waiting_after_fork(void)
{
	if (progress.fabric)
		fabric_abandon(progress.fabric);
	progress = (struct progress)PROGRESS_INIT;
}
