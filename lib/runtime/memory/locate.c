// SPDX-License-Identifier: MIT
/*
 * A copy that is still on its way counts as a source, and each source serves
 * two others before the next is used. Bytes that many workers want therefore
 * spread as a binary tree, and since each transfer waits only for the same
 * piece one level up, the levels overlap. Where several workers have made a share
 * of the bytes each, all of them are busy sending already, and each serves more.
 */
#include <string.h>

#include "base/table.h"
#include "runtime/memory/directory.h"
#include "runtime/memory/fetch.h"
#include "runtime/memory/record.h"

#define FAN_OUT 2
/* How far back to look for a source that the next bytes continue. */
#define RECENT_SOURCES 8

/* How many of the missing bytes a holder has at first hand. */
struct origin {
	const struct holder *holder;
	uint64_t bytes;
};

struct locator {
	struct located found;
	const struct memory *memory;
	struct holder *holder;
	enum locate_kind kind;
	uint64_t fan_out;
	vector(struct origin) origins;
	/* By id, and held. */
	struct table forgiven;
};

/* Lower is nearer. A copy on the same node costs the network nothing. */
static uint64_t distance(const struct locator *locator, const struct claim *copy)
{
	bool on_host = holder_is_host(copy->holder);

	if (!on_host && !strcmp(copy->holder->node, locator->holder->node))
		return copy->served;
	/* Nothing should pass through the application, nor leave it while it may be writing there. */
	if (on_host && (locator->kind != LOCATE_MISSING || task_is_pending(copy->task) ||
			locator->memory->host.pins))
		return UINT64_MAX;
	return (1ULL + copy->served / locator->fan_out) << 32 | (uint64_t)copy->depth << 1 |
	       on_host;
}

static const struct claim *nearest_copy(const struct locator *locator, struct record *record)
{
	const struct claim *claim, *nearest = NULL;

	record_for_each(claim, record)
		if (claim_holds(claim) &&
		    (!nearest || distance(locator, claim) < distance(locator, nearest)))
			nearest = claim;
	return nearest;
}

static const struct claim *first_copy(struct record *record)
{
	const struct claim *claim;

	record_for_each(claim, record)
		if (claim_holds(claim) && !claim->depth && !holder_is_host(claim->holder))
			return claim;
	return NULL;
}

/* Bytes of different writers stay apart, or one's failure would be the other's too. */
static void add_box(struct located *found, const struct source *source)
{
	size_t count = found->sources.count;

	for (size_t i = count; i-- && count - i <= RECENT_SOURCES;) {
		struct source *earlier = &found->sources.items[i];

		if (earlier->holder == source->holder && earlier->writer == source->writer &&
		    box_append(&earlier->box, &source->box))
			return;
	}
	pooled_push(&found->sources, *source);
}

static void add_cell(struct located *found, const struct cell *cell, struct source source)
{
	for (unsigned int i = 0; i < cell->box_count; i++) {
		source.box = cell->boxes[i];
		add_box(found, &source);
	}
}

static void count_origin(struct locator *locator, const struct cell *cell)
{
	const struct claim *first = first_copy(*cell->record);
	const struct holder *holder = first ? first->holder : NULL;
	struct origin *origin;

	vector_for_each(origin, &locator->origins) {
		if (origin->holder == holder) {
			origin->bytes += cell_size(cell);
			return;
		}
	}
	pooled_push(&locator->origins, (struct origin){ holder, cell_size(cell) });
}

static uint64_t fan_out_for(const struct locator *locator)
{
	uint64_t sum = 0, most = 1;
	const struct origin *origin;

	vector_for_each(origin, &locator->origins) {
		sum += origin->bytes;
		most = max_u64(most, origin->bytes);
	}
	return FAN_OUT * max_u64(sum / most, 1);
}

static void locate_cell(void *context, const struct cell *cell)
{
	struct locator *locator = context;
	struct located *found = &locator->found;
	struct record *record = *cell->record;
	struct task *author = record ? record->author : NULL;
	const struct claim *copy = NULL;

	found->cells++;
	if (author && author->forgiven && !table_get(&locator->forgiven, author->id))
		table_add(&locator->forgiven, author->id, task_get(author));
	if (author && status_is_unstarted(author->status)) {
		/* Its copies are only waiting to fail. */
		found->loss = status_worse(found->loss, author->status);
		found->has_gaps = true;
	} else if (!record_copy_at(record, locator->holder)) {
		copy = nearest_copy(locator, record);
		found->loss = status_worse(found->loss, copy ? 0 : record_loss(record));
		found->has_gaps |= !copy;
		if (copy && (copy->depth || copy->served)) {
			found->has_spread = true;
			count_origin(locator, cell);
		}
	}
	if (locator->kind == LOCATE_AUTHORS)
		copy = first_copy(record) ?: copy;
	if (locator->kind != LOCATE_MISSING)
		add_cell(found, cell,
			 (struct source){ .holder = copy && !holder_is_host(copy->holder) ?
							    copy->holder :
							    locator->holder });
	else if (copy)
		add_cell(found, cell,
			 (struct source){ .holder = copy->holder,
					  .writer = task_is_pending(copy->task) ? copy->task : NULL,
					  .depth = copy->depth });
}

struct located locate(struct memory *memory, const struct box *box, struct holder *holder,
		      enum locate_kind kind)
{
	for (uint64_t fan_out = FAN_OUT;;) {
		struct locator locator = {
			.memory = memory, .holder = holder, .kind = kind, .fan_out = fan_out
		};
		struct task *task;

		byte_map_visit(&memory->directory, box, locate_cell, &locator);
		fan_out = max_u64(fan_out, fan_out_for(&locator));
		pooled_free(&locator.origins);
		if (!locator.forgiven.count && fan_out == locator.fan_out)
			return locator.found;
		table_for_each(task, &locator.forgiven) {
			directory_undo(memory, task);
			task_put(task);
		}
		table_free(&locator.forgiven);
		vector_free(&locator.found.sources);
	}
}
