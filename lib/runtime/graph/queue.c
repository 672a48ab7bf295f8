// SPDX-License-Identifier: MIT
#include "runtime/graph/queue.h"

#include "runtime/graph/command.h"

void queue_init(struct queue *queue, struct object *object, struct device *device, bool profiling,
		bool out_of_order)
{
	*queue = (struct queue){
		.object = object,
		.device = device_get(device),
		.profiling = profiling,
		.out_of_order = out_of_order,
		.tails = must_zalloc(device->member_count * sizeof(*queue->tails)),
	};
	list_init(&queue->commands);
	list_init(&queue->unreported);
	list_init(&queue->paced);
}

void queue_destroy(struct queue *queue)
{
	while (!list_empty(&queue->unreported))
		command_put(list_pop(&queue->unreported, struct command, in_queue));
	for (size_t i = 0; i < queue->device->member_count; i++)
		task_put(queue->tails[i]);
	free(queue->tails);
	device_put(queue->device);
}

struct private_queue {
	struct object object;
	struct queue queue;
};

static void destroy_private(struct object *object)
{
	struct private_queue *private = container_of(object, struct private_queue, object);

	queue_destroy(&private->queue);
	free(private);
}

struct queue *queue_create_private(struct device *device)
{
	struct private_queue *private = must_zalloc(sizeof(*private));

	object_init(&private->object, destroy_private);
	queue_init(&private->queue, &private->object, device, false, false);
	return &private->queue;
}

struct witness queue_witness(const struct queue *queue)
{
	struct witness witness = { .failure_count = queue->failure_count };

	if (!list_empty(&queue->unreported))
		witness.error = list_first(&queue->unreported, struct command, in_queue)->status;
	return witness;
}

cl_int queue_verdict(const struct queue *queue, const struct witness *witness)
{
	if (witness->error || queue->failure_count == witness->failure_count)
		return witness->error;
	return queue->last_error;
}

void queue_note_failure(struct queue *queue, struct command *command)
{
	list_append(&queue->unreported, &command_get(command)->in_queue);
	queue->failure_count++;
	queue->last_error = command->status;
}

void queue_report(struct queue *queue, uint64_t serial)
{
	struct command *command;

	list_for_each(command, &queue->unreported, in_queue)
		if (command->serial < serial)
			command_report(command);
}

struct drain {
	struct queue *queue;
	uint64_t serial;
};

static bool is_drained(void *context)
{
	struct drain *drain = context;

	return list_empty(&drain->queue->commands) ||
	       list_first(&drain->queue->commands, struct command, in_queue)->serial >
		       drain->serial;
}

cl_int queue_finish(struct queue *queue)
{
	struct witness witness = queue_witness(queue);
	struct drain drain = { queue, runtime_new_id() };

	runtime_wait(is_drained, &drain);
	queue_report(queue, drain.serial);
	return queue_verdict(queue, &witness);
}
