// SPDX-License-Identifier: MIT
#include "runtime/object.h"

#include "runtime/runtime.h"

void object_init(struct object *object, void (*destroy)(struct object *object))
{
	*object = (struct object){ .references = 1, .id = runtime_new_id(), .destroy = destroy };
}

void object_set_definition(struct object *object, enum message_op op, const void *definition,
			   size_t size)
{
	object->definition_op = op;
	object->definition = definition;
	object->definition_size = size;
}

void object_note_defined(struct object *object, struct remote *remote)
{
	bytes_push(&object->remotes, struct remote *, remote_get(remote));
}

void object_define(struct object *object, struct remote *remote)
{
	struct remote **known;

	if (!object->definition)
		return;
	bytes_for_each(known, &object->remotes)
		if (*known == remote)
			return;
	if (object->parent)
		object_define(object->parent, remote);
	link_post(remote_batch(remote), object->definition_op, object->definition,
		  object->definition_size);
	object_note_defined(object, remote);
}

void object_put(struct object *object)
{
	struct bytes remotes;
	struct remote **remote;

	if (--object->references)
		return;
	remotes = object->remotes;
	bytes_for_each(remote, &remotes)
		link_post_id(remote_batch(*remote), MSG_RELEASE, object->id);
	object->destroy(object);
	bytes_for_each(remote, &remotes)
		remote_put(*remote);
	bytes_free(&remotes);
}
