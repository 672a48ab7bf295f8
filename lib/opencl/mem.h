/* SPDX-License-Identifier: MIT */
/* Buffers and images, and the commands on them. */
#ifndef SNUCL_OPENCL_MEM_H
#define SNUCL_OPENCL_MEM_H

#include "base/table.h"
#include "opencl/queue.h"

#define KERNEL_ACCESS_FLAGS (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)
#define HOST_ACCESS_FLAGS (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
#define HOST_POINTER_FLAGS (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)
/* AMD's CL_MEM_USE_PERSISTENT_MEM_AMD, a hint which its samples give to any driver. */
#define IGNORED_FLAGS (1 << 6)
#define KNOWN_FLAGS                                                                    \
	((cl_mem_flags)(KERNEL_ACCESS_FLAGS | HOST_ACCESS_FLAGS | HOST_POINTER_FLAGS | \
			IGNORED_FLAGS))
#define MIGRATION_FLAGS (CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)

struct mappings {
	/* The oldest of the maps that share one pointer. */
	struct table by_pointer;
	cl_uint count;
};

struct _cl_mem {
	struct handle handle;
	cl_context context;
	cl_mem_flags flags;
	bool has_properties;
	/* For a buffer that is no view: a read command has named it, or a view of it. */
	bool was_read;
	struct list destructors;
	struct mappings mappings;

	/* A view's parent, which @memory holds. A buffer over an allocation is a view without one. */
	cl_mem parent;
	struct memory memory;
	/* Where maps find its bytes, from the start of the host's copy of its root. */
	struct box host_box;
	/* The pitches that the application gave for an image, or the tight ones. */
	size_t row_pitch, slice_pitch;
	/* The fine-grained allocation that an image's CL_MEM_USE_HOST_PTR memory lies in. */
	struct allocation *pinned;
};

static inline bool mem_is_image(cl_mem mem)
{
	return memory_is_image(&mem->memory);
}

static inline cl_mem_flags mem_kernel_access(cl_mem_flags flags)
{
	return flags & KERNEL_ACCESS_FLAGS ?: CL_MEM_READ_WRITE;
}

/* What a call that creates memory reads itself. */
static inline const void *copied_from(cl_mem_flags flags, const void *host_ptr)
{
	return flags & CL_MEM_COPY_HOST_PTR ? host_ptr : NULL;
}

/* mem.c */

/* For a view, adds to @flags what it inherits from @parent. */
cl_int mem_check_flags(cl_mem_flags *flags, const void *host_ptr, cl_mem parent);
cl_int mem_check_properties(const cl_mem_properties *properties);
cl_int mem_check_size(cl_context context, size_t size, cl_int error);
/* @layout lacks only the flags. @box is relative to the parent, if there is one. */
cl_mem mem_create(cl_context context, cl_mem_flags flags, const struct memory_layout *layout,
		  const struct box *box, cl_mem parent);
cl_mem mem_create_over(cl_context context, cl_mem_flags flags, const struct memory_layout *layout,
		       const struct box *box, struct memory *allocation);
/* Gives a new root its first contents, which lie in @host_box at @host_ptr. Drops the lock. */
cl_int mem_fill(cl_mem mem, void *host_ptr, const struct box *host_box);

/* The runtime's side of each, in an array for the caller to free. */
struct memory **memories_of(const cl_mem *mems, size_t count);

/* Whether the queue's device can use @mem, which must be an image if @image and else not. */
cl_int mem_check_use(cl_command_queue queue, cl_mem mem, bool image);
cl_int mem_check_host_access(cl_mem mem, bool reads, bool writes);

/* buffer.c: the range as a box of the root, if it lies within the buffer. */
cl_int buffer_range(cl_mem buffer, size_t offset, size_t size, struct box *box);
cl_int buffer_place(cl_mem buffer, size_t offset, size_t size, struct place *place);

/* image.c: the pixels as a box of the root, if they lie within the image. */
cl_int image_region(cl_mem image, const size_t *origin, const size_t *region, struct box *box);
/* The same pixels in memory laid out like @layout. */
struct box image_region_in(cl_mem image, const struct box *layout, const size_t *origin,
			   const size_t *region);
/* @shape with the application's pitches, in which 0 means tight. */
cl_int image_host_layout(cl_mem_object_type type, const struct box *shape, size_t row_pitch,
			 size_t slice_pitch, cl_int error, struct box *layout);
cl_int image_check_device(cl_device_id device, const struct memory_layout *image);

/* image_format.c */
/* 0 if there is no such format. */
size_t format_pixel_size(const cl_image_format *format);
bool device_has_format(cl_device_id device, cl_mem_object_type type, cl_mem_flags flags,
		       const cl_image_format *format);

/* map.c */
/* The program's pointer is @host_offset into the host's copy of the root. */
cl_int mappings_map(struct mappings *mappings, const struct enqueue *call, struct memory *memory,
		    cl_map_flags flags, const struct box *box, uint64_t host_offset,
		    void **pointer);
cl_int mappings_unmap(struct mappings *mappings, const struct enqueue *call, struct memory *memory,
		      const void *pointer);
void mappings_forget(struct mappings *mappings, struct memory *memory);

/* host_side.c: @type is OPERATION_READ or OPERATION_WRITE, and @host may lie in an allocation. */
cl_int enqueue_move(const struct enqueue *call, enum operation_type type, const struct place *place,
		    const size_t region[3], const struct host_side *host);

/* buffer_commands.c: checks only that the two places do not overlap. */
cl_int enqueue_copy(const struct enqueue *call, const struct place *from, const struct place *to,
		    const size_t region[3]);

#endif
