// SPDX-License-Identifier: MIT
/* Tasks that send a box of memory to a peer, or receive one. */
#include <stdlib.h>

#include "protocol/transfer.h"
#include "worker/memory.h"
#include "worker/merge.h"
#include "worker/staging.h"
#include "worker/task.h"

struct move {
	struct transfer transfer;
	struct task *task;
	const struct box *box;
	struct memory *memory;
	/* Unused when the network reaches the storage itself. */
	struct staging staging;
	struct submission staged_copy;
	/* Its twin is NULL unless the bytes that come are merged. */
	struct merge merge;
};

static const struct task_move *parameters_of(const struct task *task)
{
	struct reader body = task->body;

	return take(&body, struct task_move);
}

static cl_int use_memory(struct task *task, struct memory **memory)
{
	const struct task_move *parameters = parameters_of(task);
	cl_int error = memory_reserve(parameters->memory, &task->held, memory);

	if (!error && !box_fits(&parameters->box, (*memory)->definition.size))
		return CL_INVALID_VALUE;
	return error;
}

void move_try_inline(struct task *task)
{
	const struct task_move *parameters = parameters_of(task);
	size_t size = parameters ? box_size(&parameters->box) : 0;

	if (!size || size > MAX_INLINE_SIZE || parameters->peer != PEER_APPLICATION)
		return;
	if (task->header.op == TASK_SEND) {
		/* Our own memory is read sooner without the driver. */
		task->is_inline = !worker.shares_memory;
	} else {
		task->inline_data.bytes =
			transfer_take_early(worker.application, task->header.id, size);
		task->is_inline = task->inline_data.bytes;
	}
}

cl_int enqueue_inline_move(struct task *task)
{
	const struct task_move *parameters = parameters_of(task);
	bool write = task->header.op == TASK_RECEIVE;
	struct memory *memory;
	cl_int error = use_memory(task, &memory);

	if (error)
		return error;
	if (!write && !staging_get(&task->inline_data, box_size(&parameters->box)))
		return unstarted(CL_OUT_OF_RESOURCES);
	if (memory->storage && list_empty(&task->lane->submissions)) {
		box_unpack(&parameters->box, memory->storage, task->inline_data.bytes);
		return CL_SUCCESS;
	}
	if (write && !worker.shares_memory)
		staging_pin(&task->inline_data, box_size(&parameters->box));
	return memory_enqueue_access(memory, &parameters->box, task->inline_data.bytes, write,
				     task->lane->handle, task_event(task));
}

void move_end_inline(struct task *task, cl_int status)
{
	if (task->header.op == TASK_SEND)
		transfer_offer(worker.application, task->header.id, status, task->inline_data.bytes,
			       box_size(&parameters_of(task)->box));
	staging_put(&task->inline_data);
}

static void finish(struct move *move, cl_int status)
{
	staging_put(&move->staging);
	task_finish(move->task, status);
	pool_give_to(&worker.pool, move, sizeof(*move));
}

static void staged_copy_done(struct submission *submission)
{
	struct move *move = container_of(submission, struct move, staged_copy);

	if (!move->transfer.outgoing)
		finish(move, submission->status);
	else if (submission->status)
		transfer_fail(&move->transfer, submission->status);
	else
		transfer_move(&move->transfer, move->staging.bytes);
}

static void start_staged_copy(struct move *move)
{
	struct submission *submission = &move->staged_copy;
	char *storage = move->memory->storage;
	struct lane *lane;

	if (storage) {
		if (move->transfer.outgoing)
			box_pack(move->box, storage, move->staging.bytes);
		else
			box_unpack(move->box, storage, move->staging.bytes);
		staged_copy_done(submission);
		return;
	}
	lane = queue_pick_lane(queue_for_transfers());
	submission->done = staged_copy_done;
	submission->awaited = true;
	submission->status = unstarted(CL_OUT_OF_RESOURCES);
	if (lane->handle)
		submission->status = memory_enqueue_access(
			move->memory, move->box, move->staging.bytes, !move->transfer.outgoing,
			lane->handle, &submission->event);
	lane_submit(lane, submission);
}

static void merged(struct merge *merge, cl_int status)
{
	finish(container_of(merge, struct move, merge), status);
}

static void transfer_started(struct transfer *transfer)
{
	struct move *move = container_of(transfer, struct move, transfer);

	/* Time spent waiting for the other end is not the transfer's. */
	if (move->task->header.flags & TASK_TIMED)
		move->task->started_at = monotonic_ns();
	if (move->memory->storage && box_is_range(move->box) && !move->merge.twin)
		transfer_move(transfer, move->memory->storage + move->box->offset);
	else if (!staging_get(&move->staging, transfer->size))
		transfer_fail(transfer, unstarted(CL_OUT_OF_RESOURCES));
	else if (transfer->outgoing)
		start_staged_copy(move);
	else
		transfer_move(transfer, move->staging.bytes);
}

static void transfer_done(struct transfer *transfer, int status)
{
	struct move *move = container_of(transfer, struct move, transfer);

	if (!status && move->merge.twin)
		merge_start(&move->merge, move->staging.bytes, merged);
	else if (!status && !transfer->outgoing && move->staging.bytes)
		start_staged_copy(move);
	else
		finish(move, status);
}

static const struct transfer_ops move_ops = { transfer_started, transfer_done };

static cl_int take_merge(struct move *move)
{
	struct reader body = move->task->body;
	const struct task_merge *parameters;

	take(&body, struct task_move);
	parameters = take(&body, struct task_merge);
	if (!parameters)
		return CL_SUCCESS;
	return merge_prepare(&move->merge, parameters, move->memory, move->box, &move->task->held);
}

void move_start(struct task *task)
{
	const struct task_move *parameters = parameters_of(task);
	struct link *link = parameters ? peer_link(parameters->peer) : NULL;
	struct move *move;

	if (!link || box_size(&parameters->box) > MAX_TRANSFER_SIZE ||
	    (!parameters->memory && box_size(&parameters->box))) {
		task_finish(task, CL_INVALID_VALUE);
		return;
	}
	move = pool_take_from(&worker.pool, sizeof(*move));
	*move = (struct move){ .task = task, .box = &parameters->box };
	move->transfer = (struct transfer){
		.ops = &move_ops,
		.link = link,
		.id = task->header.id,
		.size = box_size(move->box),
		.status = task->submission.status,
	};
	if (parameters->memory && !move->transfer.status)
		move->transfer.status = use_memory(task, &move->memory);
	if (move->memory && !move->transfer.status && task->header.op == TASK_RECEIVE)
		move->transfer.status = take_merge(move);
	if (task->header.op == TASK_SEND)
		transfer_send(&move->transfer);
	else
		transfer_receive(&move->transfer);
}
