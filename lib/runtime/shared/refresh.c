// SPDX-License-Identifier: MIT
#include "runtime/shared/refresh.h"

#include <string.h>

#include "runtime/errand.h"
#include "runtime/memory/directory.h"
#include "runtime/memory/fetch.h"
#include "runtime/plan/planner.h"
#include "runtime/shared/pages.h"

/* A touch fetches at least this much, and in a sweep a multiple of what the sweep has covered. */
#define MIN_READ_AHEAD (64 * KiB)
#define MAX_READ_AHEAD (16 * MiB)
#define READ_AHEAD_GROWTH 3

/* After a failed transfer another holder may have the bytes, or the directory knows of the loss. */
#define MAX_FAILURES 3

/* Why pages are wanted. */
struct demand {
	/* If calls wait for it: the id of the moment when it arose. */
	uint64_t awaited_since;
	struct command *command;
	unsigned int failures;
};

struct refresh {
	/* Its last task holds it, and it ends with the last reference. */
	struct object object;
	/* Both are held. */
	struct allocation *allocation;
	struct task *task;
	struct page_run run;
	struct demand demand;
	/* The pages hold lost bytes, so it only waits for transfers that are under way. */
	bool is_hopeless;
	/* The pages were withheld meanwhile, for a write that it does not bring. */
	bool is_outdated;
	struct list node;
};

static struct list refreshes = LIST_INIT(refreshes), stale = LIST_INIT(stale);

bool pages_may_be_withheld;

static void note_stale(struct allocation *allocation, struct page_run run)
{
	struct page_run *known = &allocation->stale;

	if (list_empty(&allocation->in_stale)) {
		list_append(&stale, &allocation->in_stale);
		*known = run;
	}
	*known =
		(struct page_run){ min_u64(known->first, run.first), max_u64(known->end, run.end) };
}

void refresh_note_writes(const struct command *command)
{
	const struct operation *operation = command->operation;

	for (size_t i = 0; !command->cancelled && i < operation->access_count; i++) {
		const struct access *access = &operation->accesses[i];
		struct allocation *allocation = allocation_of(access->memory);

		if (!(access->mode & ACCESS_WRITE) || !memory_is_fine_grained(access->memory))
			continue;
		note_stale(allocation, pages_under(&access->box));
		allocation->written_at =
			max_u64(allocation->written_at, command->ends.items[0]->id);
	}
}

/* They stay stale, since a failed command's old bytes come back once a call has reported it. */
static void give_up(struct allocation *allocation, struct page_run run)
{
	if (!allocation->told_of_loss && log_enabled())
		log_line("bytes of the shared memory at %p are lost, and a touch gives SIGBUS",
			 allocation->memory.address);
	allocation->told_of_loss = true;
	pages_lose(allocation, run);
	note_stale(allocation, run);
}

static void refresh_run(struct allocation *allocation, struct page_run all, struct demand demand);

static void conclude(struct refresh *refresh)
{
	struct demand *demand = &refresh->demand;
	int status = refresh->task->status;

	if (refresh->is_outdated ||
	    (status && !refresh->is_hopeless && ++demand->failures < MAX_FAILURES))
		refresh_run(refresh->allocation, refresh->run, *demand);
	else if (status || refresh->is_hopeless)
		give_up(refresh->allocation, refresh->run);
	else
		pages_show(refresh->allocation, refresh->run);
}

static void end_refresh(struct object *object)
{
	struct refresh *refresh = container_of(object, struct refresh, object);
	bool was_pending = !list_empty(&refresh->node);

	list_remove(&refresh->node);
	conclude(refresh);
	task_put(refresh->task);
	object_put(refresh->allocation->memory.object);
	if (was_pending && refresh->demand.command)
		command_end_part(refresh->demand.command);
	free(refresh);
	runtime_changed();
}

static void issue(struct allocation *allocation, struct page_run run, struct demand demand,
		  bool is_hopeless)
{
	struct refresh *refresh = must_zalloc(sizeof(*refresh));
	struct memory *memory = &allocation->memory;
	struct planner *planner = memory->planner;
	struct access access = { memory, ACCESS_READ | ACCESS_WRITE,
				 .box = pages_box(allocation, run) };
	struct draft join = { planner->host, .object = &refresh->object };

	*refresh = (struct refresh){
		.allocation = allocation, .run = run, .demand = demand, .is_hopeless = is_hopeless
	};
	object_init(&refresh->object, end_refresh);
	list_init(&refresh->node);
	object_get(memory->object);

	assert_rule(!planner->placing);
	planner->placing = true;
	if (!is_hopeless)
		fetch(memory, &access.box, &join,
		      &(struct fetcher){ .cause = "refresh", .bytes_moved = &(uint64_t){ 0 } });
	directory_order(&access, &join);
	directory_tidy(&access);
	refresh->task = task_issue(&join, &(struct action){ .type = ACTION_JOIN });
	planner->placing = false;

	if (task_is_pending(refresh->task)) {
		list_append(&refreshes, &refresh->node);
		if (demand.command)
			command_add_part(demand.command);
		runtime_flush();
	}
	object_put(&refresh->object);
}

static bool holds_lost_bytes(struct allocation *allocation, struct box box)
{
	struct memory *memory = &allocation->memory;
	struct located found = locate(memory, &box, memory->planner->host, LOCATE_MISSING);

	vector_free(&found.sources);
	byte_map_tidy(&memory->directory, &box);
	return found.loss;
}

static void refresh_run(struct allocation *allocation, struct page_run all, struct demand demand)
{
	if (!holds_lost_bytes(allocation, pages_box(allocation, all))) {
		issue(allocation, all, demand, false);
		return;
	}
	for (struct page_run run = { all.first, all.first }; run.first < all.end;
	     run.first = run.end) {
		bool is_lost = holds_lost_bytes(allocation, page_box(allocation, run.end++));

		while (run.end < all.end &&
		       holds_lost_bytes(allocation, page_box(allocation, run.end)) == is_lost)
			run.end++;
		issue(allocation, run, demand, is_lost);
	}
}

void refresh_for_command(struct allocation *allocation, struct page_run run,
			 struct command *command)
{
	refresh_run(allocation, run, (struct demand){ .command = command });
}

static void outdate_refreshes(const struct allocation *allocation, struct page_run run)
{
	struct refresh *refresh;

	list_for_each(refresh, &refreshes, node)
		refresh->is_outdated |= refresh->allocation == allocation &&
					refresh->object.id < allocation->written_at &&
					refresh->run.first < run.end &&
					run.first < refresh->run.end;
}

static bool has_none_awaited(void *moment)
{
	struct refresh *refresh;

	list_for_each(refresh, &refreshes, node)
		if (refresh->demand.awaited_since &&
		    refresh->demand.awaited_since <= *(uint64_t *)moment)
			return false;
	return true;
}

void refresh_all(void)
{
	struct list due = LIST_INIT(due);
	uint64_t now;

	if (list_empty(&stale) && list_empty(&refreshes))
		return;
	now = runtime_new_id();
	while (!list_empty(&stale))
		list_append(&due, list_shift(&stale));
	while (!list_empty(&due)) {
		struct allocation *allocation = list_pop(&due, struct allocation, in_stale);
		struct page_run run = allocation->stale;

		outdate_refreshes(allocation, run);
		if (allocation->pins || !pages_may_be_withheld || !pages_withhold(allocation, run))
			refresh_run(allocation, run, (struct demand){ .awaited_since = now });
	}
	runtime_wait(has_none_awaited, &now);
}

void allocation_pin(struct allocation *allocation)
{
	size_t count = pages_under(&allocation->memory.box).end;
	const uint8_t *states = allocation->states, *first, *last;
	uint64_t now = runtime_new_id();

	object_get(allocation->memory.object);
	allocation->pins++;
	first = allocation->is_watched ? memchr(states, PAGE_WITHHELD, count) : NULL;
	if (!first)
		return;
	last = memrchr(states, PAGE_WITHHELD, count);
	refresh_run(allocation, (struct page_run){ first - states, last + 1 - states },
		    (struct demand){ .awaited_since = now });
	runtime_wait(has_none_awaited, &now);
}

void allocation_unpin(struct allocation *allocation)
{
	allocation->pins--;
	object_put(allocation->memory.object);
}

static struct page_run read_ahead(const struct allocation *allocation, size_t page)
{
	size_t least = MIN_READ_AHEAD / page_size(), most = MAX_READ_AHEAD / page_size();
	size_t count = pages_under(&allocation->memory.box).end, swept = 0, limit;
	const uint8_t *states = allocation->states;
	struct page_run run = { page, page + 1 };

	while (run.first % least && states[run.first - 1] == PAGE_WITHHELD)
		run.first--;
	while (swept < min_u64(run.first, most) && states[run.first - swept - 1] == PAGE_FETCHED)
		swept++;
	limit = run.first + min_u64(max_u64(READ_AHEAD_GROWTH * swept, least), most);
	while (run.end < min_u64(limit, count) && states[run.end] == PAGE_WITHHELD)
		run.end++;
	return run;
}

static void serve_fault(const char *address)
{
	struct allocation *allocation = allocation_around(address);
	size_t page = allocation ? (address - allocation->memory.address) / page_size() : 0;

	if (allocation && allocation->states[page] == PAGE_WITHHELD)
		refresh_run(allocation, read_ahead(allocation, page), (struct demand){});
}

static void *serve_faults(void *unused)
{
	for (const char *address; (address = pages_next_fault());) {
		runtime_lock();
		serve_fault(address);
		runtime_unlock();
	}
	return NULL;
}

void refresh_start(const struct fabric_device *device)
{
	if (pages_watch(device))
		pages_may_be_withheld = start_thread(serve_faults, NULL, "snucl-faults");
}
