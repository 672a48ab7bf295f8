// SPDX-License-Identifier: MIT
#include "runtime/remote/worker.h"

#define FULL_BATCH_SIZE (32 * KiB)

/* A worker with a batch is on one of these. */
static struct list unflushed = LIST_INIT(unflushed), due = LIST_INIT(due);
static bool all_due;
static size_t unended;

size_t in_flight(void)
{
	return unended;
}

void count_in_flight(int change)
{
	unended += change;
}

void worker_flush_soon(struct worker *worker)
{
	list_remove(&worker->unflushed);
	list_append(&due, &worker->unflushed);
}

struct link *worker_batch(struct worker *worker)
{
	assert_locked();
	/* An idle worker will send nothing that could carry the batch off. */
	if (!worker->tasks.count || link_unsent(&worker->link) >= FULL_BATCH_SIZE)
		worker_flush_soon(worker);
	else if (list_empty(&worker->unflushed))
		list_append(&unflushed, &worker->unflushed);
	return &worker->link;
}

/* If the link is busy, the thread that has it sends the batch. */
static void flush_list(struct list *list)
{
	while (!list_empty(list)) {
		struct worker *worker = list_pop(list, struct worker, unflushed);

		holder_get(&worker->holder);
		link_flush(&worker->link);
		holder_put(&worker->holder);
	}
}

void batches_flush(void)
{
	all_due = false;
	while (!list_empty(&unflushed))
		list_append(&due, list_shift(&unflushed));
	flush_list(&due);
}

void runtime_flush(void)
{
	all_due = true;
}

void batches_flush_if_due(void)
{
	if (all_due)
		batches_flush();
	else
		flush_list(&due);
}

bool batches_could_wait(void)
{
	return !all_due && !list_empty(&due);
}
