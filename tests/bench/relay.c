// SPDX-License-Identifier: MIT
/*
 * Distance on loopback: passes connections on, and holds their bytes back for
 * half a round trip each way.
 *
 *   relay PORT TARGET_PORT ROUND_TRIP_MICROSECONDS
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "base/base.h"
#include "tcp.h"

#define CHUNK_SIZE (64 * KiB)
/* A pipe of this size holds the pointers to 32 MiB in flight. */
#define QUEUE_SIZE 4096

struct chunk {
	uint64_t due;
	ssize_t size;
	char bytes[CHUNK_SIZE];
};

struct direction {
	int from, to;
	int queue[2];
};

static uint64_t delay_ns;

static void *take_in(void *argument)
{
	struct direction *direction = argument;

	for (;;) {
		struct chunk *chunk = malloc(sizeof(*chunk));
		ssize_t size;

		if (!chunk)
			err(1, "malloc");
		size = chunk->size = read(direction->from, chunk->bytes, CHUNK_SIZE);
		chunk->due = monotonic_ns() + delay_ns;
		if (write(direction->queue[1], &chunk, sizeof(void *)) < 0)
			err(1, "queueing");
		if (size <= 0) /* NOLINT(clang-analyzer-unix.Malloc): give_out() frees it */
			return NULL;
	}
}

static void *give_out(void *argument)
{
	struct direction *direction = argument;
	struct chunk *chunk;

	while (read(direction->queue[0], &chunk, sizeof(void *)) > 0 && chunk->size > 0) {
		struct timespec due = { (time_t)(chunk->due / 1000000000),
					(long)(chunk->due % 1000000000) };

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
		send(direction->to, chunk->bytes, chunk->size, MSG_NOSIGNAL);
		free(chunk);
	}
	shutdown(direction->to, SHUT_WR);
	return NULL;
}

/* A benchmark makes few connections, so theirs are kept until the relay ends. */
static void start_direction(int from, int to)
{
	struct direction *direction = malloc(sizeof(*direction));
	pthread_t thread;

	if (!direction || pipe(direction->queue))
		err(1, "starting a direction");
	fcntl(direction->queue[0], F_SETPIPE_SZ, QUEUE_SIZE);
	direction->from = from;
	direction->to = to;
	if (pthread_create(&thread, NULL, take_in, direction) ||
	    pthread_create(&thread, NULL, give_out, direction))
		errx(1, "no thread");
}

int main(int argc, char **argv)
{
	int listener;

	if (argc != 4)
		errx(2, "usage: relay PORT TARGET_PORT ROUND_TRIP_MICROSECONDS");
	delay_ns = strtoull(argv[3], NULL, 10) * 1000 / 2;
	prctl(PR_SET_TIMERSLACK, 1);
	listener = tcp_listen("127.0.0.1", argv[1]);
	for (;;) {
		int near = tcp_accept(listener), far = tcp_connect("127.0.0.1", argv[2]);

		if (far < 0) {
			close(near);
			continue;
		}
		start_direction(near, far);
		start_direction(far, near);
	}
}
