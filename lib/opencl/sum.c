// SPDX-License-Identifier: MIT
#include "opencl/collective.h"
#include "runtime/build.h"

#define GROUP_MULTIPLE 64

/* Signed integers add as unsigned ones, so that overflow wraps. */
static char source[] =
	"#define SUM(T) kernel void sum_##T(global T *pieces, ulong length, ulong count) { \\\n"
	"	size_t i = get_global_id(0); \\\n"
	"	if (i >= length) return; \\\n"
	"	T sum = pieces[i]; \\\n"
	"	for (ulong k = 1; k < count; k++) sum += pieces[k * length + i]; \\\n"
	"	pieces[i] = sum; }\n"
	"SUM(uint)\n"
	"SUM(float)\n"
	"#ifdef cl_khr_fp64\n"
	"#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
	"SUM(double)\n"
	"#endif\n";

size_t sum_element_size(cl_channel_type element)
{
	if (element == CL_SIGNED_INT32 || element == CL_UNSIGNED_INT32 || element == CL_FLOAT)
		return sizeof(cl_uint);
	return element == CL_DOUBLE ? sizeof(cl_double) : 0;
}

void sum_build(cl_context context)
{
	const struct bundle bundle = { .source = source, .source_size = sizeof(source) - 1 };
	const struct build_input input = { BUILD_EXECUTABLE, .bundle = &bundle };
	struct bytes builds = {};
	struct build **build;

	if (context->sum_builds.size)
		return;
	for (cl_uint i = 0; i < context->device_count; i++)
		bytes_push(&builds, struct build *, build_start(context->remotes[i], &input));
	/* One that fails has no kernels. */
	bytes_for_each(build, &builds)
		build_wait(*build);
	/* Another thread may have added its own meanwhile; the first are used. */
	bytes_append(&context->sum_builds, builds.data, builds.size);
	bytes_free(&builds);
}

static struct build *build_for(cl_context context, cl_device_id device)
{
	struct build **build = (struct build **)context->sum_builds.data;

	while ((*build)->remote != context_remote(context, device))
		build++;
	return *build;
}

static const struct kernel_info *kernel_for(const struct build *build, cl_channel_type element)
{
	if (element == CL_DOUBLE)
		return kernel_list_find(&build->kernels, "sum_double");
	return kernel_list_find(&build->kernels, element == CL_FLOAT ? "sum_float" : "sum_uint");
}

bool sum_available(cl_context context, cl_device_id device, cl_channel_type element)
{
	return !context_remote(context, device)->lost &&
	       kernel_for(build_for(context, device), element);
}

void enqueue_sum(const struct enqueue *call, cl_channel_type element, cl_mem buffer, cl_uint count,
		 size_t size)
{
	struct build *build = build_for(call->queue->context, call->queue->device);
	struct command *command = enqueue_begin(call, TASK_LAUNCH);
	size_t length = element == CL_DOUBLE ? size / sizeof(cl_double) : size / sizeof(cl_uint);
	struct task_launch launch = {
		.program = build->object.id,
		.kernel = kernel_for(build, element) - build->kernels.kernels,
		.dimensions = 1,
	};
	struct task_axis axis = {
		.global = ALIGN_UP(length, GROUP_MULTIPLE),
		/* One size for all, since some drivers compile again for each. */
		.local = min_u64(GROUP_MULTIPLE, call->queue->device->limits.work_group_size),
	};

	command_use(command, &build->object);
	command_use(command, &buffer->handle.object);
	command_access(command, &buffer->memory, ACCESS_READ | ACCESS_WRITE, &buffer->box);
	put_field(&command->body, &launch, sizeof(launch));
	put_field(&command->body, &axis, sizeof(axis));
	put_argument(&command->body, ARGUMENT_BUFFER, buffer->handle.object.id);
	put_value_argument(&command->body, &(cl_ulong){ length }, sizeof(cl_ulong));
	put_value_argument(&command->body, &(cl_ulong){ count }, sizeof(cl_ulong));
	enqueue_end(call, command);
}
