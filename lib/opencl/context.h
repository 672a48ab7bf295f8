/* SPDX-License-Identifier: MIT */
#ifndef SNUCL_OPENCL_CONTEXT_H
#define SNUCL_OPENCL_CONTEXT_H

#include "opencl/device.h"
#include "runtime/graph/sum.h"

struct _cl_context {
	struct handle handle;
	cl_uint device_count;
	cl_device_id *devices;
	/* Each of them as it runs for this context, which keeps them even once they are lost. */
	struct device **running;
	struct bytes properties;
	struct list destructors;
	struct adders adders;
	/* Its struct shared_memory that the program has not freed. They hold it. */
	struct list allocations;
	void(CL_CALLBACK *notify)(const char *text, const void *detail, size_t size, void *data);
	void *notify_data;
	unsigned int generation;
};

/* Whether the context was made with this very device. */
bool context_lists(cl_context context, cl_device_id device);
/* That of the device, or else of its nearest ancestor in the context, or NULL. */
struct device *context_device(cl_context context, cl_device_id device);
/* With one worker and no shared memory, no byte moves unasked, and an analysis could only cost. */
bool context_wants_analysis(cl_context context);
bool context_has_images(cl_context context);
/* Tells the context's callback of an error that no call could return at once. */
void context_notify(cl_context context, const char *text);

struct _cl_sampler {
	struct handle handle;
	cl_context context;
	struct sampler sampler;
	struct bytes properties;
};

#endif
