// SPDX-License-Identifier: MIT
/*
 * SNUCL_HOST_MEMORY=shared, for programs that use the memory of a
 * CL_MEM_USE_HOST_PTR buffer without mapping it. Such a buffer is lent to the
 * devices by the first command that uses it, and comes back when the program
 * has waited and all of those commands have ended.
 */
#include <stdlib.h>
#include <string.h>

#include "opencl/mem.h"

struct loan {
	/* Both are held. */
	cl_mem buffer;
	struct bytes events;
	bool written;
	struct list node;
};

static struct list loans = LIST_INIT(loans);
/* The reads that bring a buffer back are no new loan. */
static __thread bool collecting;

static bool is_wanted(void)
{
	static const char *setting;

	if (!setting) {
		setting = getenv("SNUCL_HOST_MEMORY") ?: "";
		if (*setting && strcasecmp(setting, "shared") != 0) {
			log_line("SNUCL_HOST_MEMORY is \"%s\"; its only value is \"shared\"",
				 setting);
			setting = "";
		}
	}
	return *setting;
}

static struct loan *lend(cl_mem buffer)
{
	struct loan *loan;

	list_for_each(loan, &loans, node)
		if (loan->buffer == buffer)
			return loan;
	loan = must_zalloc(sizeof(*loan));
	loan->buffer = hold(buffer);
	list_append(&loans, &loan->node);
	memory_reseed(&buffer->memory, buffer->mirror);
	return loan;
}

void sharing_lend(cl_event event)
{
	struct access *access;

	if (!is_wanted() || collecting)
		return;
	bytes_for_each(access, &event->command.accesses) {
		cl_mem root = container_of(access->memory, struct _cl_mem, memory);
		struct loan *loan;

		if (!(root->flags & CL_MEM_USE_HOST_PTR) || mem_is_image(root))
			continue;
		loan = lend(root);
		loan->written |= access->mode & ACCESS_WRITE;
		bytes_push(&loan->events, cl_event, hold(event));
	}
}

static struct loan *find_ended_loan(void)
{
	struct loan *loan;
	cl_event *event;

	list_for_each(loan, &loans, node) {
		bool ended = true;

		bytes_for_each(event, &loan->events)
			ended &= (*event)->command.status <= CL_COMPLETE;
		if (ended)
			return loan;
	}
	return NULL;
}

/* On a queue of its own, since the program's may be waiting for a user event. */
static cl_int read_back(cl_mem buffer, cl_device_id device)
{
	struct enqueue call = { queue_create(buffer->context, device, 0),
				.type = CL_COMMAND_READ_BUFFER, .blocking = true };
	cl_int error = enqueue_move(&call, TASK_SEND, buffer, &buffer->box,
				    &(struct host_side){ buffer->mirror, buffer->box, true });

	drop(call.queue);
	return error;
}

/* The lock is dropped during the read, and another thread may add to the loan meanwhile. */
static cl_int end_loan(struct loan *loan)
{
	struct bytes events = loan->events;
	cl_int error = CL_SUCCESS;
	cl_event *event;

	loan->events = (struct bytes){};
	/* A program that has released the buffer may have freed its memory. */
	if (loan->written && loan->buffer->handle.references) {
		loan->written = false;
		error = read_back(loan->buffer, (*(cl_event *)events.data)->queue->device);
	}
	bytes_for_each(event, &events)
		drop(*event);
	bytes_free(&events);
	if (!loan->events.size) {
		list_remove(&loan->node);
		drop(loan->buffer);
		free(loan);
	}
	return error;
}

static bool is_free(void *busy)
{
	return !*(bool *)busy;
}

cl_int sharing_collect(void)
{
	static bool busy;
	cl_int error = CL_SUCCESS;
	struct loan *loan;

	if (list_empty(&loans) || collecting)
		return CL_SUCCESS;
	runtime_wait(is_free, &busy);
	busy = collecting = true;
	while (!error && (loan = find_ended_loan()))
		error = end_loan(loan);
	busy = collecting = false;
	runtime_changed();
	return error;
}
