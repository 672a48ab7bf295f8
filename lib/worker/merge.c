// SPDX-License-Identifier: MIT
#include "worker/merge.h"

static bool is_aligned_range(const struct box *range, const struct memory *memory, uint64_t width)
{
	return !memory_is_image(memory) && !memory->parent &&
	       box_fits(range, memory->definition.size) && box_is_range(range) &&
	       range->offset % width == 0 && box_size(range) % width == 0;
}

cl_int merge_prepare(struct merge *merge, const struct task_merge *parameters,
		     struct memory *memory, const struct box *range, struct object_list *held)
{
	struct merger merger = { min_u64(parameters->combination, UINT8_MAX),
				 min_u64(parameters->width, UINT8_MAX) };
	struct box twin_range = box_of_range(parameters->twin_offset, box_size(range));
	struct memory *twin;
	cl_int error = memory_reserve(parameters->twin, held, &twin);

	if (error)
		return error;
	if (!merger_is_valid(merger) || twin == memory ||
	    !is_aligned_range(range, memory, merger.width) ||
	    !is_aligned_range(&twin_range, twin, merger.width))
		return CL_INVALID_VALUE;
	*merge = (struct merge){ merger, memory, twin, *range, .twin_range = twin_range };
	return CL_SUCCESS;
}

static void finish(struct merge *merge, cl_int status)
{
	staging_put(&merge->ours);
	staging_put(&merge->before);
	merge->done(merge, status);
}

static void submit(struct lane *lane, struct submission *submission,
		   void (*done)(struct submission *submission), cl_int status)
{
	submission->done = done;
	submission->awaited = true;
	submission->status = status;
	lane_submit(lane, submission);
}

static void wrote_ours(struct submission *submission)
{
	finish(container_of(submission, struct merge, write_ours), submission->status);
}

static void read_both(struct submission *submission)
{
	struct merge *merge = container_of(submission, struct merge, read_ours);
	cl_int status = status_worse(merge->read_twin.status, submission->status);

	if (status) {
		finish(merge, status);
		return;
	}
	combine(merge->merger, merge->ours.bytes, merge->theirs, merge->before.bytes,
		box_size(&merge->range));
	submit(merge->lane, &merge->write_ours, wrote_ours,
	       memory_enqueue_access(merge->memory, &merge->range, merge->ours.bytes, true,
				     merge->lane->handle, &merge->write_ours.event));
}

static void read_twin(struct submission *submission)
{
}

void merge_start(struct merge *merge, const void *theirs,
		 void (*done)(struct merge *merge, cl_int status))
{
	size_t size = box_size(&merge->range);
	struct lane *lane;

	merge->theirs = theirs;
	merge->done = done;
	if (merge->memory->storage) {
		combine(merge->merger, merge->memory->storage + merge->range.offset, theirs,
			merge->twin->storage + merge->twin_range.offset, size);
		done(merge, CL_SUCCESS);
		return;
	}
	lane = merge->lane = queue_pick_lane(queue_for_transfers());
	if (!lane->handle || !staging_get(&merge->ours, size) ||
	    !staging_get(&merge->before, size)) {
		finish(merge, unstarted(CL_OUT_OF_RESOURCES));
		return;
	}
	submit(lane, &merge->read_twin, read_twin,
	       memory_enqueue_access(merge->twin, &merge->twin_range, merge->before.bytes, false,
				     lane->handle, &merge->read_twin.event));
	submit(lane, &merge->read_ours, read_both,
	       memory_enqueue_access(merge->memory, &merge->range, merge->ours.bytes, false,
				     lane->handle, &merge->read_ours.event));
}
