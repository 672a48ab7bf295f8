// SPDX-License-Identifier: MIT
#include "opencl/mem.h"

cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem *mems,
				  cl_mem_migration_flags flags, cl_uint wait_count,
				  const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = {
		queue, wait_count, wait_list, event, CL_COMMAND_MIGRATE_MEM_OBJECTS, false
	};
	const struct operation *operation;
	struct memory **memories;
	cl_int error;
	API_CALL(mems, wait_list, event);

	error = enqueue_check(&call);
	if (error)
		return error;
	if (!count || !mems || (flags & ~(cl_ulong)MIGRATION_FLAGS))
		return refuse(CL_INVALID_VALUE, "no memory objects, or unknown flags");
	for (cl_uint i = 0; !error && i < count; i++)
		error = mem_check_use(queue, mems[i],
				      handle_is(mems[i], MEM) && mem_is_image(mems[i]));
	if (error)
		return error;

	memories = memories_of(mems, count);
	/* The host fetches bytes when it maps them, and has no room to spare before. */
	if (flags & CL_MIGRATE_MEM_OBJECT_HOST)
		operation = operation_marker("migrate", memories, count);
	else
		operation = operation_migrate(memories, count, !flags);
	free(memories);
	return enqueue(&call, operation);
}
