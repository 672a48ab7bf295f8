/* SPDX-License-Identifier: MIT */
/* A collective is a graph of copies and sums, with one marker for each target as its event. */
#ifndef SNUCL_OPENCL_COLLECTIVE_H
#define SNUCL_OPENCL_COLLECTIVE_H

#include <CL/cl_ext_collective.h>

#include "opencl/mem.h"

#define MAX_COLLECTIVE_BUFFERS 4096

struct collective_side {
	cl_uint count;
	const cl_mem *buffers;
	const size_t *offsets;
	/* Each buffer has a piece for each buffer of the other side. */
	bool in_pieces;
};

struct collective {
	cl_command_type type;
	const cl_command_queue *queues;
	struct collective_side sources, targets;
	size_t size;
	/* Sums only. */
	cl_channel_type element;
	cl_uint wait_count;
	const cl_event *wait_list;
	cl_event *events;
};

/* Bytes at an offset in a buffer, there once @ready is complete if that is set. */
struct operand {
	cl_mem buffer;
	size_t offset;
	cl_event ready;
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

/* collective_steps.c: enqueues a collective whose arguments are checked. */
void collective_enqueue(const struct collective *collective);

/* sum.c: the kernels that add. */

/* 0 if there is no sum of that type. */
size_t sum_element_size(cl_channel_type element);
/* A round trip, the first time in a context. */
void sum_build(cl_context context);
bool sum_available(cl_context context, cl_device_id device, cl_channel_type element);
/* Adds @count pieces of @size bytes, which fill @buffer, into the first. */
void enqueue_sum(const struct enqueue *call, cl_channel_type element, cl_mem buffer, cl_uint count,
		 size_t size);

#endif
