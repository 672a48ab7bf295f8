// SPDX-License-Identifier: MIT
#include "protocol/transfer.h"

#include <stdlib.h>
#include <string.h>

/* Granted bytes in flight on one link: enough to hide a round trip and a PCIe copy. */
#define WINDOW_SIZE (4 * MAX_TRANSFER_SIZE)

_Static_assert(WINDOW_SIZE / MAX_INLINE_SIZE <= SNUCL_MAX_TRANSFERS,
	       "a grant must never leave ahead of its region, so the fabric must take every step");

struct offer {
	int status;
	size_t size;
	/* In the link's input, until transfer_keep_offers() makes it point to a copy. */
	const char *data;
	char *copy;
};

static void free_offer(struct offer *offer)
{
	free(offer->copy);
	free(offer);
}

static bool is_inline(const struct transfer *transfer)
{
	return transfer->size <= MAX_INLINE_SIZE;
}

void transfer_offer(struct link *link, uint64_t id, int status, const void *bytes, size_t size)
{
	struct bytes *out = link_begin(link, MSG_OFFER);

	put_field(out, &(struct msg_transfer){ id, status }, sizeof(struct msg_transfer));
	put_blob(out, bytes, status ? 0 : size);
	link_end(link);
}

static void say(struct transfer *transfer, enum message_op op)
{
	struct msg_transfer message = { .id = transfer->id, .status = transfer->status };

	if (op == MSG_OFFER)
		transfer_offer(transfer->link, transfer->id, transfer->status, NULL, 0);
	else
		link_post(transfer->link, op, &message, sizeof(message));
}

static bool uses_ring(const struct link *link)
{
	return link->channel && fabric_shared_memory(link->channel);
}

static void add_step(struct transfer *transfer, enum snucl_transfer_op op)
{
	struct snucl_transfer step = { .op = op, .id = transfer->id };

	if (op != SNUCL_RETIRE) {
		step.address = (uintptr_t)transfer->bytes;
		step.size = transfer->size;
	}
	if (op == SNUCL_PUT)
		step.region = transfer->id;
	vector_push(&transfer->link->steps, step);
}

static void start(struct transfer *transfer)
{
	transfer->state = TRANSFER_STARTED;
	transfer->ops->start(transfer);
}

static void grant_what_fits(struct link *link)
{
	/* A transfer that ends within start() comes back here. */
	if (link->granting || link->failed)
		return;
	link->granting = true;
	while (!list_empty(&link->offered)) {
		struct transfer *transfer = list_first(&link->offered, struct transfer, node);

		if (link->window_used + transfer->size > WINDOW_SIZE)
			break;
		list_shift(&link->offered);
		link->window_used += transfer->size;
		transfer->in_window = true;
		start(transfer);
	}
	link->granting = false;
}

static void finish(struct transfer *transfer, int status)
{
	struct link *link = transfer->link;

	table_remove(&link->transfers, transfer->id);
	list_remove(&transfer->node);
	if (transfer->in_window)
		link->window_used -= transfer->size;
	if (transfer->state == TRANSFER_MOVING)
		link->moving -= transfer->size;
	/* One that moves has a status only from an abort, which knows best what was lost. */
	if (transfer->state == TRANSFER_MOVING && transfer->status)
		status = 0;
	transfer->ops->done(transfer, status_worse(transfer->status, status));
	grant_what_fits(link);
}

static bool enlist(struct transfer *transfer)
{
	list_init(&transfer->node);
	if (transfer->link->failed || transfer->id < transfer->link->first_id) {
		finish(transfer, STATUS_LOST);
		return false;
	}
	table_add(&transfer->link->transfers, transfer->id, transfer);
	return true;
}

void transfer_send(struct transfer *transfer)
{
	transfer->outgoing = true;
	if (!enlist(transfer))
		return;
	if (!transfer->status && transfer->size && is_inline(transfer)) {
		start(transfer);
		return;
	}
	say(transfer, MSG_OFFER);
	if (transfer->status || !transfer->size)
		finish(transfer, 0);
}

static void answer(struct transfer *transfer, const struct offer *offer)
{
	transfer->inline_data = offer->data;
	if (offer->status) {
		finish(transfer, offer->status);
	} else if (offer->size != (is_inline(transfer) ? transfer->size : 0)) {
		finish(transfer, STATUS_LOST);
	} else if (transfer->status || !transfer->size) {
		transfer_fail(transfer, transfer->status);
	} else if (is_inline(transfer)) {
		start(transfer);
	} else {
		list_append(&transfer->link->offered, &transfer->node);
		grant_what_fits(transfer->link);
	}
}

void transfer_receive(struct transfer *transfer)
{
	struct offer *offer;

	if (!enlist(transfer))
		return;
	offer = table_remove(&transfer->link->early_offers, transfer->id);
	if (!offer)
		return;
	answer(transfer, offer);
	free_offer(offer);
}

void *transfer_take_early(struct link *link, uint64_t id, uint64_t size)
{
	struct offer *offer = table_get(&link->early_offers, id);
	void *data;

	if (!offer || offer->status || !size || offer->size != size)
		return NULL;
	data = offer->copy ?: must_copy(offer->data, size);
	free(table_remove(&link->early_offers, id));
	return data;
}

static size_t next_part_size(const struct transfer *transfer)
{
	return min_u64(transfer->size - transfer->moved, RING_SLOT_SIZE);
}

static bool is_cold(const struct transfer *transfer)
{
	return transfer->size == MAX_TRANSFER_SIZE;
}

/* Each part is announced at once, or the two ends would take turns. */
static void fill_ring(struct link *link)
{
	while (!list_empty(&link->filling) && ring_has_room(&link->ring)) {
		struct transfer *transfer = list_first(&link->filling, struct transfer, node);
		struct msg_part part = { .id = transfer->id };
		size_t size = next_part_size(transfer);

		link_begin_copy(link);
		part.slot = ring_fill(&link->ring, fabric_shared_memory(link->channel),
				      transfer->bytes + transfer->moved, size, is_cold(transfer));
		link_end_copy(link);
		transfer->moved += size;
		link->shared_sent += size;
		link_post(link, MSG_PART, &part, sizeof(part));
		link_send(link);
		if (transfer->moved == transfer->size)
			finish(transfer, 0);
	}
}

static void move_large(struct transfer *transfer, void *bytes)
{
	struct link *link = transfer->link;

	transfer->state = TRANSFER_MOVING;
	link->moving += transfer->size;
	transfer->bytes = bytes;
	/* A step that the link cannot take now is added when it resumes. */
	if (!transfer->outgoing) {
		if (link->channel && !uses_ring(link))
			add_step(transfer, SNUCL_EXPOSE);
		say(transfer, MSG_GRANT);
	} else if (uses_ring(link)) {
		list_append(&link->filling, &transfer->node);
		fill_ring(link);
	} else if (link->channel && !link->resumption.theirs_left) {
		add_step(transfer, SNUCL_PUT);
	}
}

void transfer_move(struct transfer *transfer, void *bytes)
{
	if (transfer->link->failed) {
		finish(transfer, STATUS_LOST);
	} else if (is_inline(transfer)) {
		if (transfer->outgoing)
			transfer_offer(transfer->link, transfer->id, 0, bytes, transfer->size);
		else
			memcpy(bytes, transfer->inline_data, transfer->size);
		finish(transfer, 0);
	} else {
		move_large(transfer, bytes);
	}
}

void transfer_fail(struct transfer *transfer, int status)
{
	transfer->status = status;
	if (transfer->outgoing)
		say(transfer, is_inline(transfer) ? MSG_OFFER : MSG_ABORT);
	else if (!is_inline(transfer))
		say(transfer, MSG_GRANT);
	finish(transfer, 0);
}

/* A peer's status is an error or nothing. */
static const struct msg_transfer *take_message(struct reader *body)
{
	const struct msg_transfer *message = take(body, struct msg_transfer);

	return message && message->status <= 0 && message->status >= INT32_MIN ? message : NULL;
}

bool transfer_on_offer(struct link *link, struct reader *body)
{
	const struct msg_transfer *message = take_message(body);
	struct transfer *transfer;
	struct offer offer = {};

	offer.data = take_blob(body, &offer.size);
	if (!message || body->failed || offer.size > MAX_INLINE_SIZE ||
	    table_get(&link->early_offers, message->id))
		return false;
	transfer = table_get(&link->transfers, message->id);
	if (transfer && (transfer->outgoing || transfer->state != TRANSFER_WAITING ||
			 !list_empty(&transfer->node)))
		return false;

	offer.status = (int)message->status;
	if (transfer) {
		answer(transfer, &offer);
		return true;
	}
	table_add(&link->early_offers, message->id, must_copy(&offer, sizeof(offer)));
	if (offer.size)
		vector_push(&link->offers_in_input, message->id);
	return true;
}

void transfer_keep_offers(struct link *link)
{
	uint64_t *id;

	vector_for_each(id, &link->offers_in_input) {
		struct offer *offer = table_get(&link->early_offers, *id);

		if (offer && !offer->copy)
			offer->data = offer->copy = must_copy(offer->data, offer->size);
	}
	link->offers_in_input.count = 0;
}

bool transfer_on_grant(struct link *link, struct reader *body)
{
	const struct msg_transfer *message = take_message(body);
	struct transfer *transfer = message ? table_get(&link->transfers, message->id) : NULL;

	if (!transfer || !transfer->outgoing || transfer->state != TRANSFER_WAITING)
		return false;
	if (message->status)
		finish(transfer, (int)message->status);
	else
		start(transfer);
	return true;
}

bool transfer_on_abort(struct link *link, struct reader *body)
{
	const struct msg_transfer *message = take_message(body);
	struct transfer *transfer = message ? table_get(&link->transfers, message->id) : NULL;

	if (!transfer || transfer->outgoing || transfer->state != TRANSFER_MOVING)
		return false;
	transfer->status = (int)message->status;
	if (uses_ring(link))
		finish(transfer, STATUS_LOST);
	else
		add_step(transfer, SNUCL_RETIRE);
	return true;
}

bool transfer_on_part(struct link *link, struct reader *body)
{
	const struct msg_part *part = take(body, struct msg_part);
	struct transfer *transfer = part ? table_get(&link->transfers, part->id) : NULL;
	size_t size = transfer ? next_part_size(transfer) : 0;
	bool sound;

	if (!transfer || transfer->outgoing || !transfer->bytes || !uses_ring(link))
		return false;
	link_begin_copy(link);
	sound = ring_empty(fabric_shared_memory(link->channel), part->slot,
			   transfer->bytes + transfer->moved, size, is_cold(transfer));
	link_end_copy(link);
	if (!sound)
		return false;
	transfer->moved += size;
	link->shared_received += size;
	link_begin(link, MSG_PART_TAKEN);
	link_end(link);
	link_send(link);
	if (transfer->moved == transfer->size)
		finish(transfer, 0);
	return true;
}

bool transfer_on_part_taken(struct link *link)
{
	if (!ring_on_emptied(&link->ring))
		return false;
	fill_ring(link);
	return true;
}

bool transfer_on_landed(struct link *link, struct reader *body)
{
	struct transfer *transfer = table_get(&link->transfers, take_u64(body));

	if (!transfer || !transfer->outgoing || transfer->state != TRANSFER_MOVING ||
	    !link->resumption.is_possible)
		return false;
	link->resumption.futile_channels = 0;
	transfer->has_landed = true;
	if (transfer->has_left)
		finish(transfer, 0);
	return true;
}

static void on_put_completed(struct transfer *transfer, uint32_t error)
{
	transfer->has_left = true;
	/* The other end would wait for ever for bytes that could not be read. */
	if (error)
		transfer_fail(transfer, STATUS_LOST);
	else if (transfer->has_landed || !transfer->link->resumption.is_possible)
		finish(transfer, 0);
}

void transfer_on_completion(struct link *link, const struct snucl_completion *completion)
{
	struct transfer *transfer = table_get(&link->transfers, completion->id);

	if (!transfer)
		return;
	if (transfer->outgoing) {
		on_put_completed(transfer, completion->error);
		return;
	}
	link->resumption.futile_channels = 0;
	if (!transfer->status && link->resumption.is_possible)
		link_post_id(link, MSG_LANDED, transfer->id);
	finish(transfer, completion->error ? STATUS_LOST : 0);
}

/* A region that was retired completes again, which ends its transfer. */
void transfer_expose_again(struct link *link)
{
	struct transfer *transfer;

	table_for_each(transfer, &link->transfers) {
		if (transfer->outgoing || transfer->state != TRANSFER_MOVING)
			continue;
		add_step(transfer, SNUCL_EXPOSE);
		if (transfer->status)
			add_step(transfer, SNUCL_RETIRE);
	}
}

/* If its bytes had landed after all, they find no region and are dropped. */
void transfer_put_again(struct link *link)
{
	struct transfer *transfer;

	table_for_each(transfer, &link->transfers) {
		if (!transfer->outgoing || transfer->state != TRANSFER_MOVING)
			continue;
		transfer->has_left = false;
		add_step(transfer, SNUCL_PUT);
	}
}

void transfer_fail_all(struct link *link)
{
	struct table transfers = link->transfers;
	struct transfer *transfer;
	struct offer *offer;

	link->transfers = (struct table){};
	table_for_each(transfer, &transfers)
		if (transfer->state != TRANSFER_STARTED)
			finish(transfer, STATUS_LOST);
	table_free(&transfers);

	table_for_each(offer, &link->early_offers)
		free_offer(offer);
	table_free(&link->early_offers);
	vector_free(&link->offers_in_input);
}
