// SPDX-License-Identifier: MIT
/*
 * The floor: bare TCP, with a channel's two connections, its steps and its brief spinning.
 *
 *   wire serve ADDRESS PORT
 *   wire ADDRESS PORT ROW=AMOUNT...
 */
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/spin.h"
#include "fabric/bulk.h"
#include "subject.h"
#include "tcp.h"

#define MAX_PAYLOAD (128 << 20)
#define CONNECT_ATTEMPTS 1000

enum op {
	ECHO,
	TAKE,
	GIVE,
	STAMP,
	CHECK,
};

/* About the size of a launch. */
struct message {
	uint32_t op, stamp;
	uint64_t size;
	char padding[112];
};

static int command, bulk;
static char *payload;
static unsigned int stamp;

static void carry(int fd, void *bytes, size_t size, short direction)
{
	static struct spin spin;

	spin_start(&spin);
	while (size) {
		size_t step = min_u64(size, direction == POLLIN ? BULK_RECEIVE_BUDGET :
								  SNUCL_BULK_BUDGET);
		ssize_t done = direction == POLLIN ? recv(fd, bytes, step, MSG_DONTWAIT) :
						     send(fd, bytes, step, MSG_DONTWAIT);

		if (done > 0) {
			bytes = (char *)bytes + done;
			size -= done;
			spin_start(&spin);
		} else if (!done) {
			exit(0);
		} else if (errno != EAGAIN) {
			err(1, "the connection");
		} else if (!spin_on(&spin)) {
			poll(&(struct pollfd){ .fd = fd, .events = direction }, 1, -1);
		}
	}
}

static __attribute__((noreturn)) void serve(int listener)
{
	struct message message;

	/* Huge pages, as a worker's storage has. */
	payload =
		mmap(NULL, MAX_PAYLOAD, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (payload == MAP_FAILED)
		err(1, "mmap");
	madvise(payload, MAX_PAYLOAD, MADV_HUGEPAGE);
	command = tcp_accept(listener);
	bulk = tcp_accept(listener);
	for (;;) {
		carry(command, &message, sizeof(message), POLLIN);
		if (message.size > MAX_PAYLOAD)
			errx(1, "%lu bytes are too many", message.size);
		if (message.op == TAKE || message.op == GIVE)
			carry(bulk, payload, message.size, message.op == TAKE ? POLLIN : POLLOUT);
		else if (message.op == STAMP)
			stamp_pages(payload, message.size, message.stamp);
		else if (message.op == CHECK)
			check_pages(payload, message.size, message.stamp);
		carry(command, &message, sizeof(message), POLLOUT);
	}
}

static void ask(enum op op, size_t size)
{
	struct message message = { .op = op, .stamp = stamp, .size = size };

	carry(command, &message, sizeof(message), POLLOUT);
	if (op == TAKE || op == GIVE)
		carry(bulk, payload, size, op == TAKE ? POLLOUT : POLLIN);
	carry(command, &message, sizeof(message), POLLIN);
	if (message.stamp != stamp)
		errx(1, "the answer is wrong");
}

static void echo(void)
{
	stamp++;
	ask(ECHO, 0);
}

static double round_trip(size_t count)
{
	return median_time(echo, count);
}

static size_t mebibytes(size_t count)
{
	if (count > MAX_PAYLOAD >> 20)
		errx(2, "the limit is %d MiB", MAX_PAYLOAD >> 20);
	if (!payload)
		payload = host_memory(MAX_PAYLOAD);
	stamp++;
	return count << 20;
}

static double write_bulk(size_t amount)
{
	size_t size = mebibytes(amount);
	double time;

	stamp_pages(payload, size, stamp);
	timer_start();
	ask(TAKE, size);
	time = timer_stop();
	ask(CHECK, size);
	return time;
}

static double read_bulk(size_t amount)
{
	size_t size = mebibytes(amount);
	double time;

	ask(STAMP, size);
	timer_start();
	ask(GIVE, size);
	time = timer_stop();
	check_pages(payload, size, stamp);
	return time;
}

static int reach(const char *address, const char *port)
{
	for (int attempt = 0; attempt < CONNECT_ATTEMPTS; attempt++) {
		int fd = tcp_connect(address, port);

		if (fd >= 0)
			return fd;
		usleep(10000);
	}
	errx(1, "nobody listens on %s port %s", address, port);
}

int main(int argc, char **argv)
{
	static const struct row rows[] = {
		{ "trip", round_trip }, { "write", write_bulk }, { "read", read_bulk }, {}
	};

	if (argc < 4)
		errx(2, "usage: wire serve ADDRESS PORT, or wire ADDRESS PORT ROW=AMOUNT...");
	if (!strcmp(argv[1], "serve"))
		serve(tcp_listen(argv[2], argv[3]));
	command = reach(argv[1], argv[2]);
	bulk = reach(argv[1], argv[2]);
	serve_rows(rows, argv + 3);
	return 0;
}
