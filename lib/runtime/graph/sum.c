// SPDX-License-Identifier: MIT
#include "runtime/graph/sum.h"

#include "runtime/remote/build.h"

#define GROUP_MULTIPLE 64
#define SUM_ARGUMENTS 3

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

void adders_build(struct adders *adders, struct device *const *devices, size_t count)
{
	const struct bundle bundle = { .source = source, .source_size = sizeof(source) - 1 };
	const struct build_input input = { BUILD_EXECUTABLE, .bundle = &bundle };
	struct adders new = {};
	struct build **build;

	if (adders->builds.count)
		return;
	for (size_t i = 0; i < count; i++)
		vector_push(&new.builds, build_start(devices[i], &input));
	/* One that fails has no kernels. */
	vector_for_each(build, &new.builds)
		build_wait(*build);
	/* Another thread may have been faster. */
	if (adders->builds.count)
		adders_free(&new);
	else
		*adders = new;
}

void adders_free(struct adders *adders)
{
	while (adders->builds.count)
		object_put(&vector_pop(&adders->builds)->object);
	vector_free(&adders->builds);
}

static struct kernel kernel_for(const struct adders *adders, const struct device *device,
				enum element element)
{
	static const char *const names[] = { "sum_uint", "sum_float", "sum_double" };
	struct build **build = adders->builds.items;

	while ((*build)->device != device)
		build++;
	return (struct kernel){ .build = *build,
				.info = kernel_list_find(&(*build)->kernels, names[element]) };
}

bool adders_serve(const struct adders *adders, const struct device *device, enum element element)
{
	const struct kernel_info *info = kernel_for(adders, device, element).info;

	return !device_is_lost(device) && info && info->limits.argument_count == SUM_ARGUMENTS;
}

struct device *adders_device_of(const struct adders *adders, const struct holder *worker,
				enum element element)
{
	struct build **build;

	vector_for_each(build, &adders->builds) {
		struct device *device = (*build)->device;

		if (device_member_index(device, worker) < device->member_count &&
		    adders_serve(adders, device, element))
			return device;
	}
	return NULL;
}

const struct operation *operation_sum(const struct adders *adders, const struct device *device,
				      enum element element, struct memory *buffer, cl_uint count,
				      size_t size)
{
	const cl_ulong length = size / element_size(element);
	const cl_ulong pieces = count;
	const struct argument arguments[SUM_ARGUMENTS] = {
		{ ARGUMENT_BUFFER, .memory = buffer },
		{ ARGUMENT_VALUE, sizeof(length), .value = &length },
		{ ARGUMENT_VALUE, sizeof(pieces), .value = &pieces },
	};
	struct kernel kernel = kernel_for(adders, device, element);
	const struct launch_geometry geometry = {
		.dimensions = 1,
		.global = { ALIGN_UP(length, GROUP_MULTIPLE), 1, 1 },
		/* One size for all, since some drivers compile again for each. */
		.local = { min_u64(GROUP_MULTIPLE, kernel.info->limits.work_group_size), 1, 1 },
	};

	return operation_launch(&kernel, &geometry, arguments, (struct reach_list){});
}
