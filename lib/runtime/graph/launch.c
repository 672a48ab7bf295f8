// SPDX-License-Identifier: MIT
/* Makes the operation of a launch: its arguments as they are now, and the bytes that it touches. */
#include <string.h>

#include "program/analysis/memo.h"
#include "runtime/graph/loan.h"
#include "runtime/graph/operation.h"
#include "runtime/plan/history.h"
#include "runtime/plan/rough.h"
#include "runtime/plan/tables.h"
#include "runtime/remote/build.h"

struct touches {
	const struct touch *next, *end;
};

/* It holds until the next call. Tables are known only to a launch that is @being_placed. */
static struct launch_facts facts_of(const struct argument *arguments, size_t count,
				    const struct launch_geometry *geometry,
				    const struct launch *being_placed)
{
	/* Guarded by the lock, and kept to spare each launch two allocations. */
	static vector(struct launch_argument) values;
	static vector(uint64_t) sizes;

	values.count = sizes.count = 0;
	for (size_t i = 0; i < count; i++) {
		const struct argument *argument = &arguments[i];
		bool is_buffer = argument->kind == ARGUMENT_BUFFER && argument->memory;
		struct launch_argument value = {};

		if (argument->kind == ARGUMENT_VALUE)
			value = (struct launch_argument){ argument->value, .size = argument->size };
		else if (is_buffer)
			value = (struct launch_argument){
				.size = memory_size(argument->memory),
				.offset = argument_offset(argument),
				.contents = being_placed ? table_contents(being_placed, i) : NULL,
			};
		vector_push(&values, value);
		vector_push(&sizes, is_buffer ? memory_size(argument->memory) : 0);
	}
	return (struct launch_facts){ geometry, values.items, sizes.items, sizes.count };
}

static struct touches all_of(const struct touch_list *list)
{
	return (struct touches){ list->items,
				 list->count ? list->items + list->count : list->items };
}

/* Where nothing is known, the program's word counts, if it has given it twice. */
static bool is_written(const struct argument_traits *traits, const struct memory *buffer,
		       const struct touch *touch)
{
	if (traits->address == CL_KERNEL_ARG_ADDRESS_CONSTANT)
		return false;
	return !touch->assumed || !(traits->type_qualifiers & CL_KERNEL_ARG_TYPE_CONST) ||
	       !(buffer->layout.flags & CL_MEM_READ_ONLY);
}

static struct access access_of(const struct argument_traits *traits, struct memory *buffer,
			       const struct touch *touch)
{
	struct access access = { buffer->root,
				 is_written(traits, buffer, touch) ? touch->mode : ACCESS_READ,
				 touch->argument, touch->box };

	access.box.offset += buffer->box.offset;
	return access;
}

/* Without an analysis, @touches is NULL. Returns the end of the accesses that it adds at @next. */
static struct access *access_memory(const struct launch *launch, size_t index,
				    struct touches *touches, struct access *next)
{
	static const struct argument_traits of_inner = { .kind = ARGUMENT_BUFFER,
							 .address = CL_KERNEL_ARG_ADDRESS_GLOBAL };
	const struct argument_traits *traits = index < launch->info->limits.argument_count ?
						       &launch->info->arguments[index].traits :
						       &of_inner;
	struct memory *memory = launch->arguments[index].memory;
	struct access whole = { memory->root, 0, index, memory->box }, *first = next;
	const unsigned int both = ACCESS_READ | ACCESS_WRITE;

	if (traits->kind == ARGUMENT_IMAGE)
		whole.mode = traits->access == CL_KERNEL_ARG_ACCESS_READ_ONLY ? ACCESS_READ : both;
	else if (!touches)
		whole = access_of(
			traits, memory,
			&(struct touch){ index, both, true, box_of_range(0, memory_size(memory)) });
	while (touches && touches->next < touches->end && touches->next->argument == index)
		*next++ = access_of(traits, memory, touches->next++);
	if (next == first)
		*next++ = whole;
	return next;
}

void launch_list_accesses(const struct launch *launch, const struct launch_geometry *geometry,
			  struct access_list *accesses)
{
	struct launch_facts facts =
		facts_of(launch->arguments, launch_argument_count(launch), geometry, launch);
	struct touch_list list = {};
	struct touches touches;
	struct access *end;

	analysis_list_touches(launch->history->analysis, &facts, &list);
	touches = all_of(&list);
	accesses->capacity = list.count + facts.count;
	end = accesses->items = must_realloc(NULL, accesses->capacity * sizeof(*end));
	for (size_t i = 0; i < facts.count; i++)
		if (argument_is_memory(&launch->arguments[i]))
			end = access_memory(launch, i, &touches, end);
	accesses->count = end - accesses->items;
	vector_free(&list);
}

void launch_try_parts(const struct launch *launch)
{
	const uint64_t *local = launch->geometry.local, items = local[0] * local[1] * local[2];
	struct kernel_history *history = launch->history;
	struct launch part;

	if (!history || history->obstacle.text || geometry_is_uneven(&launch->geometry) ||
	    items <= max_u64(history->part_info->limits.work_group_size, history->tried_group))
		return;
	part = (struct launch){ launch->build->for_parts, history->part_info, launch->geometry,
				.arguments = launch->arguments };
	if (!build_try_launch(&part))
		history->tried_group = max_u64(history->tried_group, items);
}

static struct cause find_obstacle(const struct kernel *kernel, const struct kernel_history *history)
{
	const struct build *build = kernel->build;

	if (history->conduct && history->conduct->obstacle.text)
		return history->conduct->obstacle;
	if (!history->conduct)
		return (struct cause){
			.text = kernel->analysis ? "its binary was not built for splitting" :
						   "it was not analysed; SNUCL_LOG=1 says why"
		};
	if (!history->part_info)
		return (struct cause){ .text = build->why_no_parts ?:
						       "its program was not built for splitting" };
	if (history->part_info->limits.local_memory > kernel->info->limits.local_memory)
		return (struct cause){ .text = "its parts would need more local memory" };
	return (struct cause){};
}

static struct kernel_history *history_of(const struct kernel *kernel)
{
	struct build *build = kernel->build;
	struct kernel_history *history;

	if (build->device->member_count == 1)
		return NULL;
	if (!build->history)
		build->history = program_history_create(build->kernels.count);
	history = &build->history->kernels[kernel->info - build->kernels.kernels];
	if (history->program)
		return history;
	history->program = build->history;
	history->analysis = kernel->analysis;
	history->conduct = analysis_conduct(kernel->analysis);
	history->deciding_values = analysis_deciding_values(kernel->analysis);
	history->tables = analysis_tables(kernel->analysis);
	if (build->for_parts)
		history->part_info =
			kernel_list_find(&build->for_parts->kernels, kernel->info->name);
	history->obstacle = find_obstacle(kernel, history);
	return history;
}

static const struct operation *describe(struct kernel *kernel,
					const struct launch_geometry *geometry,
					const struct argument *arguments, struct reach_list reached,
					bool may_be_rough)
{
	bool is_empty = !geometry->global[0] || !geometry->global[1] || !geometry->global[2];
	const struct kernel_analysis *analysis = reached.is_astray ? NULL : kernel->analysis;
	const struct inner_pointer *inner;
	size_t inner_count = analysis_inner_pointers(analysis, &inner);
	size_t count = kernel->info->limits.argument_count + inner_count, memories = reached.count,
	       values_size = 0;
	struct launch launch = { kernel->build,
				 kernel->info,
				 *geometry,
				 arguments,
				 history_of(kernel),
				 reached,
				 .inner_count = inner_count };
	struct touches touches = {};
	struct operation *operation;
	struct memory **kept_reached;
	struct argument *kept;
	struct access *end;
	char *values;

	launch.is_rough = may_be_rough && analysis && !is_empty && launch.history &&
			  rough_may_do(&launch, kernel->build->device);
	if (launch.is_rough)
		analysis = NULL;
	for (size_t i = 0; i < count; i++) {
		values_size += arguments[i].kind == ARGUMENT_VALUE ? arguments[i].size : 0;
		memories += arguments[i].kind != ARGUMENT_VALUE;
	}
	if (analysis && !is_empty) {
		struct launch_facts facts = facts_of(arguments, count, geometry, NULL);

		touches = all_of(analysis_touches(&kernel->memo, analysis, &facts));
	}
	operation = operation_create(
		is_empty ? OPERATION_MARKER : OPERATION_LAUNCH, kernel->info->name,
		memories + (touches.end - touches.next), memories + 1,
		count * sizeof(*kept) + reached.count * sizeof(*kept_reached) + values_size,
		(void **)&kept);
	kept_reached = (struct memory **)(kept + count);
	operation->launch = launch;
	operation->launch.arguments = kept;
	operation->launch.reached =
		(struct reach_list){ kept_reached, reached.count, reached.is_astray };
	end = operation->accesses;
	operation_hold(operation, &kernel->build->object);
	values = (char *)(kept_reached + reached.count);
	for (size_t i = 0; i < count; i++) {
		kept[i] = arguments[i];
		if (kept[i].kind == ARGUMENT_VALUE) {
			kept[i].value = memcpy(values, arguments[i].value, kept[i].size);
			values += kept[i].size;
		} else if (kept[i].kind == ARGUMENT_SAMPLER) {
			operation_hold(operation, kept[i].sampler->object);
		} else if (argument_is_memory(&kept[i])) {
			operation_hold(operation, kept[i].memory->object);
			if (!is_empty)
				end = access_memory(&operation->launch, i,
						    analysis ? &touches : NULL, end);
		}
	}
	operation->access_count = end - operation->accesses;
	for (size_t i = 0; i < reached.count && !is_empty; i++) {
		kept_reached[i] = reached.items[i];
		operation_hold(operation, reached.items[i]->object);
		operation_access(operation, reached.items[i], ACCESS_READ | ACCESS_WRITE,
				 &reached.items[i]->box);
	}
	return operation;
}

const struct operation *operation_launch(struct kernel *kernel,
					 const struct launch_geometry *geometry,
					 const struct argument *arguments,
					 struct reach_list reached)
{
	/* Loans go by the accesses, so those must not change. */
	return describe(kernel, geometry, arguments, reached, !loans_are_wanted());
}

const struct operation *launch_refine(const struct launch *rough)
{
	struct kernel kernel = { rough->build, rough->info, .analysis = rough->history->analysis };
	const struct operation *exact =
		describe(&kernel, &rough->geometry, rough->arguments, rough->reached, false);

	footprint_memo_free(kernel.memo);
	return exact;
}
