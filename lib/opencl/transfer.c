// SPDX-License-Identifier: MIT
/* Commands that move bytes, for buffers and images alike. */
#include <CL/cl_ext_collective.h>
#include <string.h>

#include "opencl/mem.h"

static void use_mem(struct command *command, cl_mem mem, unsigned int mode, const struct box *box)
{
	command_use(command, &mem->handle.object);
	command_access(command, &mem->root->memory, mode, box);
}

cl_int enqueue_move(const struct enqueue *call, enum task_op op, cl_mem mem, const struct box *box,
		    const struct host_side *host)
{
	struct command *command = enqueue_begin(call, op);

	use_mem(command, mem, op == TASK_SEND ? ACCESS_READ : ACCESS_WRITE, box);
	command->host = *host;
	return enqueue_end(call, command);
}

/* Drivers mishandle sub-buffers in copies (PoCL 3.1 crashes), so name the whole buffer. */
static struct task_place place_of(const struct copy_end *end, bool keep_view)
{
	struct task_place place = end->place;

	place.memory = end->mem->handle.object.id;
	if (keep_view || !end->mem->parent || mem_is_image(end->mem))
		return place;
	place.memory = end->mem->root->handle.object.id;
	place.origin[0] = place.row_pitch ? end->box.offset % place.row_pitch : end->box.offset;
	place.origin[1] = place.row_pitch ? end->box.offset / place.row_pitch : 0;
	place.origin[2] = 0;
	return place;
}

static enum passage passage_of(cl_command_type type)
{
	if (type == CL_COMMAND_COPY_BUFFER)
		return PASS_FIRST_TIME;
	/* These two spread as a tree through the devices' copies of the source. */
	if (type == CL_COMMAND_BROADCAST_BUFFER || type == CL_COMMAND_ALLGATHER_BUFFER)
		return PASS_NEVER;
	return type >= CL_COMMAND_ALLTOALL_BUFFER && type <= CL_COMMAND_SCAN_BUFFER ? PASS_ALWAYS :
										      PASS_NEVER;
}

cl_int enqueue_copy(const struct enqueue *call, const struct copy_end *from,
		    const struct copy_end *to, const size_t region[3])
{
	/* A copy within one buffer may not change pitches, but one between its views may. */
	bool keep_views = from->mem->root == to->mem->root &&
			  (from->place.row_pitch != to->place.row_pitch ||
			   from->place.slice_pitch != to->place.slice_pitch);
	struct task_copy copy = { .from = place_of(from, keep_views),
				  .to = place_of(to, keep_views) };
	struct command *command;

	if (from->mem->root == to->mem->root && boxes_overlap(&from->box, &to->box))
		return refuse(CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
	command = enqueue_begin(call, TASK_COPY);
	command->passage = passage_of(call->type);
	use_mem(command, from->mem, ACCESS_READ, &from->box);
	use_mem(command, to->mem, ACCESS_WRITE, &to->box);
	memcpy(copy.region, region, sizeof(copy.region));
	put_field(&command->body, &copy, sizeof(copy));
	return enqueue_end(call, command);
}

cl_int enqueue_fill(const struct enqueue *call, const struct copy_end *to, const size_t region[3],
		    const void *pattern, size_t pattern_size)
{
	struct command *command = enqueue_begin(call, TASK_FILL);
	struct task_fill fill = { .to = place_of(to, false) };

	use_mem(command, to->mem, ACCESS_WRITE, &to->box);
	memcpy(fill.region, region, sizeof(fill.region));
	put_field(&command->body, &fill, sizeof(fill));
	put_blob(&command->body, pattern, pattern_size);
	return enqueue_end(call, command);
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem *mems,
				  cl_mem_migration_flags flags, cl_uint wait_count,
				  const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = {
		queue, wait_count, wait_list, event, CL_COMMAND_MIGRATE_MEM_OBJECTS, false
	};
	struct command *command;
	cl_int error;
	API_CALL();

	error = enqueue_check(&call);
	if (error)
		return error;
	if (!count || !mems ||
	    (flags &
	     ~(cl_ulong)(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)))
		return refuse(CL_INVALID_VALUE, "no memory objects, or unknown flags");
	for (cl_uint i = 0; !error && i < count; i++)
		error = mem_check_use(queue, mems[i],
				      handle_is(mems[i], MEM) && mem_is_image(mems[i]));
	if (error)
		return error;

	/* The host keeps no copies, so there is nothing to migrate to it. */
	command = enqueue_begin(&call, TASK_MARKER);
	for (cl_uint i = 0; i < count && !(flags & CL_MIGRATE_MEM_OBJECT_HOST); i++)
		use_mem(command, mems[i], flags ? ACCESS_WRITE : ACCESS_READ, &mems[i]->box);
	return enqueue_end(&call, command);
}
