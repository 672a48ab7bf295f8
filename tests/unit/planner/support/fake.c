// SPDX-License-Identifier: MIT
#include "fake.h"

#include <stdio.h>
#include <string.h>

#include "base/table.h"
#include "protocol/limits.h"
#include "recipes.h"

#define GARBAGE 0xdb
#define MAX_ACCESSES 8

struct awaited {
	uint64_t id;
	enum dependency_kind kind;
};

/* A task that its holder has. */
struct work {
	struct task *task;
	struct fake_holder *holder, *peer;
	struct action action;
	/* What the action pointed to. */
	struct launch_part part;
	struct merge merge;
	int status;
	uint64_t time;
	bool done;
	vector(struct awaited) awaited;
	struct list node;
};

struct fake_holder {
	struct holder holder;
	char name[16];
	/* By id: its works until they are reported, and its memories' bytes. */
	struct table works, storage;
	struct list reports;
	uint64_t clock;
};

struct fake fake;

static struct fake_holder host, workers[MAX_WORKERS];
static size_t worker_count;
static struct list unfinished = LIST_INIT(unfinished);
static struct table refused;

static struct fake_holder *fake_of(struct holder *holder)
{
	return holder ? container_of(holder, struct fake_holder, holder) : NULL;
}

static uint8_t *bytes_of(struct fake_holder *holder, const struct memory *memory)
{
	uint8_t *bytes = table_get(&holder->storage, memory->object->id);

	if (!bytes) {
		bytes = memset(malloc(memory_size(memory)), GARBAGE ^ (int)holder->holder.id,
			       memory_size(memory));
		table_add(&holder->storage, memory->object->id, bytes);
		object_introduce(memory->object, &holder->holder);
	}
	return bytes;
}

static void check_rectangle(const struct box *shape, const struct box *box)
{
	uint64_t row = box->offset % shape->slice_pitch / shape->row_pitch;

	assert_true(box->offset % 4 == 0 && box->width % 4 == 0);
	assert_true(box->offset % shape->row_pitch + box->width <= shape->width);
	assert_true(row + box->rows <= shape->rows);
	assert_true(box->rows == 1 || box->row_pitch == shape->row_pitch);
	assert_true(box->slices == 1 || box->slice_pitch == shape->slice_pitch);
}

static void check_transfer(const struct memory *memory, const struct box *box)
{
	assert_true(box_fits(box, memory_size(memory)) && box_size(box) <= MAX_TRANSFER_SIZE);
	assert_true(box->slices == 1 || box->slice_pitch % box->row_pitch == 0);
	if (memory_is_image(memory))
		check_rectangle(&memory->box, box);
}

static void report(struct work *work)
{
	uint64_t start = work->holder->clock;

	work->holder->clock += work->time;
	table_remove(&work->holder->works, work->task->id);
	list_remove(&work->node);
	task_end(work->task, work->status, start, work->time ? work->holder->clock : 0);
	vector_free(&work->awaited);
	free(work);
}

static bool is_refused(const struct task *task)
{
	if (!task->command || !table_get(&refused, (uintptr_t)task->command))
		return false;
	if (fake.refuser)
		return task->holder == fake.refuser && task->type == fake.refused_type;
	return !holder_is_host(task->holder) && task->type != ACTION_SEND;
}

static void start(struct holder *holder, struct task *task, const struct draft *draft,
		  const struct action *action)
{
	struct work *work = calloc(1, sizeof(*work));
	const struct dependency *dependency;

	assert_false(holder->lost);
	*work = (struct work){ task, fake_of(holder), fake_of(action->peer), *action,
			       .status = draft->status };
	vector_for_each(dependency, &draft->dependencies) {
		const struct work *other = table_get(&work->holder->works, dependency->task->id);

		assert_non_null(other);
		if (other->done)
			work->status =
				status_inherit(work->status, dependency->kind, other->status);
		else
			vector_push(&work->awaited,
				    (struct awaited){ other->task->id, dependency->kind });
	}
	if (action->part)
		work->part = *action->part;
	if (action->merge)
		work->merge = *action->merge;
	if (action->peer && action->memory && !holder_is_host(holder))
		check_transfer(action->memory, &action->box);
	if (is_refused(task))
		work->status =
			status_worse(work->status, unstarted(CL_MEM_OBJECT_ALLOCATION_FAILURE));
	vector_push(&fake.issued, (struct issued){ holder->id, task->peer, action->type,
						   action->box, draft->dependencies.count });
	table_add(&work->holder->works, task->id, work);
	list_append(&unfinished, &work->node);
}

static void finish(struct work *work)
{
	struct awaited *awaited;
	struct work *other;

	work->done = true;
	list_remove(&work->node);
	list_append(&work->holder->reports, &work->node);
	list_for_each(other, &unfinished, node)
		vector_for_each(awaited, &other->awaited)
			if (other->holder == work->holder && awaited->id == work->task->id)
				other->status =
					status_inherit(other->status, awaited->kind, work->status);
}

static bool is_ready(struct work *work)
{
	struct awaited *awaited;

	vector_for_each(awaited, &work->awaited) {
		struct work *other = table_get(&work->holder->works, awaited->id);

		if (other && !other->done)
			return false;
	}
	return true;
}

static void copy_box(uint8_t *to, const struct box *to_box, const uint8_t *from,
		     const struct box *from_box)
{
	uint8_t *packed = malloc(box_size(from_box));

	assert_int_equal(box_size(from_box), box_size(to_box));
	box_pack(from_box, from, packed);
	box_unpack(to_box, to, packed);
	free(packed);
}

static uint8_t *base_of(struct work *work)
{
	return work->holder == &host ? (uint8_t *)work->action.base :
				       bytes_of(work->holder, work->action.memory);
}

static bool run_transfer(struct work *work)
{
	struct work *other = table_get(&work->peer->works, work->task->id);
	struct work *sender = work->action.type == ACTION_SEND ? work : other;
	struct work *receiver = sender == work ? other : work;

	if (work->peer->holder.lost) {
		work->status = status_worse(work->status, STATUS_LOST);
		finish(work);
		return true;
	}
	if (!other || !is_ready(other))
		return false;
	assert_int_not_equal(work->action.type, other->action.type);
	receiver->status = status_worse(receiver->status, sender->status);
	receiver->time = (uint64_t)(fake.byte_time * (double)work->task->size);
	if (!receiver->status && receiver->merge.twin)
		combine(receiver->merge.merger, base_of(receiver) + receiver->action.box.offset,
			base_of(sender) + sender->action.box.offset,
			bytes_of(receiver->holder, receiver->merge.twin) +
				receiver->merge.twin_offset,
			work->task->size);
	else if (!receiver->status && work->task->size)
		copy_box(base_of(receiver), &receiver->action.box, base_of(sender),
			 &sender->action.box);
	finish(work);
	finish(other);
	return true;
}

static void run_operation(struct work *work)
{
	const struct operation *operation = work->action.operation;
	const struct access *accesses = operation->accesses;
	uint8_t *bytes[MAX_ACCESSES] = {};

	for (size_t i = 0; i < operation->access_count; i++)
		bytes[i] = bytes_of(work->holder, accesses[i].memory);
	if (work->action.type == ACTION_LAUNCH) {
		kernel_run(accesses, operation->access_count, bytes);
	} else if (work->action.type == ACTION_COPY) {
		copy_box(bytes[1], &accesses[1].box, bytes[0], &accesses[0].box);
	} else if (bytes[0]) {
		const struct box *box =
			memory_is_image(accesses->memory) ? &accesses->box : &work->action.box;

		for (uint64_t n = 0; n < box_size(box); n++)
			bytes[0][box_byte(box, n)] = operation->fill.pattern[0];
	}
}

static void run_recipe(struct work *work)
{
	const struct launch *launch = &work->action.operation->launch;
	uint64_t count = work->part.count ?: launch->geometry.global[0];

	recipe_run(recipe_of(launch), work->part.first, count,
		   bytes_of(work->holder, launch->arguments[RECIPE_IN].memory),
		   bytes_of(work->holder, launch->arguments[RECIPE_OUT].memory));
	*recipe_groups_run(launch) += count;
	work->time = (uint64_t)(fake.group_times[work->holder - workers] *
				recipe_work(recipe_of(launch), work->part.first, count));
}

static void run_action(struct work *work)
{
	const struct action *action = &work->action;

	if (action->source)
		memcpy(base_of(work) + action->box.offset,
		       bytes_of(work->holder, action->source) + action->source_offset,
		       box_size(&action->box));
	else if (action->type == ACTION_LAUNCH && action->operation->launch.history)
		run_recipe(work);
	else if (action->operation && action->type != ACTION_JOIN)
		run_operation(work);
}

static bool run(struct work *work)
{
	if (!is_ready(work))
		return false;
	if (work->peer)
		return run_transfer(work);
	if (work->action.type == ACTION_DISCARD) {
		host_copy_discard(&work->action, BLOCK_SIZE);
		fake.discards++;
	} else if (!work->status) {
		run_action(work);
	}
	finish(work);
	return true;
}

static bool report_one(void)
{
	size_t first = pick(worker_count + 1);

	for (size_t i = 0; i <= worker_count; i++) {
		size_t index = (first + i) % (worker_count + 1);
		struct fake_holder *holder = index == worker_count ? &host : &workers[index];

		if (!list_empty(&holder->reports)) {
			report(list_pop(&holder->reports, struct work, node));
			return true;
		}
	}
	return false;
}

/* Late tasks overtake early ones wherever nothing forbids it. */
static bool run_one(void)
{
	bool backwards = pick(2);

	for (uint64_t turns = pick(8); turns-- && !list_empty(&unfinished);)
		list_append(&unfinished, list_shift(&unfinished));
	for (struct list *node = backwards ? unfinished.prev : unfinished.next; node != &unfinished;
	     node = backwards ? node->prev : node->next)
		if (run(container_of(node, struct work, node)))
			return true;
	return false;
}

bool fake_step(void)
{
	return (pick(2) && report_one()) || run_one() || report_one();
}

void fake_drain(void)
{
	while (fake_step())
		;
	assert_true(list_empty(&unfinished));
}

void fake_refuse(struct command *command)
{
	table_add(&refused, (uintptr_t)command, command_get(command));
}

void fake_lose(struct holder *worker)
{
	struct table works = fake_of(worker)->works;
	struct work *work;

	worker->lost = true;
	fake_of(worker)->works = (struct table){};
	table_for_each(work, &works)
		work->status = work->task->status = STATUS_LOST;
	table_for_each(work, &works)
		report(work);
	table_free(&works);
}

static void placed(struct holder *holder, bool urgent)
{
}

static void release(struct holder *holder, uint64_t id)
{
	free(table_remove(&fake_of(holder)->storage, id));
}

static void evict(struct holder *holder, const struct memory *memory)
{
	release(holder, memory->object->id);
	fake.evictions++;
}

static void destroy(struct holder *holder)
{
	assert_int_equal(fake_of(holder)->storage.count, 0);
	table_free(&fake_of(holder)->storage);
	table_free(&fake_of(holder)->works);
}

static void open_holder(struct fake_holder *self, uint32_t id)
{
	static const struct holder_ops ops = { start, placed, evict, release, destroy };

	*self = (struct fake_holder){};
	holder_init(&self->holder, &ops, &fake.planner, id);
	snprintf(self->name, sizeof(self->name), "node%u", id);
	self->holder.name = self->holder.node = self->name;
	list_init(&self->reports);
}

static struct holder *find_worker(uint32_t id)
{
	return workers[id - 1].holder.lost ? NULL : &workers[id - 1].holder;
}

void fake_open(uint64_t seed, size_t count, uint64_t capacity, uint64_t cache_limit)
{
	lock_take();
	fake = (struct fake){ .random = seed };
	open_holder(&host, 0);
	planner_init(&fake.planner, &host.holder, BLOCK_SIZE, cache_limit);
	fake.planner.find_worker = find_worker;
	worker_count = count;
	for (size_t i = 0; i < count; i++) {
		open_holder(&workers[i], i + 1);
		workers[i].holder.capacity = capacity;
		fake.workers[i] = &workers[i].holder;
	}
}

void fake_close(void)
{
	struct command *command;

	table_for_each(command, &refused)
		command_put(command);
	fake_drain();
	assert_true(byte_map_is_empty(&fake.planner.addresses));
	assert_int_equal(fake.planner.cache.size, 0);
	for (size_t i = 0; i < worker_count; i++) {
		assert_int_equal(fake.workers[i]->references, 1);
		assert_int_equal(fake.workers[i]->used + fake.workers[i]->pending_tasks, 0);
		holder_put(fake.workers[i]);
	}
	holder_put(&host.holder);
	planner_destroy(&fake.planner);
	vector_free(&fake.issued);
	table_free(&refused);
	lock_drop();
}

/* These stand in for runtime/remote. */

void runtime_lock(void)
{
	lock_take();
}

void runtime_unlock(void)
{
	lock_drop();
}

void runtime_wait(bool (*done)(void *context), void *context)
{
	while (!done(context))
		if (!fake_step())
			fail_msg("deadlock");
}

void runtime_changed(void)
{
}

void runtime_flush(void)
{
}
