// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "worker/worker.h"

struct sampler {
	struct object object;
	cl_sampler handle;
	cl_int error;
};

static void destroy_sampler(struct object *object)
{
	struct sampler *sampler = container_of(object, struct sampler, object);

	if (sampler->handle)
		cl->clReleaseSampler(sampler->handle);
	free(sampler);
}

static const struct object_type sampler_type = { destroy_sampler };

bool on_sampler(struct link *link, struct reader *body)
{
	const struct msg_sampler *message = take(body, struct msg_sampler);
	struct sampler *sampler;

	if (!message)
		return false;
	sampler = must_zalloc(sizeof(*sampler));
	sampler->handle =
		cl->clCreateSampler(worker.context, message->normalized, message->addressing,
				    message->filter, &sampler->error);
	return object_add(message->id, &sampler->object, &sampler_type);
}

cl_int sampler_handle(uint64_t id, cl_sampler *handle)
{
	struct sampler *sampler = object_find(id, &sampler_type);

	if (!sampler)
		return CL_INVALID_SAMPLER;
	*handle = sampler->handle;
	return sampler->error;
}
