// SPDX-License-Identifier: MIT
/* The algorithms of the collectives. Sums work on scratch buffers, so they may be in place. */
#include <stdlib.h>

#include "opencl/collective.h"

/* Trees and chains of sums work on this much at a time, so that their levels overlap. */
#define CHUNK_SIZE MAX_TRANSFER_SIZE

struct run {
	const struct collective *collective;
	cl_context context;
	/* The cl_event that every step waits for, and those that each target does. */
	struct bytes start, *arrivals;
	/* Events, scratch buffers and queues, to release at the end. */
	struct bytes handles;
	/* By the id of its remote, a queue on each device that helps with a tree. */
	struct table helpers;
};

static void *keep(struct run *run, void *handle)
{
	bytes_push(&run->handles, struct handle *, handle);
	return handle;
}

static struct enqueue step_on(const struct run *run, cl_command_queue queue,
			      const struct bytes *waits, cl_event *event)
{
	return (struct enqueue){ queue, bytes_count(waits, cl_event), (cl_event *)waits->data,
				 event, run->collective->type,	      false };
}

static cl_event mark(struct run *run, cl_command_queue queue, const struct bytes *waits)
{
	cl_event event = NULL;
	struct enqueue call = step_on(run, queue, waits, &event);
	struct command *command = enqueue_begin(&call, TASK_MARKER);

	command->awaits_queue = !waits->size;
	enqueue_end(&call, command);
	return event;
}

static cl_event copy(struct run *run, cl_command_queue queue, struct operand from,
		     struct operand to, size_t size)
{
	struct bytes ready = { (char *)&from.ready, sizeof(cl_event), 0 };
	cl_event event = NULL;
	struct enqueue call = step_on(run, queue, from.ready ? &ready : &run->start, &event);

	enqueue_copy_range(&call, from.buffer, from.offset, to.buffer, to.offset, size);
	return keep(run, event);
}

static struct operand advanced(struct operand operand, size_t offset)
{
	operand.offset += offset;
	return operand;
}

static struct operand source_of(const struct run *run, cl_uint source, cl_uint target)
{
	return collective_operand(run->collective, &run->collective->sources, source, target);
}

static void deliver(struct run *run, cl_uint target, struct operand from, size_t offset,
		    size_t size)
{
	const struct collective *collective = run->collective;
	struct operand to =
		advanced(collective_operand(collective, &collective->targets, target, 0), offset);

	if (!same_place(from, to))
		bytes_push(&run->arrivals[target], cl_event,
			   copy(run, collective->queues[target], from, to, size));
}

/* In each round the targets take from different sources, as in a ring. */
static void exchange(struct run *run)
{
	const struct collective *collective = run->collective;
	cl_uint count = collective->sources.count;

	for (cl_uint round = 0; round < count; round++) {
		for (cl_uint target = 0; target < collective->targets.count; target++) {
			cl_uint source = (target + round) % count;

			deliver(run, target, source_of(run, source, target),
				source * collective->size, collective->size);
		}
	}
}

/* Fetches from @first onwards, but adds in the order given, so the rounding never varies. */
static struct operand sum(struct run *run, cl_command_queue queue, const struct operand *terms,
			  cl_uint count, cl_uint first, size_t size)
{
	struct msg_memory definition = { .type = CL_MEM_OBJECT_BUFFER, .size = count * size };
	struct box box = box_of_range(0, definition.size);
	struct operand result = { .buffer = keep(run, mem_create(run->context, CL_MEM_READ_WRITE,
								 &definition, &box, NULL)) };
	struct bytes copies = {};
	struct enqueue call;

	for (cl_uint i = 0; i < count; i++) {
		cl_uint term = (first + i) % count;

		bytes_push(&copies, cl_event,
			   copy(run, queue, terms[term], advanced(result, term * size), size));
	}
	call = step_on(run, queue, &copies, &result.ready);
	enqueue_sum(&call, run->collective->element, result.buffer, count, size);
	keep(run, result.ready);
	bytes_free(&copies);
	return result;
}

/* A queue where the operand is, or else the target's. */
static cl_command_queue queue_near(struct run *run, struct operand operand)
{
	struct remote *holder = memory_holder(&operand.buffer->root->memory,
					      operand.buffer->box.offset + operand.offset);
	cl_command_queue queue = run->collective->queues[0];
	cl_context context = run->context;

	if (!holder || holder == queue->queue.remote)
		return queue;
	for (cl_uint i = 0; i < context->device_count; i++)
		if (context->remotes[i] == holder && !table_get(&run->helpers, holder->id) &&
		    sum_available(context, context->devices[i], run->collective->element))
			table_add(&run->helpers, holder->id,
				  keep(run, queue_create(context, context->devices[i], 0)));
	return table_get(&run->helpers, holder->id) ? table_get(&run->helpers, holder->id) : queue;
}

static void reduce_by_tree(struct run *run, struct operand *terms, size_t offset, size_t size)
{
	cl_uint count = run->collective->sources.count;

	for (cl_uint i = 0; i < count; i++)
		terms[i] = advanced(source_of(run, i, 0), offset);
	for (; count > 1; count = (count + 1) / 2) {
		for (cl_uint i = 0; i < count; i += 2)
			terms[i / 2] = i + 1 == count ? terms[i] :
							sum(run, queue_near(run, terms[i]),
							    terms + i, 2, 0, size);
	}
	deliver(run, 0, terms[0], offset, size);
}

static void scan_by_chain(struct run *run, struct operand *prefixes, size_t offset, size_t size)
{
	const struct collective *collective = run->collective;

	for (cl_uint i = 0; i < collective->sources.count; i++) {
		struct operand terms[2] = { prefixes[i ? i - 1 : 0],
					    advanced(source_of(run, i, 0), offset) };

		prefixes[i] = sum(run, collective->queues[i], terms + !i, i ? 2 : 1, 0, size);
	}
	for (cl_uint i = 0; i < collective->targets.count; i++)
		deliver(run, i, prefixes[i], offset, size);
}

static struct operand sum_sources(struct run *run, struct operand *terms, cl_uint target,
				  size_t offset, size_t size)
{
	const struct collective *collective = run->collective;

	for (cl_uint i = 0; i < collective->sources.count; i++)
		terms[i] = advanced(source_of(run, i, target), offset);
	return sum(run, collective->queues[target], terms, collective->sources.count, target, size);
}

static void reduce_scatter(struct run *run, struct operand *terms, size_t offset, size_t size)
{
	for (cl_uint target = 0; target < run->collective->targets.count; target++)
		deliver(run, target, sum_sources(run, terms, target, offset, size), offset, size);
}

/* Each device adds one share and hands it round, so none moves more than twice the size. */
static void all_reduce(struct run *run, struct operand *terms, size_t offset, size_t size)
{
	cl_uint count = run->collective->targets.count;
	size_t share = ALIGN_UP((size + count - 1) / count, sizeof(cl_double));
	struct operand *sums = must_zalloc(count * sizeof(*sums));

	for (cl_uint i = 0; i * share < size; i++)
		sums[i] = sum_sources(run, terms, i, offset + i * share,
				      min_u64(share, size - i * share));
	for (cl_uint round = 0; round < count; round++) {
		for (cl_uint target = 0; target < count; target++) {
			cl_uint i = (target + round) % count;

			if (sums[i].buffer)
				deliver(run, target, sums[i], offset + i * share,
					min_u64(share, size - i * share));
		}
	}
	free(sums);
}

static void add_up(struct run *run)
{
	const struct collective *collective = run->collective;
	struct operand *terms = must_zalloc(collective->sources.count * sizeof(*terms));
	size_t chunk = collective->type == CL_COMMAND_ALLREDUCE_BUFFER ?
			       collective->sources.count * CHUNK_SIZE :
			       CHUNK_SIZE;

	for (size_t offset = 0; offset < collective->size; offset += chunk) {
		size_t size = min_u64(chunk, collective->size - offset);

		if (collective->type == CL_COMMAND_REDUCE_BUFFER)
			reduce_by_tree(run, terms, offset, size);
		else if (collective->type == CL_COMMAND_SCAN_BUFFER)
			scan_by_chain(run, terms, offset, size);
		else if (collective->type == CL_COMMAND_ALLREDUCE_BUFFER)
			all_reduce(run, terms, offset, size);
		else
			reduce_scatter(run, terms, offset, size);
	}
	free(terms);
}

/*
 * A step reads a source in the order of placement, which is the order of
 * enqueueing unless commands are held back. If any are, the collective takes
 * place between two barriers over all of its queues. Returns whether it does.
 */
static bool enter(struct run *run)
{
	const struct collective *collective = run->collective;
	bool held = false;

	for (cl_uint i = 0; i < collective->wait_count; i++)
		bytes_push(&run->start, cl_event, collective->wait_list[i]);
	for (cl_uint i = 0; i < collective->targets.count; i++)
		if (collective->queues[i]->queue.held_back)
			bytes_push(&run->start, cl_event,
				   keep(run, mark(run, collective->queues[i], &(struct bytes){})));
	for (size_t i = 0; i < bytes_count(&run->start, cl_event); i++)
		held |= !command_is_placed(&((cl_event *)run->start.data)[i]->command);
	return held;
}

static void join_targets(struct run *run)
{
	cl_uint count = run->collective->targets.count;
	struct bytes all = {};
	cl_event joined;

	bytes_append(&all, run->start.data, run->start.size);
	for (cl_uint i = 0; i < count; i++)
		bytes_append(&all, run->arrivals[i].data, run->arrivals[i].size);
	joined = keep(run, mark(run, run->collective->queues[0], &all));
	for (cl_uint i = 0; i < count; i++)
		bytes_push(&run->arrivals[i], cl_event, joined);
	bytes_free(&all);
}

void collective_enqueue(const struct collective *collective)
{
	struct run run = {
		.collective = collective,
		.context = collective->queues[0]->context,
		.arrivals = must_zalloc(collective->targets.count * sizeof(*run.arrivals)),
	};
	bool held = enter(&run);
	struct handle **handle;

	if (collective->element)
		add_up(&run);
	else
		exchange(&run);
	if (held)
		join_targets(&run);
	for (cl_uint i = 0; i < collective->targets.count; i++) {
		cl_event event = mark(&run, collective->queues[i],
				      run.arrivals[i].size ? &run.arrivals[i] : &run.start);

		if (collective->events)
			collective->events[i] = event;
		else
			keep(&run, event);
		bytes_free(&run.arrivals[i]);
	}
	bytes_for_each(handle, &run.handles)
		handle_release(*handle, (*handle)->kind);
	bytes_free(&run.handles);
	bytes_free(&run.start);
	table_free(&run.helpers);
	free(run.arrivals);
}
