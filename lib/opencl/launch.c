// SPDX-License-Identifier: MIT
/* Checks a launch as its driver would. */
#include "opencl/mem.h"
#include "opencl/program.h"
#include "program/analysis/conduct.h"

struct launch_call {
	const struct enqueue *call;
	cl_kernel kernel;
	struct kernel *built;
	struct launch_geometry geometry;
};

static cl_int check_group(const struct launch_call *launch, const size_t *local)
{
	const struct device_limits *device = &launch->call->queue->device->limits;
	const uint64_t *required = launch->built->info->limits.required_size;
	const struct launch_geometry *geometry = &launch->geometry;
	/* NVIDIA's driver runs more than the kernel's limit, and ROCm more than the device's. */
	size_t most = max_u64(device->work_group_size, launch->built->info->limits.work_group_size);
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
	if (items > most)
		return refuse(CL_INVALID_WORK_GROUP_SIZE, "a group of %zu exceeds the limit of %zu",
			      items, most);
	return CL_SUCCESS;
}

static cl_int check_geometry(struct launch_call *launch, cl_uint dimensions, const size_t *offset,
			     const size_t *global, const size_t *local)
{
	static const size_t nothing[3];
	bool empty = false;
	size_t largest =
		launch->call->queue->device->limits.address_bits == 32 ? UINT32_MAX : SIZE_MAX;
	const uint64_t *required = launch->built->info->limits.required_size;
	struct launch_geometry *geometry = &launch->geometry;

	if (dimensions < 1 || dimensions > 3)
		return refuse(CL_INVALID_WORK_DIMENSION, "%u dimensions", dimensions);
	if (!global)
		global = nothing;
	if (!local && required[0])
		local = required;
	geometry->dimensions = dimensions;
	for (cl_uint i = 0; i < 3; i++) {
		geometry->global[i] = i < dimensions ? global[i] : 1;
		geometry->offset[i] = i < dimensions && offset ? offset[i] : 0;
		empty |= !geometry->global[i];
		if (local)
			geometry->local[i] = i < dimensions ? local[i] : 1;
		if (geometry->global[i] > largest)
			return refuse(CL_INVALID_GLOBAL_WORK_SIZE, "global size %u is too large",
				      i);
		if (geometry->offset[i] > largest - geometry->global[i])
			return refuse(CL_INVALID_GLOBAL_OFFSET, "global offset %u is too large", i);
	}
	return local && !empty ? check_group(launch, local) : CL_SUCCESS;
}

static cl_int resolve_argument(const struct launch_call *launch, size_t index,
			       struct argument *argument)
{
	const struct kernel_argument *given = &launch->kernel->arguments[index];
	const struct kernel_info *info = launch->built->info;
	void *handle;

	*argument = (struct argument){ .kind = info->arguments[index].traits.kind,
				       .pointer = given->pointer };
	if (!given->set)
		return refuse(CL_INVALID_KERNEL_ARGS, "argument %zu of %s is not set", index,
			      info->name);
	if (argument->kind == ARGUMENT_VALUE) {
		argument->value = given->value.data;
		argument->size = given->value.size;
		return CL_SUCCESS;
	}
	if (argument->kind == ARGUMENT_LOCAL || !given->number) {
		argument->size = given->number;
		return CL_SUCCESS;
	}
	handle = handle_find(given->number);
	if (!handle)
		return refuse(CL_INVALID_KERNEL_ARGS, "argument %zu of %s has been released", index,
			      info->name);
	if (argument->kind == ARGUMENT_SAMPLER) {
		argument->sampler = &((cl_sampler)handle)->sampler;
		return CL_SUCCESS;
	}
	argument->memory = &((cl_mem)handle)->memory;
	return mem_check_use(launch->call->queue, handle, argument->kind == ARGUMENT_IMAGE);
}

/*
 * Only the driver knows whether it runs a group above the kernel's own limit, or
 * uneven groups of this program.
 */
static bool is_in_doubt(const struct launch *launch)
{
	const uint64_t *local = launch->geometry.local;

	return local[0] * local[1] * local[2] > launch->info->limits.work_group_size ||
	       geometry_is_uneven(&launch->geometry);
}

/* No GPU keeps more groups on one compute unit. */
#define MAX_RESIDENT_GROUPS 32

/*
 * Groups that wait for each other must all run at once, and such a kernel runs whole on
 * one member. A chain, in which each waits for an earlier one, works with any number, so
 * only a number that follows from the summed compute units counts. A CPU runs one on each.
 */
static bool would_hang(const struct launch_call *launch)
{
	const struct kernel_conduct *conduct = analysis_conduct(launch->built->analysis);
	const struct launch_geometry *geometry = &launch->geometry;
	cl_device_id device = launch->call->queue->device;
	uint64_t groups = 1;

	if (!conduct || !conduct->spins)
		return false;
	for (unsigned int i = 0; i < geometry->dimensions; i++)
		if (!geometry->local[i] || !geometry->global[i] ||
		    __builtin_mul_overflow(
			    groups, (geometry->global[i] - 1) / geometry->local[i] + 1, &groups))
			return false;
	if (groups <= device->units)
		return groups > device->member_units;
	return !(device->members.items[0]->limits.type & CL_DEVICE_TYPE_CPU) &&
	       !(groups % device->units) && groups / device->units <= MAX_RESIDENT_GROUPS;
}

static cl_int check_progress(const struct launch_call *launch)
{
	cl_device_id device = launch->call->queue->device;

	if (!device->told_summed_units || !would_hang(launch))
		return CL_SUCCESS;
	log_line(
		"the groups of kernel %s wait for each other, so it runs on one member, which has %u of the device's %u compute units and would hang; set SNUCL_AS_ONE_UNITS=member",
		launch->built->info->name, device->member_units, device->units);
	return CL_OUT_OF_RESOURCES;
}

static cl_int submit(const struct launch_call *launch, struct argument *arguments)
{
	const struct operation *operation;
	struct reach_list reached;
	cl_int error = kernel_resolve_pointers(launch->kernel, launch->built,
					       launch->call->queue->device, arguments, &reached);

	if (error)
		return error;
	operation = operation_launch(launch->built, &launch->geometry, arguments, reached);
	if (operation->type == OPERATION_LAUNCH && is_in_doubt(&operation->launch))
		error = build_try_launch(&operation->launch);
	if (operation->type == OPERATION_LAUNCH && !error)
		launch_try_parts(&operation->launch);
	if (!error)
		return enqueue(launch->call, operation);
	log_refusal(error, "the driver does not run %s with that local size", operation->name);
	operation_put(operation);
	return error;
}

static cl_int check_arguments_and_submit(const struct launch_call *launch)
{
	/* Guarded by the lock, and kept to spare each launch an allocation. */
	static vector(struct argument) arguments;
	cl_ulong local_memory = launch->call->queue->device->limits.local_memory;
	const struct kernel_info *info = launch->built->info;
	const struct inner_pointer *inner;

	arguments.count = 0;
	for (size_t i = 0; i < info->limits.argument_count; i++) {
		cl_int error =
			resolve_argument(launch, i, vector_push(&arguments, (struct argument){}));

		if (error)
			return error;
	}
	for (size_t i = analysis_inner_pointers(launch->built->analysis, &inner); i; i--)
		vector_push(&arguments, (struct argument){ .kind = ARGUMENT_BUFFER });
	if (kernel_local_memory(launch->kernel, info) > local_memory)
		return refuse(CL_OUT_OF_RESOURCES,
			      "%s needs more than the device's %lu bytes of local memory",
			      info->name, local_memory);
	return submit(launch, arguments.items);
}

static cl_int enqueue_launch(const struct enqueue *call, cl_kernel kernel, cl_uint dimensions,
			     const size_t *offset, const size_t *global, const size_t *local)
{
	struct launch_call launch = { .call = call, .kernel = kernel };
	cl_int error = enqueue_check(call);

	if (!error)
		error = handle_check(kernel, KERNEL);
	if (error)
		return error;
	if (kernel->program->context != call->queue->context)
		return refuse(CL_INVALID_CONTEXT, "the kernel is of another context");
	error = kernel_for_queue(kernel, call->queue, &launch.built);
	if (!error)
		error = check_geometry(&launch, dimensions, offset, global, local);
	if (!error)
		error = check_progress(&launch);
	return error ?: check_arguments_and_submit(&launch);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
			      const size_t *offset, const size_t *global, const size_t *local,
			      cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = {
		queue, wait_count, wait_list, event, CL_COMMAND_NDRANGE_KERNEL, false
	};
	API_CALL(offset, global, local, wait_list, event);

	return enqueue_launch(&call, kernel, dimensions, offset, global, local);
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
		     const cl_event *wait_list, cl_event *event)
{
	const struct enqueue call = { queue, wait_count, wait_list, event, CL_COMMAND_TASK, false };
	const size_t one = 1;
	API_CALL(wait_list, event);

	return enqueue_launch(&call, kernel, 1, NULL, &one, &one);
}
