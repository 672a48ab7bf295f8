// SPDX-License-Identifier: MIT
/* Runs the host's tasks. No other part of the runtime touches the program's memory for a command. */
#include <string.h>

#include "protocol/transfer.h"
#include "runtime/errand.h"
#include "runtime/plan/planner.h"
#include "runtime/remote/stats.h"
#include "runtime/remote/worker.h"
#include "runtime/shared/twin.h"

#define PAGE (4 * KiB)

struct host_transfer {
	struct transfer transfer;
	struct task *task;
	char *base;
	struct box box;
	bool gentle;
	/* If set, the bytes that come are merged into its pages and their twin. */
	struct allocation *fine_grained;
	/* The box's bytes without their gaps, unless they go straight to their place. */
	char *packed;
};

static size_t large_transfers;

bool host_is_streaming(void)
{
	return large_transfers;
}

static bool is_large(const struct transfer *transfer)
{
	return transfer->size > MAX_INLINE_SIZE;
}

static void unpack_changes(const struct box *box, char *base, const char *packed)
{
	for (uint64_t done = 0, size; done < box_size(box); done += size) {
		char *to = base + box_part(box, done, 1).offset;

		size = min_u64(box->width - done % box->width, PAGE - (uintptr_t)to % PAGE);
		if (memcmp(to, packed + done, size) != 0)
			memcpy(to, packed + done, size);
	}
}

/* A large transfer starts, and succeeds, only in a handler of its link. */
static void copy_packed(struct host_transfer *self)
{
	if (is_large(&self->transfer))
		link_begin_copy(self->transfer.link);
	if (self->transfer.outgoing)
		box_pack(&self->box, self->base, self->packed);
	else if (self->gentle)
		unpack_changes(&self->box, self->base, self->packed);
	else
		box_unpack(&self->box, self->base, self->packed);
	if (is_large(&self->transfer))
		link_end_copy(self->transfer.link);
}

static void transfer_started(struct transfer *transfer)
{
	struct host_transfer *self = container_of(transfer, struct host_transfer, transfer);

	if (box_is_range(&self->box) &&
	    (transfer->outgoing || !(self->gentle || self->fine_grained))) {
		transfer_move(transfer, self->base + self->box.offset);
		return;
	}
	self->packed = malloc(transfer->size);
	if (!self->packed) {
		transfer_fail(transfer, unstarted(CL_OUT_OF_HOST_MEMORY));
		return;
	}
	if (transfer->outgoing)
		copy_packed(self);
	transfer_move(transfer, self->packed);
}

static void transfer_done(struct transfer *transfer, int status)
{
	struct host_transfer *self = container_of(transfer, struct host_transfer, transfer);

	if (self->packed && !transfer->outgoing && !status) {
		if (self->fine_grained)
			twin_merge(self->fine_grained, &self->box, self->packed);
		else
			copy_packed(self);
	}
	count_in_flight(-1);
	large_transfers -= is_large(transfer);
	stats_task(self->task, status, 0, 0);
	task_end(self->task, status, 0, 0);
	free(self->packed);
	pool_give(self, sizeof(*self));
}

static void start_transfer(struct task *task, int status, const struct action *action)
{
	static const struct transfer_ops ops = { transfer_started, transfer_done };
	struct host_transfer *self = pool_take(sizeof(*self));
	struct worker *worker = worker_of(action->peer);

	*self = (struct host_transfer){
		{ .ops = &ops,
		  .link = worker_batch(worker),
		  .id = task->id,
		  .size = task->size,
		  .status = status },
		task,
		action->base,
		action->box,
		.gentle = action->gentle,
	};
	if (action->memory && memory_is_fine_grained(action->memory))
		self->fine_grained = allocation_of(action->memory);
	count_in_flight(1);
	/* A large transfer can overlap with whatever the worker is busy with. */
	if (is_large(&self->transfer)) {
		large_transfers++;
		runtime_flush();
	}
	/* One that had to wait may be all that the worker waits for. */
	if (table_get(&worker->tasks, task->id))
		worker_flush_soon(worker);
	if (action->type == ACTION_SEND)
		transfer_send(&self->transfer);
	else
		transfer_receive(&self->transfer);
}

struct discard {
	struct errand errand;
	struct task *task;
	struct action action;
	uint64_t block_size;
};

static void run_discard(struct errand *errand)
{
	struct discard *discard = container_of(errand, struct discard, errand);

	host_copy_discard(&discard->action, discard->block_size);
}

static void finish_discard(struct errand *errand)
{
	struct discard *discard = container_of(errand, struct discard, errand);

	task_end(discard->task, 0, 0, 0);
	free(discard);
}

static void start_host_task(struct holder *host, struct task *task, const struct draft *draft,
			    const struct action *action)
{
	if (action->peer) {
		start_transfer(task, draft->status, action);
	} else if (action->type == ACTION_DISCARD) {
		struct discard discard = { { .run = run_discard, .finish = finish_discard },
					   task,
					   *action,
					   host->planner->cache.block_size };

		errand_post(ERRAND_DISCARD, must_copy(&discard, sizeof(discard)));
	} else {
		task_end(task, draft->status, 0, 0);
	}
}

const struct holder_ops host_ops = { .start = start_host_task };
