/* SPDX-License-Identifier: MIT */
/*
 * What joins two daemons once they have agreed on terms. It outlives its connection: each end
 * counts the messages that it has received, and keeps those that the other has not counted. If
 * the connection breaks or falls silent, the end that dialled makes another, and both send the
 * rest again. So every message arrives once and in order, or the link fails, which it does when
 * nothing has come for `timeout`.
 */
#ifndef SNUCL_DAEMON_LINK_H
#define SNUCL_DAEMON_LINK_H

#include "daemon/peers/conn.h"

struct link;

/* These are called from the loop. */
struct link_ops {
	/* May close the link. */
	void (*message)(void *owner, const struct wire_message *message);
	/* The link is gone already. @refused is as in struct conn. */
	void (*failed)(void *owner, bool refused, const char *reason);
};

struct link_setup {
	/* terms.link */
	uint64_t id;
	/* The name of the node that we dialled, which must last; NULL at the other end. */
	const char *dialled;
	unsigned int peer_timeout;
	const struct link_ops *ops;
	void *owner;
};

/* Takes over @conn, on which WELCOME has just passed. */
struct link *link_create(struct conn *conn, const struct link_setup *setup);
/* Tells the other end @why, if it can. Does not call @failed. */
void link_close(struct link *link, const char *why);
void links_close(const char *why);

/* Returns NULL if none has that id. */
struct link *link_find(uint64_t id);

void link_send(struct link *link, const struct wire_message *message);
/*
 * For news of a channel's end, whose cause may be that the other daemon is dying. Unread bytes
 * would make its socket end with a reset, and only a plain close tells us so at once.
 */
void link_send_soon(struct link *link, const struct wire_message *message);
/* There is cause to think that the other node has restarted, or is back. */
void link_prod(struct link *link);

/* Takes over @conn, which another node has dialled and has just sent @resume on. */
void link_accept_resume(struct conn *conn, const struct wire_resume *resume);

#endif
