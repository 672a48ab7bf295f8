// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon/peers/conn.h"

static void conn_free(struct conn *conn)
{
	free(conn->in);
	free(conn->out);
	free(conn);
}

static void shut(struct conn *conn)
{
	if (conn->state == CONN_CLOSED)
		return;
	conn->state = CONN_CLOSED;
	timer_stop(&conn->silence);
	watch_close(&conn->watch);
	gnutls_deinit(conn->tls);
}

void conn_close(struct conn *conn)
{
	shut(conn);
	if (!conn->busy)
		conn_free(conn);
}

static void fail(struct conn *conn, int error, const char *reason)
{
	shut(conn);
	conn->ops->failed(conn, error, reason);
}

static void fail_refused(struct conn *conn, int error, const char *reason)
{
	conn->refused = true;
	fail(conn, error, reason);
}

/* A failure to send shows up as one to receive, or as silence. */
static void flush(struct conn *conn)
{
	ssize_t sent = 0;

	while (conn->out_sent < conn->out_size) {
		sent = gnutls_record_send(conn->tls, conn->out + conn->out_sent,
					  conn->out_size - conn->out_sent);
		if (sent < 0)
			break;
		conn->out_sent += sent;
	}
	if (conn->out_sent == conn->out_size)
		conn->out_sent = conn->out_size = 0;
	watch_change(&conn->watch, sent == GNUTLS_E_AGAIN ? EPOLLIN | EPOLLOUT : EPOLLIN);
}

/* Returns NULL if there is no room, and the conn then fails. */
static uint8_t *extend_output(struct conn *conn, size_t size)
{
	if (conn->out_size + size > CONN_MAX_BACKLOG) {
		shutdown(conn->watch.fd, SHUT_RDWR);
		return NULL;
	}
	conn->out = must(realloc(conn->out, conn->out_size + size));
	conn->out_size += size;
	return conn->out + conn->out_size - size;
}

void conn_send(struct conn *conn, const struct wire_message *message)
{
	wire_encode(message, extend_output(conn, wire_encode(message, NULL)));
	if (conn->state == CONN_OPEN)
		flush(conn);
}

void conn_send_frames(struct conn *conn, const void *frames, size_t size)
{
	uint8_t *room = size ? extend_output(conn, size) : NULL;

	if (room)
		memcpy(room, frames, size);
	if (conn->state == CONN_OPEN)
		flush(conn);
}

static void send_error(struct conn *conn, int error, const struct reason *reason)
{
	conn_send(conn,
		  &(struct wire_message){ .type = WIRE_ERROR, .error = error, .reason = *reason });
}

void conn_refuse(struct conn *conn, int error, const struct reason *reason)
{
	send_error(conn, error, reason);
	conn_close(conn);
}

int conn_release(struct conn *conn, bool encrypt)
{
	int result = conn->out_size || gnutls_record_check_pending(conn->tls) ? -EPROTO : 0;

	if (!result && encrypt)
		result = tls_hand_to_kernel(conn->tls, conn->watch.fd);
	if (!result) {
		result = watch_stop(&conn->watch);
		fcntl(result, F_SETFL, 0);
	}
	conn_close(conn);
	return result;
}

static void take_header(struct conn *conn)
{
	int error = wire_decode_header(&conn->header, conn->in);
	struct reason reason;

	if (error == -EPROTONOSUPPORT) {
		explain(&reason, 0,
			"it speaks protocol version %u and this node version %u; install the same SnuCL release on both",
			conn->header.version, WIRE_VERSION);
		/* The peer reads only the header of this, and so learns our version. */
		send_error(conn, -error, &reason);
		fail_refused(conn, -error, reason.text);
	} else if (error) {
		fail_refused(conn, -error, "it sent an oversized message");
	} else {
		conn->in = must(realloc(conn->in, WIRE_HEADER_SIZE + conn->header.size));
	}
}

static void take_message(struct conn *conn)
{
	struct wire_message message;

	if (!wire_decode(&message, &conn->header, conn->in + WIRE_HEADER_SIZE)) {
		fail_refused(conn, EPROTO, "it sent a malformed message");
		return;
	}
	conn->in_size = conn->header.size = 0;
	if (!conn->kept)
		timer_start_deadline(&conn->silence, conn->timeout * 1000);
	if (message.type == WIRE_ERROR)
		fail_refused(conn, (int)message.error, message.reason.text);
	else
		conn->ops->message(conn, &message);
}

/* GnuTLS gives one error for both ends. */
static void fail_at_end(struct conn *conn)
{
	struct tcp_info info = { 0 };

	getsockopt(conn->watch.fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){ sizeof(info) });
	conn->hung_up = info.tcpi_state == TCP_CLOSE_WAIT;
	fail(conn, ECONNRESET,
	     conn->hung_up ? "it closed the connection" : "the connection was reset");
}

/* Reads no further than the current message: what follows may belong to a channel. */
static void receive(struct conn *conn)
{
	while (conn->state == CONN_OPEN) {
		ssize_t size =
			gnutls_record_recv(conn->tls, conn->in + conn->in_size,
					   WIRE_HEADER_SIZE + conn->header.size - conn->in_size);

		if (size == GNUTLS_E_AGAIN || size == GNUTLS_E_INTERRUPTED)
			return;
		if (size <= 0) {
			fail_at_end(conn);
			return;
		}
		conn->in_size += size;
		if (conn->in_size == WIRE_HEADER_SIZE)
			take_header(conn);
		if (conn->state == CONN_OPEN &&
		    conn->in_size == WIRE_HEADER_SIZE + conn->header.size)
			take_message(conn);
	}
}

static void shake_hands(struct conn *conn)
{
	int error = gnutls_handshake(conn->tls);

	if (!error) {
		conn->state = CONN_OPEN;
		if (conn->ops->secured)
			conn->ops->secured(conn);
	} else if (!gnutls_error_is_fatal(error)) {
		bool writing = error == GNUTLS_E_AGAIN && gnutls_record_get_direction(conn->tls);

		watch_change(&conn->watch, writing ? EPOLLOUT : EPOLLIN);
	} else if (tls_wrong_key(conn->tls, error)) {
		gnutls_alert_send_appropriate(conn->tls, error);
		fail_refused(
			conn, EKEYREJECTED,
			"it has a different cluster key; copy one key file to every node and restart snucld");
	} else if (error == GNUTLS_E_PREMATURE_TERMINATION || error == GNUTLS_E_PULL_ERROR ||
		   error == GNUTLS_E_PUSH_ERROR) {
		fail(conn, ECONNRESET, "it closed the connection");
	} else {
		fail_refused(conn, EPROTO,
			     "it does not answer like snucld; check its address and port");
	}
}

static void fail_to_connect(struct conn *conn, int error)
{
	struct reason reason;

	explain(&reason, 0, "%s; check that snucld runs there and that its port is open",
		strerror(error));
	fail(conn, error, reason.text);
}

static void finish_connecting(struct conn *conn)
{
	socklen_t size = sizeof(int);
	int error = 0;

	getsockopt(conn->watch.fd, SOL_SOCKET, SO_ERROR, &error, &size);
	if (error)
		fail_to_connect(conn, error);
	else
		conn->state = CONN_HANDSHAKE;
}

static void conn_ready(struct watch *watch)
{
	struct conn *conn = container_of(watch, struct conn, watch);

	conn->busy = true;
	if (conn->state == CONN_CONNECTING)
		finish_connecting(conn);
	if (conn->state == CONN_HANDSHAKE)
		shake_hands(conn);
	if (conn->state == CONN_OPEN)
		flush(conn);
	receive(conn);
	conn->busy = false;
	if (conn->state == CONN_CLOSED)
		conn_free(conn);
}

static void conn_silent(struct timer *timer)
{
	struct conn *conn = container_of(timer, struct conn, silence);
	struct reason reason;

	conn->busy = true;
	explain(&reason, 0, "no answer for %u s; check the node and the network", conn->timeout);
	if (conn->connect_error)
		fail_to_connect(conn, conn->connect_error);
	else
		fail(conn, ETIMEDOUT, reason.text);
	conn_free(conn);
}

void conn_keep(struct conn *conn)
{
	/* Exponential back-off would make a short stall of the network look like a long one. */
	setsockopt(conn->watch.fd, IPPROTO_TCP, TCP_THIN_LINEAR_TIMEOUTS, &(int){ 1 }, sizeof(int));
	conn->kept = true;
	timer_stop(&conn->silence);
}

bool conn_within_host(const struct conn *conn)
{
	union address own = { 0 };
	socklen_t size = sizeof(own);

	getsockname(conn->watch.fd, &own.any, &size);
	return address_is_loopback(&conn->peer) || address_same_host(&own, &conn->peer);
}

static struct conn *conn_create(const union address *peer, unsigned int timeout,
				const struct conn_ops *ops, void *owner)
{
	struct conn *conn = must(malloc(sizeof(*conn)));

	*conn = (struct conn){
		.ops = ops,
		.owner = owner,
		.peer = *peer,
		.watch.fd = -1,
		.timeout = timeout,
		.in = must(malloc(WIRE_HEADER_SIZE)),
	};
	timer_init(&conn->silence, conn_silent);
	timer_start_deadline(&conn->silence, timeout * 1000);
	return conn;
}

static void adopt(struct conn *conn, int socket, unsigned int role)
{
	setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	conn->tls = tls_session(socket, role);
	watch_start(&conn->watch, socket, conn_ready);
}

struct conn *conn_dial(const union address *peer, unsigned int timeout, const struct conn_ops *ops,
		       void *owner)
{
	struct conn *conn = conn_create(peer, timeout, ops, owner);
	int fd = socket(peer->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0 || (connect(fd, &peer->any, address_size(peer)) && errno != EINPROGRESS)) {
		conn->connect_error = errno;
		if (fd >= 0)
			close(fd);
		timer_start(&conn->silence, 0);
		return conn;
	}
	adopt(conn, fd, GNUTLS_CLIENT);
	watch_change(&conn->watch, EPOLLOUT);
	return conn;
}

struct conn *conn_accept(int socket, const union address *peer, unsigned int timeout,
			 const struct conn_ops *ops, void *owner)
{
	struct conn *conn = conn_create(peer, timeout, ops, owner);

	conn->state = CONN_HANDSHAKE;
	adopt(conn, socket, GNUTLS_SERVER);
	return conn;
}
