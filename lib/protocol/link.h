/* SPDX-License-Identifier: MIT */
/*
 * Messages and transfers between two processes. Between nodes, a link outlives its channel: it
 * keeps what the other end has not confirmed, and goes on over the next. The owner serialises all calls.
 */
#ifndef SNUCL_PROTOCOL_LINK_H
#define SNUCL_PROTOCOL_LINK_H

#include "base/bytes.h"
#include "base/list.h"
#include "base/table.h"
#include "base/vector.h"
#include "fabric/fabric.h"
#include "protocol/messages.h"
#include "protocol/ring.h"

struct link;

/* Returns false for a message that breaks the protocol, which fails the link. */
typedef bool (*message_handler)(struct link *link, struct reader *body);

/*
 * The lock by which an owner with several threads serialises. link_flush() and
 * link_poll() let go of it while bulk bytes are copied. Other threads may post
 * messages and begin transfers meanwhile, but must not fail the link.
 */
struct link_lock {
	void (*let_go)(void);
	void (*take_back)(void);
};

DEFINE_VECTOR(step_list, struct snucl_transfer);

/* What it takes to go on over another channel. */
struct resumption {
	/* The other end is on another node. If not, the rest is unused. */
	bool is_possible;
	/* Bytes of the stream: those that have come, and as many as were last confirmed. */
	uint64_t received, confirmed;
	/* As many of ours as the other end has confirmed. */
	uint64_t delivered;
	/* What is left to do of the two greetings, in bytes. */
	struct greeting ours, theirs;
	size_t ours_left, theirs_left;
	/* Until it has, the other end has none of the stream, so that need not wait for its greeting. */
	bool has_broken;
	/* The channels in a row that broke under a transfer, with none completed. */
	unsigned int futile_channels;
};

struct link {
	/* NULL while it waits for one, and messages gather; and after failure. */
	struct fabric_channel *channel;
	/* MSG_COUNT entries. Transfers' messages need none. */
	const message_handler *handlers;
	const struct link_lock *lock;
	/* Transfers below this id fail. */
	uint64_t first_id;
	bool failed;
	/* A thread is in link_flush() or link_poll(), so both do nothing for any other. */
	bool busy;

	/* Its first @handled bytes stay while early offers point into them. */
	struct bytes in;
	size_t handled;
	/*
	 * Messages gather in @out, and mostly leave from there. The stream before it lies in
	 * segments, which never move: those that have all been sent, and the others.
	 */
	struct bytes out;
	struct list unconfirmed, unsent;
	/* Confirmed segments, whose buffers @out takes in turn, and the sum of their capacities. */
	struct list spares;
	size_t spare_capacity;
	/* Places in the stream: where @out begins, and up to where it has left. */
	uint64_t out_from, sent;
	size_t message_start;
	/* The channel refused bytes, and a wait will end when it has room. */
	bool congested;
	struct resumption resumption;
	/* Added to the device's counters with the next exchange. */
	uint32_t commands, shared_sent, shared_received;

	/* What the fabric has yet to take: new steps, and those that are the busy thread's. */
	struct step_list steps, offered_steps;
	struct table transfers;
	/* Offers that came before their receiver was ready. */
	struct table early_offers;
	vector(uint64_t) offers_in_input;
	/* Incoming transfers that wait for room in the window, and those in it. */
	struct list offered;
	uint64_t window_used;
	/* The size of the large transfers that both ends are ready for. */
	uint64_t moving;
	bool granting;
	/* Outgoing transfers that wait for room in the ring. */
	struct list filling;
	struct ring ring;
};

void link_init(struct link *link, const message_handler *handlers);

/* resume.c */

/* Takes over the first channel, or the next one of a suspended link. Call link_flush() afterwards. */
void link_connect(struct link *link, struct fabric_channel *channel);
/* Whether another channel could help, after link_poll() has given @error. */
bool link_may_resume(const struct link *link, int error);
/* Gives back the channel, which must have failed or be closed at once. */
struct fabric_channel *link_suspend(struct link *link);

/* For link.c: link_poll() while greetings are exchanged, and the confirming of bytes. */
int link_greet(struct link *link, bool receives);
void link_note_received(struct link *link, size_t size);
bool link_on_received(struct link *link, struct reader *body);

static inline bool link_is_greeting(const struct link *link)
{
	return link->resumption.ours_left || link->resumption.theirs_left;
}

/* Between these two, put the message's fields into the array returned. */
struct bytes *link_begin(struct link *link, enum message_op op);
void link_end(struct link *link);
void link_post(struct link *link, enum message_op op, const void *body, size_t size);

static inline void link_post_id(struct link *link, enum message_op op, uint64_t id)
{
	link_post(link, op, &id, sizeof(id));
}

static inline size_t link_unsent(const struct link *link)
{
	return link->out_from + link->out.size - link->sent;
}

/* Sends what the channel will take. Runs no handler; a failure shows in link_poll(). */
void link_flush(struct link *link);

/*
 * Sends, receives and runs handlers, without waiting. Returns a negative errno
 * on failure, else whether anything came. Call link_flush() afterwards.
 */
int link_poll(struct link *link);

/* Closes the channel and fails every transfer, present and future. */
void link_fail(struct link *link);

/* For the busy thread alone: link_flush(), and the two ends of a long copy. */
void link_send(struct link *link);
/* The other end has the stream up to @place. */
void link_drop_delivered(struct link *link, uint64_t place);
/* The same, and the rest must be sent again. */
void link_rewind(struct link *link, uint64_t place);

static inline void link_begin_copy(const struct link *link)
{
	if (link->lock)
		link->lock->let_go();
}

static inline void link_end_copy(const struct link *link)
{
	if (link->lock)
		link->lock->take_back();
}

#endif
