// SPDX-License-Identifier: MIT
/* The job's workers: introducing them, hearing from them, and losing them. */
#include "runtime/remote/worker.h"

#include <stdio.h>
#include <string.h>

#include "runtime/graph/command.h"
#include "runtime/remote/question.h"
#include "runtime/remote/stats.h"
#include "runtime/remote/trace.h"

/* By id, those that are not lost. */
static struct table workers;

struct acquaintance {
	struct worker *peer;
	/* As in struct msg_peer. */
	uint64_t first_id;
};

static void introduce(struct worker *worker, struct worker *peer, uint64_t first_id)
{
	const struct acquaintance known = { peer, first_id };
	struct msg_peer message = {
		.peer = peer->holder.id,
		.dial = worker->holder.id < peer->holder.id,
		.index = peer->described->desc.index,
		.first_id = first_id,
	};

	memcpy(message.node, peer->described->desc.node, sizeof(message.node));
	table_add(&worker->peers, peer->holder.id, must_copy(&known, sizeof(known)));
	link_post(worker_batch(worker), MSG_PEER, &message, sizeof(message));
}

void workers_introduce(struct worker *a, struct worker *b, uint64_t id)
{
	if (table_get(&a->peers, b->holder.id))
		return;
	introduce(a, b, id);
	introduce(b, a, id);
}

/* It may still be waiting for @lost to dial. Their next transfer introduces them again. */
static void tell_of_loss(const struct acquaintance *known, uint32_t lost)
{
	const uint64_t names[] = { lost, known->first_id };

	free(table_remove(&known->peer->peers, lost));
	link_post(worker_batch(known->peer), MSG_PEER_LOST, names, sizeof(names));
	worker_flush_soon(known->peer);
}

/* Ending its work can release the last user of the worker, so the caller holds it. */
static void disconnect(struct worker *worker)
{
	uint32_t id = worker->holder.id;
	struct acquaintance *known;

	worker->holder.lost = true;
	table_remove(&workers, id);
	table_for_each(known, &worker->peers) {
		tell_of_loss(known, id);
		free(known);
	}
	table_free(&worker->peers);
	pumps_forget(worker);
	link_fail(&worker->link);
	questions_fail_all(worker);
	tasks_fail_all(worker);
	runtime_changed();
}

static void destroy_worker(struct holder *holder)
{
	struct worker *worker = worker_of(holder);

	/* Its tasks may borrow a reference as they end. */
	holder->references = 1;
	if (!holder->lost)
		disconnect(worker);
	list_remove(&worker->unflushed);
	free(worker);
}

static void on_placed(struct holder *holder, bool urgent)
{
	worker_of(holder)->link.commands++;
	if (urgent)
		worker_flush_soon(worker_of(holder));
}

static void evict(struct holder *holder, const struct memory *memory)
{
	/* A migration of undefined contents gives a replica that the worker has not heard of. */
	if (object_is_known(memory->object, holder))
		link_post_id(worker_batch(worker_of(holder)), MSG_EVICT, memory->object->id);
}

static void release(struct holder *holder, uint64_t id)
{
	link_post_id(worker_batch(worker_of(holder)), MSG_RELEASE, id);
}

static bool on_notice(struct link *link, struct reader *body)
{
	struct worker *worker = container_of(link, struct worker, link);
	const char *text = take_string(body);

	if (take_u64(body) || log_enabled())
		log_line("%s: %s", worker->name, text);
	return true;
}

/* Both may say so, and the second only after they were introduced again. */
static bool on_peer_lost(struct link *link, struct reader *body)
{
	struct worker *worker = container_of(link, struct worker, link);
	uint64_t peer = take_u64(body), first_id = take_u64(body);
	struct acquaintance *known = table_get(&worker->peers, peer);

	if (known && known->first_id == first_id) {
		tell_of_loss(known, worker->holder.id);
		free(table_remove(&worker->peers, peer));
	}
	return true;
}

struct worker *worker_create(const struct fabric_device *described, uint32_t id,
			     struct fabric_channel *channel)
{
	static const struct holder_ops ops = { worker_start_task, on_placed, evict, release,
					       destroy_worker };
	static const struct link_lock lock = { lock_drop, lock_take };
	static const message_handler handlers[MSG_COUNT] = {
		[MSG_REPLY] = question_on_reply, [MSG_DONE] = tasks_on_done,
		[MSG_OUTPUT] = output_on_text,	 [MSG_NOTICE] = on_notice,
		[MSG_PEER_LOST] = on_peer_lost,
	};
	const struct snucl_device_desc *desc = &described->desc;
	struct worker *worker = must_zalloc(sizeof(*worker));

	snprintf(worker->name, sizeof(worker->name), "%s/%s%u", desc->node,
		 device_type_name(desc->type), desc->ordinal);
	holder_init(&worker->holder, &ops, runtime_planner(), id);
	worker->holder.name = worker->name;
	worker->holder.node = desc->node;
	worker->holder.discrete = desc->type != SNUCL_DEVICE_CPU;
	worker->holder.capacity = desc->memory;
	worker->holder.units = desc->compute_units;
	link_init(&worker->link, handlers);
	fabric_allow_faults(channel);
	link_connect(&worker->link, channel);
	worker->link.lock = &lock;
	worker->described = described;
	list_init(&worker->unflushed);
	table_add(&workers, id, worker);
	trace_worker(&worker->holder);
	stats_worker(&worker->holder);
	return worker;
}

/* Ids grow, so the least is that of the oldest launch. */
void worker_lose(struct worker *worker, int error, const char *cause)
{
	const struct task *task, *oldest = NULL;

	table_for_each(task, &worker->tasks)
		if (task->type == ACTION_LAUNCH && task->command &&
		    (!oldest || task->id < oldest->id))
			oldest = task;
	if (cause)
		log_line("lost %s (%s): %s", worker->name, strerror(error), cause);
	else
		log_line("lost %s (%s): a kernel crashed, or its worker or node is gone%s%s",
			 worker->name, strerror(error),
			 oldest ? "; it was probably running the kernel " : "",
			 oldest ? oldest->command->operation->name : "");
	disconnect(worker);
}

struct holder *worker_find(uint32_t id)
{
	struct worker *worker = table_get(&workers, id);

	return worker ? &worker->holder : NULL;
}

bool worker_poll(uint32_t id)
{
	struct worker *worker = table_get(&workers, id);
	int result;

	if (!worker || worker->link.busy)
		return false;
	holder_get(&worker->holder);
	result = link_poll(&worker->link);
	if (result >= 0)
		result = pumps_consider(worker) ?: result;
	worker_flush_soon(worker);
	if (result < 0)
		worker_on_break(worker, result);
	holder_put(&worker->holder);
	return result;
}

bool workers_only_gpus_work(void)
{
	struct worker *worker;
	bool any = false;

	table_for_each(worker, &workers) {
		if (worker->tasks.count && worker->described->desc.type != SNUCL_DEVICE_GPU)
			return false;
		any |= worker->tasks.count > 0;
	}
	return any;
}

struct worker *workers_sole_busy(void)
{
	struct worker *worker, *busy = NULL;

	table_for_each(worker, &workers) {
		if (!worker->tasks.count && !worker->questions.count &&
		    !worker->link.transfers.count)
			continue;
		if (busy)
			return NULL;
		busy = worker;
	}
	return busy;
}

bool workers_stream_beside(const struct worker *worker)
{
	struct worker *other;

	table_for_each(other, &workers)
		if (other != worker && other->link.moving)
			return true;
	return false;
}

/* The fabrics have closed the channels, and the threads that asked questions are gone. */
void workers_after_fork(void)
{
	struct table inherited = workers;
	struct worker *worker;

	workers = (struct table){};
	table_for_each(worker, &inherited) {
		holder_get(&worker->holder);
		worker->link.channel = NULL;
		if (worker->broken)
			fabric_close(worker->broken);
		worker->broken = NULL;
		worker->link.busy = false;
		worker->pump = NULL;
		count_in_flight(-(int)worker->questions.count);
		table_free(&worker->questions);
	}
	table_for_each(worker, &inherited)
		disconnect(worker);
	table_for_each(worker, &inherited)
		holder_put(&worker->holder);
	table_free(&inherited);
}
