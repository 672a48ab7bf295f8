// SPDX-License-Identifier: MIT
#include "worker/worker.h"

static struct table objects;

bool object_add(uint64_t id, struct object *object, const struct object_type *type)
{
	object->type = type;
	if (table_get(&objects, id)) {
		type->destroy(object);
		return false;
	}
	table_add(&objects, id, object);
	return true;
}

void *object_find(uint64_t id, const struct object_type *type)
{
	struct object *object = table_get(&objects, id);

	return object && object->type == type ? object : NULL;
}

bool on_release(struct link *link, struct reader *body)
{
	struct object *object = table_remove(&objects, take_u64(body));

	if (object)
		object->type->destroy(object);
	return object;
}
