/* SPDX-License-Identifier: MIT */
/* What the tests of shared memory add to the rig. */
#ifndef SNUCL_TESTS_API_SHARED_H
#define SNUCL_TESTS_API_SHARED_H

#include <CL/cl_ext.h>

#include "rig.h"

/* The loader exports no function of an extension. */
#define usm(name)                                                                   \
	((cl##name##INTEL_fn)clGetExtensionFunctionAddressForPlatform(rig.platform, \
								      "cl" #name "INTEL"))

enum kind {
	COARSE,
	USM_DEVICE,
	/* From here on, the host needs no map. */
	FINE,
	USM_HOST,
	USM_SHARED,
	KINDS
};

#define for_each_kind(name, first) for (enum kind name = (first); (name) < KINDS; (name)++)

/* Whether the first device is one. */
bool rig_has_gpu(void);

void *shared_alloc(enum kind kind, size_t size);
/* Word i is @first + i. */
cl_uint *counting_shared(enum kind kind, size_t words, cl_uint first);
void shared_free(enum kind kind, void *pointer);
/* Blocks. */
void shared_copy(cl_command_queue queue, void *to, const void *from, size_t size);
/* For a copy, and for the host too if the kind lets it look. */
void assert_shared_counts(enum kind kind, cl_command_queue queue, cl_uint *words, size_t count,
			  cl_uint first);

/* As launch(), with pointers in place of its buffers. */
void launch_at(cl_command_queue queue, const void *to, const void *from, const struct work *work);
#define launch_shared(queue, name, to, from, ...) \
	launch_at(queue, to, from, &(struct work){ .kernel = name, __VA_ARGS__ })

#endif
