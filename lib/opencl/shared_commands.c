// SPDX-License-Identifier: MIT
/* Checks the arguments of the commands on shared memory. Any pointer may be copied or filled. */
#include <string.h>

#include "opencl/shared.h"
#include "runtime/plan/planner.h"

static cl_int check(const struct enqueue *call)
{
	return enqueue_check(call) ?: device_check_shared_memory(call->queue->device);
}

static cl_int enqueue_nothing(const struct enqueue *call)
{
	return enqueue(call, operation_marker("marker", NULL, 0));
}

static struct host_side range_at(const void *pointer, size_t size)
{
	return (struct host_side){ (char *)pointer, box_of_range(0, size) };
}

/* For a command that ends in the program's own memory: @first makes the bytes in @scratch. */
static cl_int read_back(const struct enqueue *call, struct memory *scratch,
			const struct operation *first, const struct host_side *target)
{
	const struct operation *read =
		operation_move(OPERATION_READ, scratch, &scratch->box, target);

	object_put(scratch->object);
	return enqueue_pair(call, first, read);
}

static cl_int copy(const struct enqueue *call, void *target, const void *source, size_t size)
{
	const struct host_side target_side = range_at(target, size),
			       source_side = range_at(source, size);
	cl_int error = check(call);
	struct memory *scratch;
	struct place to, from;

	if (error || !size)
		return error ?: enqueue_nothing(call);
	if (!target || !source)
		return refuse(CL_INVALID_VALUE, "a pointer is NULL");
	if ((uintptr_t)target - (uintptr_t)source < size ||
	    (uintptr_t)source - (uintptr_t)target < size)
		return refuse(CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
	error = host_side_resolve(&target_side, &to) ?: host_side_resolve(&source_side, &from);
	if (error)
		return error;
	if (to.memory)
		return enqueue_move(call, OPERATION_WRITE, &to, (size_t[]){ size, 1, 1 },
				    &source_side);
	if (from.memory)
		return enqueue_move(call, OPERATION_READ, &from, (size_t[]){ size, 1, 1 },
				    &target_side);
	scratch = memory_create_scratch(runtime_planner(), size);
	return read_back(call, scratch,
			 operation_move(OPERATION_WRITE, scratch, &scratch->box, &source_side),
			 &target_side);
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void *target,
			  const void *source, size_t size, cl_uint wait_count,
			  const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = { queue,   wait_count, wait_list, event, CL_COMMAND_SVM_MEMCPY,
				      blocking };
	API_CALL(wait_list, event);

	return copy(&call, target, source, size);
}

cl_int clEnqueueMemcpyINTEL(cl_command_queue queue, cl_bool blocking, void *target,
			    const void *source, size_t size, cl_uint wait_count,
			    const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = {
		queue, wait_count, wait_list, event, CL_COMMAND_MEMCPY_INTEL, blocking
	};
	API_CALL(wait_list, event);

	return copy(&call, target, source, size);
}

static cl_int fill(const struct enqueue *call, void *target, const void *pattern,
		   size_t pattern_size, size_t size)
{
	struct fill fill = { .region = { size, 1, 1 }, .pattern_size = pattern_size };
	const struct host_side side = range_at(target, size);
	cl_int error = check(call);

	if (error)
		return error;
	if (!pattern || !pattern_size || pattern_size > sizeof(cl_long16) ||
	    (pattern_size & (pattern_size - 1)) || ((uintptr_t)target | size) % pattern_size)
		return refuse(
			CL_INVALID_VALUE,
			"the pattern's size must be a power of two up to 128 that divides the address and the size");
	if (!size)
		return enqueue_nothing(call);
	error = target ? host_side_resolve(&side, &fill.to) :
			 refuse(CL_INVALID_VALUE, "the pointer is NULL");
	if (error)
		return error;
	memcpy(fill.pattern, pattern, pattern_size);
	if (fill.to.memory)
		return enqueue(call, operation_fill(&fill));
	fill.to = (struct place){ memory_create_scratch(runtime_planner(), size), .box = side.box };
	return read_back(call, fill.to.memory, operation_fill(&fill), &side);
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void *pointer, const void *pattern,
			   size_t pattern_size, size_t size, cl_uint wait_count,
			   const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = { queue, wait_count, wait_list, event, CL_COMMAND_SVM_MEMFILL,
				      false };
	API_CALL(pattern, wait_list, event);

	return fill(&call, pointer, pattern, pattern_size, size);
}

cl_int clEnqueueMemFillINTEL(cl_command_queue queue, void *pointer, const void *pattern,
			     size_t pattern_size, size_t size, cl_uint wait_count,
			     const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = { queue, wait_count, wait_list, event, CL_COMMAND_MEMFILL_INTEL,
				      false };
	API_CALL(pattern, wait_list, event);

	return fill(&call, pointer, pattern, pattern_size, size);
}

cl_int clEnqueueMemsetINTEL(cl_command_queue queue, void *pointer, cl_int value, size_t size,
			    cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = { queue, wait_count, wait_list, event, CL_COMMAND_MEMFILL_INTEL,
				      false };
	API_CALL(wait_list, event);

	return fill(&call, pointer, &(cl_uchar){ value }, 1, size);
}

/* A size of 0 stands for all of the allocation. */
static cl_int find_range(cl_context context, const void *pointer, size_t size, struct place *place)
{
	struct shared_memory *shared = shared_find(context, pointer);
	struct memory *memory;

	if (!shared)
		return refuse(CL_INVALID_VALUE, "%p is in no live allocation of the context",
			      pointer);
	memory = &shared->allocation.memory;
	*place = (struct place){
		memory,
		.box = size ? box_of_range((char *)pointer - memory->address, size) : memory->box
	};
	if (!box_fits(&place->box, memory_size(memory)))
		return refuse(CL_INVALID_VALUE, "%zu bytes at %p reach beyond their allocation",
			      size, pointer);
	return CL_SUCCESS;
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void *pointer,
		       size_t size, cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = { queue, wait_count,	 wait_list,
				      event, CL_COMMAND_SVM_MAP, blocking };
	struct allocation *allocation;
	struct place place;
	cl_int error;
	API_CALL(wait_list, event);

	error = check(&call) ?: find_range(queue->context, pointer, size, &place);
	if (error)
		return error;
	allocation = allocation_of(place.memory);
	if (!size || allocation->kind == ALLOCATION_DEVICE)
		return refuse(CL_INVALID_VALUE, "the range is empty, or is a device's own memory");
	return mappings_map(&shared_of(allocation)->mappings, &call, place.memory, flags,
			    &place.box, place.box.offset, &pointer);
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void *pointer, cl_uint wait_count,
			 const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = { queue, wait_count,	   wait_list,
				      event, CL_COMMAND_SVM_UNMAP, false };
	struct shared_memory *shared;
	struct place place;
	cl_int error;
	API_CALL(wait_list, event);

	error = check(&call) ?: find_range(queue->context, pointer, 0, &place);
	if (error)
		return error;
	shared = shared_of(allocation_of(place.memory));
	if (memory_is_fine_grained(place.memory) && !shared->mappings.count)
		return enqueue_nothing(&call);
	return mappings_unmap(&shared->mappings, &call, place.memory, pointer);
}

static cl_int check_migration(const struct enqueue *call, cl_mem_migration_flags flags)
{
	cl_int error = check(call);

	if (!error && flags & ~(cl_mem_migration_flags)MIGRATION_FLAGS)
		return refuse(CL_INVALID_VALUE, "the migration flags %#lx are unknown", flags);
	return error;
}

/* With either flag, the device has nothing to fetch. The host fetches what it touches or maps. */
static cl_int migrate(const struct enqueue *call, const struct place *places, size_t count,
		      cl_mem_migration_flags flags)
{
	struct operation *operation;

	if (flags)
		return enqueue_nothing(call);
	operation = operation_create(OPERATION_MIGRATE, "migrate", count, count, 0, NULL);
	for (size_t i = 0; i < count; i++) {
		operation_hold(operation, places[i].memory->object);
		operation_access(operation, places[i].memory, ACCESS_READ, &places[i].box);
	}
	return enqueue(call, operation);
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint count, const void **pointers,
			      const size_t *sizes, cl_mem_migration_flags flags, cl_uint wait_count,
			      const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = {
		queue, wait_count, wait_list, event, CL_COMMAND_SVM_MIGRATE_MEM, false
	};
	vector(struct place) places = {};
	cl_int error;
	API_CALL(pointers, sizes, wait_list, event);

	error = check_migration(&call, flags);
	if (!error && (!count || !pointers))
		error = refuse(CL_INVALID_VALUE, "there are no pointers");
	for (cl_uint i = 0; !error && i < count; i++)
		error = find_range(queue->context, pointers[i], sizes ? sizes[i] : 0,
				   vector_push(&places, (struct place){}));
	if (!error)
		error = migrate(&call, places.items, places.count, flags);
	vector_free(&places);
	return error;
}

cl_int clEnqueueMigrateMemINTEL(cl_command_queue queue, const void *pointer, size_t size,
				cl_mem_migration_flags flags, cl_uint wait_count,
				const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = {
		queue, wait_count, wait_list, event, CL_COMMAND_MIGRATEMEM_INTEL, false
	};
	struct place place;
	cl_int error;
	API_CALL(wait_list, event);

	error = check_migration(&call, flags);
	if (error)
		return error;
	/* It is only a hint. */
	if (!size || find_range(queue->context, pointer, size, &place))
		return enqueue_nothing(&call);
	return migrate(&call, &place, 1, flags);
}

cl_int clEnqueueMemAdviseINTEL(cl_command_queue queue, const void *pointer, size_t size,
			       cl_mem_advice_intel advice, cl_uint wait_count,
			       const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = {
		queue, wait_count, wait_list, event, CL_COMMAND_MEMADVISE_INTEL, false
	};
	API_CALL(wait_list, event);

	return check(&call) ?: enqueue_nothing(&call);
}
