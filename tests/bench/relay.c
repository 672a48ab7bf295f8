// SPDX-License-Identifier: MIT
/*
 * A slower network on loopback: passes connections on, and holds their bytes back.
 *
 *   relay ROUND_TRIP_MICROSECONDS MEGABITS PORT:TARGET_PORT:FROM:TO...
 *
 * FROM and TO number the node that dials PORT and the one at TARGET_PORT. Over all of its
 * connections, a node sends at most MEGABITS a second, and receives as many. 0 is no limit.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "base/base.h"
#include "tcp.h"

#define MAX_NODES 256
#define CHUNK_SIZE (64 * KiB)
/* A pipe of this size holds the pointers to 32 MiB in flight. */
#define QUEUE_SIZE 4096
/* A thread that wakes up to this late leaves no gap on the wire. */
#define RESERVE_AHEAD_NS 1000000

struct route {
	int listener;
	const char *target;
	size_t from, to;
};

struct chunk {
	uint64_t due;
	ssize_t size;
	char bytes[CHUNK_SIZE];
};

struct direction {
	struct connection *connection;
	int from, to;
	size_t sender, receiver;
	int queue[2];
};

struct connection {
	struct direction directions[2];
	atomic_int threads;
};

static uint64_t delay_ns, megabits;
/* Until when each node's adapter is taken. */
static uint64_t sends_until[MAX_NODES], receives_until[MAX_NODES];
static pthread_mutex_t adapters = PTHREAD_MUTEX_INITIALIZER;

static void sleep_until(uint64_t ns)
{
	struct timespec due = { (time_t)(ns / 1000000000), (long)(ns % 1000000000) };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
}

static void start_thread(void *(*run)(void *), void *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, argument) || pthread_detach(thread))
		errx(1, "no thread");
}

static void *leave(struct connection *connection)
{
	if (--connection->threads)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(connection->directions); i++) {
		close(connection->directions[i].from);
		close(connection->directions[i].queue[0]);
		close(connection->directions[i].queue[1]);
	}
	free(connection);
	return NULL;
}

/* Returns when bytes that take @duration can start on their way. */
static uint64_t reserve(const struct direction *direction, uint64_t duration)
{
	uint64_t start;

	pthread_mutex_lock(&adapters);
	start = max_u64(monotonic_ns(), sends_until[direction->sender]);
	sends_until[direction->sender] = start + duration;
	start = max_u64(start, receives_until[direction->receiver]);
	receives_until[direction->receiver] = start + duration;
	pthread_mutex_unlock(&adapters);
	return start;
}

static void *take_in(void *argument)
{
	struct direction *direction = argument;

	for (;;) {
		struct chunk *chunk = malloc(sizeof(*chunk));
		uint64_t start, duration;
		ssize_t size;

		if (!chunk)
			err(1, "malloc");
		size = chunk->size = read(direction->from, chunk->bytes, CHUNK_SIZE);
		duration = megabits && size > 0 ? size * 8000 / megabits : 0;
		start = duration ? reserve(direction, duration) : monotonic_ns();
		chunk->due = start + duration + delay_ns;
		if (write(direction->queue[1], &chunk, sizeof(void *)) < 0)
			err(1, "queueing");
		if (size <= 0) /* NOLINT(clang-analyzer-unix.Malloc): give_out() frees it */
			return leave(direction->connection);
		/* Connections take turns, since none reserves far ahead. */
		if (duration)
			sleep_until(start - RESERVE_AHEAD_NS);
	}
}

static void *give_out(void *argument)
{
	struct direction *direction = argument;
	struct chunk *chunk;
	ssize_t size = 1;

	while (size > 0 && read(direction->queue[0], &chunk, sizeof(void *)) > 0) {
		size = chunk->size;
		if (size > 0) {
			sleep_until(chunk->due);
			send(direction->to, chunk->bytes, size, MSG_NOSIGNAL);
		}
		free(chunk);
	}
	shutdown(direction->to, SHUT_WR);
	return leave(direction->connection);
}

static void pass_on(const struct route *route, int near, int far)
{
	struct connection *connection = malloc(sizeof(*connection));

	if (!connection)
		err(1, "malloc");
	*connection = (struct connection){
		{ { connection, near, far, route->from, route->to, {} },
		  { connection, far, near, route->to, route->from, {} } },
		4,
	};
	for (size_t i = 0; i < ARRAY_SIZE(connection->directions); i++) {
		struct direction *direction = &connection->directions[i];

		if (pipe(direction->queue))
			err(1, "pipe");
		fcntl(direction->queue[0], F_SETPIPE_SZ, QUEUE_SIZE);
		start_thread(take_in, direction);
		start_thread(give_out, direction);
	}
}

static void *serve(void *argument)
{
	const struct route *route = argument;

	for (;;) {
		int near = tcp_accept(route->listener);
		int far = tcp_connect("127.0.0.1", route->target);

		if (far < 0)
			close(near);
		else
			pass_on(route, near, far);
	}
	return NULL;
}

static size_t take_node(char **text)
{
	const char *word = strsep(text, ":");
	size_t node = word ? strtoul(word, NULL, 10) : MAX_NODES;

	if (node >= MAX_NODES)
		errx(2, "a route is PORT:TARGET_PORT:FROM:TO, with nodes below %d", MAX_NODES);
	return node;
}

int main(int argc, char **argv)
{
	struct route *routes;
	struct rlimit files;

	if (argc < 4)
		errx(2,
		     "usage: relay ROUND_TRIP_MICROSECONDS MEGABITS PORT:TARGET_PORT:FROM:TO...");
	delay_ns = strtoull(argv[1], NULL, 10) * 1000 / 2;
	megabits = strtoull(argv[2], NULL, 10);
	prctl(PR_SET_TIMERSLACK, 1);
	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	routes = calloc(argc, sizeof(*routes));
	if (!routes)
		err(1, "calloc");
	for (int i = 3; i < argc; i++) {
		char *text = argv[i];
		const char *port = strsep(&text, ":");

		routes[i].target = strsep(&text, ":");
		routes[i].from = take_node(&text);
		routes[i].to = take_node(&text);
		routes[i].listener = tcp_listen("127.0.0.1", port);
		start_thread(serve, &routes[i]);
	}
	for (;;)
		pause();
}
