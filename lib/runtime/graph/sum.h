/* SPDX-License-Identifier: MIT */
/* The kernels that collectives add with. */
#ifndef SNUCL_RUNTIME_GRAPH_SUM_H
#define SNUCL_RUNTIME_GRAPH_SUM_H

#include "runtime/graph/operation.h"
#include "runtime/plan/device.h"

/* One build for each device of a context. A zeroed one has none yet. */
struct adders {
	vector(struct build *) builds;
};

enum element {
	ELEMENT_INT32,
	ELEMENT_FLOAT,
	ELEMENT_DOUBLE,
};

static inline size_t element_size(enum element element)
{
	return element == ELEMENT_DOUBLE ? sizeof(cl_double) : sizeof(cl_uint);
}

/* A round trip, the first time. */
void adders_build(struct adders *adders, struct device *const *devices, size_t count);
void adders_free(struct adders *adders);
bool adders_serve(const struct adders *adders, const struct device *device, enum element element);
/* A device that @worker is a member of and that can add @element, or NULL. */
struct device *adders_device_of(const struct adders *adders, const struct holder *worker,
				enum element element);

/* Adds @count pieces of @size bytes, which fill @buffer, into the first. */
const struct operation *operation_sum(const struct adders *adders, const struct device *device,
				      enum element element, struct memory *buffer, cl_uint count,
				      size_t size);

#endif
