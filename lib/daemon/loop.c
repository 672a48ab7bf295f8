// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "daemon/log.h"
#include "daemon/loop.h"

#define NS_PER_MS 1000000

static int epoll_fd;
static bool stopping;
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

void timer_start(struct timer *timer, unsigned int delay_ms)
{
	struct list *next = &timers;

	list_remove(&timer->link);
	timer->due_ns = monotonic_ns() + (uint64_t)delay_ms * NS_PER_MS;
	while (next->prev != &timers &&
	       container_of(next->prev, struct timer, link)->due_ns > timer->due_ns)
		next = next->prev;
	list_append(next, &timer->link);
}

void timer_stop(struct timer *timer)
{
	list_remove(&timer->link);
}

static int ms_to_next_timer(void)
{
	uint64_t now = monotonic_ns(), due;

	if (list_empty(&timers))
		return -1;
	due = list_first(&timers, struct timer, link)->due_ns;
	return due > now ? (int)((due - now + NS_PER_MS - 1) / NS_PER_MS) : 0;
}

static void run_timers(uint64_t now)
{
	while (!list_empty(&timers) && list_first(&timers, struct timer, link)->due_ns <= now) {
		struct timer *timer = list_pop(&timers, struct timer, link);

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
		now = monotonic_ns();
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
