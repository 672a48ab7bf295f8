// SPDX-License-Identifier: MIT
#include "protocol/link.h"

#include <errno.h>
#include <string.h>

#include "protocol/transfer.h"

#define RECEIVE_ROOM (128 * KiB)
/* A buffer that a large message has grown beyond this is given back once empty. */
#define KEPT_CAPACITY (256 * KiB)
/* Confirmations come in bursts, and a new buffer costs a fault for each page. */
#define MAX_SPARE_CAPACITY MiB
#define COMPLETION_ROOM 64
/* Where it can, a segment ends with a send. It ends anyway before a backlog has to be moved. */
#define MIN_SEGMENT_SIZE (32 * KiB)
#define MAX_SEGMENT_SIZE (96 * KiB)

/* The part of the stream that ends at the place @end. */
struct segment {
	struct list node;
	struct bytes bytes;
	uint64_t end;
};

void link_init(struct link *link, const message_handler *handlers)
{
	*link = (struct link){ .handlers = handlers };
	list_init(&link->unconfirmed);
	list_init(&link->unsent);
	list_init(&link->spares);
	list_init(&link->offered);
	list_init(&link->filling);
}

static void cut_segment(struct link *link)
{
	struct segment *segment = list_empty(&link->spares) ?
					  must_zalloc(sizeof(*segment)) :
					  list_pop(&link->spares, struct segment, node);
	struct bytes spare = { segment->bytes.data, 0, segment->bytes.capacity };

	link->spare_capacity -= spare.capacity;
	link->out_from += link->out.size;
	*segment = (struct segment){ .bytes = link->out, .end = link->out_from };
	list_append(link->sent < segment->end ? &link->unsent : &link->unconfirmed, &segment->node);
	link->out = spare;
	if (segment->bytes.size >= MIN_SEGMENT_SIZE)
		bytes_reserve(&link->out, MAX_SEGMENT_SIZE + MIN_SEGMENT_SIZE);
}

struct bytes *link_begin(struct link *link, enum message_op op)
{
	if (link->out.size >= MAX_SEGMENT_SIZE)
		cut_segment(link);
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

/* Moves the steps that have gathered to where no other thread touches them. */
static void take_steps(struct link *link)
{
	struct snucl_transfer *step;

	vector_for_each(step, &link->steps)
		vector_push(&link->offered_steps, *step);
	link->steps.count = 0;
}

static void drop_steps(struct link *link, size_t count)
{
	struct step_list *offered = &link->offered_steps;

	offered->count -= count;
	if (offered->count)
		memmove(offered->items, offered->items + count,
			offered->count * sizeof(*offered->items));
}

static struct segment *first_segment(const struct list *segments)
{
	return list_empty(segments) ? NULL : list_first(segments, struct segment, node);
}

static void drop_segments(struct link *link, struct list *segments, uint64_t place)
{
	struct segment *segment;

	while ((segment = first_segment(segments)) && segment->end <= place) {
		list_shift(segments);
		if (!link->failed && segment->bytes.capacity <= KEPT_CAPACITY &&
		    link->spare_capacity + segment->bytes.capacity <= MAX_SPARE_CAPACITY) {
			link->spare_capacity += segment->bytes.capacity;
			list_append(&link->spares, &segment->node);
		} else {
			bytes_free(&segment->bytes);
			free(segment);
		}
	}
}

void link_drop_delivered(struct link *link, uint64_t place)
{
	link->resumption.delivered = place;
	drop_segments(link, &link->unconfirmed, place);
}

void link_rewind(struct link *link, uint64_t place)
{
	while (!list_empty(&link->unsent))
		list_append(&link->unconfirmed, list_shift(&link->unsent));
	link_drop_delivered(link, place);
	while (!list_empty(&link->unconfirmed))
		list_append(&link->unsent, list_shift(&link->unconfirmed));
	link->sent = place;
}

static void offer_output(const struct link *link, struct snucl_exchange *io)
{
	const struct segment *segment = first_segment(&link->unsent);
	const struct bytes *bytes = segment ? &segment->bytes : &link->out;
	size_t left = segment ? segment->end - link->sent : link_unsent(link);

	io->send = (uintptr_t)bytes->data + bytes->size - left;
	io->send_size = min_u64(left, MAX_MESSAGE_SIZE);
}

static void note_sent(struct link *link, size_t size)
{
	const struct segment *segment = first_segment(&link->unsent);

	link->sent += size;
	if (segment && segment->end == link->sent)
		list_append(&link->unconfirmed, list_shift(&link->unsent));
	if (!link->resumption.is_possible)
		link_drop_delivered(link, link->sent);
	if (link_unsent(link))
		return;
	if (!link->resumption.is_possible) {
		link->out_from = link->sent;
		discard(&link->out, link->out.size);
	} else if (link->out.size >= MIN_SEGMENT_SIZE) {
		cut_segment(link);
	}
}

static int exchange(struct link *link, struct snucl_exchange *io)
{
	bool copies_bulk = link->moving && !fabric_shared_memory(link->channel);
	uint32_t offered;
	int error;

	/* Nothing may overtake our greeting. */
	if (link->resumption.ours_left)
		return fabric_exchange(link->channel, io);
	/* Other threads may add to @out meanwhile, and so move it. */
	if (copies_bulk && link->lock && list_empty(&link->unsent) && link_unsent(link))
		cut_segment(link);
	take_steps(link);
	offer_output(link, io);
	offered = io->send_size;
	io->transfers = (uintptr_t)link->offered_steps.items;
	io->transfer_count = link->offered_steps.count;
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
	drop_steps(link, io->transfer_count);
	if (io->send_size)
		note_sent(link, io->send_size);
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

static void discard_handled(struct link *link)
{
	transfer_keep_offers(link);
	discard(&link->in, link->handled);
	link->handled = 0;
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
	link->handled = used;
	/* Most early offers are taken before the next call, and so are never copied. */
	if (!link->offers_in_input.count || link->in.capacity > KEPT_CAPACITY)
		discard_handled(link);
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

	if (link->handled)
		discard_handled(link);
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
	result = link_is_greeting(link) ? link_greet(link, true) : 0;
	/* Even if our greeting cannot leave: a channel tells its error only once it is empty. */
	if (!result && !link->resumption.theirs_left)
		result = receive(link);
	link->busy = false;
	return result;
}

void link_fail(struct link *link)
{
	if (link->channel)
		fabric_close(link->channel);
	link->channel = NULL;
	link->failed = true;
	link->out_from = link->sent = 0;
	link->resumption = (struct resumption){};
	bytes_free(&link->in);
	bytes_free(&link->out);
	drop_segments(link, &link->unconfirmed, UINT64_MAX);
	drop_segments(link, &link->unsent, UINT64_MAX);
	drop_segments(link, &link->spares, UINT64_MAX);
	vector_free(&link->steps);
	vector_free(&link->offered_steps);
	transfer_fail_all(link);
}
