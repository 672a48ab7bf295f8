// SPDX-License-Identifier: MIT
/* The collectives' entry points. All is checked first, so one that is refused has done nothing. */
#include <CL/cl_ext_collective.h>

#include "opencl/mem.h"
#include "runtime/graph/collective.h"

#define MAX_COLLECTIVE_BUFFERS 4096

struct side {
	cl_uint count;
	const cl_mem *buffers;
	const size_t *offsets;
	bool in_pieces;
};

/* A call as it was made. */
struct collective_call {
	cl_command_type type;
	const cl_command_queue *queues;
	struct side sources, targets;
	size_t size;
	/* Sums only. */
	cl_channel_type element;
	cl_uint wait_count;
	const cl_event *wait_list;
	cl_event *events;
};

static struct enqueue call_for(const struct collective_call *call, cl_uint target)
{
	return (struct enqueue){ call->queues[target], call->wait_count,
				 call->wait_list,      call->events ? &call->events[target] : NULL,
				 call->type,	       false };
}

static cl_int range_of(const struct collective_call *call, const struct side *side, cl_uint index,
		       struct box *box)
{
	cl_uint others = side == &call->sources ? call->targets.count : call->sources.count;
	size_t size;

	if (__builtin_mul_overflow(call->size, side->in_pieces ? others : 1, &size))
		size = SIZE_MAX;
	return buffer_range(side->buffers[index], side->offsets ? side->offsets[index] : 0, size,
			    box);
}

static cl_int check_side(const struct collective_call *call, const struct side *side)
{
	cl_int error = CL_SUCCESS;
	struct box box;

	for (cl_uint i = 0; !error && i < side->count; i++) {
		error = mem_check_use(call->queues[side == &call->targets ? i : 0],
				      side->buffers[i], false);
		if (!error)
			error = range_of(call, side, i, &box);
	}
	return error;
}

static bool overlaps_target(const struct collective_call *call, const struct side *side,
			    cl_uint index, cl_uint target)
{
	struct box a, b;

	return side->buffers[index]->memory.root == call->targets.buffers[target]->memory.root &&
	       !range_of(call, side, index, &a) && !range_of(call, &call->targets, target, &b) &&
	       boxes_overlap(&a, &b);
}

/* The bytes that the target is to get from the source are the source's own. */
static bool in_place(const struct collective *collective, cl_uint source, cl_uint target)
{
	if ((collective->type == COLLECTIVE_ALL_TO_ALL && collective->sources.count > 1) ||
	    (collective->type == COLLECTIVE_SCAN && source != target))
		return false;
	return same_place(collective_operand(collective, &collective->sources, source, target),
			  collective_operand(collective, &collective->targets, target, source));
}

static cl_int check_overlaps(const struct collective_call *call,
			     const struct collective *collective)
{
	for (cl_uint target = 0; target < call->targets.count; target++) {
		for (cl_uint other = 0; other < target; other++)
			if (overlaps_target(call, &call->targets, other, target))
				return refuse(CL_MEM_COPY_OVERLAP, "targets %u and %u overlap",
					      other, target);
		for (cl_uint source = 0; source < call->sources.count; source++)
			if (overlaps_target(call, &call->sources, source, target) &&
			    !in_place(collective, source, target))
				return refuse(CL_MEM_COPY_OVERLAP, "source %u overlaps target %u",
					      source, target);
	}
	return CL_SUCCESS;
}

static cl_int check_queues(const struct collective_call *call)
{
	for (cl_uint i = 0; i < call->targets.count; i++) {
		struct enqueue one = call_for(call, i);
		cl_int error = enqueue_check(&one);

		if (error)
			return error;
		if (call->queues[i]->context != call->queues[0]->context)
			return refuse(CL_INVALID_CONTEXT, "queue %u is of another context", i);
	}
	return CL_SUCCESS;
}

static bool find_element(cl_channel_type type, enum element *element)
{
	*element = type == CL_FLOAT ? ELEMENT_FLOAT : ELEMENT_INT32;
	if (type == CL_DOUBLE)
		*element = ELEMENT_DOUBLE;
	return *element != ELEMENT_INT32 || type == CL_SIGNED_INT32 || type == CL_UNSIGNED_INT32;
}

static cl_int prepare_sums(const struct collective_call *call, struct collective *collective)
{
	cl_context context = call->queues[0]->context;
	cl_int error;

	if (!find_element(call->element, &collective->element) ||
	    call->size % element_size(collective->element))
		return refuse(CL_INVALID_VALUE,
			      "type %#x has no sum, or %zu bytes are not whole elements",
			      call->element, call->size);
	for (cl_uint i = 0; i < call->targets.count; i++)
		if (!context_lists(context, call->queues[i]->device))
			return refuse(CL_INVALID_OPERATION,
				      "sums need a context that lists the sub-device of queue %u",
				      i);
	adders_build(&context->adders, context->running, context->device_count);
	collective->adders = &context->adders;
	/* A device may have been lost meanwhile. */
	error = check_queues(call);
	for (cl_uint i = 0; !error && i < call->targets.count; i++)
		if (!adders_serve(&context->adders, call->queues[i]->queue.device,
				  collective->element))
			error = refuse(CL_INVALID_OPERATION,
				       "the device of queue %u cannot add type %#x", i,
				       call->element);
	return error;
}

static void submit(const struct collective_call *call, const struct collective *collective)
{
	struct enqueue one = call_for(call, 0);
	struct command_list wait_list = enqueue_wait_list(&one), ends = {};

	for (cl_uint i = 0; i < call->targets.count; i++) {
		one = call_for(call, i);
		vector_push(&ends, enqueue_begin(&one, collective_end(collective, i)));
	}
	collective_submit(collective, ends.items, wait_list.items, wait_list.count);
	for (cl_uint i = 0; i < call->targets.count; i++) {
		one = call_for(call, i);
		enqueue_conclude(&one, ends.items[i]);
	}
	vector_free(&wait_list);
	vector_free(&ends);
}

static struct collective_side side_of(const struct side *side)
{
	return (struct collective_side){ side->count, memories_of(side->buffers, side->count),
					 side->offsets, side->in_pieces };
}

static cl_int run_checked_buffers(const struct collective_call *call)
{
	struct collective collective = { call->type - CL_COMMAND_ALLTOALL_BUFFER,
					 side_of(&call->sources), side_of(&call->targets),
					 .size = call->size };
	cl_int error = check_overlaps(call, &collective);

	_Static_assert(CL_COMMAND_SCAN_BUFFER - CL_COMMAND_ALLTOALL_BUFFER == COLLECTIVE_SCAN,
		       "both are in one order");
	if (!error && collective.type >= COLLECTIVE_REDUCE)
		error = prepare_sums(call, &collective);
	if (!error)
		submit(call, &collective);
	free(collective.sources.buffers);
	free(collective.targets.buffers);
	return error;
}

static cl_int run(const struct collective_call *call)
{
	cl_uint sources = call->sources.count, targets = call->targets.count;
	cl_int error;

	if (!sources || !targets || max_u64(sources, targets) > MAX_COLLECTIVE_BUFFERS)
		return refuse(CL_INVALID_VALUE, "a collective takes 1 to %d buffers",
			      MAX_COLLECTIVE_BUFFERS);
	if (!call->queues || !call->sources.buffers || !call->targets.buffers)
		return refuse(CL_INVALID_VALUE, "a list of queues or buffers is NULL");
	error = check_queues(call);
	if (!error)
		error = check_side(call, &call->sources);
	if (!error)
		error = check_side(call, &call->targets);
	return error ?: run_checked_buffers(call);
}

EXPORT cl_int clEnqueueBroadcastBuffer(const cl_command_queue *queues, cl_mem source, cl_uint count,
				       const cl_mem *targets, size_t source_offset,
				       const size_t *target_offsets, size_t size,
				       cl_uint wait_count, const cl_event *wait_list,
				       cl_event *events)
{
	const struct side from = { 1, &source, &source_offset, false };
	const struct side to = { count, targets, target_offsets, false };
	API_CALL(queues, targets, target_offsets, wait_list, events);

	return run(&(struct collective_call){ CL_COMMAND_BROADCAST_BUFFER, queues, from, to, size,
					      0, wait_count, wait_list, events });
}

EXPORT cl_int clEnqueueScatterBuffer(const cl_command_queue *queues, cl_mem source, cl_uint count,
				     const cl_mem *targets, size_t source_offset,
				     const size_t *target_offsets, size_t size, cl_uint wait_count,
				     const cl_event *wait_list, cl_event *events)
{
	const struct side from = { 1, &source, &source_offset, true };
	const struct side to = { count, targets, target_offsets, false };
	API_CALL(queues, targets, target_offsets, wait_list, events);

	return run(&(struct collective_call){ CL_COMMAND_SCATTER_BUFFER, queues, from, to, size, 0,
					      wait_count, wait_list, events });
}

EXPORT cl_int clEnqueueGatherBuffer(cl_command_queue queue, cl_uint count, const cl_mem *sources,
				    cl_mem target, const size_t *source_offsets,
				    size_t target_offset, size_t size, cl_uint wait_count,
				    const cl_event *wait_list, cl_event *event)
{
	const struct side from = { count, sources, source_offsets, false };
	const struct side to = { 1, &target, &target_offset, true };
	API_CALL(sources, source_offsets, wait_list, event);

	return run(&(struct collective_call){ CL_COMMAND_GATHER_BUFFER, &queue, from, to, size, 0,
					      wait_count, wait_list, event });
}

EXPORT cl_int clEnqueueAllGatherBuffer(const cl_command_queue *queues, cl_uint count,
				       const cl_mem *sources, const cl_mem *targets,
				       const size_t *source_offsets, const size_t *target_offsets,
				       size_t size, cl_uint wait_count, const cl_event *wait_list,
				       cl_event *events)
{
	const struct side from = { count, sources, source_offsets, false };
	const struct side to = { count, targets, target_offsets, true };
	API_CALL(queues, sources, targets, source_offsets, target_offsets, wait_list, events);

	return run(&(struct collective_call){ CL_COMMAND_ALLGATHER_BUFFER, queues, from, to, size,
					      0, wait_count, wait_list, events });
}

EXPORT cl_int clEnqueueAlltoAllBuffer(const cl_command_queue *queues, cl_uint count,
				      const cl_mem *sources, const cl_mem *targets,
				      const size_t *source_offsets, const size_t *target_offsets,
				      size_t size, cl_uint wait_count, const cl_event *wait_list,
				      cl_event *events)
{
	const struct side from = { count, sources, source_offsets, true };
	const struct side to = { count, targets, target_offsets, true };
	API_CALL(queues, sources, targets, source_offsets, target_offsets, wait_list, events);

	return run(&(struct collective_call){ CL_COMMAND_ALLTOALL_BUFFER, queues, from, to, size, 0,
					      wait_count, wait_list, events });
}

EXPORT cl_int clEnqueueReduceBuffer(cl_command_queue queue, cl_uint count, const cl_mem *sources,
				    cl_mem target, const size_t *source_offsets,
				    size_t target_offset, size_t size, cl_channel_type type,
				    cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
	const struct side from = { count, sources, source_offsets, false };
	const struct side to = { 1, &target, &target_offset, false };
	API_CALL(sources, source_offsets, wait_list, event);

	return run(&(struct collective_call){ CL_COMMAND_REDUCE_BUFFER, &queue, from, to, size,
					      type, wait_count, wait_list, event });
}

EXPORT cl_int clEnqueueAllReduceBuffer(const cl_command_queue *queues, cl_uint count,
				       const cl_mem *sources, const cl_mem *targets,
				       const size_t *source_offsets, const size_t *target_offsets,
				       size_t size, cl_channel_type type, cl_uint wait_count,
				       const cl_event *wait_list, cl_event *events)
{
	const struct side from = { count, sources, source_offsets, false };
	const struct side to = { count, targets, target_offsets, false };
	API_CALL(queues, sources, targets, source_offsets, target_offsets, wait_list, events);

	return run(&(struct collective_call){ CL_COMMAND_ALLREDUCE_BUFFER, queues, from, to, size,
					      type, wait_count, wait_list, events });
}

EXPORT cl_int clEnqueueReduceScatterBuffer(const cl_command_queue *queues, cl_uint count,
					   const cl_mem *sources, const cl_mem *targets,
					   const size_t *source_offsets,
					   const size_t *target_offsets, size_t size,
					   cl_channel_type type, cl_uint wait_count,
					   const cl_event *wait_list, cl_event *events)
{
	const struct side from = { count, sources, source_offsets, true };
	const struct side to = { count, targets, target_offsets, false };
	API_CALL(queues, sources, targets, source_offsets, target_offsets, wait_list, events);

	return run(&(struct collective_call){ CL_COMMAND_REDUCESCATTER_BUFFER, queues, from, to,
					      size, type, wait_count, wait_list, events });
}

EXPORT cl_int clEnqueueScanBuffer(const cl_command_queue *queues, cl_uint count,
				  const cl_mem *sources, const cl_mem *targets,
				  const size_t *source_offsets, const size_t *target_offsets,
				  size_t size, cl_channel_type type, cl_uint wait_count,
				  const cl_event *wait_list, cl_event *events)
{
	const struct side from = { count, sources, source_offsets, false };
	const struct side to = { count, targets, target_offsets, false };
	API_CALL(queues, sources, targets, source_offsets, target_offsets, wait_list, events);

	return run(&(struct collective_call){ CL_COMMAND_SCAN_BUFFER, queues, from, to, size, type,
					      wait_count, wait_list, events });
}
