// SPDX-License-Identifier: MIT
/*
 * The tasks of a divided launch. Every part starts from the bytes as they were before
 * the launch, so all parts fetch, and then all are ordered, before any of them is issued.
 */
#include "runtime/memory/directory.h"
#include "runtime/plan/gaps.h"
#include "runtime/plan/placement.h"
#include "runtime/plan/tables.h"

struct running_part {
	struct holder *member;
	/* A copy, since they may be widened. */
	struct access *accesses;
	size_t access_count;
	struct draft draft;
	/* Its station holds it. */
	struct task *task;
};

struct run {
	struct placement *placement;
	const struct division *division;
	struct running_part *parts;
	/* For each seam, held: its bytes as they were before. */
	struct memory **twins;
};

#define for_each_running_part(part, run) \
	for ((part) = (run)->parts; (part) < (run)->parts + (run)->division->parts.count; (part)++)

/* Bytes that were never written differ between members, which would look like a change. */
static void define_seam(struct run *run, const struct seam *seam)
{
	struct holder *owner = run->parts[seam->owner].member;
	struct located found = locate(seam->memory, &seam->range, owner, LOCATE_MISSING);

	if (found.has_gaps)
		part_run(run->placement, owner,
			 &(struct access){ seam->memory, ACCESS_READ | ACCESS_WRITE,
					   .box = seam->range },
			 1, &(struct action){ .type = ACTION_JOIN });
	vector_free(&found.sources);
}

static struct memory *make_twin(struct run *run, const struct seam *seam)
{
	struct memory *twin =
		memory_create_scratch(run->placement->planner, box_size(&seam->range));

	part_copy(run->placement, run->parts[seam->owner].member,
		  &(struct access){ seam->memory, .box = seam->range },
		  &(struct access){ twin, .box = twin->box });
	return twin;
}

static void reserve(struct run *run, struct running_part *part, struct draft *all_reserved)
{
	struct command *command = run->placement->command;

	for (size_t i = 0; i < part->access_count; i++) {
		struct memory *memory = part->accesses[i].memory;
		struct task **reservation = replica_reservation(memory, part->member);

		if (*reservation && !task_has_failed(*reservation))
			continue;
		task_put(*reservation);
		*reservation = task_issue(&(struct draft){ part->member, command, memory->object,
							   command->queue, .cause = "reserve" },
					  &(struct action){ ACTION_RESERVE, .memory = memory });
		part_adopt(run->placement, task_get(*reservation));
		draft_await(all_reserved, *reservation);
	}
}

/* No part starts unless all have their memory, so that a lack of it changes no byte. */
static void reserve_all(struct run *run)
{
	struct draft all_reserved = { .holder = run->parts->member };
	struct running_part *part;
	struct task *join;

	for_each_running_part(part, run)
		reserve(run, part, &all_reserved);
	if (!all_reserved.dependencies.count && !all_reserved.status)
		return;
	join = task_issue(&all_reserved, &(struct action){ .type = ACTION_JOIN });
	for_each_running_part(part, run)
		draft_await(&part->draft, join);
	task_put(join);
}

static void issue_part(struct run *run, size_t index)
{
	const struct division *division = run->division;
	const struct part *groups = &division->parts.items[index];
	struct running_part *part = &run->parts[index];
	struct launch_part which = { &division->geometry, division->cut, groups->first,
				     groups->count };

	part->task =
		part_issue(run->placement, &part->draft, part->accesses, part->access_count,
			   &(struct action){ ACTION_LAUNCH, .operation = run->placement->operation,
					     .part = &which });
}

static void merge_piece(struct run *run, const struct seam *seam, struct memory *twin,
			const struct running_part *guest, const struct box *piece)
{
	struct placement *placement = run->placement;
	struct holder *owner = run->parts[seam->owner].member;
	struct merge merge = { seam->merger, twin, piece->offset - seam->range.offset };
	struct access accesses[] = {
		{ seam->memory, ACCESS_READ | ACCESS_WRITE, .box = *piece },
		{ twin, ACCESS_READ, .box = box_of_range(merge.twin_offset, box_size(piece)) },
	};
	struct draft draft = { guest->member, placement->command, .cause = "merge" };
	struct action action = { ACTION_SEND, .transfer = runtime_new_id(), .peer = owner,
				 .memory = seam->memory, .box = *piece };

	/* The directory has no copy on the guest, so this is ordered by hand. */
	draft_depend(&draft, guest->task, DEPENDS_INPUT);
	part_issue(placement, &draft, &(struct access){ seam->memory, ACCESS_READ, .box = *piece },
		   1, &action);

	draft = part_prepare(placement, owner, accesses, ARRAY_SIZE(accesses));
	draft.object = twin->object;
	draft.cause = "merge";
	action.type = ACTION_RECEIVE;
	action.peer = guest->member;
	action.merge = &merge;
	part_issue(placement, &draft, accesses, ARRAY_SIZE(accesses), &action);
	placement->bytes_moved += box_size(piece);
}

static void merge_seam(struct run *run, const struct seam *seam, struct memory *twin)
{
	size_t count = seam->guests.count;
	struct box piece;

	for (uint64_t done = 0; done < box_size(&seam->range); done += box_size(&piece)) {
		piece = memory_next_piece(seam->memory, &seam->range, done);
		/* Each owner begins with another guest, so that all links work at once. */
		for (size_t i = 0; i < count; i++)
			merge_piece(run, seam, twin,
				    &run->parts[seam->guests.items[(seam->owner + i) % count]],
				    &piece);
	}
}

static void run_parts(struct run *run)
{
	const struct division *division = run->division;
	const struct seam *seams = division->seams.items;
	struct running_part *part;

	for (size_t i = 0; i < division->seams.count; i++)
		define_seam(run, &seams[i]);
	for_each_running_part(part, run)
		part->draft = part_fetch(run->placement, part->member, part->accesses,
					 part->access_count, division->parts.count > 1);
	for (size_t i = 0; i < division->seams.count; i++)
		run->twins[i] = make_twin(run, &seams[i]);
	if (division->parts.count > 1)
		reserve_all(run);
	for_each_running_part(part, run)
		part_order(&part->draft, part->accesses, part->access_count);
	for (size_t i = 0; i < division->parts.count; i++)
		issue_part(run, i);
	for (size_t i = 0; i < division->seams.count; i++) {
		merge_seam(run, &seams[i], run->twins[i]);
		object_put(run->twins[i]->object);
	}
}

void place_parts(struct placement *placement, const struct division *division)
{
	struct run run = { placement, division,
			   must_zalloc(division->parts.count * sizeof(*run.parts)),
			   must_zalloc(division->seams.count * sizeof(struct memory *)) };
	struct running_part *part;

	for_each_running_part(part, &run) {
		const struct part *groups = &division->parts.items[part - run.parts];

		part->member = placement->device->members[groups->member];
		part->access_count = groups->accesses.count;
		part->accesses = must_copy(groups->accesses.items ?: (void *)"",
					   part->access_count * sizeof(struct access));
		gaps_close(accesses_of_part(groups), part->accesses, part->member);
	}
	tables_fetch(&placement->operation->launch, &placement->fetcher);
	run_parts(&run);
	for_each_running_part(part, &run)
		free(part->accesses);
	free(run.parts);
	free(run.twins);
}
