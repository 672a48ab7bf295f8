/* SPDX-License-Identifier: MIT */
/*
 * A random program with a kernel of each class. No kernel races, so each has one result. All
 * take (out, in, aux, order, n, pitch, room, salt, rounds, grouped); some have an image after "order".
 */
#ifndef SNUCL_TESTS_API_SPLIT_KERNELS_H
#define SNUCL_TESTS_API_SPLIT_KERNELS_H

#include <stdbool.h>

#include "base/bytes.h"

#define MAX_ITEMS 1024
#define MAX_PITCH 4
#define MAX_ELEMENT_SIZE 32
/* The buffer "order" holds each number below this once. */
#define ORDER_LENGTH 4096
/* With this much, a kernel stays in a buffer, if "room" bytes for each entry of "order" fit too. */
#define MIN_VIEW_SIZE ((MAX_ITEMS * MAX_PITCH + 256) * MAX_ELEMENT_SIZE)
#define IMAGE_SIDE 32

enum fate {
	/* Under SNUCL_SPLIT=always, if its geometry allows. */
	SPLITS,
	STAYS_WHOLE,
	/* It depends on how tight the boxes are, and either is right. */
	MAY_SPLIT,
};

enum trait {
	WRITES_AUX = 1,
	/* "in", or "aux", may be the very buffer that "out" is. */
	IN_MAY_BE_OUT = 2,
	AUX_MAY_BE_OUT = 4,
	/* It has a barrier, so all work-items take part, and its result depends on the local size. */
	WORKS_IN_GROUPS = 8,
	TAKES_IMAGES = 16,
};

struct kernel_class {
	const char *name;
	enum fate fate;
	unsigned int traits;
	const char *body;
};

extern const struct kernel_class classes[];
extern const size_t class_count;

/* From 0 to @count - 1. */
uint64_t pick(uint64_t *random, uint64_t count);
void kernels_generate(uint64_t seed, struct bytes *source);

#endif
