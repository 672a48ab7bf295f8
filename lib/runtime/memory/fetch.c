// SPDX-License-Identifier: MIT
#include "runtime/memory/fetch.h"

#include "runtime/graph/queue.h"
#include "runtime/memory/directory.h"
#include "runtime/memory/record.h"

/* Beyond this many entries, a read forgets who else has the small ones, so that they can join. */
#define MAX_CELLS 1024
#define SMALL_CELL (4 * KiB)

/* One end of a transfer of a memory's own bytes. */
static struct task *issue_end(const struct access *access, struct holder *holder,
			      struct holder *peer, uint64_t id, const struct fetcher *fetcher)
{
	bool receives = access->mode == ACCESS_WRITE;
	struct memory *memory = access->memory;
	struct action action = { receives ? ACTION_RECEIVE : ACTION_SEND, .transfer = id,
				 .peer = peer, .memory = memory, .box = access->box };
	struct draft draft = { holder, fetcher->command, memory->object, .cause = fetcher->cause };
	struct task *task;

	if (holder_is_host(holder))
		host_copy_address(memory, receives, &action);
	else if (holder_is_host(peer) && holder->discrete && fetcher->queue &&
		 queue_runs_on(fetcher->queue, holder))
		draft.queue = fetcher->queue;
	directory_order(access, &draft);
	task = task_issue(&draft, &action);
	if (fetcher->tasks && !holder_is_host(holder) && task_is_pending(task))
		vector_push(fetcher->tasks, task_get(task));
	return task;
}

static void count_served(void *holder, const struct cell *cell)
{
	struct claim *copy = record_copy_at(record_edit(cell->record, 1), holder);

	if (copy && copy->served < UINT16_MAX)
		copy->served++;
}

void fetch_send(struct memory *memory, const struct box *piece, struct holder *from,
		struct holder *to, uint64_t id, const struct fetcher *fetcher)
{
	const struct access access = { memory, ACCESS_READ, .box = *piece };
	struct task *task = issue_end(&access, from, to, id, fetcher);

	byte_map_visit(&memory->directory, piece, count_served, from);
	directory_commit(&access, from, task);
	*fetcher->bytes_moved += box_size(piece);
	task_put(task);
}

/* Its writer has followed all users on its holder. */
static void add_copy(void *context, const struct cell *cell)
{
	const struct claim *copy = context;
	struct record *record = record_edit(cell->record, 1);

	record_drop_holder(record, copy->holder);
	record_add_claim(record, copy);
}

static void fetch_piece(struct memory *memory, const struct box *piece, const struct source *source,
			struct holder *to, const struct fetcher *fetcher)
{
	struct claim copy = { to, .is_copy = true,
			      .depth = min_u64(source->depth + 1, UINT16_MAX) };
	uint64_t id = runtime_new_id();

	fetch_send(memory, piece, source->holder, to, id, fetcher);
	copy.task = issue_end(&(struct access){ memory, ACCESS_WRITE, .box = *piece }, to,
			      source->holder, id, fetcher);
	byte_map_visit(&memory->directory, piece, add_copy, &copy);
	if (memory->host.blocks && task_is_pending(copy.task))
		pooled_push(&copy.task->changes,
			    (struct change){ memory, .box = *piece, .frees_host = true });
	task_put(copy.task);
}

static bool has_copy_on_its_way(struct record *record)
{
	struct claim *claim;

	record_for_each(claim, record)
		if (claim->is_copy && task_is_pending(claim->task))
			return true;
	return false;
}

/* A part that has fetched, and is yet to be ordered, finds by its copy what it must wait for. */
static void thin_out(void *holder, const struct cell *cell)
{
	struct record *old, *new = NULL;

	record_settle(cell->record);
	old = *cell->record;
	if (!record_copy_at(old, holder) || old->author || has_copy_on_its_way(old) ||
	    cell_size(cell) > SMALL_CELL)
		return;
	record_edit(&new, old->count)->written = true;
	record_add_claim(new, &(struct claim){ holder, .is_copy = true });
	record_keep_users(new, old, NULL);
	record_put(old);
	*cell->record = new;
}

void fetch(struct memory *memory, const struct box *box, struct draft *user,
	   const struct fetcher *fetcher)
{
	struct located found = locate(memory, box, user->holder, LOCATE_MISSING);
	struct source *source;
	struct box piece;

	user->status = status_worse(user->status, found.loss);
	if (user->status || user->holder->lost)
		found.sources.count = 0;
	vector_for_each(source, &found.sources) {
		for (uint64_t done = 0; done < box_size(&source->box); done += box_size(&piece)) {
			piece = memory_next_piece(memory, &source->box, done);
			fetch_piece(memory, &piece, source, user->holder, fetcher);
		}
	}
	pooled_free(&found.sources);
	if (found.cells > MAX_CELLS && !holder_is_host(user->holder))
		byte_map_visit(&memory->directory, box, thin_out, user->holder);
}
