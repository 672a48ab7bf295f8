// SPDX-License-Identifier: MIT
#include "runtime/graph/loan.h"

#include <string.h>

#include "runtime/memory/directory.h"
#include "runtime/plan/planner.h"

struct loan {
	/* Both are held. The device is that of the first command. */
	struct memory *buffer;
	struct device *device;
	/* How many accesses of unended commands it has, and how many it has ever had. */
	size_t uses;
	uint64_t taken;
	struct list node;
};

static struct list loans = LIST_INIT(loans);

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

/* The program may have changed any byte since it last had the buffer back. */
static void lend(struct memory *buffer, struct device *device)
{
	buffer->loan = must_zalloc(sizeof(*buffer->loan));
	buffer->loan->buffer = buffer;
	buffer->loan->device = device_get(device);
	object_get(buffer->object);
	list_append(&loans, &buffer->loan->node);
	host_copy_publish(buffer, &buffer->box);
}

static bool borrows(const struct access *access)
{
	return host_copy_is_borrowed(&access->memory->host) && !memory_is_image(access->memory);
}

void loans_take(const struct command *command)
{
	const struct operation *operation = command->operation;

	for (size_t i = 0; is_wanted() && i < operation->access_count; i++) {
		struct memory *buffer = operation->accesses[i].memory;

		if (!borrows(&operation->accesses[i]))
			continue;
		if (!buffer->loan)
			lend(buffer, command->queue->device);
		buffer->loan->uses++;
		buffer->loan->taken++;
	}
}

void loans_return(const struct command *command)
{
	const struct operation *operation = command->operation;

	for (size_t i = 0; !list_empty(&loans) && i < operation->access_count; i++)
		if (borrows(&operation->accesses[i]))
			operation->accesses[i].memory->loan->uses--;
}

/* On a queue of its own, since the program's may be waiting for a user event. */
static cl_int bring_home(const struct loan *loan)
{
	struct memory *buffer = loan->buffer;
	struct queue *queue = queue_create_private(loan->device);
	struct command *map = command_create(
		queue, operation_mapping(OPERATION_MAP, buffer, &buffer->box, ACCESS_READ));
	cl_int error;

	map->watched = true;
	command_submit(map, NULL, 0);
	error = command_wait(map);
	command_put(map);
	object_put(queue->object);
	return error;
}

static bool is_away(struct memory *buffer)
{
	return directory_bytes_held(buffer, &buffer->box, buffer->planner->host) <
	       memory_size(buffer);
}

/* The lock is dropped meanwhile, and another thread may use the buffer again. */
static cl_int end_loan(struct loan *loan)
{
	struct memory *buffer = loan->buffer;
	uint64_t taken = loan->taken;
	cl_int error = CL_SUCCESS;

	/* A program that has released the buffer may have freed its memory. */
	if (!buffer->abandoned && is_away(buffer)) {
		error = bring_home(loan);
		if (loan->taken != taken + 1)
			return error;
	}
	list_remove(&loan->node);
	device_put(loan->device);
	free(loan);
	buffer->loan = NULL;
	object_put(buffer->object);
	return error;
}

static struct loan *find_unused(void)
{
	struct loan *loan;

	list_for_each(loan, &loans, node)
		if (!loan->uses)
			return loan;
	return NULL;
}

static bool is_free(void *busy)
{
	return !*(bool *)busy;
}

cl_int loans_collect(void)
{
	static bool busy;
	cl_int error = CL_SUCCESS;
	struct loan *loan;

	if (list_empty(&loans))
		return CL_SUCCESS;
	runtime_wait(is_free, &busy);
	busy = true;
	while (!error && (loan = find_unused()))
		error = end_loan(loan);
	busy = false;
	runtime_changed();
	return error;
}
