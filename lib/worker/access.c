// SPDX-License-Identifier: MIT
/* Has the driver read, write and copy boxes of memory. */
#include "worker/memory.h"

#define ORIGIN(box) \
	((size_t[]){ (box)->offset % (box)->row_pitch, (box)->offset / (box)->row_pitch, 0 })
#define REGION(box) ((size_t[]){ (box)->width, (box)->rows, (box)->slices })
/* Even for one slice, NVIDIA's driver refuses a slice pitch beyond the buffer's size. */
#define PITCHES(box) (box)->row_pitch, (box)->slices > 1 ? (box)->slice_pitch : 0

static cl_int access_image(const struct memory *image, const struct box *box, void *bytes,
			   bool write, cl_command_queue queue, cl_event *event)
{
	const struct msg_memory *layout = &image->definition;
	size_t in_slice = box->offset % layout->slice_pitch;
	size_t origin[3] = { in_slice % layout->row_pitch / layout->pixel_size,
			     in_slice / layout->row_pitch, box->offset / layout->slice_pitch };
	size_t region[3] = { box->width / layout->pixel_size, box->rows, box->slices };

	if (write)
		return cl->clEnqueueWriteImage(queue, image->handle, CL_FALSE, origin, region, 0, 0,
					       bytes, 0, NULL, event);
	return cl->clEnqueueReadImage(queue, image->handle, CL_FALSE, origin, region, 0, 0, bytes,
				      0, NULL, event);
}

/* NVIDIA's driver refuses a rectangle unless the buffer has room for the gap after its last row. */
static bool lacks_room(const struct memory *buffer, const struct box *box)
{
	uint64_t pitch = box->slices > 1 ? box->slice_pitch : box->row_pitch;
	uint64_t count = box->slices > 1 ? box->slices : box->rows;

	return (buffer->definition.size - box->offset) / count < pitch;
}

/* With @split, the last row is a part of its own, and so is the rest of its slice. */
static struct box next_part(const struct box *box, uint64_t done, bool split)
{
	uint64_t left = box_size(box) - done;

	return box_part(box, done, split && left > box->width ? left - box->width : left);
}

static cl_int access_buffer(cl_mem buffer, const struct box *box, void *bytes, bool write,
			    cl_command_queue queue, cl_event *event)
{
	static const size_t zero[3];

	if (box_is_range(box) && write)
		return cl->clEnqueueWriteBuffer(queue, buffer, CL_FALSE, box->offset, box_size(box),
						bytes, 0, NULL, event);
	if (box_is_range(box))
		return cl->clEnqueueReadBuffer(queue, buffer, CL_FALSE, box->offset, box_size(box),
					       bytes, 0, NULL, event);
	if (!box->row_pitch)
		return CL_INVALID_VALUE;
	if (write)
		return cl->clEnqueueWriteBufferRect(queue, buffer, CL_FALSE, ORIGIN(box), zero,
						    REGION(box), PITCHES(box), 0, 0, bytes, 0, NULL,
						    event);
	return cl->clEnqueueReadBufferRect(queue, buffer, CL_FALSE, ORIGIN(box), zero, REGION(box),
					   PITCHES(box), 0, 0, bytes, 0, NULL, event);
}

/* No event stands for the parts before a refused one, and their memory is about to be freed. */
static cl_int abandon(cl_command_queue queue, uint64_t done, cl_int error)
{
	if (!done)
		return unstarted(error);
	cl->clFinish(queue);
	return error;
}

cl_int memory_enqueue_access(struct memory *memory, const struct box *box, void *bytes, bool write,
			     cl_command_queue queue, cl_event *event)
{
	bool split = !box_is_range(box) && lacks_room(memory, box);

	if (memory_is_image(memory))
		return unstarted(access_image(memory, box, bytes, write, queue, event));
	memory->untouched = false;
	for (uint64_t done = 0, end; done < box_size(box); done = end) {
		struct box part = next_part(box, done, split);
		cl_int error;

		end = done + box_size(&part);
		error = access_buffer(memory->handle, &part, (char *)bytes + done, write, queue,
				      end == box_size(box) ? event : NULL);
		if (error)
			return abandon(queue, done, error);
	}
	return CL_SUCCESS;
}

static struct box next_to_copy(const struct box *box, uint64_t done, bool by_rows)
{
	return by_rows ? box_part(box, done, box->width) : next_part(box, done, true);
}

/* Either way the last part is a single row. */
static cl_int copy_in_parts(cl_mem from, const struct box *from_box, cl_mem to,
			    const struct box *to_box, bool by_rows, cl_command_queue queue,
			    cl_event *event)
{
	for (uint64_t done = 0, end; done < box_size(from_box); done = end) {
		struct box source = next_to_copy(from_box, done, by_rows);
		struct box target = next_to_copy(to_box, done, by_rows);
		cl_int error;

		end = done + box_size(&source);
		if (box_size(&source) == source.width)
			error = cl->clEnqueueCopyBuffer(queue, from, to, source.offset,
							target.offset, source.width, 0, NULL,
							end == box_size(from_box) ? event : NULL);
		else
			error = cl->clEnqueueCopyBufferRect(
				queue, from, to, ORIGIN(&source), ORIGIN(&target), REGION(&source),
				PITCHES(&source), PITCHES(&target), 0, NULL, NULL);
		if (error)
			return abandon(queue, done, error);
	}
	return CL_SUCCESS;
}

static struct box box_at(const struct task_place *place, const size_t region[3])
{
	return (struct box){
		.offset = place->origin[0] + place->origin[1] * place->row_pitch +
			  place->origin[2] * place->slice_pitch,
		.width = region[0],
		.rows = region[1],
		.slices = region[2],
		.row_pitch = place->row_pitch,
		.slice_pitch = place->slice_pitch,
	};
}

cl_int memory_enqueue_copy(const struct memory *from, const struct memory *to,
			   const struct task_copy *copy, cl_command_queue queue, cl_event *event)
{
	struct box source = box_at(&copy->from, copy->region);
	struct box target = box_at(&copy->to, copy->region);
	cl_int error;

	if (!source.row_pitch)
		return unstarted(cl->clEnqueueCopyBuffer(queue, from->handle, to->handle,
							 source.offset, target.offset, source.width,
							 0, NULL, event));
	if (!target.row_pitch || !box_fits(&source, from->definition.size) ||
	    !box_fits(&target, to->definition.size))
		return CL_INVALID_VALUE;
	error = cl->clEnqueueCopyBufferRect(queue, from->handle, to->handle, copy->from.origin,
					    copy->to.origin, copy->region, source.row_pitch,
					    source.slice_pitch, target.row_pitch,
					    target.slice_pitch, 0, NULL, event);
	/* The library has checked it, but NVIDIA's driver may lack room, and PoCL may see an overlap. */
	if (error == CL_INVALID_VALUE || error == CL_MEM_COPY_OVERLAP)
		return copy_in_parts(from->handle, &source, to->handle, &target, from == to, queue,
				     event);
	return unstarted(error);
}
