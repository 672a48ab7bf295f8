// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "daemon/daemon.h"
#include "daemon/peers/link.h"

#define BEATS_PER_TIMEOUT 10
/* After so many beats with no progress, a connection is suspect. */
#define PATIENCE_BEATS 3
#define FIRST_REDIAL_MS 20
#define SOON_MS 200
#define MESSAGES_PER_ACKNOWLEDGEMENT 64

struct link {
	struct list entry;
	struct link_setup setup;
	union address peer;
	/* NULL while it is broken. */
	struct conn *conn;
	struct timer lost, beat;
	unsigned int beat_ms, quiet_beats;

	/* Counts of messages. The frames of those after the acknowledged ones are in @unsure. */
	uint64_t received, sent, acknowledged;
	struct bytes unsure;
	bool overflowed;
	/* How many bytes at its end @conn has yet to be given. */
	size_t held;
	struct timer soon;

	/* The dialler's next connection. A silent @conn stays until this one is secured. */
	struct conn *spare;
	unsigned int spare_beats, redial_ms;
	struct timer redial;
	/* How @conn ended. */
	bool hung_up;
	struct reason trouble;
};

static struct list links = LIST_INIT(links);

static void drop(struct conn **conn)
{
	if (*conn)
		conn_close(*conn);
	*conn = NULL;
}

void link_close(struct link *link, const char *why)
{
	struct reason reason;

	explain(&reason, 0, "%s", why);
	if (link->conn)
		conn_refuse(link->conn, ESHUTDOWN, &reason);
	drop(&link->spare);
	timer_stop(&link->lost);
	timer_stop(&link->beat);
	timer_stop(&link->soon);
	timer_stop(&link->redial);
	list_remove(&link->entry);
	bytes_free(&link->unsure);
	free(link);
}

void links_close(const char *why)
{
	struct link *link;

	list_for_each(link, &links, entry)
		link_close(link, why);
}

static void fail(struct link *link, bool refused, const char *reason)
{
	struct link_setup setup = link->setup;

	link_close(link, "it has given up on this node");
	setup.ops->failed(setup.owner, refused, reason);
}

static void time_is_up(struct timer *timer)
{
	struct link *link = container_of(timer, struct link, lost);
	struct reason reason;

	if (link->overflowed)
		explain(&reason, 0, "it does not take what this node sends");
	else
		explain(&reason, 0, "no answer for %u s; %s", this_node->config->timeout,
			link->trouble.text[0] ? link->trouble.text :
						"check the node and the network");
	fail(link, false, reason.text);
}

static void note_life(struct link *link)
{
	if (!link->overflowed)
		timer_start_deadline(&link->lost, this_node->config->timeout * 1000);
	link->quiet_beats = 0;
	link->trouble.text[0] = '\0';
	timer_stop(&link->redial);
	drop(&link->spare);
}

static void send_count(struct link *link, struct conn *conn, enum wire_type type)
{
	if (conn)
		conn_send(conn,
			  &(struct wire_message){ .type = type,
						  .resume = { link->setup.id, link->received } });
}

static void send_held(struct timer *timer)
{
	struct link *link = container_of(timer, struct link, soon);

	timer_stop(timer);
	if (link->conn && link->held)
		conn_send_frames(link->conn, link->unsure.data + link->unsure.size - link->held,
				 link->held);
	link->held = 0;
}

void link_send_soon(struct link *link, const struct wire_message *message)
{
	size_t size = wire_encode(message, NULL);

	if (link->overflowed || link->unsure.size + size > CONN_MAX_BACKLOG) {
		link->overflowed = true;
		timer_start(&link->lost, 0);
		return;
	}
	wire_encode(message, bytes_grow(&link->unsure, size));
	link->sent++;
	if (!link->held)
		timer_start(&link->soon, SOON_MS);
	link->held += size;
}

void link_send(struct link *link, const struct wire_message *message)
{
	link_send_soon(link, message);
	send_held(&link->soon);
}

/* Returns false for a @count that cannot be the other end's newest. */
static bool acknowledge(struct link *link, uint64_t count)
{
	struct wire_header header;
	size_t size = 0;

	if (count < link->acknowledged || count > link->sent)
		return false;
	for (; link->acknowledged < count; link->acknowledged++) {
		wire_decode_header(&header, (uint8_t *)link->unsure.data + size);
		size += WIRE_HEADER_SIZE + header.size;
	}
	if (size == link->unsure.size)
		bytes_free(&link->unsure);
	else
		bytes_drop_front(&link->unsure, size);
	link->held = min_u64(link->held, link->unsure.size);
	return true;
}

static void conn_message(struct conn *conn, const struct wire_message *message)
{
	struct link *link = conn->owner;

	note_life(link);
	if (message->type == WIRE_HEARTBEAT) {
		if (!acknowledge(link, message->resume.received))
			fail(link, true, "it sent a message out of turn");
		return;
	}
	if (++link->received % MESSAGES_PER_ACKNOWLEDGEMENT == 0)
		send_count(link, conn, WIRE_HEARTBEAT);
	link->setup.ops->message(link->setup.owner, message);
}

static void conn_failed(struct conn *conn, int error, const char *reason)
{
	struct link *link = conn->owner;

	link->conn = NULL;
	if (conn->refused) {
		fail(link, error != ESHUTDOWN, reason);
		return;
	}
	link->hung_up = conn->hung_up;
	if (!link->setup.dialled)
		return;
	log_info("the link to %s is broken: %s", link->setup.dialled, reason);
	if (!link->spare)
		timer_start(&link->redial, link->redial_ms);
}

static const struct conn_ops conn_ops = { .message = conn_message, .failed = conn_failed };

static void adopt(struct link *link, struct conn *conn)
{
	drop(&link->conn);
	link->conn = conn;
	link->hung_up = false;
	link->redial_ms = FIRST_REDIAL_MS;
	conn->ops = &conn_ops;
	conn->owner = link;
	conn_keep(conn);
	note_life(link);
	link->held = link->unsure.size;
	send_held(&link->soon);
}

/* The count holds only if the old connection delivers nothing more. */
static void spare_secured(struct conn *spare)
{
	struct link *link = spare->owner;

	if (link->conn)
		log_info("the link to %s is broken: it has fallen silent", link->setup.dialled);
	drop(&link->conn);
	link->spare_beats = 0;
	send_count(link, spare, WIRE_RESUME);
}

static void spare_message(struct conn *spare, const struct wire_message *message)
{
	struct link *link = spare->owner;

	if (message->type != WIRE_RESUME || !acknowledge(link, message->resume.received)) {
		fail(link, true, "it sent a message out of turn");
		return;
	}
	link->spare = NULL;
	adopt(link, spare);
	log_info("the link to %s is mended", link->setup.dialled);
}

/* A firewall may refuse for a while too. But a daemon that has closed its sockets is dead. */
static void spare_failed(struct conn *spare, int error, const char *reason)
{
	struct link *link = spare->owner;

	link->spare = NULL;
	if (!link->conn && (spare->refused || (link->hung_up && error == ECONNREFUSED))) {
		fail(link, spare->refused && error != ENOLINK, reason);
		return;
	}
	explain(&link->trouble, 0, "%s", reason);
	link->redial_ms = min_u64((uint64_t)link->redial_ms * 2, link->beat_ms);
	timer_start(&link->redial, link->redial_ms);
}

static const struct conn_ops spare_ops = {
	.secured = spare_secured,
	.message = spare_message,
	.failed = spare_failed,
};

static void redial(struct timer *timer)
{
	struct link *link = container_of(timer, struct link, redial);

	timer_stop(timer);
	drop(&link->spare);
	link->spare_beats = 0;
	link->spare = conn_dial(&link->peer, this_node->config->timeout, &spare_ops, link);
}

/* A fresh dial is not deep in TCP's back-off, and has a port that no firewall has seen. */
static bool wants_new_spare(struct link *link)
{
	if (!link->spare)
		return !link->conn || link->quiet_beats >= PATIENCE_BEATS;
	return ++link->spare_beats >= (link->spare->state == CONN_CONNECTING ? 2 : PATIENCE_BEATS);
}

static void beat(struct timer *timer)
{
	struct link *link = container_of(timer, struct link, beat);

	timer_start(timer, link->beat_ms);
	send_count(link, link->conn, WIRE_HEARTBEAT);
	link->quiet_beats++;
	if (link->setup.dialled && wants_new_spare(link))
		redial(&link->redial);
}

/* From a node that has restarted, the heartbeat draws a reset. */
void link_prod(struct link *link)
{
	send_count(link, link->conn, WIRE_HEARTBEAT);
	if (!link->conn && (!link->spare || link->spare->state == CONN_CONNECTING))
		timer_start(&link->redial, 0);
}

struct link *link_find(uint64_t id)
{
	struct link *link;

	list_for_each(link, &links, entry)
		if (link->setup.id == id)
			return link;
	return NULL;
}

void link_accept_resume(struct conn *conn, const struct wire_resume *resume)
{
	struct link *link = link_find(resume->link);
	struct reason reason;

	if (!link || link->setup.dialled) {
		explain(&reason, 0, "its snucld has restarted, or has given up on this node");
		conn_refuse(conn, ENOLINK, &reason);
	} else if (acknowledge(link, resume->received)) {
		send_count(link, conn, WIRE_RESUME);
		adopt(link, conn);
	} else {
		/* A later attempt has overtaken this one. */
		conn_close(conn);
	}
}

struct link *link_create(struct conn *conn, const struct link_setup *setup)
{
	unsigned int timeout = min_u64(this_node->config->timeout, setup->peer_timeout);
	struct link *link = must(malloc(sizeof(*link)));

	*link = (struct link){
		.setup = *setup,
		.peer = conn->peer,
		.beat_ms = timeout * 1000 / BEATS_PER_TIMEOUT,
	};
	list_append(&links, &link->entry);
	timer_init(&link->lost, time_is_up);
	timer_init(&link->redial, redial);
	timer_init(&link->soon, send_held);
	timer_init(&link->beat, beat);
	timer_start(&link->beat, link->beat_ms);
	adopt(link, conn);
	return link;
}
