/* SPDX-License-Identifier: MIT */
/* An authenticated connection to another daemon, which carries wire messages and never blocks. */
#ifndef SNUCL_DAEMON_CONN_H
#define SNUCL_DAEMON_CONN_H

#include "daemon/address.h"
#include "daemon/loop.h"
#include "daemon/peers/tls.h"
#include "daemon/peers/wire.h"

/* Room for a node's devices; a peer that lets more pile up is not reading. */
#define CONN_MAX_BACKLOG ((size_t)(WIRE_MAX_DEVICES + 16) * WIRE_MAX_BODY_SIZE)

struct conn;

/* These are called from the loop, never from within a conn_*() call. Any may close the conn. */
struct conn_ops {
	/* Optional: the peer has proved that it holds the key. */
	void (*secured)(struct conn *conn);
	/* Never an error. */
	void (*message)(struct conn *conn, const struct wire_message *message);
	/* The conn is closed already, and is freed on return. */
	void (*failed)(struct conn *conn, int error, const char *reason);
};

enum conn_state {
	CONN_CONNECTING,
	CONN_HANDSHAKE,
	CONN_OPEN,
	CONN_CLOSED
};

struct conn {
	const struct conn_ops *ops;
	void *owner;
	union address peer;
	enum conn_state state;
	/* It failed because one side turned the other away, and not for want of a network. */
	bool refused;
	/* It failed because the peer closed its socket, as one that exits does; not by a reset. */
	bool hung_up;

	struct watch watch;
	gnutls_session_t tls;
	/* A callback is running, so freeing waits for its return. */
	bool busy;
	int connect_error;
	unsigned int timeout;
	bool kept;
	struct timer silence;
	uint8_t *in, *out;
	size_t in_size, out_size, out_sent;
	struct wire_header header;
};

/* Both fail the conn after @timeout seconds without a whole message. */
struct conn *conn_dial(const union address *peer, unsigned int timeout, const struct conn_ops *ops,
		       void *owner);
struct conn *conn_accept(int socket, const union address *peer, unsigned int timeout,
			 const struct conn_ops *ops, void *owner);

void conn_send(struct conn *conn, const struct wire_message *message);
void conn_send_frames(struct conn *conn, const void *frames, size_t size);
/* From now on it is up to the owner how much silence is too much. */
void conn_keep(struct conn *conn);
bool conn_within_host(const struct conn *conn);

/* These three end the conn without calling @failed. */
void conn_close(struct conn *conn);
void conn_refuse(struct conn *conn, int error, const struct reason *reason);
/* Returns the socket, under kernel TLS if @encrypt and else in clear, or a negative errno. */
int conn_release(struct conn *conn, bool encrypt);

#endif
