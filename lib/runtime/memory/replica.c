// SPDX-License-Identifier: MIT
#include "runtime/memory/directory.h"

struct replica {
	/* Held. */
	struct holder *worker;
	struct memory *memory;
	struct list in_memory, in_worker;
	/* The id of the moment when it was made, and the command that used it last. */
	uint64_t since, used_by;
	struct task *reservation;
};

static struct replica *find_replica(const struct memory *memory, const struct holder *worker)
{
	struct replica *replica;

	list_for_each(replica, &memory->replicas, in_memory)
		if (replica->worker == worker)
			return replica;
	return NULL;
}

void replica_use(struct memory *memory, struct holder *worker, uint64_t serial)
{
	struct replica *replica = find_replica(memory, worker);

	if (replica) {
		list_remove(&replica->in_worker);
	} else {
		replica = pool_take(sizeof(*replica));
		*replica =
			(struct replica){ holder_get(worker), memory, .since = runtime_new_id() };
		list_append(&memory->replicas, &replica->in_memory);
		worker->used += memory_size(memory);
	}
	replica->used_by = serial;
	list_append(&worker->replicas, &replica->in_worker);
}

bool replica_exists_since(const struct memory *memory, const struct holder *worker, uint64_t moment)
{
	const struct replica *replica = find_replica(memory, worker);

	return replica && replica->since < moment;
}

bool replicas_are_only_on(const struct memory *memory, const struct holder *worker)
{
	struct replica *replica;

	list_for_each(replica, &memory->replicas, in_memory)
		if (replica->worker != worker)
			return false;
	return true;
}

struct task **replica_reservation(const struct memory *memory, const struct holder *worker)
{
	return &find_replica(memory, worker)->reservation;
}

static void destroy_replica(struct replica *replica)
{
	task_put(replica->reservation);
	replica->worker->used -= memory_size(replica->memory);
	list_remove(&replica->in_memory);
	list_remove(&replica->in_worker);
	holder_put(replica->worker);
	pool_give(replica, sizeof(*replica));
}

void replicas_destroy(struct memory *memory)
{
	while (!list_empty(&memory->replicas))
		destroy_replica(list_pop(&memory->replicas, struct replica, in_memory));
}

/* What still does not fit is for the driver to refuse, or to page. */
void replicas_make_room(struct holder *worker, uint64_t serial)
{
	struct replica *replica;

	list_for_each(replica, &worker->replicas, in_worker) {
		struct memory *memory = replica->memory;

		if (worker->used <= worker->capacity)
			return;
		if (replica->used_by != serial && directory_release(memory, &memory->box, worker)) {
			worker->ops->evict(worker, memory);
			destroy_replica(replica);
		}
	}
}
