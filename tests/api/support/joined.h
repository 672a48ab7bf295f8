/* SPDX-License-Identifier: MIT */
/* For the programs in joined/. Their scripts read in --stats which launches were split. */
#ifndef SNUCL_TESTS_API_JOINED_H
#define SNUCL_TESTS_API_JOINED_H

#include "rig.h"

#define PLACES 48
/* Of a work-item, and of its launch. */
#define PLACE \
	"(get_global_id(0) + (get_group_id(0) << 8) + (get_num_groups(0) << 16) + (get_work_dim() << 24))"
#define STORE_PLACE(name, place) \
	"kernel void " name "(global uint *out) { out[get_global_id(0)] = " place "; }\n"

struct code {
	unsigned char *bytes;
	size_t size;
};

/* A cmocka fixture: a context and one queue of the first device, and no program. */
int open_one(void **state);
int close_one(void **state);
/* The same, with rig.program. */
int open_with_program(const char *source);
int close_with_program(void **state);

/* Runs a kernel of one buffer on PLACES work-items, less @offset. The others' words are 0. */
void run_places(cl_program program, const char *name, size_t offset, cl_uint words[PLACES]);
cl_uint place_of(size_t id, size_t offset);
/* Of a kernel of STORE_PLACE(name, PLACE). */
void assert_places(cl_program program, const char *name, size_t offset);

/* The caller frees the bytes. */
struct code binary_of(cl_program program);
struct code read_code(const char *path);
void write_code(const char *path, struct code code);
cl_program build_binary(struct code code);
/* The text lasts until the next call. */
const char *log_of(cl_program program);

#endif
