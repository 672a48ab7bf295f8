// SPDX-License-Identifier: MIT
/* A worker's requests to snucld, and the channels that arrive from it. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "fabric/internal.h"

int fabric_serve(struct fabric *fabric, int daemon_socket, uint32_t key)
{
	int err;

	if (fabric->daemon >= 0)
		return -EBUSY;
	if (fcntl(daemon_socket, F_SETFD, FD_CLOEXEC) || fcntl(daemon_socket, F_SETFL, O_NONBLOCK))
		return -errno;
	fabric->daemon_watch.key = key;
	err = fabric_watch(fabric, EPOLL_CTL_ADD, daemon_socket, &fabric->daemon_watch, 0, false);
	if (!err)
		fabric->daemon = daemon_socket;
	return err;
}

static int tell_daemon(struct fabric *fabric, struct local_packet *packet)
{
	struct pollfd room = { .fd = fabric->daemon, .events = POLLOUT };
	int err;

	if (fabric->daemon < 0)
		return -EPIPE;
	while ((err = local_send(fabric->daemon, packet)) == -EAGAIN)
		poll(&room, 1, -1);
	return err;
}

int fabric_report_break(struct fabric *fabric)
{
	return tell_daemon(fabric, &(struct local_packet){ .message.op = LOCAL_BROKEN });
}

static int dial(struct fabric *fabric, enum local_op op, const char *node, uint32_t index,
		uint32_t peer)
{
	struct local_packet packet = {
		.message = { .op = op, .worker = peer, .desc.index = index },
	};
	size_t length = strlen(node);

	if (length >= sizeof(packet.message.desc.node))
		return -ENAMETOOLONG;
	memcpy(packet.message.desc.node, node, length);
	return tell_daemon(fabric, &packet);
}

int fabric_dial(struct fabric *fabric, const char *node, uint32_t index, uint32_t peer)
{
	return dial(fabric, LOCAL_DIAL, node, index, peer);
}

int fabric_redial(struct fabric *fabric, const char *node, uint32_t index, uint32_t peer)
{
	return dial(fabric, LOCAL_REJOIN, node, index, peer);
}

int fabric_accept(struct fabric *fabric, struct fabric_arrival *arrival)
{
	struct local_packet packet = { 0 };
	int err;

	if (fabric->daemon < 0)
		return -EPIPE;
	err = local_receive(fabric->daemon, &packet);
	if (err == -EPIPE) {
		/* It would end every wait from now on. */
		epoll_ctl(fabric->epoll, EPOLL_CTL_DEL, fabric->daemon, NULL);
		close(fabric->daemon);
		fabric->daemon = -1;
	}
	if (err)
		return err;

	*arrival = (struct fabric_arrival){ .peer = packet.message.worker };
	if (packet.message.op == LOCAL_CHANNEL) {
		err = channel_from_packet(&packet, &arrival->channel);
		if (err)
			explain(arrival->reason, err, "cannot take a channel: %s", strerror(-err));
		return 0;
	}
	while (packet.fd_count)
		close(packet.fds[--packet.fd_count]);
	if (packet.message.op != LOCAL_ERROR)
		return -EPROTO;
	return explain(arrival->reason, 0, "%s", packet.message.reason);
}
