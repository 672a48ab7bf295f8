// SPDX-License-Identifier: MIT
/*
 * Who receives. A caller that blocks does it itself, which saves a wake-up.
 * The progress thread steps in only when work is in flight and callers have
 * stayed away for a moment; with nothing in flight, it sleeps for good.
 *
 * A caller may never come back from its sleep. So its turn to receive is a
 * lease, and the others sleep on a bare futex, which keeps no record of them.
 */
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/spin.h"
#include "runtime/errand.h"
#include "runtime/guest.h"
#include "runtime/remote/gather.h"
#include "runtime/remote/worker.h"

/* How long the thread stands back: for work after a pause, and while callers keep coming. */
#define FIRST_NAP_NS 100000
#define BUSY_NAP_NS MAX_HOLD_NS

#define LEASE_NS 500000000
#define RENEWAL_MS 200

/* With more in flight, the answer that a caller waits for is not near. */
#define MAX_TASKS_TO_SPIN 8
/* Idle workers and snucld are heard at least once in this many turns. */
#define DIRECT_TURNS 16

/*
 * A core that has slept for a millisecond takes 100 us or more to wake, during which
 * a GPU has no work. So a caller sleeps in short steps while that is a share to notice.
 * Not beside work for a CPU, whose cores may be the caller's.
 */
#define DOZE_NS 100000
#define MAX_DOZING_NS 20000000

enum receiver {
	PROGRESS_THREAD,
	WAITING_CALLER,
	POLLING_CALLER,
};

static struct progress {
	struct fabric *fabric;
	/* The current turn to receive, and when it is over at the latest; 0 once it is. */
	uint64_t turn, lease_end;
	/* A waiting caller is in fabric_wait(), and has not been woken. */
	bool caller_listening;
	struct spin spin;
	/* Other callers sleep until this changes. */
	uint32_t changes;
	bool has_sleepers;
	pthread_cond_t thread_needed;
	bool thread_asleep, thread_napping;
	struct gather gather;
	uint64_t waits, visits;
} progress = { .thread_needed = PTHREAD_COND_INITIALIZER };

/* If a lease ends on one that is merely slow, two receive for a while, which does no harm. */
static bool has_receiver(void)
{
	return progress.lease_end && monotonic_ns() < progress.lease_end;
}

void runtime_lock(void)
{
	lock_take();
}

void runtime_unlock(void)
{
	/* If no caller comes back for what is held, the thread sends it after its nap. */
	if (!batches_could_wait() || !gather_holds(&progress.gather) || !progress.thread_napping)
		batches_flush_if_due();
	if (progress.thread_asleep && in_flight() && !has_receiver()) {
		progress.thread_asleep = false;
		pthread_cond_signal(&progress.thread_needed);
	}
	lock_drop();
	guest_allow_signals();
	log_catch_up();
}

void runtime_changed(void)
{
	if (progress.has_sleepers) {
		progress.has_sleepers = false;
		__atomic_add_fetch(&progress.changes, 1, __ATOMIC_RELAXED);
		syscall(SYS_futex, &progress.changes, FUTEX_WAKE_PRIVATE, INT_MAX);
	}
	if (progress.caller_listening) {
		progress.caller_listening = false;
		fabric_wake(progress.fabric);
	}
}

static void sleep_until_changed(void)
{
	const struct timespec lease = { .tv_nsec = LEASE_NS }, *limit = in_flight() ? &lease : NULL;
	uint32_t seen = progress.changes;
	int type;

	progress.has_sleepers = true;
	progress.visits++;
	lock_drop();
	guest_open_window();
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
	syscall(SYS_futex, &progress.changes, FUTEX_WAIT_PRIVATE, seen, limit);
	pthread_setcanceltype(type, NULL);
	guest_close_window(true);
	lock_take();
}

/* One wait for the channels. It needs no lock. */
struct listening {
	struct spin spin;
	bool spins;
	uint64_t doze_until;
	int timeout_ms;
	/* If not -1, only this can answer, with the first key, until someone takes the lock. */
	int stream;
	unsigned int takings;
	uint32_t keys[32];
};

static void choose_stream(struct listening *listening)
{
	struct worker *worker = workers_sole_busy();

	if (!worker || !worker->link.channel)
		return;
	listening->stream = fabric_stream_of(worker->link.channel);
	listening->takings = lock_takings();
	listening->keys[0] = worker->holder.id;
}

static int listen_once(struct listening *listening, int timeout_ms)
{
	return fabric_wait(progress.fabric, timeout_ms, listening->keys,
			   ARRAY_SIZE(listening->keys));
}

static int look(struct listening *listening)
{
	if (listening->stream >= 0 && listening->takings == lock_takings())
		return fabric_glance(listening->stream);
	return listen_once(listening, 0);
}

static int listen_to_channels(struct listening *listening)
{
	int count;

	if (listening->spins)
		spin_start(&listening->spin);
	listening->spins = listening->spins && spin_on(&listening->spin);
	if (!listening->spins) {
		while (listening->doze_until && monotonic_ns() < listening->doze_until)
			if (fabric_doze(progress.fabric, DOZE_NS))
				break;
		return listen_once(listening, listening->timeout_ms);
	}
	/* A spinning round never goes on to sleep, for it may have swallowed a wake-up. */
	do
		count = look(listening);
	while (!count && spin_on(&listening->spin));
	return count;
}

/* Returns whether anything came. */
static bool receive(enum receiver receiver, bool spins)
{
	static const int timeouts[] = {
		[PROGRESS_THREAD] = -1, [WAITING_CALLER] = RENEWAL_MS, [POLLING_CALLER] = 0
	};
	struct listening listening = { progress.spin, spins, .timeout_ms = timeouts[receiver],
				       .stream = -1 };
	bool waits = receiver == WAITING_CALLER, streams = host_is_streaming();
	uint64_t turn = ++progress.turn, now = monotonic_ns();
	int count;

	listening.spin.is_for_gpu = waits && workers_only_gpus_work();
	if (listening.spin.is_for_gpu)
		listening.doze_until = now + MAX_DOZING_NS;
	if (spins && !streams && turn % DIRECT_TURNS)
		choose_stream(&listening);
	progress.lease_end = receiver == PROGRESS_THREAD ? UINT64_MAX : now + LEASE_NS;
	progress.caller_listening = waits;
	lock_drop();
	if (waits)
		guest_open_window();
	count = listen_to_channels(&listening);
	/* A brief wait is no more open to signals than any other call, and is spared the cost. */
	if (waits)
		guest_close_window(!listening.spins || streams);
	lock_take();
	progress.spin = listening.spin;
	if (progress.turn == turn)
		progress.caller_listening = false;
	for (int i = 0; i < count; i++)
		worker_poll(listening.keys[i]);
	if (progress.turn == turn)
		progress.lease_end = 0;
	/* While the application goes on enqueueing, other workers' batches may grow. */
	if (waits || progress.has_sleepers)
		batches_flush();
	else
		batches_flush_if_due();
	/* One of the others may have to take over. */
	runtime_changed();
	return count > 0;
}

void runtime_wait(bool (*done)(void *context), void *context)
{
	bool brief = in_flight() <= MAX_TASKS_TO_SPIN, spins = brief;

	if (done(context))
		return;
	gather_learn(&progress.gather, in_flight());
	batches_flush();
	progress.waits++;
	while (!done(context)) {
		if (!in_flight() || has_receiver())
			sleep_until_changed();
		else
			spins = receive(WAITING_CALLER, spins) && (brief || host_is_streaming());
	}
	progress.visits++;
}

void runtime_poll(void)
{
	batches_flush();
	if (progress.fabric && !has_receiver()) {
		progress.visits++;
		receive(POLLING_CALLER, false);
	}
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
	nanosleep(&span, NULL);
	lock_take();
	progress.thread_napping = false;
	batches_flush_if_due();
}

/* Beside a caller that keeps enqueueing, each taking of the lock costs both a futex. */
static void catch_up_on_log(void)
{
	if (!log_is_behind())
		return;
	lock_drop();
	log_catch_up();
	lock_take();
}

static void *run_progress(void *unused)
{
	uint64_t seen_visits = 0;

	lock_take();
	for (;;) {
		if (progress.visits != seen_visits) {
			seen_visits = progress.visits;
			nap(BUSY_NAP_NS);
		} else if (in_flight() && !has_receiver()) {
			receive(PROGRESS_THREAD, false);
			catch_up_on_log();
		} else {
			progress.thread_asleep = true;
			lock_sleep_until(&progress.thread_needed,
					 in_flight() ? progress.lease_end : 0);
			progress.thread_asleep = false;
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
	progress = (struct progress){ .thread_needed = PTHREAD_COND_INITIALIZER };
}
