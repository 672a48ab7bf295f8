/* SPDX-License-Identifier: MIT */
/*
 * A planner whose holders are fakes in this process. They keep the real ones'
 * rules, and within those run and report tasks in a seeded random order.
 */
#ifndef SNUCL_TESTS_PLANNER_FAKE_H
#define SNUCL_TESTS_PLANNER_FAKE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "runtime/graph/command.h"
#include "runtime/plan/planner.h"

#define MAX_WORKERS 16
#define BLOCK_SIZE (4 * KiB)

/* A task as its holder was given it. */
struct issued {
	uint32_t holder, peer;
	enum action_type type;
	struct box box;
	size_t dependencies;
};

extern struct fake {
	struct planner planner;
	struct holder *workers[MAX_WORKERS];
	uint64_t random;
	vector(struct issued) issued;
	unsigned int evictions, discards;
	/* In nanoseconds: what tasks report for a work-group on each worker, and for a byte. */
	double group_times[MAX_WORKERS], byte_time;
	/* If set, only this worker refuses, and only tasks of this type. */
	struct holder *refuser;
	enum action_type refused_type;
} fake;

void fake_open(uint64_t seed, size_t count, uint64_t capacity, uint64_t cache_limit);
/* Fails the test unless every object was released. */
void fake_close(void);
uint64_t pick(uint64_t count);
/* From the arguments [PROGRAMS [FIRST_SEED]], where they are given. */
void take_seeds(int argc, char **argv, uint64_t *count, uint64_t *first);

/* Runs or reports one task. False if none can be. */
bool fake_step(void);
void fake_drain(void);
/* Its tasks that would write memory fail to start. */
void fake_refuse(struct command *command);
void fake_lose(struct holder *worker);

/* A queue on the device of @count workers from @first on. Put its object to free it. */
struct queue *queue_on(size_t first, size_t count, bool out_of_order);
/* @shape is a range for a buffer. An image has four bytes a pixel. Put its object to free it. */
struct memory *memory_of(const struct box *shape);

/*
 * A kernel sums the bytes that it reads. From that it makes all bytes of an access
 * that only writes, and some bytes of one that does both.
 */
const struct operation *kernel_of(const struct access *accesses, size_t count);
void kernel_run(const struct access *accesses, size_t count, uint8_t *const *bytes);

/* The offset of the box's byte @n. */
static inline uint64_t box_byte(const struct box *box, uint64_t n)
{
	uint64_t row = n / box->width;

	return box_row(box, row % box->rows, row / box->rows) + n % box->width;
}

/* A random box that ends by @limit. */
struct box random_box(uint64_t limit);

#endif
