// SPDX-License-Identifier: MIT
#include "runtime/plan/gaps.h"

/* Gaps between rows count as padding up to this many bytes, and this fraction of a row. */
#define MAX_PADDING 256
#define ROW_PER_PADDING 8
/* A write takes its gaps away from other holders, who may have this fraction of them. */
#define BYTES_PER_SHARED 8
/* Each slice of a box has its own entries and transfers, which cost as much as this many bytes. */
#define BYTES_PER_SLICE (4 * KiB)
#define MOST 0.875

enum leeway {
	MAY_TAKE_SPAN = 1,
	MAY_TAKE_PADDING = 2,
	MAY_TAKE_EITHER = MAY_TAKE_SPAN | MAY_TAKE_PADDING,
};

static bool has_gaps(const struct access *access)
{
	return access->mode && !box_is_range(&access->box) && !memory_is_image(access->memory);
}

static bool is_padded(const struct box *box)
{
	uint64_t gap = box->row_pitch - box->width;

	return box->rows > 1 && gap <= min_u64(MAX_PADDING, box->width / ROW_PER_PADDING);
}

static struct box with_padding(const struct box *box)
{
	if (!is_padded(box))
		return *box;
	return box_tight(&(struct box){
		box->offset, box_row(box, box->rows - 1, 0) + box->width - box->offset, box->slices,
		1, box->slice_pitch, box->slices * box->slice_pitch });
}

static uint64_t span_size(const struct box *box)
{
	return box_end(box) - box->offset;
}

static uint64_t common_span(const struct box *a, const struct box *b)
{
	uint64_t start = max_u64(a->offset, b->offset), end = min_u64(box_end(a), box_end(b));

	return start < end ? end - start : 0;
}

/* What @other, of another part, leaves to @access. No byte may get into two parts' writes. */
static unsigned int leeway_beside(const struct access *access, const struct access *other)
{
	uint64_t common = common_span(&access->box, &other->box);
	struct box own, others;

	if (other->memory != access->memory || !other->mode || !common)
		return MAY_TAKE_EITHER;
	if (access->mode & other->mode & ACCESS_WRITE) {
		own = with_padding(&access->box);
		others = with_padding(&other->box);
		return is_padded(&access->box) && !boxes_overlap(&own, &others) ? MAY_TAKE_PADDING :
										  0;
	}
	/* Parts whose bytes interleave, as columns do, have each other's in their gaps. */
	if (has_gaps(other) && (double)common > MOST * (double)span_size(&access->box))
		return MAY_TAKE_PADDING;
	return MAY_TAKE_EITHER;
}

static uint8_t leeway_of(const struct division *division, const struct part *own,
			 const struct access *access)
{
	unsigned int leeway = has_gaps(access) ? MAY_TAKE_EITHER : 0;
	const struct access *other;
	const struct part *part;

	vector_for_each(part, &division->parts)
		if (part != own && leeway)
			vector_for_each(other, &part->accesses)
				leeway &= leeway_beside(access, other);
	return leeway;
}

void gaps_find_leeways(struct division *division)
{
	struct part *part;

	vector_for_each(part, &division->parts) {
		part->leeways = must_zalloc(part->accesses.count + 1);
		for (size_t i = 0; i < part->accesses.count; i++)
			part->leeways[i] = leeway_of(division, part, &part->accesses.items[i]);
	}
}

uint64_t gaps_count_interleaved(const struct division *division)
{
	const struct part *part;
	uint64_t rows = 0;

	vector_for_each(part, &division->parts) {
		for (size_t i = 0; i < part->accesses.count; i++) {
			const struct access *access = &part->accesses.items[i];

			if (!(access->mode & ACCESS_WRITE) || !has_gaps(access) ||
			    part->leeways[i] & MAY_TAKE_SPAN)
				continue;
			rows += access->box.slices *
				(part->leeways[i] & MAY_TAKE_PADDING && is_padded(&access->box) ?
					 1 :
					 access->box.rows);
		}
	}
	return rows;
}

static unsigned int leeway_at(struct task_accesses task, size_t index)
{
	return task.leeways ? task.leeways[index] : MAY_TAKE_EITHER;
}

/* Whether the task's reads fill most of the access's span between them. */
static bool is_span_wanted(struct task_accesses task, const struct access *access)
{
	double wanted = 0;

	for (const struct access *other = task.items; other < task.items + task.count; other++)
		if (other->memory == access->memory && other->mode & ACCESS_READ)
			wanted += (double)box_size(&other->box) *
				  (double)common_span(&other->box, &access->box) /
				  (double)span_size(&other->box);
	return wanted >= MOST * (double)span_size(&access->box);
}

static bool is_little(uint64_t bytes, const struct box *box)
{
	return bytes <= box_size(box) / 2 + (box->slices - 1) * BYTES_PER_SLICE;
}

/* If @is_wanted, nearly all of @wider would be fetched anyway. */
static bool try_to_widen(struct access *access, struct box wider, const struct holder *worker,
			 bool is_wanted)
{
	struct holding holding;

	if (!byte_map_suits(&access->memory->directory, &wider))
		return false;
	holding = directory_holding(access->memory, &wider, worker);
	if (holding.is_damaged)
		return false;
	if (!is_wanted && !is_little(box_size(&wider) - holding.held, &access->box))
		return false;
	if (access->mode & ACCESS_WRITE &&
	    holding.shared > box_size(&access->box) + box_size(&wider) / BYTES_PER_SHARED)
		return false;
	access->box = wider;
	access->mode |= ACCESS_READ;
	return true;
}

void gaps_close(struct task_accesses task, struct access *copies, const struct holder *worker)
{
	for (size_t i = 0; i < task.count; i++) {
		const struct access *access = &task.items[i];

		if (!has_gaps(access) || (leeway_at(task, i) & MAY_TAKE_SPAN &&
					  try_to_widen(&copies[i], box_span(&access->box), worker,
						       is_span_wanted(task, access))))
			continue;
		if (leeway_at(task, i) & MAY_TAKE_PADDING && is_padded(&access->box))
			try_to_widen(&copies[i], with_padding(&access->box), worker,
				     access->mode & ACCESS_READ);
	}
}

struct want gaps_count_want(struct task_accesses task, size_t index, const struct holder *holder,
			    const struct holder *lead, double *slices)
{
	const struct access *access = &task.items[index];
	struct access rough = *access;
	struct want want = {};
	double density;

	if (!has_gaps(access) || access->box.slices == 1 ||
	    !(leeway_at(task, index) & MAY_TAKE_SPAN)) {
		rough.box = has_gaps(access) ? with_padding(&access->box) : access->box;
		directory_count_want(&rough, holder, lead, &want);
		return want;
	}
	rough.box = box_span(&access->box);
	directory_count_want(&rough, holder, lead, &want);
	if (!is_little(want.missing, &access->box) && !is_span_wanted(task, access))
		*slices +=
			(double)access->box.slices * (double)want.missing / (double)rough.box.width;
	density = (double)box_size(&access->box) / (double)rough.box.width;
	return (struct want){ (uint64_t)(density * (double)want.missing),
			      (uint64_t)(density * (double)want.from_host),
			      (uint64_t)(density * (double)want.from_lead) };
}
