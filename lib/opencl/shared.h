/* SPDX-License-Identifier: MIT */
/* Shared virtual memory and cl_intel_unified_shared_memory, which are two faces of one thing. */
#ifndef SNUCL_OPENCL_SHARED_H
#define SNUCL_OPENCL_SHARED_H

#include "opencl/mem.h"
#include "runtime/shared/allocation.h"

/* The program has one reference, until it frees it. */
struct shared_memory {
	struct object object;
	struct allocation allocation;
	/* Both are held. The device may be NULL. */
	cl_context context;
	cl_device_id device;
	struct list in_context;
	/* CL_MEM_TYPE_UNKNOWN_INTEL for SVM. */
	cl_unified_shared_memory_type_intel type;
	cl_mem_alloc_flags_intel flags;
	struct mappings mappings;
	/* How many buffers lie over it. */
	unsigned int buffer_count;
	/* The id of the last list of reached allocations that it was put on. */
	uint64_t listed_in;
};

static inline struct shared_memory *shared_of(struct allocation *allocation)
{
	return container_of(allocation, struct shared_memory, allocation);
}

/* The live allocation of @context that @pointer points into or just beyond, or NULL. */
struct shared_memory *shared_find(cl_context context, const void *pointer);
/* Refuses a pointer that no allocation of @context begins at. NULL is no error. */
cl_int shared_check_start(cl_context context, const void *pointer);
cl_int shared_free(cl_context context, void *pointer);
bool context_has_shared_memory(cl_context context);
cl_int device_check_shared_memory(cl_device_id device);

/*
 * host_side.c: finds the allocation that must stand in for @host, and the box there. Its memory
 * is NULL if @host is the program's own memory, which a mapped range is too.
 */
cl_int host_side_resolve(const struct host_side *host, struct place *place);

#endif
