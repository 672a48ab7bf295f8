// SPDX-License-Identifier: MIT
/* Tasks that the driver runs on the device. */
#include "program/kernels.h"
#include "worker/memory.h"
#include "worker/program.h"
#include "worker/task.h"

cl_int enqueue_copy(struct task *task)
{
	const struct task_copy *copy = take(&task->body, struct task_copy);
	cl_command_queue queue = task->lane->handle;
	cl_event *event = task_event(task);
	struct memory *from, *to;
	cl_int error;

	if (!copy)
		return CL_INVALID_VALUE;
	error = memory_use(copy->from.memory, &task->held, &from);
	if (!error)
		error = memory_use(copy->to.memory, &task->held, &to);
	if (error)
		return error;

	if (memory_is_image(from) && memory_is_image(to))
		return cl->clEnqueueCopyImage(queue, from->handle, to->handle, copy->from.origin,
					      copy->to.origin, copy->region, 0, NULL, event);
	if (memory_is_image(from))
		return cl->clEnqueueCopyImageToBuffer(queue, from->handle, to->handle,
						      copy->from.origin, copy->region,
						      copy->to.origin[0], 0, NULL, event);
	if (memory_is_image(to))
		return cl->clEnqueueCopyBufferToImage(queue, from->handle, to->handle,
						      copy->from.origin[0], copy->to.origin,
						      copy->region, 0, NULL, event);
	return memory_enqueue_copy(from, to, copy, queue, event);
}

cl_int enqueue_fill(struct task *task)
{
	const struct task_fill *fill = take(&task->body, struct task_fill);
	struct memory *memory;
	size_t size;
	const void *pattern = take_blob(&task->body, &size);
	cl_int error = task->body.failed ? CL_INVALID_VALUE :
					   memory_use(fill->to.memory, &task->held, &memory);

	if (error)
		return error;
	if (!memory_is_image(memory))
		return cl->clEnqueueFillBuffer(task->lane->handle, memory->handle, pattern, size,
					       fill->to.origin[0], fill->region[0], 0, NULL,
					       task_event(task));
	if (size != sizeof(cl_uint4))
		return CL_INVALID_VALUE;
	return cl->clEnqueueFillImage(task->lane->handle, memory->handle, pattern, fill->to.origin,
				      fill->region, 0, NULL, task_event(task));
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, struct task *task)
{
	struct reader *body = &task->body;
	uint64_t word = take_u64(body), number = word >> ARGUMENT_KIND_BITS;
	struct memory *memory;
	cl_sampler sampler;
	const void *value;
	cl_int error;

	switch (word - (number << ARGUMENT_KIND_BITS)) {
	case ARGUMENT_VALUE:
		value = take_field(body, number);
		return value ? cl->clSetKernelArg(kernel, index, number, value) :
			       CL_INVALID_KERNEL_ARGS;
	case ARGUMENT_LOCAL:
		return cl->clSetKernelArg(kernel, index, number, NULL);
	case ARGUMENT_SAMPLER:
		error = sampler_handle(number, &sampler);
		return error ? error :
			       cl->clSetKernelArg(kernel, index, sizeof(cl_sampler), &sampler);
	case ARGUMENT_BUFFER:
	case ARGUMENT_IMAGE:
		if (!number)
			return cl->clSetKernelArg(kernel, index, sizeof(cl_mem), NULL);
		error = memory_use(number, &task->held, &memory);
		return error ? error :
			       cl->clSetKernelArg(kernel, index, sizeof(cl_mem), &memory->handle);
	default:
		return CL_INVALID_KERNEL_ARGS;
	}
}

cl_int enqueue_launch(struct task *task)
{
	const struct task_launch *launch = take(&task->body, struct task_launch);
	struct program *program = launch ? program_find(launch->program) : NULL;
	size_t offset[3] = {}, global[3] = {}, local[3] = {};
	cl_kernel kernel;
	cl_int error;

	if (!program || launch->kernel >= program->kernel_count || launch->dimensions > 3)
		return CL_INVALID_KERNEL;
	for (cl_uint i = 0; i < launch->dimensions; i++) {
		const struct task_axis *axis = take(&task->body, struct task_axis);

		if (!axis)
			return CL_INVALID_WORK_DIMENSION;
		offset[i] = axis->offset;
		global[i] = axis->global;
		local[i] = axis->local;
	}
	kernel = program->kernels[launch->kernel];
	for (cl_uint index = 0; task->body.left; index++) {
		error = set_argument(kernel, index, task);
		if (error)
			return error;
	}
	task->prints = program->prints;
	return cl->clEnqueueNDRangeKernel(task->lane->handle, kernel, launch->dimensions, offset,
					  global, local[0] ? local : NULL, 0, NULL,
					  task_event(task));
}
