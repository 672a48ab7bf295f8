// SPDX-License-Identifier: MIT
/* A channel of plain sockets, for nodes without the module. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "fabric/bulk.h"
#include "fabric/internal.h"

enum {
	COMMAND,
	BULK,
	LEASE
};

struct socket_channel {
	struct fabric_channel channel;
	struct bulk bulk;
	/* The first cause of failure, or 0. */
	int error;
};

/* The shutdown tells the other end, and ends every wait at this one. */
static void fail(struct socket_channel *self, int err)
{
	if (!err || self->error)
		return;
	self->error = err;
	shutdown(self->channel.fds[COMMAND], SHUT_RDWR);
	shutdown(self->channel.fds[BULK], SHUT_RDWR);
}

/* A socket that was destroyed on this node is no more snucld's doing than one that was reset. */
static void fail_socket(struct socket_channel *self, int err)
{
	fail(self, err == -ECONNRESET || err == -ECONNABORTED ? -EPIPE : err);
}

static uint32_t send_stream(struct socket_channel *self, const struct snucl_exchange *exchange)
{
	ssize_t size = send(self->channel.fds[COMMAND], (void *)(uintptr_t)exchange->send,
			    exchange->send_size, MSG_DONTWAIT | MSG_NOSIGNAL);

	if (size >= 0)
		return size;
	if (errno != EAGAIN && errno != EINTR)
		fail_socket(self, -errno);
	return 0;
}

static uint32_t receive_stream(struct socket_channel *self, void *room, uint32_t size, int flags)
{
	ssize_t got = recv(self->channel.fds[COMMAND], room, size, MSG_DONTWAIT | flags);

	if (got > 0)
		return got;
	if (!got)
		fail(self, -EPIPE);
	else if (errno != EAGAIN && errno != EINTR)
		fail_socket(self, -errno);
	return 0;
}

/* The hint may be one that was meant for the watch's last owner, so look. */
static void check_lease(struct socket_channel *self)
{
	char byte;

	if (recv(self->channel.fds[LEASE], &byte, 1, MSG_DONTWAIT) >= 0 ||
	    (errno != EAGAIN && errno != EINTR))
		fail(self, -ECONNABORTED);
}

/* Which sockets are worth a system call. */
static uint32_t readiness(struct socket_channel *self, const struct snucl_exchange *exchange)
{
	struct watch *watch = self->channel.watch;
	uint32_t ready = watch && watch->ready ? atomic_exchange(&watch->ready, 0) : 0;

	if (ready)
		return ready;
	/* No wait went before: the caller either only sends, or is polling. */
	if (exchange->send_size && !exchange->receive_size)
		return 0;
	ready = WATCH_IN(COMMAND) | WATCH_OUT(BULK);
	if (self->bulk.region_count || !watch)
		ready |= WATCH_IN(BULK);
	return watch ? ready : ready | WATCH_IN(LEASE);
}

static uint32_t take_transfers(struct socket_channel *self, const struct snucl_transfer *transfers,
			       uint32_t count)
{
	uint32_t taken = 0;

	while (taken < count && !self->error && bulk_has_room(&self->bulk, transfers[taken].op))
		fail(self, bulk_take(&self->bulk, &transfers[taken++]));
	return taken;
}

static int socket_exchange(struct fabric_channel *channel, struct snucl_exchange *exchange)
{
	struct socket_channel *self = container_of(channel, struct socket_channel, channel);
	const struct snucl_transfer *transfers = (void *)(uintptr_t)exchange->transfers;
	uint32_t ready, taken, sent = 0, received = 0, writers = 0;
	struct bulk *bulk = &self->bulk;
	bool all_taken;
	char byte;

	if (exchange->reserved)
		return -EINVAL;
	ready = readiness(self, exchange);
	if (list_empty(&bulk->puts))
		ready |= WATCH_OUT(BULK);

	taken = take_transfers(self, transfers, exchange->transfer_count);
	all_taken = taken == exchange->transfer_count;
	if (!self->error && all_taken && exchange->send_size)
		sent = send_stream(self, exchange);
	if (!self->error && ready & WATCH_OUT(BULK))
		fail_socket(self, bulk_send(bulk, channel->fds[BULK], channel->allows_faults));
	if (!self->error && ready & WATCH_IN(BULK))
		fail_socket(self, bulk_receive(bulk, channel->fds[BULK], channel->allows_faults));
	if (!self->error && ready & WATCH_IN(LEASE))
		check_lease(self);
	if (exchange->receive_size && (self->error || ready & WATCH_IN(COMMAND)))
		received = receive_stream(self, (void *)(uintptr_t)exchange->receive,
					  exchange->receive_size, 0);
	exchange->completion_count = bulk_collect(bulk, (void *)(uintptr_t)exchange->completions,
						  exchange->completion_count);

	if (all_taken && sent < exchange->send_size)
		writers |= 1U << COMMAND;
	if (!list_empty(&bulk->puts))
		writers |= 1U << BULK;
	/* The lease always has room, so asking for it ends the next wait at once. */
	if (!list_empty(&bulk->completed) ||
	    (!all_taken && bulk_has_room(bulk, transfers[taken].op)))
		writers |= 1U << LEASE;
	fail(self, channel_set_writers(channel, writers));

	exchange->transfer_count = taken;
	exchange->send_size = sent;
	exchange->receive_size = received;
	if (!self->error || received || exchange->completion_count ||
	    receive_stream(self, &byte, 1, MSG_PEEK))
		return 0;
	return self->error;
}

static void socket_free(struct fabric_channel *channel)
{
	struct socket_channel *self = container_of(channel, struct socket_channel, channel);

	bulk_destroy(&self->bulk);
	free(self);
}

static const struct channel_ops socket_ops = {
	.exchange = socket_exchange,
	.free = socket_free,
};

/* TCP sizes its own buffers, and a unix socket starts with a small one. */
static void tune(int fd)
{
	int on = 1, size = SNUCL_BULK_BUDGET;

	if (setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)))
		setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &size, sizeof(size));
}

struct fabric_channel *socket_channel_create(const int fds[LOCAL_SOCKET_FDS])
{
	struct socket_channel *self = calloc(1, sizeof(*self));

	if (!self)
		return NULL;
	self->channel.ops = &socket_ops;
	self->channel.fd_count = LOCAL_SOCKET_FDS;
	memcpy(self->channel.fds, fds, sizeof(self->channel.fds));
	bulk_init(&self->bulk);
	tune(fds[COMMAND]);
	tune(fds[BULK]);
	return &self->channel;
}
