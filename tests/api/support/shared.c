// SPDX-License-Identifier: MIT
#include "shared.h"

#include <stdlib.h>

bool rig_has_gpu(void)
{
	return info(cl_device_type, clGetDeviceInfo, rig.devices[0], CL_DEVICE_TYPE) &
	       CL_DEVICE_TYPE_GPU;
}

void *shared_alloc(enum kind kind, size_t size)
{
	void *pointer;

	if (kind == USM_DEVICE)
		return made(usm(DeviceMemAlloc), rig.context, rig.devices[0], NULL, size, 0);
	if (kind == USM_HOST)
		return made(usm(HostMemAlloc), rig.context, NULL, size, 0);
	if (kind == USM_SHARED)
		return made(usm(SharedMemAlloc), rig.context, NULL, NULL, size, 0);
	pointer = clSVMAlloc(rig.context, kind == FINE ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0, size, 0);
	assert_non_null(pointer);
	return pointer;
}

cl_uint *counting_shared(enum kind kind, size_t words, cl_uint first)
{
	size_t size = words * sizeof(cl_uint);
	cl_uint *shared = shared_alloc(kind, size), *own;

	if (kind == COARSE)
		ok(clEnqueueSVMMap(rig.queues[0], CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, shared,
				   size, 0, NULL, NULL));
	own = kind == USM_DEVICE ? malloc(size) : shared;
	count_from(first, own, words);
	if (kind == COARSE) {
		ok(clEnqueueSVMUnmap(rig.queues[0], shared, 0, NULL, NULL));
		ok(clFinish(rig.queues[0]));
	} else if (kind == USM_DEVICE) {
		shared_copy(rig.queues[0], shared, own, size);
		free(own);
	}
	return shared;
}

void shared_free(enum kind kind, void *pointer)
{
	if (kind == COARSE || kind == FINE)
		clSVMFree(rig.context, pointer);
	else
		ok(usm(MemFree)(rig.context, pointer));
}

void shared_copy(cl_command_queue queue, void *to, const void *from, size_t size)
{
	ok(clEnqueueSVMMemcpy(queue, CL_TRUE, to, from, size, 0, NULL, NULL));
}

void assert_shared_counts(enum kind kind, cl_command_queue queue, cl_uint *words, size_t count,
			  cl_uint first)
{
	size_t size = count * sizeof(cl_uint);
	cl_uint *copy = malloc(size);

	shared_copy(queue, copy, words, size);
	assert_counts_from(first, copy, count);
	free(copy);
	if (kind == COARSE)
		ok(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, words, size, 0, NULL, NULL));
	if (kind != USM_DEVICE)
		assert_counts_from(first, words, count);
	if (kind == COARSE) {
		ok(clEnqueueSVMUnmap(queue, words, 0, NULL, NULL));
		ok(clFinish(queue));
	}
}

void launch_at(cl_command_queue queue, const void *to, const void *from, const struct work *work)
{
	size_t items = ALIGN_UP((size_t)work->count, GROUP_SIZE), group = GROUP_SIZE;
	cl_kernel kernel = kernel_for(work);

	if (!work->to)
		ok(clSetKernelArgSVMPointer(kernel, 0, to));
	if (!work->from)
		ok(clSetKernelArgSVMPointer(kernel, 1, from));
	ok(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, work->wait_count,
				  work->wait_list, work->event));
	ok(clReleaseKernel(kernel));
}
