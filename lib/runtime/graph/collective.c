// SPDX-License-Identifier: MIT
/* The algorithms of the collectives. Sums work on scratch buffers, so they may be in place. */
#include "runtime/graph/collective.h"

#include "base/table.h"
#include "protocol/limits.h"
#include "runtime/memory/directory.h"

/* Trees and chains of sums work on this much at a time, so that their levels overlap. */
#define CHUNK_SIZE MAX_TRANSFER_SIZE

struct run {
	const struct collective *collective;
	struct command *const *ends;
	/* What every step waits for, and what each target does. */
	struct command_list start, *arrivals;
	/* Steps, and scratch buffers and queues, to put at the end. */
	struct command_list steps;
	vector(struct object *) objects;
	/* By the id of its first member, a queue on each device that helps with a tree. */
	struct table helpers;
};

static const char *collective_name(enum collective_type type)
{
	static const char *const names[] = { "all-to-all", "broadcast",	     "scatter",
					     "gather",	   "all-gather",     "reduce",
					     "all-reduce", "reduce-scatter", "scan" };

	return names[type];
}

const struct operation *collective_end(const struct collective *collective, cl_uint target)
{
	return operation_marker(collective_name(collective->type),
				&collective->targets.buffers[target], 1);
}

static struct queue *queue_of(const struct run *run, cl_uint target)
{
	return run->ends[target]->queue;
}

static void submit(struct command *command, const struct command_list *waits)
{
	command->awaits_queue = command->operation->type == OPERATION_MARKER && !waits->count;
	command_submit(command, waits->items, waits->count);
}

static struct command *step(struct run *run, struct queue *queue, const struct operation *operation,
			    const struct command_list *waits)
{
	struct command *command = command_create(queue, operation);

	command->internal = true;
	vector_push(&run->steps, command);
	submit(command, waits);
	return command;
}

static struct command *mark(struct run *run, struct queue *queue, const struct command_list *waits)
{
	return step(run, queue, operation_marker(collective_name(run->collective->type), NULL, 0),
		    waits);
}

static struct place place_of(struct operand operand, size_t size)
{
	return (struct place){ operand.buffer,
			       box_of_range(operand.buffer->box.offset + operand.offset, size),
			       .origin = { operand.offset } };
}

static struct command *copy(struct run *run, struct queue *queue, struct operand from,
			    struct operand to, size_t size)
{
	enum collective_type type = run->collective->type;
	/* These two spread as a tree through the devices' copies of the source. */
	bool spreads = type == COLLECTIVE_BROADCAST || type == COLLECTIVE_ALL_GATHER;
	const struct copy copy = { place_of(from, size),
				   place_of(to, size),
				   { size, 1, 1 },
				   spreads ? PASS_NEVER : PASS_ALWAYS };

	return step(run, queue, operation_copy(collective_name(type), &copy),
		    from.ready ? &(struct command_list){ &from.ready, 1, 0 } : &run->start);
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
		vector_push(&run->arrivals[target],
			    copy(run, queue_of(run, target), from, to, size));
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
static struct operand sum(struct run *run, struct queue *queue, const struct operand *terms,
			  cl_uint count, cl_uint first, size_t size)
{
	const struct collective *collective = run->collective;
	struct operand result = { .buffer = memory_create_scratch(queue_planner(queue),
								  count * size) };
	struct command_list copies = {};

	vector_push(&run->objects, result.buffer->object);
	for (cl_uint i = 0; i < count; i++) {
		cl_uint term = (first + i) % count;

		vector_push(&copies,
			    copy(run, queue, terms[term], advanced(result, term * size), size));
	}
	result.ready = step(run, queue,
			    operation_sum(collective->adders, queue->device, collective->element,
					  result.buffer, count, size),
			    &copies);
	vector_free(&copies);
	return result;
}

/* A queue where the operand is, or else the target's. */
static struct queue *queue_near(struct run *run, struct operand operand)
{
	struct holder *worker = directory_worker_at(operand.buffer->root,
						    operand.buffer->box.offset + operand.offset);
	struct device *device = NULL;
	struct queue *queue;

	if (worker && !queue_runs_on(queue_of(run, 0), worker))
		device =
			adders_device_of(run->collective->adders, worker, run->collective->element);
	if (!device)
		return queue_of(run, 0);
	queue = table_get(&run->helpers, device->members[0]->id);
	if (!queue) {
		queue = queue_create_private(device);
		table_add(&run->helpers, device->members[0]->id, queue);
		vector_push(&run->objects, queue->object);
	}
	return queue;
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

		prefixes[i] = sum(run, queue_of(run, i), terms + !i, i ? 2 : 1, 0, size);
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
	return sum(run, queue_of(run, target), terms, collective->sources.count, target, size);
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
	size_t chunk = collective->type == COLLECTIVE_ALL_REDUCE ?
			       collective->sources.count * CHUNK_SIZE :
			       CHUNK_SIZE;

	for (size_t offset = 0; offset < collective->size; offset += chunk) {
		size_t size = min_u64(chunk, collective->size - offset);

		if (collective->type == COLLECTIVE_REDUCE)
			reduce_by_tree(run, terms, offset, size);
		else if (collective->type == COLLECTIVE_SCAN)
			scan_by_chain(run, terms, offset, size);
		else if (collective->type == COLLECTIVE_ALL_REDUCE)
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
	struct command **awaited;
	bool held = false;

	for (cl_uint i = 0; i < run->collective->targets.count; i++)
		if (queue_of(run, i)->held_back)
			vector_push(&run->start,
				    mark(run, queue_of(run, i), &(struct command_list){}));
	vector_for_each(awaited, &run->start)
		held |= !command_is_placed(*awaited);
	return held;
}

static void append(struct command_list *list, struct command *const *commands, size_t count)
{
	for (size_t i = 0; i < count; i++)
		vector_push(list, commands[i]);
}

static void join_targets(struct run *run)
{
	cl_uint count = run->collective->targets.count;
	struct command_list all = {};
	struct command *joined;

	append(&all, run->start.items, run->start.count);
	for (cl_uint i = 0; i < count; i++)
		append(&all, run->arrivals[i].items, run->arrivals[i].count);
	joined = mark(run, queue_of(run, 0), &all);
	for (cl_uint i = 0; i < count; i++)
		vector_push(&run->arrivals[i], joined);
	vector_free(&all);
}

void collective_submit(const struct collective *collective, struct command *const *ends,
		       struct command *const *wait_list, size_t wait_count)
{
	struct run run = {
		.collective = collective,
		.ends = ends,
		.arrivals = must_zalloc(collective->targets.count * sizeof(*run.arrivals)),
	};
	bool held;

	append(&run.start, wait_list, wait_count);
	held = enter(&run);
	if (collective->type >= COLLECTIVE_REDUCE)
		add_up(&run);
	else
		exchange(&run);
	if (held)
		join_targets(&run);
	for (cl_uint i = 0; i < collective->targets.count; i++) {
		submit(ends[i], run.arrivals[i].count ? &run.arrivals[i] : &run.start);
		vector_free(&run.arrivals[i]);
	}
	while (run.steps.count)
		command_put(vector_pop(&run.steps));
	while (run.objects.count)
		object_put(vector_pop(&run.objects));
	vector_free(&run.steps);
	vector_free(&run.objects);
	vector_free(&run.start);
	table_free(&run.helpers);
	free(run.arrivals);
}
