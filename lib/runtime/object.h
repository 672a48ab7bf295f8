/* SPDX-License-Identifier: MIT */
/*
 * A counted thing that workers may need to know. A worker is sent the
 * definition when a task there first uses the object, and a release when the
 * last reference goes; neither is answered.
 */
#ifndef SNUCL_RUNTIME_OBJECT_H
#define SNUCL_RUNTIME_OBJECT_H

#include "runtime/runtime.h"

struct holder;

DEFINE_VECTOR(holder_list, struct holder *);

struct object {
	unsigned int references;
	uint64_t id;
	void (*destroy)(struct object *object);
	/* The workers that know it, each held. */
	struct holder_list holders;
};

void object_init(struct object *object, void (*destroy)(struct object *object));

static inline struct object *object_get(struct object *object)
{
	object->references++;
	return object;
}

void object_put(struct object *object);
bool object_is_known(const struct object *object, const struct holder *holder);
/* Notes that @holder knows the object from now on. False if it did before. */
bool object_introduce(struct object *object, struct holder *holder);

#endif
