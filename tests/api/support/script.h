/* SPDX-License-Identifier: MIT */
/* A random program for model.c, and what its steps do when taken one after another. */
#ifndef SNUCL_TESTS_API_SCRIPT_H
#define SNUCL_TESTS_API_SCRIPT_H

#include "rig.h"

#define MAX_STEPS 64
#define VIEWS 8
#define IMAGE_WIDTH 256

/* All have the same size. The image has four bytes a pixel. */
enum space {
	PLAIN,
	COPIED,
	SHARED,
	IMAGE,
	HOST,
	SPACES
};

enum action {
	MOVE,
	FILL,
	LAUNCH,
	MAP,
	MAP_TO_READ,
	MIGRATE,
	BARRIER
};

/* The first three are the buffers themselves. */
struct view {
	enum space space;
	size_t origin, size;
};

/* Offsets are in bytes from the start of the space. */
struct place {
	enum space space;
	int view;
	size_t offset, row_pitch, slice_pitch;
};

struct step {
	enum action action;
	struct place from, to;
	size_t width, rows, slices;
	const char *kernel;
	cl_uint value;
	/* By a user event, so that it changes nothing. */
	bool cancelled;
	/* A bit for each earlier step that must come first. */
	uint64_t conflicts;
};

struct script {
	uint64_t random;
	size_t size;
	struct view views[VIEWS];
	struct step steps[MAX_STEPS];
	int step_count;
};

static inline bool step_maps(const struct step *step)
{
	return step->action == MAP || step->action == MAP_TO_READ;
}

size_t script_pick(struct script *script, size_t count);
void script_generate(struct script *script, uint64_t seed);
void step_apply(const struct step *step, uint8_t *const spaces[SPACES]);

#endif
