// SPDX-License-Identifier: MIT
#include "script.h"

#include <string.h>

#define VIEW_ALIGNMENT 512
#define IMAGE_PITCH (IMAGE_WIDTH * sizeof(cl_uint))

size_t script_pick(struct script *script, size_t count)
{
	return next_random(&script->random) % count;
}

static size_t end_of(const struct step *step, const struct place *place)
{
	size_t width = step->width;

	if (place == &step->to && step->kernel && !strcmp(step->kernel, "every_other"))
		width *= 2;
	return place->offset + (step->slices - 1) * place->slice_pitch +
	       (step->rows - 1) * place->row_pitch + width;
}

static bool meet(const struct step *a, const struct place *in_a, const struct step *b,
		 const struct place *in_b)
{
	return in_a->space == in_b->space && in_a->offset < end_of(b, in_b) &&
	       in_b->offset < end_of(a, in_a);
}

static bool has_source(const struct step *step)
{
	return step->action == MOVE || step->action == LAUNCH;
}

/* A cancelled map is still unmapped. */
static bool touches_memory(const struct step *step)
{
	return step->action < MIGRATE && (!step->cancelled || step_maps(step));
}

static bool disturbs(const struct step *writer, const struct step *other)
{
	return writer->action != MAP_TO_READ &&
	       (meet(writer, &writer->to, other, &other->to) ||
		(has_source(other) && meet(writer, &writer->to, other, &other->from)));
}

static bool conflict(const struct step *a, const struct step *b)
{
	return touches_memory(a) && touches_memory(b) && (disturbs(a, b) || disturbs(b, a));
}

/* Some pitches recur, so that columns of different steps line up, or nearly do. */
static size_t pick_pitch(struct script *script, const struct step *step)
{
	static const size_t common[] = { 64, 96, 100, 256, 1024 };
	size_t pitch = common[script_pick(script, ARRAY_SIZE(common))];

	if (pitch >= step->width && script_pick(script, 3))
		return pitch;
	return step->width + 4 * script_pick(script, step->width);
}

/* Returns false if the step does not fit. */
static bool pick_place(struct script *script, struct step *step, struct place *place, bool tight)
{
	struct view within = { place->space, 0, script->size };
	size_t span;

	if (place->space < IMAGE) {
		place->view = (int)script_pick(script, VIEWS);
		within = script->views[place->view];
		place->space = within.space;
	}
	place->row_pitch = tight ? step->width : pick_pitch(script, step);
	if (place->space == IMAGE)
		place->row_pitch = IMAGE_PITCH;
	place->slice_pitch = place->row_pitch * (step->rows + (tight ? 0 : script_pick(script, 3)));
	span = end_of(step, place);
	if (span > within.size)
		return false;
	place->offset = within.origin + 4 * script_pick(script, (within.size - span) / 4 + 1);
	return place->space != IMAGE || place->offset % IMAGE_PITCH + step->width <= IMAGE_PITCH;
}

static enum space pick_space(struct script *script, bool host)
{
	size_t choice = script_pick(script, host ? 10 : 6);

	if (choice > 5)
		return HOST;
	return choice ? PLAIN : IMAGE;
}

static void pick_strides(struct script *script, struct step *step)
{
	static const char *const kernels[] = { "set", "blend", "if_odd" };

	step->kernel = kernels[script_pick(script, ARRAY_SIZE(kernels))];
	step->width = 4 + 4 * script_pick(script, 64 >> script_pick(script, 3) * 2);
	step->rows = 2 + script_pick(script, script->size / 256 >> script_pick(script, 3) * 2);
	step->slices = 1 + script_pick(script, 3);
}

static bool pick_step(struct script *script, struct step *step)
{
	static const enum action actions[] = { MOVE,	    MOVE,    MOVE,   MOVE,   MOVE,
					       MOVE,	    LAUNCH,  LAUNCH, LAUNCH, LAUNCH,
					       LAUNCH,	    LAUNCH,  FILL,   MAP,    MAP_TO_READ,
					       MAP_TO_READ, MIGRATE, BARRIER };
	static const char *const kernels[] = { "set", "blend", "every_other", "if_odd", "look_up" };
	bool image, tight;

	*step = (struct step){ actions[script_pick(script, ARRAY_SIZE(actions))], .rows = 1,
			       .slices = 1, .value = script_pick(script, UINT32_MAX) };
	step->width = 4 + 4 * script_pick(script, script->size / 4 >> script_pick(script, 4) * 2);
	if (step->action == LAUNCH)
		step->kernel = kernels[script_pick(script, ARRAY_SIZE(kernels))];
	if (step->action == MOVE)
		step->from.space = pick_space(script, true);
	if (step->action == MOVE || step->action == FILL)
		step->to.space =
			pick_space(script, step->action == MOVE && step->from.space != HOST);
	image = step->from.space == IMAGE || step->to.space == IMAGE;
	if (image || (step->action == MOVE && !script_pick(script, 3))) {
		step->width = 4 + 4 * script_pick(script, IMAGE_WIDTH);
		step->rows = 1 + script_pick(script, script->size / KiB);
		step->slices = image ? 1 : 1 + script_pick(script, 3);
	}
	if (step->action == LAUNCH && !script_pick(script, 3))
		pick_strides(script, step);
	step->cancelled = step->action != BARRIER && !script_pick(script, 16);
	/* Copies between buffers and images take no pitches. */
	tight = image && step->from.space != HOST && step->to.space != HOST;
	if (!pick_place(script, step, &step->to, tight))
		return false;
	if (!has_source(step))
		return true;
	return pick_place(script, step, &step->from, tight) &&
	       !meet(step, &step->from, step, &step->to) &&
	       (step->from.space != step->to.space || step->rows * step->slices == 1 || image ||
		step->action == LAUNCH);
}

void script_generate(struct script *script, uint64_t seed)
{
	/* Mostly inline transfers, often bulk ones, and now and then ones in several pieces. */
	*script = (struct script){ .random = seed, .size = seed % 4 ? 16 * KiB : 512 * KiB };
	if (seed % 100 == 99)
		script->size = 9 * MiB;
	for (int i = 0; i < VIEWS; i++) {
		struct view *view = &script->views[i];

		*view = (struct view){ i % IMAGE, 0, script->size };
		if (i < IMAGE)
			continue;
		view->origin = VIEW_ALIGNMENT * script_pick(script, script->size / VIEW_ALIGNMENT);
		view->size = 4 + 4 * script_pick(script, (script->size - view->origin) / 4);
	}
	script->step_count = 8 + (int)script_pick(script, MAX_STEPS - 7);
	for (int i = 0; i < script->step_count; i++) {
		while (!pick_step(script, &script->steps[i]))
			;
		for (int k = 0; k < i; k++)
			if (conflict(&script->steps[k], &script->steps[i]))
				script->steps[i].conflicts |= 1ULL << k;
	}
}

static void apply_kernel(const struct step *step, cl_uint *to, const cl_uint *from)
{
	size_t count = step->width / sizeof(cl_uint);

	for (size_t i = 0; i < count; i++) {
		if (!strcmp(step->kernel, "set"))
			to[i] = from[i] + step->value;
		else if (!strcmp(step->kernel, "blend"))
			to[i] = 3 * to[i] + from[i] + step->value;
		else if (!strcmp(step->kernel, "every_other"))
			to[2 * i] = from[i] + step->value;
		else if (!strcmp(step->kernel, "look_up"))
			to[i] = from[from[i] % count] + step->value;
		else if (from[i] & 1)
			to[i] = step->value;
	}
}

static void apply_row(const struct step *step, cl_uint *to, const cl_uint *from)
{
	if (step->action == MOVE)
		memcpy(to, from, step->width);
	else if (step->action == LAUNCH)
		apply_kernel(step, to, from);
	for (size_t i = 0; !has_source(step) && i < step->width / sizeof(*to); i++)
		to[i] = step->action == FILL ? step->value : to[i] ^ step->value;
}

static cl_uint *row_of(const struct place *place, uint8_t *const spaces[SPACES], size_t row,
		       size_t slice)
{
	return (cl_uint *)(spaces[place->space] + place->offset + row * place->row_pitch +
			   slice * place->slice_pitch);
}

void step_apply(const struct step *step, uint8_t *const spaces[SPACES])
{
	if (step->action >= MAP_TO_READ || step->cancelled)
		return;
	for (size_t slice = 0; slice < step->slices; slice++)
		for (size_t row = 0; row < step->rows; row++)
			apply_row(step, row_of(&step->to, spaces, row, slice),
				  row_of(&step->from, spaces, row, slice));
}
