/* SPDX-License-Identifier: MIT */
/*
 * An operation says what to do. It never changes, holds every object that it
 * names, and knows no worker and no event, so it can be submitted any number of times.
 */
#ifndef SNUCL_RUNTIME_GRAPH_OPERATION_H
#define SNUCL_RUNTIME_GRAPH_OPERATION_H

#include "program/analysis/analysis.h"
#include "program/kernels.h"
#include "runtime/memory/memory.h"

enum operation_type {
	OPERATION_MARKER,
	OPERATION_READ,
	OPERATION_WRITE,
	OPERATION_COPY,
	OPERATION_FILL,
	OPERATION_LAUNCH,
	OPERATION_MAP,
	OPERATION_UNMAP,
	OPERATION_MIGRATE,
};

/* The program's memory that a read fills or a write empties. */
struct host_side {
	char *base;
	struct box box;
};

/* A part of a buffer or an image: as a box of its root, and as the OpenCL call gave it. */
struct place {
	struct memory *memory;
	struct box box;
	size_t origin[3];
	size_t row_pitch, slice_pitch;
};

/* When a copy of one range may go from its holder straight into the target. */
enum passage {
	PASS_NEVER,
	/* Bytes that are wanted again get a replica, which others can copy from. */
	PASS_FIRST_TIME,
	PASS_ALWAYS,
};

struct copy {
	struct place from, to;
	size_t region[3];
	enum passage passage;
};

struct fill {
	struct place to;
	size_t region[3];
	/* For an image, the colour. */
	char pattern[sizeof(cl_long16)];
	size_t pattern_size;
};

struct sampler {
	struct object *object;
	bool normalized;
	cl_addressing_mode addressing;
	cl_filter_mode filter;
};

struct argument {
	enum argument_kind kind;
	/* Of a value, or of local memory. */
	size_t size;
	union {
		const void *value;
		/* NULL for a null pointer. */
		struct memory *memory;
		struct sampler *sampler;
	};
	/* If set, the kernel is given this address. It points into @memory, unless that is NULL. */
	const char *pointer;
};

/* Allocations that a kernel may read and write anywhere, whatever its analysis says. */
struct reach_list {
	struct memory *const *items;
	size_t count;
	/* An inner pointer leads into no allocation, so the analysis does not hold. */
	bool is_astray;
};

static inline bool argument_is_memory(const struct argument *argument)
{
	return (argument->kind == ARGUMENT_BUFFER || argument->kind == ARGUMENT_IMAGE) &&
	       argument->memory;
}

/* How far into its memory it points. */
static inline uint64_t argument_offset(const struct argument *argument)
{
	const struct memory *memory = argument->memory;

	return argument->pointer ? argument->pointer - memory->root->address - memory->box.offset :
				   0;
}

/* Whether a local size is given, and does not divide the global size. */
static inline bool geometry_is_uneven(const struct launch_geometry *geometry)
{
	for (unsigned int i = 0; i < geometry->dimensions; i++)
		if (geometry->local[i] && geometry->global[i] % geometry->local[i])
			return true;
	return false;
}

/* For a launch whose local size is given, and divides the global size. */
static inline uint64_t geometry_groups(const struct launch_geometry *geometry,
				       unsigned int dimension)
{
	return geometry->global[dimension] / geometry->local[dimension];
}

/* One kernel of a build, which must outlive it. */
struct kernel {
	struct build *build;
	const struct kernel_info *info;
	const struct kernel_analysis *analysis;
	struct footprint_memo *memo;
};

struct launch {
	struct build *build;
	const struct kernel_info *info;
	struct launch_geometry geometry;
	/* The kernel's own, and then one for each of its inner pointers (program/analysis/analysis.h). */
	const struct argument *arguments;
	/* NULL unless the device is joined. The build keeps it. */
	struct kernel_history *history;
	struct reach_list reached;
	size_t inner_count;
	/* Its accesses are whole buffers, as if it were not analysed; see plan/rough.h. */
	bool is_rough;
};

static inline size_t launch_argument_count(const struct launch *launch)
{
	return launch->info->limits.argument_count + launch->inner_count;
}

struct operation {
	unsigned int references;
	enum operation_type type;
	/* With all that follows it. */
	size_t size;
	/* For logs and traces. */
	const char *name;
	/* A read, a write, a fill, a map or an unmap has one. A copy has its source, then its target. */
	struct access *accesses;
	size_t access_count;
	struct object **objects;
	size_t object_count;
	union {
		struct host_side host;
		struct copy copy;
		struct fill fill;
		struct launch launch;
	};
};

/* Boxes are of the roots of the memories given, and names must outlive the operation. */

/* Does nothing, but holds @memories. */
const struct operation *operation_marker(const char *name, struct memory *const *memories,
					 size_t count);
/* @type is OPERATION_READ or OPERATION_WRITE. */
const struct operation *operation_move(enum operation_type type, struct memory *memory,
				       const struct box *box, const struct host_side *host);
const struct operation *operation_copy(const char *name, const struct copy *copy);
const struct operation *operation_fill(const struct fill *fill);
/*
 * @type is OPERATION_MAP or OPERATION_UNMAP, and @mode is what the program may
 * do between the two. The host's copy must be pinned, and the unmap's end unpins it.
 */
const struct operation *operation_mapping(enum operation_type type, struct memory *memory,
					  const struct box *box, unsigned int mode);
/* Unless @keeps_contents, they become undefined. */
const struct operation *operation_migrate(struct memory *const *memories, size_t count,
					  bool keeps_contents);
/* launch.c: copies the arguments' values, and works out which bytes the launch touches. */
const struct operation *operation_launch(struct kernel *kernel,
					 const struct launch_geometry *geometry,
					 const struct argument *arguments,
					 struct reach_list reached);
/* The same as a launch that is rough, but with exact accesses. */
const struct operation *launch_refine(const struct launch *rough);

/* Drops the lock if the driver must be asked whether it takes the launch's groups in parts. */
void launch_try_parts(const struct launch *launch);
/* For a launch with a history and no obstacle: lists what the groups in @geometry touch. */
void launch_list_accesses(const struct launch *launch, const struct launch_geometry *geometry,
			  struct access_list *accesses);

const struct operation *operation_get(const struct operation *operation);
void operation_put(const struct operation *shared);

/* For those that make operations. *@extra, if asked for, has @extra_size bytes. */
struct operation *operation_create(enum operation_type type, const char *name, size_t max_accesses,
				   size_t max_objects, size_t extra_size, void **extra);
void operation_hold(struct operation *operation, struct object *object);
void operation_access(struct operation *operation, struct memory *memory, unsigned int mode,
		      const struct box *box);

#endif
