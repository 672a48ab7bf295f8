// SPDX-License-Identifier: MIT
#include "runtime/graph/operation.h"

struct operation *operation_create(enum operation_type type, const char *name, size_t max_accesses,
				   size_t max_objects, size_t extra_size, void **extra)
{
	size_t size = sizeof(struct operation) + max_accesses * sizeof(struct access) +
		      max_objects * sizeof(struct object *) + extra_size;
	struct operation *operation = pool_take(size);

	*operation =
		(struct operation){ .references = 1, .type = type, .size = size, .name = name };
	operation->accesses = (struct access *)(operation + 1);
	operation->objects = (struct object **)(operation->accesses + max_accesses);
	if (extra)
		*extra = operation->objects + max_objects;
	return operation;
}

void operation_hold(struct operation *operation, struct object *object)
{
	operation->objects[operation->object_count++] = object_get(object);
}

void operation_access(struct operation *operation, struct memory *memory, unsigned int mode,
		      const struct box *box)
{
	operation->accesses[operation->access_count++] =
		(struct access){ memory->root, mode, .box = *box };
}

static struct operation *create(enum operation_type type, const char *name, size_t memories)
{
	return operation_create(type, name, memories, memories, 0, NULL);
}

static void use(struct operation *operation, struct memory *memory, unsigned int mode,
		const struct box *box)
{
	operation_hold(operation, memory->object);
	operation_access(operation, memory, mode, box);
}

const struct operation *operation_marker(const char *name, struct memory *const *memories,
					 size_t count)
{
	struct operation *operation = create(OPERATION_MARKER, name, count);

	for (size_t i = 0; i < count; i++)
		operation_hold(operation, memories[i]->object);
	return operation;
}

const struct operation *operation_move(enum operation_type type, struct memory *memory,
				       const struct box *box, const struct host_side *host)
{
	bool reads = type == OPERATION_READ;
	struct operation *operation = create(type, reads ? "read" : "write", 1);

	use(operation, memory, reads ? ACCESS_READ : ACCESS_WRITE, box);
	operation->host = *host;
	return operation;
}

const struct operation *operation_copy(const char *name, const struct copy *copy)
{
	struct operation *operation = create(OPERATION_COPY, name, 2);

	use(operation, copy->from.memory, ACCESS_READ, &copy->from.box);
	use(operation, copy->to.memory, ACCESS_WRITE, &copy->to.box);
	operation->copy = *copy;
	return operation;
}

const struct operation *operation_fill(const struct fill *fill)
{
	struct operation *operation = create(OPERATION_FILL, "fill", 1);

	use(operation, fill->to.memory, ACCESS_WRITE, &fill->to.box);
	operation->fill = *fill;
	return operation;
}

const struct operation *operation_mapping(enum operation_type type, struct memory *memory,
					  const struct box *box, unsigned int mode)
{
	struct operation *operation = create(type, type == OPERATION_MAP ? "map" : "unmap", 1);

	use(operation, memory, mode, box);
	return operation;
}

const struct operation *operation_migrate(struct memory *const *memories, size_t count,
					  bool keeps_contents)
{
	struct operation *operation = create(OPERATION_MIGRATE, "migrate", count);

	for (size_t i = 0; i < count; i++)
		use(operation, memories[i], keeps_contents ? ACCESS_READ : ACCESS_WRITE,
		    &memories[i]->box);
	return operation;
}

const struct operation *operation_get(const struct operation *operation)
{
	((struct operation *)operation)->references++;
	return operation;
}

void operation_put(const struct operation *shared)
{
	struct operation *operation = (struct operation *)shared;

	if (!operation || --operation->references)
		return;
	for (size_t i = 0; i < operation->object_count; i++)
		object_put(operation->objects[i]);
	pool_give(operation, operation->size);
}
