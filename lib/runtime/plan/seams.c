// SPDX-License-Identifier: MIT
/* Where the parts of a launch meet in a buffer: nowhere, in seams that are merged, or fatally. */
#include "runtime/plan/division.h"
#include "runtime/plan/history.h"

/* A long seam has several owners, so that they merge side by side. */
#define MIN_OWNED_SIZE (256 * KiB)
#define OWNED_UNIT 64

struct use {
	size_t part;
	struct access *access;
};

/* One buffer, with all arguments that are views of it. */
struct meeting {
	struct division *division;
	const struct launch *launch;
	struct memory *memory;
	vector(struct use) writes, reads;
};

static const struct argument_conduct *conduct_of(const struct meeting *meeting,
						 const struct use *use)
{
	return &meeting->launch->history->conduct->arguments[use->access->argument];
}

static const struct argument *argument_of(const struct meeting *meeting, const struct use *use)
{
	return &meeting->launch->arguments[use->access->argument];
}

static const struct use *foreign_write(const struct meeting *meeting, const struct use *use)
{
	const struct use *write;

	vector_for_each(write, &meeting->writes)
		if (write->part != use->part &&
		    boxes_overlap(&write->access->box, &use->access->box))
			return write;
	return NULL;
}

static bool writes_overlap(const struct meeting *meeting)
{
	const struct use *write;

	vector_for_each(write, &meeting->writes)
		if (foreign_write(meeting, write))
			return true;
	return false;
}

/* A read that may be anywhere rests on the specification's rule that groups do not race. */
static struct cause find_bounded_race(const struct meeting *meeting)
{
	const struct use *read, *write;

	vector_for_each(read, &meeting->reads) {
		if (box_size(&read->access->box) ==
		    box_size(&argument_of(meeting, read)->memory->box))
			continue;
		write = foreign_write(meeting, read);
		if (write)
			return (struct cause){ "one work-group may read what another writes",
					       conduct_of(meeting, write)->write_line };
	}
	return (struct cause){};
}

static struct cause find_merger(const struct meeting *meeting, struct merger *merger)
{
	const struct use *use;

	*merger = conduct_of(meeting, meeting->writes.items)->merger;
	vector_for_each(use, &meeting->writes) {
		const struct argument_conduct *conduct = conduct_of(meeting, use);
		const struct argument *argument = argument_of(meeting, use);

		if (!merger_is_valid(conduct->merger))
			return conduct->unmergeable.text ?
				       conduct->unmergeable :
				       (struct cause){ "its writes overlap, and cannot be merged",
						       conduct->write_line };
		if (conduct->merger.combination != merger->combination ||
		    conduct->merger.width != merger->width)
			return (struct cause){ "two arguments write one buffer in different ways",
					       conduct->write_line };
		if ((argument->memory->box.offset + argument_offset(argument)) % merger->width)
			return (struct cause){
				"its writes overlap, and its pointer is not aligned to them",
				conduct->write_line
			};
	}
	return (struct cause){};
}

/* An argument that combines has no other use, but the same buffer may be another argument too. */
static struct cause find_peeking(const struct meeting *meeting)
{
	const struct use *use, *write;

	vector_for_each(write, &meeting->writes) {
		if (conduct_of(meeting, write)->merger.combination == COMBINE_CHANGED)
			continue;
		vector_for_each(use, &meeting->reads)
			if (conduct_of(meeting, use)->merger.combination == COMBINE_CHANGED &&
			    boxes_overlap(&use->access->box, &write->access->box))
				return (struct cause){
					"it reads a buffer that it also updates with atomics",
					conduct_of(meeting, write)->write_line
				};
	}
	return (struct cause){};
}

/* From the first to the last element that a part may write; empty if @start is not below @end. */
struct reach {
	uint64_t start, end;
};

static void add_access(const struct meeting *meeting, size_t part, unsigned int mode,
		       struct box range)
{
	vector_push(&meeting->division->parts.items[part].accesses,
		    (struct access){ meeting->memory, mode, .box = range });
}

/* The same parts reach every byte of @span. */
static void share_out(const struct meeting *meeting, const struct reach *reaches,
		      struct merger merger, struct reach span)
{
	uint64_t size = span.end - span.start, step;
	vector(size_t) writers = {};
	size_t *owner, *writer;

	for (size_t i = 0; i < meeting->division->parts.count; i++)
		if (reaches[i].start <= span.start && span.end <= reaches[i].end)
			vector_push(&writers, i);
	step = ALIGN_UP(max_u64(size / max_u64(writers.count, 1) + 1, MIN_OWNED_SIZE), OWNED_UNIT);
	for (owner = writers.items; owner && span.start < span.end; owner++, span.start += step) {
		struct seam seam = { meeting->memory,
				     box_of_range(span.start, min_u64(step, span.end - span.start)),
				     merger, .owner = *owner };

		vector_for_each(writer, &writers) {
			add_access(meeting, *writer,
				   ACCESS_READ | (writer == owner ? ACCESS_WRITE : ACCESS_SPOIL),
				   seam.range);
			if (writer != owner)
				vector_push(&seam.guests, *writer);
		}
		if (seam.guests.count)
			vector_push(&meeting->division->seams, seam);
	}
	vector_free(&writers);
}

/* The nearest start or end of a reach beyond @offset, or @offset if there is none. */
static uint64_t next_border(const struct reach *reaches, size_t count, uint64_t offset)
{
	uint64_t border = UINT64_MAX;

	for (const struct reach *reach = reaches; reach < reaches + count; reach++)
		if (reach->start < reach->end && reach->end > offset)
			border = min_u64(border, reach->start > offset ? reach->start : reach->end);
	return border == UINT64_MAX ? offset : border;
}

/* Replaces the parts' writes. The meeting's uses are void afterwards. */
static void sew(const struct meeting *meeting, struct merger merger)
{
	uint64_t width = merger.width, limit = memory_size(meeting->memory) / width * width;
	size_t count = meeting->division->parts.count;
	struct reach *reaches = must_realloc(NULL, count * sizeof(*reaches));
	struct reach span = {};
	const struct use *write;

	for (size_t i = 0; i < count; i++)
		reaches[i] = (struct reach){ UINT64_MAX, 0 };
	vector_for_each(write, &meeting->writes) {
		struct access *access = write->access;
		struct reach *reach = &reaches[write->part];

		reach->start = min_u64(reach->start, access->box.offset / width * width);
		reach->end =
			max_u64(reach->end, min_u64(ALIGN_UP(box_end(&access->box), width), limit));
		/* A narrower read may have been folded into it, and reach beyond the last element. */
		access->mode = box_end(&access->box) > limit ? ACCESS_READ : 0;
	}
	while ((span.end = next_border(reaches, count, span.start)) > span.start) {
		share_out(meeting, reaches, merger, span);
		span.start = span.end;
	}
	free(reaches);
}

static struct cause resolve(struct meeting *meeting)
{
	struct division *division = meeting->division;
	struct access *access;
	struct merger merger;
	struct cause cause;

	meeting->writes.count = meeting->reads.count = 0;
	for (size_t i = 0; i < division->parts.count; i++) {
		vector_for_each(access, &division->parts.items[i].accesses) {
			if (access->memory != meeting->memory || !access->mode)
				continue;
			if (access->mode & ACCESS_WRITE)
				vector_push(&meeting->writes, (struct use){ i, access });
			else
				vector_push(&meeting->reads, (struct use){ i, access });
		}
	}
	cause = find_peeking(meeting);
	if (cause.text)
		return cause;
	if (!writes_overlap(meeting))
		return find_bounded_race(meeting);
	cause = find_merger(meeting, &merger);
	if (!cause.text)
		sew(meeting, merger);
	return cause;
}

static bool is_first_of_its_root(const struct launch *launch, size_t index)
{
	const struct argument *arguments = launch->arguments;

	for (size_t i = 0; i < index; i++)
		if (argument_is_memory(&arguments[i]) &&
		    arguments[i].memory->root == arguments[index].memory->root)
			return false;
	return true;
}

void division_resolve(struct division *division, const struct launch *launch)
{
	struct meeting meeting = { division, .launch = launch };

	for (size_t i = 0; i < launch_argument_count(launch) && !division->obstacle.text; i++) {
		if (!argument_is_memory(&launch->arguments[i]) || !is_first_of_its_root(launch, i))
			continue;
		meeting.memory = launch->arguments[i].memory->root;
		division->obstacle = resolve(&meeting);
	}
	vector_free(&meeting.writes);
	vector_free(&meeting.reads);
}
