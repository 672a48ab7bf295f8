// SPDX-License-Identifier: GPL-2.0-only
/*
 * The transport over two stream sockets: TCP, TCP with kernel TLS, or unix.
 * All of it runs in the exchange, between the socket and the caller's memory.
 */
#include <linux/file.h>
#include <linux/net.h>
#include <linux/poll.h>
#include <linux/tcp.h>
#include <net/sock.h>
#include <net/tls.h>

#include "channel.h"
#include "compat.h"

/* Bounds an exchange whose frames are tiny. */
#define MAX_STEPS 128

struct connection {
	struct socket *socket;
	struct snucl_channel *channel;
	struct wait_queue_entry wait;
	bool encrypted;
	/* Bytes are waiting for room in the socket. Read without the lock. */
	bool blocked;
};

struct tcp_channel {
	struct snucl_channel channel;
	struct connection command;
	struct connection bulk;
	struct snucl_frame_cursor out;
	struct snucl_frame_cursor in;
	/* The held region of the frame that is coming in, or NULL to drop it. */
	struct snucl_entry *target;
	void __user *landing;
};

static struct tcp_channel *to_tcp(struct snucl_channel *channel)
{
	return container_of(channel, struct tcp_channel, channel);
}

/*
 * Kernel TLS keeps a record for which TCP had no memory, and tries again when an acknowledgement
 * makes room. With nothing in flight none comes, and the peer would wait for ever.
 */
static bool has_stranded_record(struct connection *connection)
{
	struct sock *sk = connection->socket->sk;

	return connection->encrypted && READ_ONCE(tls_get_ctx(sk)->partially_sent_record) &&
	       READ_ONCE(tcp_sk(sk)->snd_una) == READ_ONCE(tcp_sk(sk)->write_seq);
}

static void push_stranded_record(struct connection *connection)
{
	struct sock *sk = connection->socket->sk;

	if (!has_stranded_record(connection))
		return;
	lock_sock(sk);
	sk->sk_write_space(sk);
	release_sock(sk);
}

/* To those who poll the channel, room in a socket is one more reason to be readable. */
static int forward_wake(struct wait_queue_entry *wait, unsigned int mode, int sync, void *key)
{
	struct connection *connection = container_of(wait, struct connection, wait);
	__poll_t events = key_to_poll(key);

	if (!(events & EPOLLOUT) || events & EPOLLIN || READ_ONCE(connection->blocked) ||
	    has_stranded_record(connection))
		wake_up_interruptible_sync_poll(&connection->channel->wait, EPOLLIN | EPOLLRDNORM);
	return 0;
}

static void set_blocked(struct connection *connection, bool blocked)
{
	/* Either forward_wake() sees this, or the poll that ends the exchange sees the room. */
	if (connection->blocked != blocked)
		smp_store_mb(connection->blocked, blocked);
}

static bool polls(struct connection *connection, __poll_t events)
{
	return vfs_poll(connection->socket->file, NULL) & (events | EPOLLERR | EPOLLHUP);
}

static bool is_busy(struct connection *connection)
{
	return polls(connection, READ_ONCE(connection->blocked) ? EPOLLIN | EPOLLOUT : EPOLLIN) ||
	       has_stranded_record(connection);
}

static bool tcp_is_ready(struct snucl_channel *channel)
{
	return is_busy(&to_tcp(channel)->command) || is_busy(&to_tcp(channel)->bulk);
}

static int sent_or_error(int ret)
{
	/* That cause stands for snucld, and not for whoever has destroyed the socket. */
	if (ret == -ECONNABORTED)
		return -EPIPE;
	return ret == -EAGAIN || ret == -EINTR || ret == -ERESTARTSYS ? 0 : ret;
}

static int received_or_error(int ret)
{
	return ret ? sent_or_error(ret) : -EPIPE;
}

/* These four return a number of bytes, which is 0 if the socket would block, or an error. */
static int send_user(struct connection *connection, void __user *data, u32 size)
{
	struct msghdr message = { .msg_flags = MSG_DONTWAIT | MSG_NOSIGNAL };

	iov_iter_ubuf(&message.msg_iter, ITER_SOURCE, data, size);
	return sent_or_error(sock_sendmsg(connection->socket, &message));
}

static int send_header(struct connection *connection, struct snucl_frame_cursor *cursor)
{
	struct msghdr message = { .msg_flags = MSG_DONTWAIT | MSG_NOSIGNAL | MSG_MORE };
	struct kvec part = { snucl_cursor_header(cursor), snucl_cursor_header_left(cursor) };

	return sent_or_error(kernel_sendmsg(connection->socket, &message, &part, 1, part.iov_len));
}

static int receive_user(struct connection *connection, void __user *room, u32 size)
{
	struct msghdr message = {};

	iov_iter_ubuf(&message.msg_iter, ITER_DEST, room, size);
	return received_or_error(sock_recvmsg(connection->socket, &message, MSG_DONTWAIT));
}

static int receive_kernel(struct connection *connection, void *room, u32 size, int flags)
{
	struct kvec part = { room, size };
	struct msghdr message = {};

	return received_or_error(
		kernel_recvmsg(connection->socket, &message, &part, 1, size, MSG_DONTWAIT | flags));
}

static int tcp_send(struct snucl_channel *channel, void __user *data, u32 size)
{
	struct connection *command = &to_tcp(channel)->command;
	int ret = size ? send_user(command, data, size) : 0;

	set_blocked(command, ret < (int)size);
	return ret;
}

static int tcp_receive(struct snucl_channel *channel, void __user *room, u32 size)
{
	return receive_user(&to_tcp(channel)->command, room, size);
}

static bool tcp_has_unread(struct snucl_channel *channel)
{
	char byte;

	return receive_kernel(&to_tcp(channel)->command, &byte, 1, MSG_PEEK) > 0;
}

/* Returns the bytes of payload that left. */
static int send_frames(struct tcp_channel *tcp)
{
	struct snucl_ledger *ledger = &tcp->channel.ledger;
	struct snucl_frame_cursor *out = &tcp->out;
	u32 budget = SNUCL_BULK_BUDGET;
	struct snucl_entry *put;
	int step, ret;

	for (step = 0; step < MAX_STEPS && budget; step++) {
		put = snucl_ledger_next_put(ledger);
		if (!put)
			break;
		if (!out->payload_left)
			snucl_cursor_start(out, put->request.region, put->request.offset,
					   put->request.size);
		if (snucl_cursor_header_left(out))
			ret = send_header(&tcp->bulk, out);
		else
			ret = send_user(&tcp->bulk, snucl_entry_address(put, put->progress),
					min_t(u64, out->payload_left, budget));
		if (ret < 0)
			return ret;
		if (!ret)
			break;

		ret = snucl_cursor_sent(out, ret);
		put->progress += ret;
		budget -= ret;
		if (!out->payload_left)
			snucl_ledger_complete(ledger, put);
	}
	set_blocked(&tcp->bulk, !list_empty(&ledger->puts));
	return SNUCL_BULK_BUDGET - budget;
}

static int open_frame(struct tcp_channel *tcp)
{
	struct snucl_entry *region;
	int err = snucl_cursor_open(&tcp->in);

	if (err)
		return err;
	region = snucl_region_claim(&tcp->channel.ledger, &tcp->in.header);
	if (IS_ERR_OR_NULL(region))
		return PTR_ERR_OR_ZERO(region);
	tcp->target = region;
	tcp->landing = snucl_entry_address(region, snucl_frame_offset(&tcp->in.header));
	return 0;
}

static void release_target(struct tcp_channel *tcp)
{
	if (tcp->target && (tcp->target->retired || !tcp->in.payload_left)) {
		snucl_region_release(&tcp->channel.ledger, tcp->target);
		tcp->target = NULL;
	}
}

static int drop(struct connection *connection, u32 size)
{
	void *sink;
	int ret;

	size = min_t(u32, size, 2 * PAGE_SIZE);
	sink = kmalloc(size, GFP_KERNEL);
	if (!sink)
		return -ENOMEM;
	ret = receive_kernel(connection, sink, size, 0);
	kfree(sink);
	return ret;
}

/* Returns the bytes of payload that came. */
static int receive_frames(struct tcp_channel *tcp)
{
	struct snucl_frame_cursor *in = &tcp->in;
	u32 budget = SNUCL_BULK_BUDGET;
	int step, ret;

	release_target(tcp);
	for (step = 0; step < MAX_STEPS && budget && polls(&tcp->bulk, EPOLLIN); step++) {
		u32 size = min_t(u64, in->payload_left, budget);

		if (!size)
			ret = receive_kernel(&tcp->bulk, snucl_cursor_header(in),
					     snucl_cursor_header_left(in), 0);
		else if (tcp->target)
			ret = receive_user(&tcp->bulk, tcp->landing, size);
		else
			ret = drop(&tcp->bulk, size);
		if (ret < 0)
			return ret;
		if (!ret)
			break;

		ret = snucl_cursor_received(in, ret);
		tcp->landing += ret;
		budget -= ret;
		release_target(tcp);
		ret = snucl_cursor_header_left(in) ? 0 : open_frame(tcp);
		if (ret)
			return ret;
	}
	return SNUCL_BULK_BUDGET - budget;
}

static int tcp_advance(struct snucl_channel *channel)
{
	int sent, received;

	lockdep_assert_held(&channel->lock);
	sent = send_frames(to_tcp(channel));
	if (sent < 0)
		return sent;
	push_stranded_record(&to_tcp(channel)->command);
	push_stranded_record(&to_tcp(channel)->bulk);
	received = receive_frames(to_tcp(channel));
	snucl_channel_count(channel, sent, max(received, 0));
	return min(received, 0);
}

static bool has_tls(struct sock *sk)
{
	const struct tcp_ulp_ops *ulp = sk_is_tcp(sk) ? inet_csk(sk)->icsk_ulp_ops : NULL;

	return ulp && !strcmp(ulp->name, "tls");
}

static int adopt(struct snucl_channel *channel, struct connection *connection, int fd)
{
	struct socket *socket;
	struct sock *sk;
	int err;

	socket = sockfd_lookup(fd, &err);
	if (!socket)
		return err;
	sk = socket->sk;
	if (!sk_is_tcp(sk) && (sk->sk_family != AF_UNIX || sk->sk_type != SOCK_STREAM))
		err = -EPROTOTYPE;
	else if (!(BIT(READ_ONCE(sk->sk_state)) & (TCPF_ESTABLISHED | TCPF_CLOSE_WAIT)))
		err = -ENOTCONN;
	else
		err = 0;
	if (err) {
		sockfd_put(socket);
		return err;
	}

	/* TCP sizes its own buffers, and a unix socket starts with a small one. */
	if (sk_is_tcp(sk))
		tcp_sock_set_nodelay(sk);
	else
		WRITE_ONCE(sk->sk_sndbuf, max_t(int, READ_ONCE(sk->sk_sndbuf), SNUCL_BULK_BUDGET));
	connection->socket = socket;
	connection->channel = channel;
	connection->encrypted = has_tls(sk);
	init_waitqueue_func_entry(&connection->wait, forward_wake);
	add_wait_queue(&socket->wq.wait, &connection->wait);
	return 0;
}

static int tcp_start(struct snucl_channel *channel, const struct snucl_channel_setup *setup)
{
	struct tcp_channel *tcp = to_tcp(channel);
	int err;

	err = adopt(channel, &tcp->command, setup->command_socket);
	if (!err)
		err = adopt(channel, &tcp->bulk, setup->bulk_socket);
	if (!err && tcp->command.socket == tcp->bulk.socket)
		err = -EINVAL;
	if (err)
		channel->ops->destroy(channel);
	return err;
}

/* What has arrived stays readable. */
static void tcp_stop(struct snucl_channel *channel)
{
	struct tcp_channel *tcp = to_tcp(channel);

	if (!tcp->command.socket)
		return;
	kernel_sock_shutdown(tcp->command.socket, SHUT_RDWR);
	kernel_sock_shutdown(tcp->bulk.socket, SHUT_RDWR);
}

static void disown(struct connection *connection)
{
	if (!connection->socket)
		return;
	remove_wait_queue(&connection->socket->wq.wait, &connection->wait);
	sockfd_put(connection->socket);
	connection->socket = NULL;
}

static void tcp_destroy(struct snucl_channel *channel)
{
	disown(&to_tcp(channel)->command);
	disown(&to_tcp(channel)->bulk);
}

const struct snucl_transport_ops snucl_tcp_ops = {
	.size = sizeof(struct tcp_channel),
	.start = tcp_start,
	.send = tcp_send,
	.advance = tcp_advance,
	.receive = tcp_receive,
	.has_unread = tcp_has_unread,
	.is_ready = tcp_is_ready,
	.stop = tcp_stop,
	.destroy = tcp_destroy,
};
