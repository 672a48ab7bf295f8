/* SPDX-License-Identifier: MIT */
/* A collective is a graph of copies and sums, which ends in one marker for each target. */
#ifndef SNUCL_RUNTIME_GRAPH_COLLECTIVE_H
#define SNUCL_RUNTIME_GRAPH_COLLECTIVE_H

#include "runtime/graph/command.h"
#include "runtime/graph/sum.h"

enum collective_type {
	COLLECTIVE_ALL_TO_ALL,
	COLLECTIVE_BROADCAST,
	COLLECTIVE_SCATTER,
	COLLECTIVE_GATHER,
	COLLECTIVE_ALL_GATHER,
	/* The rest add. */
	COLLECTIVE_REDUCE,
	COLLECTIVE_ALL_REDUCE,
	COLLECTIVE_REDUCE_SCATTER,
	COLLECTIVE_SCAN,
};

struct collective_side {
	cl_uint count;
	struct memory **buffers;
	/* NULL stands for zeros. */
	const size_t *offsets;
	/* Each buffer has a piece for each buffer of the other side. */
	bool in_pieces;
};

struct collective {
	enum collective_type type;
	struct collective_side sources, targets;
	size_t size;
	/* Sums only. */
	enum element element;
	const struct adders *adders;
};

/* Bytes at an offset in a buffer, there once @ready is complete if that is set. */
struct operand {
	struct memory *buffer;
	size_t offset;
	struct command *ready;
};

/* The operand of buffer @index for buffer @other of the other side. */
static inline struct operand collective_operand(const struct collective *collective,
						const struct collective_side *side, cl_uint index,
						cl_uint other)
{
	return (struct operand){ side->buffers[index],
				 (side->offsets ? side->offsets[index] : 0) +
					 (side->in_pieces ? other * collective->size : 0),
				 NULL };
}

static inline bool same_place(struct operand a, struct operand b)
{
	return a.buffer->root == b.buffer->root &&
	       a.buffer->box.offset + a.offset == b.buffer->box.offset + b.offset;
}

/* The marker that ends it for one target. */
const struct operation *collective_end(const struct collective *collective, cl_uint target);

/*
 * For a collective whose arguments are checked. @ends has a marker for each target,
 * on that target's queue; they are submitted last. Drops the lock as command_submit() does.
 */
void collective_submit(const struct collective *collective, struct command *const *ends,
		       struct command *const *wait_list, size_t wait_count);

#endif
