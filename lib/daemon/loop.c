// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "daemon/log.h"
#include "daemon/loop.h"

#define NS_PER_MS 1000000
/* A shorter delay is the scheduler's everyday one. */
#define MIN_HOLD_NS (200ULL * NS_PER_MS)
#define MAX_SLEEP_NS (1000ULL * NS_PER_MS)

static int epoll_fd;
static bool stopping;
/* How long the loop has been held up in all; and when it should be back at the latest, or 0. */
static uint64_t held_ns, expected_ns;
static struct epoll_event batch[256];
static int batch_size;
/* Earliest first. */
static struct list timers = LIST_INIT(timers);
/* Those under way, lest one that only the pipe knows at our exit count as a leak. */
static struct list errands = LIST_INIT(errands);
/* A pipe of pointers to the errands whose work has ended. */
static struct watch finished_errands;
static int finished_errands_input;

static void control(struct watch *watch, int op)
{
	struct epoll_event event = { .events = watch->events, .data.ptr = watch };

	if (epoll_ctl(epoll_fd, op, watch->fd, &event))
		log_fatal("epoll_ctl: %s", strerror(errno));
}

void watch_start(struct watch *watch, int fd, void (*ready)(struct watch *watch))
{
	*watch = (struct watch){ .fd = fd, .events = EPOLLIN, .ready = ready };
	control(watch, EPOLL_CTL_ADD);
}

void watch_change(struct watch *watch, uint32_t events)
{
	if (watch->events == events)
		return;
	watch->events = events;
	control(watch, EPOLL_CTL_MOD);
}

int watch_stop(struct watch *watch)
{
	int fd = watch->fd;

	control(watch, EPOLL_CTL_DEL);
	for (int i = 0; i < batch_size; i++)
		if (batch[i].data.ptr == watch)
			batch[i].data.ptr = NULL;
	watch->fd = -1;
	return fd;
}

void watch_close(struct watch *watch)
{
	if (watch->fd >= 0)
		close(watch_stop(watch));
}

void timer_init(struct timer *timer, void (*expired)(struct timer *timer))
{
	list_init(&timer->link);
	timer->expired = expired;
}

/* Returns the time. */
static uint64_t note_hold(void)
{
	uint64_t now = monotonic_ns();

	if (expected_ns && now > expected_ns + MIN_HOLD_NS) {
		held_ns += now - expected_ns;
		expected_ns = now;
	}
	return now;
}

static void schedule(struct timer *timer, uint64_t due_ns)
{
	struct list *next = &timers;

	list_remove(&timer->link);
	timer->due_ns = due_ns;
	timer->held_ns = held_ns;
	while (next->prev != &timers &&
	       container_of(next->prev, struct timer, link)->due_ns > timer->due_ns)
		next = next->prev;
	list_append(next, &timer->link);
}

void timer_start(struct timer *timer, unsigned int delay_ms)
{
	timer->is_deadline = false;
	schedule(timer, note_hold() + (uint64_t)delay_ms * NS_PER_MS);
}

void timer_start_deadline(struct timer *timer, unsigned int delay_ms)
{
	timer_start(timer, delay_ms);
	timer->is_deadline = true;
}

void timer_stop(struct timer *timer)
{
	list_remove(&timer->link);
}

static int ms_to_next_timer(void)
{
	uint64_t now = note_hold(), due;

	expected_ns = 0;
	if (list_empty(&timers))
		return -1;
	due = list_first(&timers, struct timer, link)->due_ns;
	/* Of a hold, only what outlasts the sleep can be told. */
	due = min_u64(due, now + MAX_SLEEP_NS);
	expected_ns = max_u64(due, now);
	return due > now ? (int)((due - now + NS_PER_MS - 1) / NS_PER_MS) : 0;
}

static void run_timers(uint64_t now)
{
	while (!list_empty(&timers) && list_first(&timers, struct timer, link)->due_ns <= now) {
		struct timer *timer = list_pop(&timers, struct timer, link);

		if (timer->is_deadline && timer->held_ns != held_ns)
			schedule(timer, timer->due_ns + held_ns - timer->held_ns);
		else
			timer->expired(timer);
	}
}

static void *errand_main(void *errand)
{
	((struct errand *)errand)->work(errand);
	if (write(finished_errands_input, &errand, sizeof(errand)) != sizeof(errand))
		log_fatal("cannot wake the event loop: %s", strerror(errno));
	return NULL;
}

void errand_start(struct errand *errand, void (*work)(struct errand *),
		  void (*done)(struct errand *))
{
	pthread_t thread;

	errand->work = work;
	errand->done = done;
	list_append(&errands, &errand->link);
	/* Users' workers can use up the node's threads; that may slow us but not stop us. */
	if (pthread_create(&thread, NULL, errand_main, errand))
		errand_main(errand);
	else
		pthread_detach(thread);
}

static void finish_errand(struct watch *watch)
{
	struct errand *errand;

	if (read(watch->fd, &errand, sizeof(void *)) != sizeof(void *))
		return;
	list_remove(&errand->link);
	errand->done(errand);
}

void loop_init(void)
{
	int ends[2];

	epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (epoll_fd < 0 || pipe2(ends, O_CLOEXEC))
		log_fatal("cannot make the event loop: %s", strerror(errno));
	finished_errands_input = ends[1];
	watch_start(&finished_errands, ends[0], finish_errand);
}

void loop_run(void)
{
	while (!stopping) {
		uint64_t now;

		batch_size = epoll_wait(epoll_fd, batch, ARRAY_SIZE(batch), ms_to_next_timer());
		if (batch_size < 0)
			continue;
		/* Input goes first, so that our own delay is not taken for a peer's silence. */
		now = note_hold();
		for (int i = 0; i < batch_size; i++) {
			struct watch *watch = batch[i].data.ptr;

			if (watch)
				watch->ready(watch);
		}
		batch_size = 0;
		run_timers(now);
	}
}

void loop_stop(void)
{
	stopping = true;
}
