// SPDX-License-Identifier: MIT
/*
 * What the other end of a channel sends, to a link with transfers under way. The input is a u64,
 * that many bytes for the command socket, and the rest for the bulk socket.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "fabric/internal.h"
#include "frame.h"
#include "parsers.h"
#include "protocol/transfer.h"

#define LARGE (MAX_INLINE_SIZE + 8)
#define SMALL 8
#define MAX_INPUT (64 * KiB)

/* Each has an allocation of its exact size, so that the sanitizer sees a byte too many. */
static struct move {
	struct transfer transfer;
	void *bytes;
	unsigned int ends;
} moves[4];

static void start(struct transfer *transfer)
{
	transfer_move(transfer, container_of(transfer, struct move, transfer)->bytes);
}

static void done(struct transfer *transfer, int status)
{
	assert(status <= 0);
	container_of(transfer, struct move, transfer)->ends++;
}

static void begin_moves(struct link *link)
{
	static const struct transfer_ops ops = { start, done };

	for (size_t i = 0; i < ARRAY_SIZE(moves); i++) {
		size_t size = i == 0 ? SMALL : LARGE;

		moves[i] = (struct move){ { .ops = &ops, .link = link, .id = i + 1, .size = size },
					  must_zalloc(size),
					  0 };
		if (i == ARRAY_SIZE(moves) - 1)
			transfer_send(&moves[i].transfer);
		else
			transfer_receive(&moves[i].transfer);
	}
}

/* The first poll takes what has come, and the second acts on it. */
static int feed(struct link *link, int socket, const uint8_t *data, size_t size)
{
	int error;

	assert(send(socket, data, size, MSG_DONTWAIT) == (ssize_t)size);
	error = link_poll(link);
	if (error >= 0)
		error = link_poll(link);
	return error < 0 ? error : 0;
}

static bool run_channel(const uint8_t *data, size_t size)
{
	static const message_handler handlers[MSG_COUNT];
	int ours[LOCAL_SOCKET_FDS], theirs[LOCAL_SOCKET_FDS], error;
	struct link link;
	uint64_t split;

	if (size < sizeof(split) || size > MAX_INPUT)
		return false;
	memcpy(&split, data, sizeof(split));
	data += sizeof(split);
	size -= sizeof(split);
	split = min_u64(split, size);
	for (int i = 0, pair[2]; i < LOCAL_SOCKET_FDS; i++) {
		assert(!socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
		ours[i] = pair[0];
		theirs[i] = pair[1];
	}
	link_init(&link, handlers);
	link.channel = socket_channel_create(ours);
	begin_moves(&link);
	error = feed(&link, theirs[0], data, split);
	if (!error)
		error = feed(&link, theirs[1], data + split, size - split);

	link_fail(&link);
	for (size_t i = 0; i < ARRAY_SIZE(moves); i++) {
		assert(moves[i].ends == 1);
		free(moves[i].bytes);
	}
	for (int i = 0; i < LOCAL_SOCKET_FDS; i++)
		close(theirs[i]);
	return !error;
}

static bool seed_channel(struct bytes *input, unsigned int index)
{
	struct snucl_frame frame;
	struct link link;

	link_init(&link, NULL);
	transfer_offer(&link, 1, 0, "12345678", SMALL);
	transfer_offer(&link, 2, 0, NULL, 0);
	transfer_offer(&link, 3, 0, NULL, 0);
	transfer_offer(&link, 9, 0, "early", 5);
	link_post(&link, MSG_ABORT, &(struct msg_transfer){ 3, STATUS_LOST },
		  sizeof(struct msg_transfer));
	link_post(&link, MSG_GRANT, &(struct msg_transfer){ 4, 0 }, sizeof(struct msg_transfer));
	put_u64(input, link.out.size);
	bytes_append(input, link.out.data, link.out.size);
	link_fail(&link);

	snucl_frame_pack(&frame, 2, LARGE - SMALL, SMALL);
	bytes_append(input, &frame, sizeof(frame));
	bytes_append(input, "12345678", SMALL);
	return !index;
}

const struct target channel_target = { "channel", run_channel, seed_channel };
