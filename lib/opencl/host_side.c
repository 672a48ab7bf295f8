// SPDX-License-Identifier: MIT
/*
 * Reads and writes. If the program's side of one is shared memory, other commands may have its
 * newest bytes or want them next, so it becomes a copy on the device, which the directory follows.
 */
#include "opencl/shared.h"
#include "runtime/plan/planner.h"

cl_int host_side_resolve(const struct host_side *host, struct place *place)
{
	const char *first = host->base + host->box.offset;
	struct allocation *allocation = allocation_at(first);
	struct box box = host->box;

	*place = (struct place){};
	if (!allocation)
		return CL_SUCCESS;
	box.offset = first - allocation->memory.address;
	if (!box_fits(&box, memory_size(&allocation->memory)))
		return refuse(CL_INVALID_VALUE, "the bytes reach beyond the shared memory at %p",
			      first);
	if (!allocation_is_mapped(allocation, &box))
		*place = (struct place){ &allocation->memory, box, .origin = { box.offset } };
	return CL_SUCCESS;
}

static struct place as_range(struct memory *memory, const struct box *box)
{
	return (struct place){ memory, box_span(box),
			       .origin = { box->offset - memory->box.offset } };
}

/* @memory is a root. */
static struct place as_rectangle(struct memory *memory, struct box box)
{
	return (struct place){ memory,
			       box,
			       { box.offset % box.row_pitch, box.offset / box.row_pitch },
			       box.row_pitch,
			       box.slice_pitch };
}

/* Between @place and its bytes packed tightly in @scratch. */
static const struct operation *copy_packed(struct memory *scratch, bool packs, struct place place,
					   const size_t region[3])
{
	const struct box *box = &place.box;
	struct place packed = as_range(scratch, &scratch->box);
	struct copy copy = { .region = { region[0], region[1], region[2] } };

	if (!memory_is_image(place.memory) && box_is_range(box)) {
		place = as_range(place.memory, box);
		copy = (struct copy){ .region = { box_size(box), 1, 1 } };
	} else if (!memory_is_image(place.memory)) {
		packed = as_rectangle(scratch, (struct box){ 0, box->width, box->rows, box->slices,
							     box->width, box->width * box->rows });
	}
	copy.from = packs ? place : packed;
	copy.to = packs ? packed : place;
	return operation_copy("copy", &copy);
}

/* No one call of a driver's copies between an image and rows with gaps. */
static cl_int copy_through_scratch(const struct enqueue *call, bool reads,
				   const struct place *place, const size_t region[3],
				   const struct place *shared)
{
	const struct box *box = &shared->box;
	struct memory *scratch = memory_create_scratch(runtime_planner(), box_size(box));
	const struct operation *own = copy_packed(scratch, reads, *place, region);
	const struct operation *other =
		copy_packed(scratch, !reads, as_rectangle(shared->memory, *box),
			    (size_t[]){ box->width, box->rows, box->slices });

	object_put(scratch->object);
	return enqueue_pair(call, reads ? own : other, reads ? other : own);
}

static bool is_same_bytes(const struct place *a, const struct place *b)
{
	struct box first = box_tight(&a->box), second = box_tight(&b->box);

	return a->memory->root == b->memory->root && first.offset == second.offset &&
	       box_end(&first) == box_end(&second) && first.width == second.width &&
	       first.rows == second.rows;
}

cl_int enqueue_move(const struct enqueue *call, enum operation_type type, const struct place *place,
		    const size_t region[3], const struct host_side *host)
{
	bool reads = type == OPERATION_READ;
	struct place shared, range;
	cl_int error = host_side_resolve(host, &shared);

	if (error)
		return error;
	/* A CL_MEM_USE_HOST_PTR buffer may be read into its own memory, or written from it. */
	if (shared.memory && is_same_bytes(place, &shared)) {
		if (allocation_of(shared.memory)->kind != ALLOCATION_COARSE)
			return enqueue(call, operation_marker("marker", &place->memory, 1));
		shared.memory = NULL;
	}
	if (!shared.memory)
		return enqueue(call, operation_move(type, place->memory, &place->box, host));
	if (memory_is_image(place->memory) || !box_is_range(&place->box) ||
	    !box_is_range(&shared.box))
		return copy_through_scratch(call, reads, place, region, &shared);
	range = as_range(place->memory, &place->box);
	shared = as_range(shared.memory, &shared.box);
	return enqueue_copy(call, reads ? &range : &shared, reads ? &shared : &range,
			    (size_t[]){ range.box.width, 1, 1 });
}
