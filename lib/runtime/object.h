/* SPDX-License-Identifier: MIT */
/*
 * A counted thing that workers may need a twin of. A worker is sent the
 * definition when a task there first uses the object, and a release when the
 * last reference goes; neither is answered.
 */
#ifndef SNUCL_RUNTIME_OBJECT_H
#define SNUCL_RUNTIME_OBJECT_H

#include "runtime/remote.h"

struct object {
	unsigned int references;
	uint64_t id;
	void (*destroy)(struct object *object);
	/* Defined before this one, and released after it. */
	struct object *parent;
	enum message_op definition_op;
	const void *definition;
	size_t definition_size;
	/* The struct remote * that have it, each held. */
	struct bytes remotes;
};

void object_init(struct object *object, void (*destroy)(struct object *object));

static inline struct object *object_get(struct object *object)
{
	object->references++;
	return object;
}

void object_put(struct object *object);

/* @definition must live as long as the object. */
void object_set_definition(struct object *object, enum message_op op, const void *definition,
			   size_t size);
void object_define(struct object *object, struct remote *remote);
/* For an object that a request creates. */
void object_note_defined(struct object *object, struct remote *remote);

#endif
