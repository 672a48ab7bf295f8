/* SPDX-License-Identifier: MIT */
/*
 * One end of a move of at most MAX_TRANSFER_SIZE bytes over a link. Neither
 * end commits memory until both are ready, so transfers that wait for other
 * work cannot starve those that could run.
 */
#ifndef SNUCL_PROTOCOL_TRANSFER_H
#define SNUCL_PROTOCOL_TRANSFER_H

#include "protocol/link.h"

struct transfer;

/* Either may be called before the function that leads to it returns. */
struct transfer_ops {
	/*
	 * Both ends are ready: call transfer_move() or transfer_fail(). That may be left for later,
	 * except by a receiver of up to MAX_INLINE_SIZE bytes.
	 */
	void (*start)(struct transfer *transfer);
	/* Called once, last. The link has let go of the transfer and its bytes. */
	void (*done)(struct transfer *transfer, int status);
};

enum transfer_state {
	TRANSFER_WAITING,
	/* The owner has it, between start() and its answer. */
	TRANSFER_STARTED,
	TRANSFER_MOVING,
};

/* The owner sets the first five fields and zeroes the rest. */
struct transfer {
	const struct transfer_ops *ops;
	struct link *link;
	uint64_t id, size;
	/* An end that has failed already still takes part, to tell the other. */
	int status;

	enum transfer_state state;
	bool outgoing, in_window;
	const char *inline_data;
	/* The owner's bytes, and through the ring, how many of them have moved. */
	char *bytes;
	uint64_t moved;
	/* For a put: the fabric has let go of its bytes; the other end has them all. */
	bool has_left, has_landed;
	struct list node;
};

void transfer_send(struct transfer *transfer);
void transfer_receive(struct transfer *transfer);
void transfer_move(struct transfer *transfer, void *bytes);
void transfer_fail(struct transfer *transfer, int status);

/*
 * In place of transfer_receive(): the @size bytes of a sound inline offer that
 * has come already, for the caller to free, or NULL.
 */
void *transfer_take_early(struct link *link, uint64_t id, uint64_t size);

/* In place of transfer_send(), for up to MAX_INLINE_SIZE bytes that are at hand. */
void transfer_offer(struct link *link, uint64_t id, int status, const void *bytes, size_t size);

/* For link.c. */
bool transfer_on_offer(struct link *link, struct reader *body);
bool transfer_on_grant(struct link *link, struct reader *body);
bool transfer_on_abort(struct link *link, struct reader *body);
bool transfer_on_part(struct link *link, struct reader *body);
bool transfer_on_part_taken(struct link *link);
bool transfer_on_landed(struct link *link, struct reader *body);
void transfer_on_completion(struct link *link, const struct snucl_completion *completion);
/* The input is about to change, so offers that nobody has taken copy their bytes. */
void transfer_keep_offers(struct link *link);
void transfer_fail_all(struct link *link);
/* On a new channel: before the greetings, and after them. */
void transfer_expose_again(struct link *link);
void transfer_put_again(struct link *link);

#endif
