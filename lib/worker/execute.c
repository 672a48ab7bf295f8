// SPDX-License-Identifier: MIT
/* Tasks that the driver runs on the device. */
#include "program/kernels.h"
#include "worker/memory.h"
#include "worker/program.h"
#include "worker/svm/svm.h"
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
		return unstarted(cl->clEnqueueCopyImage(queue, from->handle, to->handle,
							copy->from.origin, copy->to.origin,
							copy->region, 0, NULL, event));
	if (memory_is_image(from))
		return unstarted(cl->clEnqueueCopyImageToBuffer(
			queue, from->handle, to->handle, copy->from.origin, copy->region,
			copy->to.origin[0], 0, NULL, event));
	if (memory_is_image(to))
		return unstarted(cl->clEnqueueCopyBufferToImage(
			queue, from->handle, to->handle, copy->from.origin[0], copy->to.origin,
			copy->region, 0, NULL, event));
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
		return unstarted(cl->clEnqueueFillBuffer(
			task->lane->handle, memory->handle, pattern, size, fill->to.origin[0],
			fill->region[0], 0, NULL, task_event(task)));
	if (size != sizeof(cl_uint4))
		return CL_INVALID_VALUE;
	return unstarted(cl->clEnqueueFillImage(task->lane->handle, memory->handle, pattern,
						fill->to.origin, fill->region, 0, NULL,
						task_event(task)));
}

static const struct setting unknown = { .kind = UINT64_MAX };

static cl_int set_pointer(cl_kernel kernel, cl_uint index, uint64_t allocation, struct task *task)
{
	const void *pointer = (void *)(uintptr_t)take_u64(&task->body);
	struct memory *memory;
	cl_int error = allocation ? memory_use(allocation, &task->held, &memory) : CL_SUCCESS;

	if (error || task->body.failed)
		return error ?: CL_INVALID_KERNEL_ARGS;
	if (!worker.takes_addresses && !(allocation && memory_slab(memory))) {
		notice("the driver takes no pointer outside shared memory, as argument %u is",
		       index);
		return CL_INVALID_KERNEL_ARGS;
	}
	return cl->clSetKernelArgSVMPointer(kernel, index, pointer);
}

/* Like a program of the driver's own, set only what has changed. */
static cl_int set_if_new(struct kernel *kernel, cl_uint index, const struct setting *setting,
			 size_t size, const void *value)
{
	struct setting *known = &kernel->settings.items[index];
	bool is_told_apart = setting->kind != ARGUMENT_VALUE || size <= sizeof(setting->detail);
	cl_int error;

	if (is_told_apart && !memcmp(known, setting, sizeof(*known)))
		return CL_SUCCESS;
	error = cl->clSetKernelArg(kernel->handle, index, size, value);
	*known = error ? unknown : *setting;
	return error;
}

static cl_int set_argument(struct kernel *kernel, cl_uint index, struct task *task)
{
	struct setting setting = {};
	struct memory *memory;
	cl_sampler sampler;
	const void *value;
	cl_int error;

	setting.kind = take_argument(&task->body, &setting.number);
	if (setting.kind == ARGUMENT_REACHED)
		return memory_use(setting.number, &task->held, &memory);
	while (kernel->settings.count <= index)
		vector_push(&kernel->settings, unknown);

	switch (setting.kind) {
	case ARGUMENT_VALUE:
		value = take_field(&task->body, setting.number);
		if (!value)
			return CL_INVALID_KERNEL_ARGS;
		memcpy(&setting.detail, value, min_u64(setting.number, sizeof(setting.detail)));
		return set_if_new(kernel, index, &setting, setting.number, value);
	case ARGUMENT_LOCAL:
		return set_if_new(kernel, index, &setting, setting.number, NULL);
	case ARGUMENT_SAMPLER:
		error = sampler_handle(setting.number, &sampler);
		return error ?: set_if_new(kernel, index, &setting, sizeof(cl_sampler), &sampler);
	case ARGUMENT_BUFFER:
	case ARGUMENT_IMAGE:
		if (!setting.number)
			return set_if_new(kernel, index, &setting, sizeof(cl_mem), NULL);
		error = memory_use(setting.number, &task->held, &memory);
		if (error)
			return error;
		setting.detail = memory->evictions;
		return set_if_new(kernel, index, &setting, sizeof(cl_mem), &memory->handle);
	case ARGUMENT_POINTER:
		kernel->settings.items[index] = unknown;
		return set_pointer(kernel->handle, index, setting.number, task);
	default:
		return CL_INVALID_KERNEL_ARGS;
	}
}

bool launch_take(struct reader *body, const struct task_launch *header,
		 const struct program *program, struct launch *launch)
{
	if (!header || !program || header->kernel >= program->kernel_count ||
	    header->dimensions > 3)
		return false;
	*launch = (struct launch){ .kernel = program->kernels[header->kernel].handle };
	launch->dimensions = header->dimensions;
	for (cl_uint i = 0; i < header->dimensions; i++) {
		const struct task_axis *axis = take(body, struct task_axis);

		if (!axis)
			return false;
		launch->offset[i] = axis->offset;
		launch->global[i] = axis->global;
		launch->local[i] = axis->local;
	}
	return true;
}

cl_int launch_enqueue(const struct launch *launch, cl_command_queue queue, cl_event gate,
		      cl_event *event)
{
	bool has_offset = launch->offset[0] | launch->offset[1] | launch->offset[2];

	return cl->clEnqueueNDRangeKernel(queue, launch->kernel, launch->dimensions,
					  has_offset ? launch->offset : NULL, launch->global,
					  launch->local[0] ? launch->local : NULL, !!gate,
					  gate ? &gate : NULL, event);
}

cl_int enqueue_launch(struct task *task)
{
	const struct task_launch *header = take(&task->body, struct task_launch);
	const struct program *program = header ? program_find(header->program) : NULL;
	cl_int error = CL_SUCCESS;
	struct kernel *kernel;
	struct launch launch;

	if (!launch_take(&task->body, header, program, &launch))
		return CL_INVALID_KERNEL;
	kernel = &program->kernels[header->kernel];
	if (worker.has_slabs)
		error = slab_kernel_choose(&kernel, task->body, &task->held);
	for (cl_uint index = 0; !error && task->body.left; index++)
		error = set_argument(kernel, index, task);
	if (error)
		return unstarted(error);
	launch.kernel = kernel->handle;
	task->prints = program->prints;
	return unstarted(launch_enqueue(&launch, task->lane->handle, NULL, task_event(task)));
}

cl_int enqueue_reserve(struct task *task)
{
	struct memory *memory;

	return memory_reserve(take_u64(&task->body), &task->held, &memory) ?:
									     memory_allocate(memory);
}
