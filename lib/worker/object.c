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

void object_hold(struct object *object, struct object_list *held)
{
	object->users++;
	vector_push_from(&worker.pool, held, object);
}

void objects_let_go(struct object_list *held)
{
	struct object **object;

	vector_for_each(object, held)
		(*object)->users--;
	vector_free_to(&worker.pool, held);
}

bool on_release(struct link *link, struct reader *body)
{
	uint64_t id = take_u64(body);
	struct object *object = table_get(&objects, id);

	if (!object || object->users)
		return false;
	table_remove(&objects, id);
	object->type->destroy(object);
	return true;
}
