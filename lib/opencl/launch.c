// SPDX-License-Identifier: MIT
/* Checks a launch as its driver would, and works out which bytes it touches. */
#include "opencl/mem.h"
#include "opencl/program.h"
#include "program/analysis/memo.h"

struct launch {
	const struct enqueue *call;
	cl_kernel kernel;
	struct kernel_device *built;
	struct launch_geometry geometry;
};

static cl_int check_group(const struct launch *launch, const size_t *local)
{
	const struct device_limits *device = &launch->call->queue->device->limits;
	const uint64_t *required = launch->built->info->limits.required_size;
	const struct launch_geometry *geometry = &launch->geometry;
	size_t items = 1;

	for (cl_uint i = 0; i < 3; i++) {
		size_t size = i < geometry->dimensions ? local[i] : 1;

		if (size > device->work_item_sizes[i])
			return refuse(CL_INVALID_WORK_ITEM_SIZE,
				      "local size %u exceeds the device's %zu", i,
				      device->work_item_sizes[i]);
		if (!size || (required[0] && size != required[i]) ||
		    (!device->uneven_groups && geometry->global[i] % size))
			return refuse(
				CL_INVALID_WORK_GROUP_SIZE,
				"local size %u is not the kernel's, or does not divide the global size",
				i);
		items *= size;
	}
	/* Not the kernel's own limit: NVIDIA's driver reports less than it runs. */
	if (items > device->work_group_size)
		return refuse(CL_INVALID_WORK_GROUP_SIZE, "a group of %zu exceeds the device's %zu",
			      items, device->work_group_size);
	return CL_SUCCESS;
}

static cl_int check_geometry(struct launch *launch, cl_uint dimensions, const size_t *offset,
			     const size_t *global, const size_t *local)
{
	size_t largest =
		launch->call->queue->device->limits.address_bits == 32 ? UINT32_MAX : SIZE_MAX;
	const uint64_t *required = launch->built->info->limits.required_size;
	struct launch_geometry *geometry = &launch->geometry;

	if (dimensions < 1 || dimensions > 3)
		return refuse(CL_INVALID_WORK_DIMENSION, "%u dimensions", dimensions);
	if (!global)
		return refuse(CL_INVALID_GLOBAL_WORK_SIZE, "the global size is NULL");
	if (!local && required[0])
		local = required;
	geometry->dimensions = dimensions;
	for (cl_uint i = 0; i < 3; i++) {
		geometry->global[i] = i < dimensions ? global[i] : 1;
		geometry->offset[i] = i < dimensions && offset ? offset[i] : 0;
		if (local)
			geometry->local[i] = i < dimensions ? local[i] : 1;
		if (geometry->global[i] > largest)
			return refuse(CL_INVALID_GLOBAL_WORK_SIZE, "global size %u is too large",
				      i);
		if (geometry->offset[i] > largest - geometry->global[i])
			return refuse(CL_INVALID_GLOBAL_OFFSET, "global offset %u is too large", i);
	}
	return local ? check_group(launch, local) : CL_SUCCESS;
}

static cl_int check_arguments(const struct launch *launch)
{
	const struct kernel_info *info = launch->built->info;
	cl_command_queue queue = launch->call->queue;
	cl_int error = CL_SUCCESS;

	for (size_t i = 0; !error && i < info->limits.argument_count; i++) {
		const struct argument *argument = &launch->kernel->arguments[i];
		enum argument_kind kind = info->arguments[i].traits.kind;
		void *object;

		if (!argument->set)
			return refuse(CL_INVALID_KERNEL_ARGS, "argument %zu of %s is not set", i,
				      info->name);
		if (kind == ARGUMENT_VALUE || kind == ARGUMENT_LOCAL || !argument->number)
			continue;
		object = handle_find(argument->number);
		if (!object)
			return refuse(CL_INVALID_KERNEL_ARGS,
				      "argument %zu of %s has been released", i, info->name);
		if (kind != ARGUMENT_SAMPLER)
			error = mem_check_use(queue, object, kind == ARGUMENT_IMAGE);
	}
	if (!error &&
	    kernel_local_memory(launch->kernel, info) > queue->device->limits.local_memory)
		return refuse(CL_OUT_OF_RESOURCES,
			      "%s needs more than the device's %lu bytes of local memory",
			      info->name, queue->device->limits.local_memory);
	return error;
}

static void access_buffer(struct command *command, const struct launch *launch, size_t index,
			  const struct touch *touches, size_t touch_count, cl_mem buffer)
{
	const struct argument_traits *traits = &launch->built->info->arguments[index].traits;
	bool writes = traits->address != CL_KERNEL_ARG_ADDRESS_CONSTANT;
	size_t accesses = command->accesses.size;

	for (size_t i = 0; i < touch_count; i++) {
		struct box box = touches[i].box;

		box.offset += buffer->box.offset;
		if (touches[i].argument == index)
			command_access(command, &buffer->root->memory,
				       writes ? touches[i].mode : ACCESS_READ, &box);
	}
	if (command->accesses.size == accesses)
		command_access(command, &buffer->root->memory, 0, &buffer->box);
}

static const struct touch *predict(const struct launch *launch, size_t *touch_count)
{
	const struct kernel_info *info = launch->built->info;
	/* Guarded by the lock, and kept to spare each launch two allocations. */
	static struct bytes values, sizes;

	values.size = sizes.size = 0;
	for (size_t i = 0; i < info->limits.argument_count; i++) {
		const struct argument *argument = &launch->kernel->arguments[i];
		cl_mem buffer = NULL;

		if (info->arguments[i].traits.kind == ARGUMENT_BUFFER && argument->number)
			buffer = handle_find(argument->number);
		put_u64(&sizes, buffer ? buffer->definition.size : 0);
		bytes_push(&values, struct launch_argument,
			   (struct launch_argument){ argument->value.data, argument->value.size });
	}
	return analysis_touches(&launch->built->memo, launch->built->analysis, &launch->geometry,
				(struct launch_argument *)values.data, (uint64_t *)sizes.data,
				info->limits.argument_count, touch_count);
}

static void put_arguments(struct command *command, const struct launch *launch)
{
	const struct kernel_info *info = launch->built->info;
	const struct argument *arguments = launch->kernel->arguments;
	size_t touch_count;
	const struct touch *touches = predict(launch, &touch_count);

	for (size_t i = 0; i < info->limits.argument_count; i++) {
		const struct argument_traits *traits = &info->arguments[i].traits;
		cl_mem mem;

		if (traits->kind == ARGUMENT_VALUE) {
			put_value_argument(&command->body, arguments[i].value.data,
					   arguments[i].value.size);
			continue;
		}
		put_argument(&command->body, traits->kind, arguments[i].number);
		if (traits->kind == ARGUMENT_LOCAL || !arguments[i].number)
			continue;
		mem = handle_find(arguments[i].number);
		command_use(command, &mem->handle.object);
		if (traits->kind == ARGUMENT_BUFFER)
			access_buffer(command, launch, i, touches, touch_count, mem);
		else if (traits->kind == ARGUMENT_IMAGE)
			command_access(command, &mem->root->memory,
				       traits->access == CL_KERNEL_ARG_ACCESS_READ_ONLY ?
					       ACCESS_READ :
					       ACCESS_READ | ACCESS_WRITE,
				       &mem->box);
	}
}

static cl_int submit(const struct launch *launch)
{
	const struct launch_geometry *geometry = &launch->geometry;
	struct build *build = launch->built->build;
	struct task_launch body = {
		.program = build->object.id,
		.kernel = launch->built->info - build->kernels.kernels,
		.dimensions = geometry->dimensions,
	};
	struct command *command;

	for (int i = 0; i < 3; i++)
		if (!geometry->global[i])
			return enqueue_end(launch->call, enqueue_begin(launch->call, TASK_MARKER));
	command = enqueue_begin(launch->call, TASK_LAUNCH);
	command->name = launch->built->info->name;
	command_use(command, &build->object);
	put_field(&command->body, &body, sizeof(body));
	for (cl_uint i = 0; i < body.dimensions; i++)
		bytes_push(&command->body, struct task_axis,
			   (struct task_axis){ geometry->offset[i], geometry->global[i],
					       geometry->local[i] });
	put_arguments(command, launch);
	return enqueue_end(launch->call, command);
}

static cl_int enqueue_launch(const struct enqueue *call, cl_kernel kernel, cl_uint dimensions,
			     const size_t *offset, const size_t *global, const size_t *local)
{
	struct launch launch = { .call = call, .kernel = kernel };
	cl_int error = enqueue_check(call);

	if (!error)
		error = handle_check(kernel, KERNEL);
	if (error)
		return error;
	if (kernel->program->context != call->queue->context)
		return refuse(CL_INVALID_CONTEXT, "the kernel is of another context");
	launch.built = kernel_device(kernel, call->queue->device);
	if (!launch.built)
		return refuse(CL_INVALID_PROGRAM_EXECUTABLE,
			      "the kernel is not built for the device");
	error = check_geometry(&launch, dimensions, offset, global, local);
	if (!error)
		error = check_arguments(&launch);
	return error ? error : submit(&launch);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
			      const size_t *offset, const size_t *global, const size_t *local,
			      cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = {
		queue, wait_count, wait_list, event, CL_COMMAND_NDRANGE_KERNEL, false
	};
	API_CALL();

	return enqueue_launch(&call, kernel, dimensions, offset, global, local);
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
		     const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = { queue, wait_count, wait_list, event, CL_COMMAND_TASK, false };
	const size_t one = 1;
	API_CALL();

	return enqueue_launch(&call, kernel, 1, NULL, &one, &one);
}
