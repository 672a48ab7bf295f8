// SPDX-License-Identifier: MIT
#include "protocol/link.h"

#include <errno.h>
#include <string.h>

#include "protocol/transfer.h"

#define RECEIVE_ROOM (48 * KiB)
/* A buffer that a large message has grown beyond this is given back once empty. */
#define KEPT_CAPACITY (256 * KiB)
#define COMPLETION_ROOM 64

void link_init(struct link *link, const message_handler *handlers)
{
	*link = (struct link){ .handlers = handlers };
	list_init(&link->offered);
	list_init(&link->filling);
}

struct bytes *link_begin(struct link *link, enum message_op op)
{
	link->message_start = link->out.size;
	bytes_push(&link->out, struct message_header, (struct message_header){ .op = op });
	return &link->out;
}

void link_end(struct link *link)
{
	struct message_header *header = (void *)(link->out.data + link->message_start);

	header->size = link->out.size - link->message_start - sizeof(*header);
	if (link->failed)
		bytes_free(&link->out);
}

void link_post(struct link *link, enum message_op op, const void *body, size_t size)
{
	put_field(link_begin(link, op), body, size);
	link_end(link);
}

static void discard(struct bytes *buffer, size_t size)
{
	bytes_drop_front(buffer, size);
	if (!buffer->size && buffer->capacity > KEPT_CAPACITY)
		bytes_free(buffer);
}

static int exchange(struct link *link, struct snucl_exchange *io)
{
	uint32_t offered = min_u64(link_unsent(link), MAX_MESSAGE_SIZE);
	int error;

	io->transfers = (uintptr_t)link->steps.data;
	io->transfer_count = bytes_count(&link->steps, struct snucl_transfer);
	io->send = (uintptr_t)link->out.data + link->out_sent;
	io->send_size = offered;
	io->commands = link->commands;
	io->shared_sent = link->shared_sent;
	io->shared_received = link->shared_received;
	error = fabric_exchange(link->channel, io);
	if (error)
		return error;

	link->commands = link->shared_sent = link->shared_received = 0;
	link->congested = io->send_size < offered;
	bytes_drop_front(&link->steps, io->transfer_count * sizeof(struct snucl_transfer));
	link->out_sent += io->send_size;
	if (link->out_sent >= link_unsent(link)) {
		/* Whole words only, so that later messages stay aligned. */
		size_t sent = link->out_sent & ~(size_t)7;

		discard(&link->out, sent);
		link->out_sent -= sent;
	}
	return 0;
}

void link_flush(struct link *link)
{
	if (link->channel && ((link_unsent(link) && !link->congested) || link->steps.size))
		exchange(link, &(struct snucl_exchange){});
}

static bool handle(struct link *link, uint32_t op, struct reader *body)
{
	switch (op) {
	case MSG_OFFER:
		return transfer_on_offer(link, body);
	case MSG_GRANT:
		return transfer_on_grant(link, body);
	case MSG_ABORT:
		return transfer_on_abort(link, body);
	case MSG_PART:
		return transfer_on_part(link, body);
	case MSG_PART_TAKEN:
		return transfer_on_part_taken(link);
	default:
		return op < MSG_COUNT && link->handlers[op] && link->handlers[op](link, body) &&
		       !body->failed;
	}
}

static int handle_received(struct link *link)
{
	size_t used = 0;

	while (link->in.size - used >= sizeof(struct message_header)) {
		const struct message_header *header = (void *)(link->in.data + used);
		struct reader body = reader_of(header + 1, header->size);

		if (header->size > MAX_MESSAGE_SIZE || header->size % 8)
			return -EPROTO;
		if (header->size > link->in.size - used - sizeof(*header))
			break;
		if (!handle(link, header->op, &body))
			return -EPROTO;
		used += sizeof(*header) + header->size;
	}
	discard(&link->in, used);
	return 0;
}

int link_poll(struct link *link)
{
	struct snucl_completion completions[COMPLETION_ROOM];
	struct snucl_exchange io = {
		.completions = (uintptr_t)completions,
		.completion_count = COMPLETION_ROOM,
	};
	int error;

	if (!link->channel)
		return 0;
	io.receive = (uintptr_t)bytes_reserve(&link->in, RECEIVE_ROOM);
	io.receive_size = min_u64(link->in.capacity - link->in.size, MAX_MESSAGE_SIZE);
	error = exchange(link, &io);
	if (error)
		return error;
	link->in.size += io.receive_size;
	for (uint32_t i = 0; i < io.completion_count; i++)
		transfer_on_completion(link, &completions[i]);
	return handle_received(link) ?: io.receive_size || io.completion_count;
}

void link_fail(struct link *link)
{
	if (link->channel)
		fabric_close(link->channel);
	link->channel = NULL;
	link->failed = true;
	link->out_sent = 0;
	bytes_free(&link->in);
	bytes_free(&link->out);
	bytes_free(&link->steps);
	transfer_fail_all(link);
}
