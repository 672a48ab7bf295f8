// SPDX-License-Identifier: MIT
#include "runtime/host.h"

#include <stdlib.h>

#include "protocol/transfer.h"

struct host_move {
	struct transfer transfer;
	char *base;
	struct box box;
	/* The box's bytes without their gaps, if it has any. */
	char *packed;
	host_done done;
	void *owner;
};

static size_t large_moves;

bool host_is_streaming(void)
{
	return large_moves;
}

static void start(struct transfer *transfer)
{
	struct host_move *move = container_of(transfer, struct host_move, transfer);

	if (box_is_range(&move->box)) {
		transfer_move(transfer, move->base + move->box.offset);
		return;
	}
	move->packed = malloc(transfer->size);
	if (!move->packed) {
		transfer_fail(transfer, CL_OUT_OF_HOST_MEMORY);
		return;
	}
	if (transfer->outgoing)
		box_pack(&move->box, move->base, move->packed);
	transfer_move(transfer, move->packed);
}

static void finish(struct transfer *transfer, int status)
{
	struct host_move *move = container_of(transfer, struct host_move, transfer);

	if (move->packed && !transfer->outgoing && !status)
		box_unpack(&move->box, move->base, move->packed);
	remotes_count_in_flight(-1);
	large_moves -= transfer->size > MAX_INLINE_SIZE;
	move->done(move->owner, status);
	free(move->packed);
	free(move);
}

static struct transfer *create(struct remote *remote, uint64_t id, char *base,
			       const struct box *box, host_done done, void *owner)
{
	static const struct transfer_ops ops = { start, finish };
	struct host_move *move = must_zalloc(sizeof(*move));

	move->transfer = (struct transfer){
		.ops = &ops, .link = remote_batch(remote), .id = id, .size = box_size(box)
	};
	move->base = base;
	move->box = *box;
	move->done = done;
	move->owner = owner;
	remotes_count_in_flight(1);
	/* A large transfer can overlap with whatever the worker is busy with. */
	if (move->transfer.size > MAX_INLINE_SIZE) {
		large_moves++;
		remotes_flush_soon();
	}
	return &move->transfer;
}

void host_send(struct remote *remote, uint64_t id, char *base, const struct box *box,
	       host_done done, void *owner)
{
	transfer_send(create(remote, id, base, box, done, owner));
}

void host_receive(struct remote *remote, uint64_t id, char *base, const struct box *box,
		  host_done done, void *owner)
{
	transfer_receive(create(remote, id, base, box, done, owner));
}
