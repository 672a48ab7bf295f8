// SPDX-License-Identifier: MIT
#include "recipes.h"

#include <string.h>

/* A prime above any buffer's size, so that multiplying by it permutes the offsets. */
#define SHUFFLE 1000000007

static struct argument_info argument_infos[RECIPE_ARGUMENTS] = { { .name = "in" },
								 { .name = "out" } };
static const struct kernel_info info = { { RECIPE_ARGUMENTS, .work_group_size = 1 },
					 "recipe",
					 .arguments = argument_infos };

struct program_history *recipes_create(void)
{
	static struct argument_conduct stores[RECIPE_ARGUMENTS] = {
		[RECIPE_OUT] = { .merger = { COMBINE_CHANGED, 1 } }
	};
	static struct argument_conduct adds[RECIPE_ARGUMENTS] = {
		[RECIPE_OUT] = { .merger = { COMBINE_ADD, 4 } }
	};
	static const struct kernel_conduct storing = { .arguments = stores };
	static const struct kernel_conduct adding = { .arguments = adds };
	struct program_history *program = program_history_create(RECIPE_KINDS);

	for (int kind = 0; kind < RECIPE_KINDS; kind++)
		program->kernels[kind] = (struct kernel_history){
			program,
			.conduct = kind == HISTOGRAM ? &adding : &storing,
			.part_info = &info,
			.deciding_values = UINT64_MAX,
		};
	return program;
}

static size_t list_accesses(const struct launch *launch, uint64_t first, uint64_t count,
			    struct access accesses[2])
{
	const struct recipe *recipe = recipe_of(launch);
	uint64_t width = recipe->width, size = recipe->groups * width, end = first + count;
	uint64_t start = recipe->kind == LATE_STENCIL ? max_u64(first, recipe->groups / 2) : first;
	uint64_t low = start ? start * width - 1 : 0, high = min_u64(end * width + 1, size);
	struct box all = box_of_range(0, size), wide = box_of_range(low, high - low);
	struct access *in = &accesses[RECIPE_IN], *out = &accesses[RECIPE_OUT];

	for (uint32_t i = 0; i < 2; i++)
		accesses[i] = (struct access){ launch->arguments[i].memory, 0, i, all };
	if (start >= end)
		return 2;
	in->mode = ACCESS_READ;
	in->box = box_of_range(start * width, (end - start) * width);
	out->mode = ACCESS_READ | ACCESS_WRITE;
	if (recipe->kind == STENCIL || recipe->kind == LATE_STENCIL) {
		*out = (struct access){ out->memory, ACCESS_WRITE, RECIPE_OUT, in->box };
		in->box = wide;
	} else if (recipe->kind == COLUMNS) {
		in->box = all;
		out->mode = ACCESS_WRITE;
		out->box = box_tight(&(struct box){ first, count, width, 1, recipe->groups, size });
	} else if (recipe->kind == INTERIORS || recipe->kind == FACES) {
		out->mode = ACCESS_WRITE;
		out->box = (struct box){ first * width + 1, width - 2, count, 1, width, size };
		if (recipe->kind == FACES)
			out->box = (struct box){ first * width, 1, 2, count, width - 1, width };
		in->box = out->box = box_tight(&out->box);
	} else if (recipe->kind == WINDOWS) {
		out->box = wide;
	}
	return 2;
}

void launch_list_accesses(const struct launch *launch, const struct launch_geometry *geometry,
			  struct access_list *accesses)
{
	accesses->items = must_zalloc(2 * sizeof(struct access));
	accesses->count = accesses->capacity = list_accesses(
		launch, geometry->first_group[0], geometry->group_count[0], accesses->items);
}

/* No recipe's launch is rough. */
const struct operation *launch_refine(const struct launch *rough)
{
	abort();
}

struct kept {
	struct argument arguments[RECIPE_ARGUMENTS];
	struct recipe recipe;
	uint64_t groups_run;
};

uint64_t *recipe_groups_run(const struct launch *launch)
{
	return &((struct kept *)launch->arguments)->groups_run;
}

const struct operation *recipe_launch(struct program_history *program, const struct recipe *recipe,
				      struct memory *in, struct memory *out)
{
	struct kept *kept;
	struct operation *operation =
		operation_create(OPERATION_LAUNCH, info.name, 2, 2, sizeof(*kept), (void **)&kept);

	*kept = (struct kept){ { { ARGUMENT_BUFFER, .memory = in },
				 { ARGUMENT_BUFFER, .memory = out },
				 { ARGUMENT_VALUE, sizeof(*recipe), .value = &kept->recipe } },
			       .recipe = *recipe };
	operation->launch = (struct launch){
		.info = &info,
		.geometry = { 1, .global = { recipe->groups, 1, 1 }, .local = { 1, 1, 1 } },
		.arguments = kept->arguments,
		.history = &program->kernels[recipe->kind],
	};
	operation_hold(operation, in->object);
	operation_hold(operation, out->object);
	operation->access_count =
		list_accesses(&operation->launch, 0, recipe->groups, operation->accesses);
	return operation;
}

static void run_item(const struct recipe *recipe, uint64_t group, uint64_t item, const uint8_t *in,
		     uint8_t *out)
{
	uint64_t size = recipe->groups * recipe->width, at = group * recipe->width + item;
	uint32_t counter;

	switch (recipe->kind) {
	case STENCIL:
	case LATE_STENCIL:
		if (recipe->kind == STENCIL || group >= recipe->groups / 2)
			out[at] = in[at - !!at] + 3 * in[at] + 5 * in[at + (at + 1 < size)] + 1;
		break;
	case COLUMNS:
		out[item * recipe->groups + group] = in[at * SHUFFLE % size] + 1;
		break;
	case INTERIORS:
	case FACES:
		if ((item == 0 || item == recipe->width - 1) == (recipe->kind == FACES))
			out[at] = 9 * in[at] + 2;
		break;
	case WINDOWS:
	case SCATTER:
		if (in[at] % 3)
			out[recipe->kind == SCATTER ? at * SHUFFLE % size : at] = in[at] * 7;
		break;
	default:
		out += (in[at] + item) * SHUFFLE % (size / 4) * 4;
		memcpy(&counter, out, sizeof(counter));
		counter += in[at] * 0x01020304U;
		memcpy(out, &counter, sizeof(counter));
	}
}

void recipe_run(const struct recipe *recipe, uint64_t first, uint64_t count, const uint8_t *in,
		uint8_t *out)
{
	for (uint64_t group = first; group < first + count; group++)
		for (uint64_t item = 0; item < recipe->width; item++)
			run_item(recipe, group, item, in, out);
}

double recipe_work(const struct recipe *recipe, uint64_t first, uint64_t count)
{
	if (!recipe->is_uneven)
		return (double)count;
	return (double)((2 * first + count) * count) / (double)recipe->groups;
}
