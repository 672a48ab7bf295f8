// SPDX-License-Identifier: MIT
#include "runtime/graph/loan.h"

#include <string.h>

#include "runtime/memory/directory.h"
#include "runtime/plan/planner.h"

struct loan {
	/* Both are held. The device is that of the first command. */
	struct memory *buffer;
	struct device *device;
	/* How many accesses of the program's unended commands it has. */
	size_t uses;
	/* Held: the map that brings it home, unless the program has used it since. */
	struct command *homecoming;
	struct list node;
};

static struct list loans = LIST_INIT(loans);

bool loans_are_wanted(void)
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
	const struct memory *memory = access->memory;

	return host_copy_is_borrowed(&memory->host) && !memory_is_image(memory) && !memory->address;
}

static void forget_homecoming(struct loan *loan)
{
	if (loan->homecoming)
		command_put(loan->homecoming);
	loan->homecoming = NULL;
}

static bool is_homecoming(const struct command *command)
{
	return command->internal && command->operation->type == OPERATION_MAP;
}

void loans_take(const struct command *command)
{
	const struct operation *operation = command->operation;

	for (size_t i = 0; loans_are_wanted() && i < operation->access_count; i++) {
		struct memory *buffer = operation->accesses[i].memory;

		if (!borrows(&operation->accesses[i]) || is_homecoming(command))
			continue;
		if (!buffer->loan)
			lend(buffer, command->queue->device);
		buffer->loan->uses++;
		forget_homecoming(buffer->loan);
	}
}

void loans_return(const struct command *command)
{
	const struct operation *operation = command->operation;

	for (size_t i = 0; !list_empty(&loans) && i < operation->access_count; i++)
		if (borrows(&operation->accesses[i]) && !is_homecoming(command))
			operation->accesses[i].memory->loan->uses--;
}

/* On a queue of its own, since the program's may be waiting for a user event. */
static void bring_home(struct loan *loan)
{
	struct memory *buffer = loan->buffer;
	struct queue *queue = queue_create_private(loan->device);

	loan->homecoming = command_create(
		queue, operation_mapping(OPERATION_MAP, buffer, &buffer->box, ACCESS_READ));
	loan->homecoming->watched = loan->homecoming->internal = true;
	command_submit(loan->homecoming, NULL, 0);
	object_put(queue->object);
}

/* A program that has released the buffer may have freed its memory. */
static bool must_come_home(struct memory *buffer)
{
	return !buffer->abandoned &&
	       directory_bytes_held(buffer, &buffer->box, buffer->planner->host) <
		       memory_size(buffer);
}

static void end_loan(struct loan *loan)
{
	struct memory *buffer = loan->buffer;

	forget_homecoming(loan);
	list_remove(&loan->node);
	device_put(loan->device);
	free(loan);
	buffer->loan = NULL;
	object_put(buffer->object);
}

static struct loan *find_unused(void)
{
	struct loan *loan;

	list_for_each(loan, &loans, node)
		if (!loan->uses)
			return loan;
	return NULL;
}

/* Other threads may use or end a loan while this one waits, so it looks afresh each time. */
cl_int loans_collect(void)
{
	cl_int error = CL_SUCCESS;
	struct loan *loan;

	while ((loan = find_unused())) {
		struct command *map;

		if (!loan->homecoming && must_come_home(loan->buffer))
			bring_home(loan);
		map = loan->homecoming;
		if (!map || map->status <= CL_COMPLETE) {
			error = error ?: map ? map->status : CL_SUCCESS;
			end_loan(loan);
			continue;
		}
		command_get(map);
		error = command_wait(map) ?: error;
		command_put(map);
	}
	return error;
}
