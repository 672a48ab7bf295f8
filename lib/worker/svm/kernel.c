// SPDX-License-Identifier: MIT
/*
 * Once an argument of a kernel has been a pointer, the driver refuses every launch in which it is
 * a buffer. Nor can a kernel's list of further pointers be emptied. So launches that name slabs
 * use a copy of the kernel, which is made anew when they name them in another way.
 */
#include <stdlib.h>
#include <string.h>

#include "program/kernels.h"
#include "worker/memory.h"
#include "worker/program.h"
#include "worker/svm/svm.h"

struct kernel_copy {
	struct kernel kernel;
	struct bytes usage;
};

/* By their originals. */
static struct table copies;

/* Of the launch at hand, and kept to spare each an allocation. */
static struct {
	uint64_t id;
	/* The index and the kind of each argument in a slab, and last whether any is reached. */
	struct bytes usage;
	vector(void *) reached;
} current;

static void destroy_copy(struct kernel_copy *copy)
{
	cl->clReleaseKernel(copy->kernel.handle);
	vector_free(&copy->kernel.settings);
	bytes_free(&copy->usage);
	free(copy);
}

void slab_kernel_forget(cl_kernel original)
{
	struct kernel_copy *copy = table_remove(&copies, (uintptr_t)original);

	if (copy)
		destroy_copy(copy);
}

void slab_kernels_forget_all(void)
{
	struct kernel_copy *copy;

	table_for_each(copy, &copies)
		destroy_copy(copy);
	table_free(&copies);
}

static struct kernel *copy_for_usage(cl_kernel original)
{
	struct kernel_copy *copy = table_get(&copies, (uintptr_t)original);
	const struct bytes *usage = &current.usage;
	cl_program program = NULL;
	cl_kernel handle;
	char *name;

	if (copy && copy->usage.size == usage->size &&
	    !memcmp(copy->usage.data, usage->data, usage->size))
		return &copy->kernel;
	slab_kernel_forget(original);
	cl->clGetKernelInfo(original, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL);
	name = kernel_name(original);
	handle = cl->clCreateKernel(program, name, NULL);
	free(name);
	if (!handle)
		return NULL;
	copy = must_zalloc(sizeof(*copy));
	copy->kernel.handle = handle;
	bytes_append(&copy->usage, usage->data, usage->size);
	table_add(&copies, (uintptr_t)original, copy);
	return &copy->kernel;
}

static cl_int note_argument(uint64_t index, struct reader *arguments, struct object_list *held)
{
	uint64_t number;
	unsigned int kind = take_argument(arguments, &number);
	struct memory *memory;
	struct slab *slab;
	cl_int error;

	if (kind == ARGUMENT_VALUE)
		take_field(arguments, number);
	if (kind == ARGUMENT_POINTER)
		take_u64(arguments);
	if (!number ||
	    (kind != ARGUMENT_BUFFER && kind != ARGUMENT_POINTER && kind != ARGUMENT_REACHED))
		return CL_SUCCESS;
	error = memory_use(number, held, &memory);
	slab = error ? NULL : memory_slab(memory);
	if (slab && kind != ARGUMENT_REACHED) {
		put_argument(&current.usage, kind, index);
	} else if (slab && slab->listed_in != current.id) {
		slab->listed_in = current.id;
		vector_push(&current.reached, slab->start);
	}
	return error;
}

cl_int slab_kernel_choose(struct kernel **kernel, struct reader arguments, struct object_list *held)
{
	current.id++;
	current.usage.size = current.reached.count = 0;
	/* All memory comes first, since making a slab may free another, and the copies with it. */
	for (uint64_t index = 0; arguments.left && !arguments.failed; index++) {
		cl_int error = note_argument(index, &arguments, held);

		if (error)
			return error;
	}
	if (current.reached.count)
		put_argument(&current.usage, ARGUMENT_REACHED, 0);
	if (!current.usage.size)
		return CL_SUCCESS;
	*kernel = copy_for_usage((*kernel)->handle);
	if (!*kernel)
		return CL_OUT_OF_HOST_MEMORY;
	if (!current.reached.count)
		return CL_SUCCESS;
	return cl->clSetKernelExecInfo((*kernel)->handle, CL_KERNEL_EXEC_INFO_SVM_PTRS,
				       current.reached.count * sizeof(void *),
				       current.reached.items);
}
