// SPDX-License-Identifier: MIT
#include "runtime/object.h"

#include "runtime/plan/holder.h"

uint64_t runtime_new_id(void)
{
	static uint64_t last_id;

	assert_locked();
	return ++last_id;
}

void object_init(struct object *object, void (*destroy)(struct object *object))
{
	*object = (struct object){ .references = 1, .id = runtime_new_id(), .destroy = destroy };
}

bool object_is_known(const struct object *object, const struct holder *holder)
{
	struct holder **known;

	vector_for_each(known, &object->holders)
		if (*known == holder)
			return true;
	return false;
}

bool object_introduce(struct object *object, struct holder *holder)
{
	if (object_is_known(object, holder))
		return false;
	pooled_push(&object->holders, holder_get(holder));
	return true;
}

void object_put(struct object *object)
{
	struct holder_list holders;
	struct holder **holder;

	assert_locked();
	if (--object->references)
		return;
	holders = object->holders;
	/* Before destroy(), which may release the parent of a view. */
	vector_for_each(holder, &holders)
		(*holder)->ops->release(*holder, object->id);
	object->destroy(object);
	vector_for_each(holder, &holders)
		holder_put(*holder);
	pooled_free(&holders);
}
