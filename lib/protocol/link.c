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
	put_field(&link->out, &(struct message_header){ .op = op }, sizeof(struct message_header));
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

/* Moves what has gathered to where no other thread touches it. */
static void take_output(struct link *link)
{
	struct snucl_transfer *step;

	vector_for_each(step, &link->steps)
		vector_push(&link->offered_steps, *step);
	link->steps.count = 0;
	if (!link->sending.size) {
		struct bytes spare = link->sending;

		link->sending = link->out;
		link->out = spare;
	} else if (link->sent == link->sending.size && link->out.size) {
		bytes_append(&link->sending, link->out.data, link->out.size);
		discard(&link->out, link->out.size);
	}
}

/* Only once that is half, so that a long backlog is not moved again and again. */
void link_drop_delivered(struct link *link, size_t size)
{
	struct resumption *resumption = &link->resumption;

	resumption->delivered = size;
	if (size < link->sending.size - size)
		return;
	discard(&link->sending, size);
	link->sent -= size;
	resumption->sending_from += size;
	resumption->delivered = 0;
}

static void drop_output(struct link *link, size_t steps, size_t bytes)
{
	struct step_list *offered = &link->offered_steps;

	offered->count -= steps;
	if (offered->count)
		memmove(offered->items, offered->items + steps,
			offered->count * sizeof(*offered->items));
	link->sent += bytes;
	if (link->sent == link->sending.size && !link->resumption.is_possible)
		link_drop_delivered(link, link->sent);
}

static int exchange(struct link *link, struct snucl_exchange *io)
{
	bool copies_bulk = link->moving && !fabric_shared_memory(link->channel);
	uint32_t offered;
	int error;

	take_output(link);
	offered = min_u64(link->sending.size - link->sent, MAX_MESSAGE_SIZE);
	io->transfers = (uintptr_t)link->offered_steps.items;
	io->transfer_count = link->offered_steps.count;
	io->send = (uintptr_t)link->sending.data + link->sent;
	io->send_size = offered;
	io->commands = link->commands;
	io->shared_sent = link->shared_sent;
	io->shared_received = link->shared_received;
	link->commands = link->shared_sent = link->shared_received = 0;
	if (copies_bulk)
		link_begin_copy(link);
	error = fabric_exchange(link->channel, io);
	if (copies_bulk)
		link_end_copy(link);
	if (error)
		return error;

	link->congested = io->send_size < offered;
	drop_output(link, io->transfer_count, io->send_size);
	return 0;
}

static bool has_news(const struct link *link)
{
	return (link_unsent(link) && !link->congested) || link->steps.count;
}

void link_send(struct link *link)
{
	const struct resumption *resumption = &link->resumption;

	if (link->channel && resumption->ours_left)
		link_greet(link, false);
	if (!link->channel ||
	    (link_is_greeting(link) && (resumption->ours_left || resumption->has_broken)) ||
	    !(has_news(link) || link->offered_steps.count))
		return;
	while (!exchange(link, &(struct snucl_exchange){}) && has_news(link))
		;
}

void link_flush(struct link *link)
{
	if (link->busy)
		return;
	link->busy = true;
	link_send(link);
	link->busy = false;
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
	case MSG_LANDED:
		return transfer_on_landed(link, body);
	case MSG_RECEIVED:
		return link_on_received(link, body);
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

static int receive(struct link *link)
{
	struct snucl_completion completions[COMPLETION_ROOM];
	struct snucl_exchange io = {
		.completions = (uintptr_t)completions,
		.completion_count = COMPLETION_ROOM,
	};
	int error;

	io.receive = (uintptr_t)bytes_reserve(&link->in, RECEIVE_ROOM);
	io.receive_size = min_u64(link->in.capacity - link->in.size, MAX_MESSAGE_SIZE);
	error = exchange(link, &io);
	if (error)
		return error;
	link->in.size += io.receive_size;
	link_note_received(link, io.receive_size);
	for (uint32_t i = 0; i < io.completion_count; i++)
		transfer_on_completion(link, &completions[i]);
	return handle_received(link) ?: io.receive_size || io.completion_count;
}

int link_poll(struct link *link)
{
	int result;

	if (!link->channel || link->busy)
		return 0;
	link->busy = true;
	result = link_is_greeting(link) ? link_greet(link, true) : receive(link);
	link->busy = false;
	return result;
}

void link_fail(struct link *link)
{
	if (link->channel)
		fabric_close(link->channel);
	link->channel = NULL;
	link->failed = true;
	link->sent = 0;
	link->resumption = (struct resumption){};
	bytes_free(&link->in);
	bytes_free(&link->out);
	bytes_free(&link->sending);
	vector_free(&link->steps);
	vector_free(&link->offered_steps);
	transfer_fail_all(link);
}
