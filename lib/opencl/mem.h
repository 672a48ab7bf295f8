/* SPDX-License-Identifier: MIT */
/* Buffers and images, and the commands on them. */
#ifndef SNUCL_OPENCL_MEM_H
#define SNUCL_OPENCL_MEM_H

#include "opencl/queue.h"

#define KERNEL_ACCESS_FLAGS (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)
#define HOST_ACCESS_FLAGS (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
#define HOST_POINTER_FLAGS (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

struct _cl_mem {
	struct handle handle;
	cl_context context;
	cl_mem_flags flags;
	bool has_properties;
	struct msg_memory definition;
	struct list destructors, mappings;

	/* A view has a parent, and its bytes are @box of its root. A root is its own. */
	cl_mem parent, root;
	struct box box;
	/* Where maps find those bytes, from the root's mirror. */
	struct box host_box;
	/* The pitches that the application gave for an image, or the tight ones. */
	size_t row_pitch, slice_pitch;

	/* Roots only. The mirror is the application's pointer, or appears at the first map. */
	struct memory memory;
	char *mirror;
};

static inline bool mem_is_image(cl_mem mem)
{
	return mem->definition.type != CL_MEM_OBJECT_BUFFER;
}

/* mem.c */

/* For a view, adds to @flags what it inherits from @parent. */
cl_int mem_check_flags(cl_mem_flags *flags, const void *host_ptr, cl_mem parent);
cl_int mem_check_properties(const cl_mem_properties *properties);
cl_int mem_check_size(cl_context context, size_t size, cl_int error);
/* @definition lacks only the ids. @box is relative to the parent, if there is one. */
cl_mem mem_create(cl_context context, cl_mem_flags flags, const struct msg_memory *definition,
		  const struct box *box, cl_mem parent);
/* Gives a new root its first contents, which lie in @host_box at @host_ptr. */
cl_int mem_seed(cl_mem mem, void *host_ptr, const struct box *host_box);

/* Whether the queue's device can use @mem, which must be an image if @image and else not. */
cl_int mem_check_use(cl_command_queue queue, cl_mem mem, bool image);
cl_int mem_check_host_access(cl_mem mem, bool reads, bool writes);

/* buffer.c */
cl_int buffer_create(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
		     cl_mem *buffer);
/* The range as a box of the root, if it lies within the buffer. */
cl_int buffer_range(cl_mem buffer, size_t offset, size_t size, struct box *box);

/* image.c: the pixels as a box of the root, if they lie within the image. */
cl_int image_region(cl_mem image, const size_t *origin, const size_t *region, struct box *box);
/* The same pixels in memory laid out like @layout. */
struct box image_region_in(cl_mem image, const struct box *layout, const size_t *origin,
			   const size_t *region);
/* @shape with the application's pitches, in which 0 means tight. */
cl_int image_host_layout(cl_mem_object_type type, const struct box *shape, size_t row_pitch,
			 size_t slice_pitch, cl_int error, struct box *layout);
cl_int image_check_device(cl_device_id device, const struct msg_memory *image);

/* image_format.c */
/* 0 if there is no such format. */
size_t format_pixel_size(const cl_image_format *format);
bool device_has_format(cl_device_id device, cl_mem_object_type type, cl_mem_flags flags,
		       const cl_image_format *format);

/* map.c */
cl_uint mem_map_count(cl_mem mem);
void mem_forget_mappings(cl_mem mem);

/* sharing.c */
/* Before the event's command is submitted. */
void sharing_lend(cl_event event);
/* After each wait of the application's. Drops the lock. */
cl_int sharing_collect(void);

/* transfer.c: the commands, once their arguments are checked. Boxes are of the roots. */

struct copy_end {
	cl_mem mem;
	struct box box;
	/* All but the id, which is filled in. */
	struct task_place place;
};

cl_int enqueue_move(const struct enqueue *call, enum task_op op, cl_mem mem, const struct box *box,
		    const struct host_side *host);
cl_int enqueue_copy(const struct enqueue *call, const struct copy_end *from,
		    const struct copy_end *to, const size_t region[3]);
cl_int enqueue_fill(const struct enqueue *call, const struct copy_end *to, const size_t region[3],
		    const void *pattern, size_t pattern_size);

/* buffer_commands.c: checks only the ranges. */
cl_int enqueue_copy_range(const struct enqueue *call, cl_mem source, size_t source_offset,
			  cl_mem target, size_t target_offset, size_t size);

#endif
