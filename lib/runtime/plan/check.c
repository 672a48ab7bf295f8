// SPDX-License-Identifier: MIT
#include "runtime/plan/check.h"

#include <string.h>

#include "runtime/plan/history.h"

enum run {
	IN_PARTS,
	WHOLE,
	RUNS
};

/* The span of one write of the launch. */
struct output {
	struct access access;
	/* Held: the bytes as they were before. */
	struct memory *saved;
	unsigned char *results[RUNS];
};

struct check {
	vector(struct output) outputs;
};

static void free_check(struct check *check)
{
	struct output *output;

	vector_for_each(output, &check->outputs) {
		object_put(output->saved->object);
		free(output->results[IN_PARTS]);
		free(output->results[WHOLE]);
	}
	vector_free(&check->outputs);
	free(check);
}

static struct check *create_check(const struct placement *placement)
{
	const struct operation *operation = placement->operation;
	struct check *check = must_zalloc(sizeof(*check));

	for (size_t i = 0; i < operation->access_count; i++) {
		struct output output = { .access = operation->accesses[i] };
		uint64_t size;

		if (!(output.access.mode & ACCESS_WRITE))
			continue;
		output.access.box = box_span(&output.access.box);
		size = box_size(&output.access.box);
		output.saved = memory_create_scratch(placement->planner, size);
		output.results[IN_PARTS] = malloc(size);
		output.results[WHOLE] = malloc(size);
		vector_push(&check->outputs, output);
		if (!output.results[IN_PARTS] || !output.results[WHOLE]) {
			free_check(check);
			return NULL;
		}
	}
	return check;
}

static void restore(struct placement *placement, struct check *check, struct holder *member)
{
	struct output *output;

	vector_for_each(output, &check->outputs)
		part_copy(placement, member,
			  &(struct access){ output->saved, .box = output->saved->box },
			  &output->access);
}

static void read_results(struct placement *placement, struct check *check, enum run run)
{
	const struct operation *launch = placement->operation;
	struct output *output;

	vector_for_each(output, &check->outputs) {
		struct host_side host = { (char *)output->results[run], output->saved->box };

		placement->operation = operation_move(OPERATION_READ, output->access.memory,
						      &output->access.box, &host);
		place_read(placement);
		operation_put(placement->operation);
	}
	placement->operation = launch;
}

struct check *check_place(struct placement *placement, const struct division *division,
			  struct holder *member)
{
	struct check *check = create_check(placement);
	struct output *output;

	if (!check)
		return NULL;
	vector_for_each(output, &check->outputs)
		part_copy(placement, member, &output->access,
			  &(struct access){ output->saved, .box = output->saved->box });
	/* This gives bytes that were never written one value for both runs. */
	restore(placement, check, member);
	place_parts(placement, division);
	read_results(placement, check, IN_PARTS);
	restore(placement, check, member);
	place_whole(placement, member, ACTION_LAUNCH);
	read_results(placement, check, WHOLE);
	return check;
}

/* An inner pointer is known by the argument that holds it. */
static size_t parameter_of(const struct launch *launch, size_t index)
{
	size_t count = launch->info->limits.argument_count;
	const struct inner_pointer *inner;

	analysis_inner_pointers(launch->history->analysis, &inner);
	return index < count ? index : inner[index - count].argument;
}

static bool report(const struct output *output, const struct launch *launch)
{
	const unsigned char *parts = output->results[IN_PARTS], *whole = output->results[WHOLE];
	uint64_t size = box_size(&output->access.box), first = size, count = 0;
	const struct argument *argument = &launch->arguments[output->access.argument];
	size_t index = parameter_of(launch, output->access.argument);

	for (uint64_t at = memcmp(parts, whole, size) ? size : 0; at--;) {
		count += parts[at] != whole[at];
		first = parts[at] != whole[at] ? at : first;
	}
	if (count)
		log_line(
			"check: %s, argument %zu (%s): byte %lu is 0x%02x in parts and 0x%02x whole (first of %lu)",
			launch->info->name, index, launch->info->arguments[index].name,
			output->access.box.offset + first - argument->memory->box.offset,
			parts[first], whole[first], count);
	return count;
}

void check_conclude(struct check *check, const struct command *command)
{
	const struct launch *launch = &command->operation->launch;
	const struct output *output;

	vector_for_each(output, &check->outputs)
		if (!command->error && !launch->history->has_differed)
			launch->history->has_differed = report(output, launch);
	free_check(check);
}
