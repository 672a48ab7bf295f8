/* SPDX-License-Identifier: MIT */
/*
 * Shared memory on NVIDIA's driver, whose kernels reach no address but those that its clSVMAlloc
 * has returned. That call is steered to whole blocks of our addresses, called slabs, and an
 * allocation is a buffer over its part of one. All that we know of that driver's SVM is in this
 * folder. tests/api/support/own_svm.c behaves likewise.
 */
#ifndef SNUCL_WORKER_SVM_H
#define SNUCL_WORKER_SVM_H

#include "worker/worker.h"

/* steer.c */

/* Whether the driver is of that make. */
bool steering_suits(cl_device_id device);
/* Tries it out. */
bool steering_works(cl_context context);

/* For whole blocks. Returns an errno: EAGAIN if the driver chose addresses that it had to spare. */
int steered_alloc(cl_context context, char *address, size_t size);
void steered_free(cl_context context, char *address, size_t size);
/* How often the driver has asked Linux for addresses. */
unsigned int steering_reservations(void);

/* slab.c */

struct slab {
	char *start;
	size_t size;
	/* The allocations in it. With none, it is on the list of idle slabs. */
	unsigned int users;
	struct list idle;
	/* The last launch that named it to the driver. */
	uint64_t listed_in;
};

/* A buffer of zeros at @address, or NULL. Once that is released, put its @slab. */
cl_mem slab_make_buffer(char *address, size_t size, struct slab **slab);
void slab_put(struct slab *slab);

/* kernel.c */

struct kernel;

/*
 * Replaces @kernel by one that the driver will launch with these @arguments, if they
 * name a slab. Holds their memory.
 */
cl_int slab_kernel_choose(struct kernel **kernel, struct reader arguments,
			  struct object_list *held);
/* Before @original is released. */
void slab_kernel_forget(cl_kernel original);
/* Before a slab is freed. */
void slab_kernels_forget_all(void);

#endif
