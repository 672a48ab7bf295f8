// SPDX-License-Identifier: MIT
/* Makes the operation of a launch: its arguments as they are now, and the bytes that it touches. */
#include <string.h>

#include "program/analysis/memo.h"
#include "runtime/graph/operation.h"
#include "runtime/remote/build.h"

struct touches {
	const struct touch *next, *end;
};

static struct touches predict(struct kernel *kernel, const struct launch_geometry *geometry,
			      const struct argument *arguments)
{
	/* Guarded by the lock, and kept to spare each launch two allocations. */
	static vector(struct launch_argument) values;
	static vector(uint64_t) sizes;
	const struct touch *touches;
	size_t count;

	values.count = sizes.count = 0;
	for (size_t i = 0; i < kernel->info->limits.argument_count; i++) {
		const struct argument *argument = &arguments[i];
		bool is_buffer = argument->kind == ARGUMENT_BUFFER && argument->memory;
		struct launch_argument value = {};

		if (argument->kind == ARGUMENT_VALUE)
			value = (struct launch_argument){ argument->value, argument->size };
		vector_push(&values, value);
		vector_push(&sizes, is_buffer ? memory_size(argument->memory) : 0);
	}
	touches = analysis_touches(&kernel->memo, kernel->analysis, geometry, values.items,
				   sizes.items, sizes.count, &count);
	return (struct touches){ touches, count ? touches + count : touches };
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

static void access_touch(struct operation *operation, const struct argument_traits *traits,
			 struct memory *buffer, const struct touch *touch)
{
	struct box box = touch->box;

	box.offset += buffer->box.offset;
	operation_access(operation, buffer,
			 is_written(traits, buffer, touch) ? touch->mode : ACCESS_READ, &box);
}

/* Without an analysis, @touches is NULL. */
static void access_memory(struct operation *operation, size_t index, struct touches *touches)
{
	const struct argument_traits *traits = &operation->launch.info->arguments[index].traits;
	struct memory *memory = operation->launch.arguments[index].memory;
	const unsigned int both = ACCESS_READ | ACCESS_WRITE;
	size_t before = operation->access_count;

	if (traits->kind == ARGUMENT_IMAGE)
		operation_access(operation, memory,
				 traits->access == CL_KERNEL_ARG_ACCESS_READ_ONLY ? ACCESS_READ :
										    both,
				 &memory->box);
	else if (!touches)
		access_touch(
			operation, traits, memory,
			&(struct touch){ index, both, true, box_of_range(0, memory_size(memory)) });
	while (touches && touches->next < touches->end && touches->next->argument == index)
		access_touch(operation, traits, memory, touches->next++);
	if (operation->access_count == before)
		operation_access(operation, memory, 0, &memory->box);
}

const struct operation *operation_launch(struct kernel *kernel,
					 const struct launch_geometry *geometry,
					 const struct argument *arguments)
{
	bool is_empty = !geometry->global[0] || !geometry->global[1] || !geometry->global[2];
	size_t count = kernel->info->limits.argument_count, memories = 0, values_size = 0;
	struct touches touches = {};
	struct operation *operation;
	struct argument *kept;
	char *values;

	for (size_t i = 0; i < count; i++) {
		values_size += arguments[i].kind == ARGUMENT_VALUE ? arguments[i].size : 0;
		memories += arguments[i].kind != ARGUMENT_VALUE;
	}
	if (kernel->analysis && !is_empty)
		touches = predict(kernel, geometry, arguments);
	operation =
		operation_create(is_empty ? OPERATION_MARKER : OPERATION_LAUNCH, kernel->info->name,
				 memories + (touches.end - touches.next), memories + 1,
				 count * sizeof(*kept) + values_size, (void **)&kept);
	operation->launch = (struct launch){ kernel->build, kernel->info, *geometry, kept };
	operation_hold(operation, &kernel->build->object);
	values = (char *)(kept + count);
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
				access_memory(operation, i, kernel->analysis ? &touches : NULL);
		}
	}
	return operation;
}
