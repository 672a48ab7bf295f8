// SPDX-License-Identifier: MIT
/* The collectives' entry points. All is checked first, so one that is refused has done nothing. */
#include "opencl/collective.h"

static cl_int range_of(const struct collective *collective, const struct collective_side *side,
		       cl_uint index, struct box *box)
{
	cl_uint others = side == &collective->sources ? collective->targets.count :
							collective->sources.count;
	size_t size;

	if (__builtin_mul_overflow(collective->size, side->in_pieces ? others : 1, &size))
		size = SIZE_MAX;
	return buffer_range(side->buffers[index], side->offsets ? side->offsets[index] : 0, size,
			    box);
}

static cl_int check_side(const struct collective *collective, const struct collective_side *side)
{
	cl_int error = CL_SUCCESS;
	struct box box;

	for (cl_uint i = 0; !error && i < side->count; i++) {
		error = mem_check_use(collective->queues[side == &collective->targets ? i : 0],
				      side->buffers[i], false);
		if (!error)
			error = range_of(collective, side, i, &box);
	}
	return error;
}

static bool overlaps_target(const struct collective *collective, const struct collective_side *side,
			    cl_uint index, cl_uint target)
{
	struct box a, b;

	return side->buffers[index]->root == collective->targets.buffers[target]->root &&
	       !range_of(collective, side, index, &a) &&
	       !range_of(collective, &collective->targets, target, &b) && boxes_overlap(&a, &b);
}

/* The bytes that the target is to get from the source are the source's own. */
static bool in_place(const struct collective *collective, cl_uint source, cl_uint target)
{
	if (collective->type == CL_COMMAND_ALLTOALL_BUFFER && collective->sources.count > 1)
		return false;
	return same_place(collective_operand(collective, &collective->sources, source, target),
			  collective_operand(collective, &collective->targets, target, source));
}

static cl_int check_overlaps(const struct collective *collective)
{
	for (cl_uint target = 0; target < collective->targets.count; target++) {
		for (cl_uint other = 0; other < target; other++)
			if (overlaps_target(collective, &collective->targets, other, target))
				return refuse(CL_MEM_COPY_OVERLAP, "targets %u and %u overlap",
					      other, target);
		for (cl_uint source = 0; source < collective->sources.count; source++)
			if (overlaps_target(collective, &collective->sources, source, target) &&
			    (!in_place(collective, source, target) ||
			     (collective->type == CL_COMMAND_SCAN_BUFFER && source != target)))
				return refuse(CL_MEM_COPY_OVERLAP, "source %u overlaps target %u",
					      source, target);
	}
	return CL_SUCCESS;
}

static cl_int check_queues(const struct collective *collective)
{
	for (cl_uint i = 0; i < collective->targets.count; i++) {
		cl_int error = enqueue_check(
			&(struct enqueue){ collective->queues[i], collective->wait_count,
					   .wait_list = collective->wait_list });

		if (error)
			return error;
		if (collective->queues[i]->context != collective->queues[0]->context)
			return refuse(CL_INVALID_CONTEXT, "queue %u is of another context", i);
	}
	return CL_SUCCESS;
}

static cl_int prepare_sums(const struct collective *collective)
{
	size_t element_size = sum_element_size(collective->element);
	cl_context context = collective->queues[0]->context;
	cl_int error;

	if (!element_size || collective->size % element_size)
		return refuse(CL_INVALID_VALUE,
			      "type %#x has no sum, or %zu bytes are not whole elements",
			      collective->element, collective->size);
	sum_build(context);
	/* A device may have been lost meanwhile. */
	error = check_queues(collective);
	for (cl_uint i = 0; !error && i < collective->targets.count; i++)
		if (!sum_available(context, collective->queues[i]->device, collective->element))
			error = refuse(CL_INVALID_OPERATION,
				       "the device of queue %u cannot add type %#x", i,
				       collective->element);
	return error;
}

static cl_int run(const struct collective *collective)
{
	cl_uint sources = collective->sources.count, targets = collective->targets.count;
	cl_int error;

	if (!sources || !targets || max_u64(sources, targets) > MAX_COLLECTIVE_BUFFERS)
		return refuse(CL_INVALID_VALUE, "a collective takes 1 to %d buffers",
			      MAX_COLLECTIVE_BUFFERS);
	if (!collective->queues || !collective->sources.buffers || !collective->targets.buffers)
		return refuse(CL_INVALID_VALUE, "a list of queues or buffers is NULL");
	error = check_queues(collective);
	if (!error)
		error = check_side(collective, &collective->sources);
	if (!error)
		error = check_side(collective, &collective->targets);
	if (!error)
		error = check_overlaps(collective);
	if (!error && collective->type >= CL_COMMAND_REDUCE_BUFFER)
		error = prepare_sums(collective);
	if (!error)
		collective_enqueue(collective);
	return error;
}

EXPORT cl_int clEnqueueBroadcastBuffer(const cl_command_queue *queues, cl_mem source, cl_uint count,
				       const cl_mem *targets, size_t source_offset,
				       const size_t *target_offsets, size_t size,
				       cl_uint wait_count, const cl_event *wait_list,
				       cl_event *events)
{
	const struct collective_side from = { 1, &source, &source_offset, false };
	const struct collective_side to = { count, targets, target_offsets, false };
	API_CALL();

	return run(&(struct collective){ CL_COMMAND_BROADCAST_BUFFER, queues, from, to, size, 0,
					 wait_count, wait_list, events });
}

EXPORT cl_int clEnqueueScatterBuffer(const cl_command_queue *queues, cl_mem source, cl_uint count,
				     const cl_mem *targets, size_t source_offset,
				     const size_t *target_offsets, size_t size, cl_uint wait_count,
				     const cl_event *wait_list, cl_event *events)
{
	const struct collective_side from = { 1, &source, &source_offset, true };
	const struct collective_side to = { count, targets, target_offsets, false };
	API_CALL();

	return run(&(struct collective){ CL_COMMAND_SCATTER_BUFFER, queues, from, to, size, 0,
					 wait_count, wait_list, events });
}

EXPORT cl_int clEnqueueGatherBuffer(cl_command_queue queue, cl_uint count, const cl_mem *sources,
				    cl_mem target, const size_t *source_offsets,
				    size_t target_offset, size_t size, cl_uint wait_count,
				    const cl_event *wait_list, cl_event *event)
{
	const struct collective_side from = { count, sources, source_offsets, false };
	const struct collective_side to = { 1, &target, &target_offset, true };
	API_CALL();

	return run(&(struct collective){ CL_COMMAND_GATHER_BUFFER, &queue, from, to, size, 0,
					 wait_count, wait_list, event });
}

EXPORT cl_int clEnqueueAllGatherBuffer(const cl_command_queue *queues, cl_uint count,
				       const cl_mem *sources, const cl_mem *targets,
				       const size_t *source_offsets, const size_t *target_offsets,
				       size_t size, cl_uint wait_count, const cl_event *wait_list,
				       cl_event *events)
{
	const struct collective_side from = { count, sources, source_offsets, false };
	const struct collective_side to = { count, targets, target_offsets, true };
	API_CALL();

	return run(&(struct collective){ CL_COMMAND_ALLGATHER_BUFFER, queues, from, to, size, 0,
					 wait_count, wait_list, events });
}

EXPORT cl_int clEnqueueAlltoAllBuffer(const cl_command_queue *queues, cl_uint count,
				      const cl_mem *sources, const cl_mem *targets,
				      const size_t *source_offsets, const size_t *target_offsets,
				      size_t size, cl_uint wait_count, const cl_event *wait_list,
				      cl_event *events)
{
	const struct collective_side from = { count, sources, source_offsets, true };
	const struct collective_side to = { count, targets, target_offsets, true };
	API_CALL();

	return run(&(struct collective){ CL_COMMAND_ALLTOALL_BUFFER, queues, from, to, size, 0,
					 wait_count, wait_list, events });
}

EXPORT cl_int clEnqueueReduceBuffer(cl_command_queue queue, cl_uint count, const cl_mem *sources,
				    cl_mem target, const size_t *source_offsets,
				    size_t target_offset, size_t size, cl_channel_type type,
				    cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
	const struct collective_side from = { count, sources, source_offsets, false };
	const struct collective_side to = { 1, &target, &target_offset, false };
	API_CALL();

	return run(&(struct collective){ CL_COMMAND_REDUCE_BUFFER, &queue, from, to, size, type,
					 wait_count, wait_list, event });
}

EXPORT cl_int clEnqueueAllReduceBuffer(const cl_command_queue *queues, cl_uint count,
				       const cl_mem *sources, const cl_mem *targets,
				       const size_t *source_offsets, const size_t *target_offsets,
				       size_t size, cl_channel_type type, cl_uint wait_count,
				       const cl_event *wait_list, cl_event *events)
{
	const struct collective_side from = { count, sources, source_offsets, false };
	const struct collective_side to = { count, targets, target_offsets, false };
	API_CALL();

	return run(&(struct collective){ CL_COMMAND_ALLREDUCE_BUFFER, queues, from, to, size, type,
					 wait_count, wait_list, events });
}

EXPORT cl_int clEnqueueReduceScatterBuffer(const cl_command_queue *queues, cl_uint count,
					   const cl_mem *sources, const cl_mem *targets,
					   const size_t *source_offsets,
					   const size_t *target_offsets, size_t size,
					   cl_channel_type type, cl_uint wait_count,
					   const cl_event *wait_list, cl_event *events)
{
	const struct collective_side from = { count, sources, source_offsets, true };
	const struct collective_side to = { count, targets, target_offsets, false };
	API_CALL();

	return run(&(struct collective){ CL_COMMAND_REDUCESCATTER_BUFFER, queues, from, to, size,
					 type, wait_count, wait_list, events });
}

EXPORT cl_int clEnqueueScanBuffer(const cl_command_queue *queues, cl_uint count,
				  const cl_mem *sources, const cl_mem *targets,
				  const size_t *source_offsets, const size_t *target_offsets,
				  size_t size, cl_channel_type type, cl_uint wait_count,
				  const cl_event *wait_list, cl_event *events)
{
	const struct collective_side from = { count, sources, source_offsets, false };
	const struct collective_side to = { count, targets, target_offsets, false };
	API_CALL();

	return run(&(struct collective){ CL_COMMAND_SCAN_BUFFER, queues, from, to, size, type,
					 wait_count, wait_list, events });
}
