// SPDX-License-Identifier: MIT
/* Which extensions are advertised, and where their entry points are. */
#include <CL/cl_ext_collective.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "opencl/targets.h"

/* Ours, on every device. */
static const char *const own_extensions[] = {
	"cl_khr_icd",
	"cl_snucl_cluster",
	"cl_snucl_collective",
};

/*
 * A driver's extensions that pass through: those of the kernel language, and
 * those whose queries and entry points we carry. An unknown one may have entry
 * points, so it stays hidden; kernels can use it all the same.
 */
static const char *const carried_extensions[] = {
	"cl_*_atomics",
	"cl_*_device_attribute_query",
	"cl_*_fp16",
	"cl_*_fp64",
	"cl_amd_media_ops*",
	"cl_amd_popcnt",
	"cl_amd_printf",
	"cl_amd_vec3",
	"cl_arm_core_id",
	"cl_arm_integer_dot_product_*",
	"cl_clang_*",
	"cl_ext_cxx_for_opencl",
	"cl_intel_bfloat16_conversions",
	"cl_intel_printf",
	"cl_intel_required_subgroup_size",
	"cl_intel_spirv_subgroups",
	"cl_intel_split_work_group_barrier",
	"cl_intel_subgroup*",
	"cl_intel_vec_len_hint",
	"cl_khr_3d_image_writes",
	"cl_khr_async_work_group_copy_fence",
	"cl_khr_byte_addressable_store",
	"cl_khr_create_command_queue",
	"cl_khr_depth_images",
	"cl_khr_device_uuid",
	"cl_khr_expect_assume",
	"cl_khr_extended_async_copies",
	"cl_khr_extended_bit_ops",
	"cl_khr_extended_versioning",
	"cl_khr_image2d_from_buffer",
	"cl_khr_integer_dot_product",
	"cl_khr_pci_bus_info",
	"cl_khr_select_fprounding_mode",
	"cl_khr_spir",
	"cl_khr_spirv_[!q]*",
	"cl_khr_srgb_image_writes",
	"cl_khr_subgroup_[!n]*",
	"cl_khr_subgroup_non_uniform_*",
	"cl_khr_subgroups",
	"cl_khr_work_group_uniform_arithmetic",
	"cl_nv_compiler_options",
	"cl_nv_copy_opts",
	"cl_nv_pragma_unroll",
};

static bool is_carried(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(carried_extensions); i++)
		if (!fnmatch(carried_extensions[i], name, 0))
			return true;
	return false;
}

static cl_version version_of(cl_device_id device, const char *name)
{
	size_t size = 0;
	const cl_name_version *known =
		device ? driver_answer(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, &size) : NULL;

	for (size_t i = 0; i < size / sizeof(*known); i++)
		if (!strncmp(known[i].name, name, sizeof(known[i].name)))
			return known[i].version;
	return CL_MAKE_VERSION(1, 0, 0);
}

static void add(struct bytes *list, cl_device_id device, const char *name, bool with_version)
{
	cl_name_version entry = { .version = version_of(device, name) };

	if (with_version) {
		snprintf(entry.name, sizeof(entry.name), "%s", name);
		bytes_append(list, &entry, sizeof(entry));
	} else {
		bytes_printf(list, list->size ? " %s" : "%s", name);
	}
}

/* DPC++ lets kernels follow pointers only if the platform says so, so one device is enough. */
static bool has_shared_memory(cl_device_id device)
{
	const cl_device_id *devices = &device;
	cl_uint count = device ? 1 : platform_devices(&devices);

	for (cl_uint i = 0; i < count; i++)
		if (devices[i]->limits.shared_memory)
			return true;
	return false;
}

cl_int answer_extensions(const struct query *query, cl_device_id device, bool with_versions)
{
	char *names = must_strdup(device ? driver_text(device, CL_DEVICE_EXTENSIONS) : "");
	struct bytes list = {};
	char *rest = names, *name;
	cl_int error;

	while ((name = strtok_r(rest, " ", &rest)))
		if (is_carried(name))
			add(&list, device, name, with_versions);
	for (size_t i = 0; i < ARRAY_SIZE(own_extensions); i++)
		add(&list, NULL, own_extensions[i], with_versions);
	if (device && device_takes_spirv(device))
		add(&list, NULL, "cl_khr_il_program", with_versions);
	if (device && device_translation(device))
		add(&list, NULL, "cl_khr_spirv_no_integer_wrap_decoration", with_versions);
	if (has_shared_memory(device))
		add(&list, NULL, "cl_intel_unified_shared_memory", with_versions);
	error = answer(query, list.data, list.size + !with_versions);
	bytes_free(&list);
	free(names);
	return error;
}

static const struct {
	const char *name;
	void *function;
} entry_points[] = {
	{ "clIcdGetPlatformIDsKHR", clIcdGetPlatformIDsKHR },
	/* ocl-icd asks for it this way. */
	{ "clGetPlatformInfo", clGetPlatformInfo },
	{ "clCreateCommandQueueWithPropertiesKHR", clCreateCommandQueueWithProperties },
	{ "clCreateProgramWithILKHR", clCreateProgramWithIL },
	{ "clGetKernelSubGroupInfoKHR", clGetKernelSubGroupInfo },
	{ "clEnqueueBroadcastBuffer", clEnqueueBroadcastBuffer },
	{ "clEnqueueScatterBuffer", clEnqueueScatterBuffer },
	{ "clEnqueueGatherBuffer", clEnqueueGatherBuffer },
	{ "clEnqueueAllGatherBuffer", clEnqueueAllGatherBuffer },
	{ "clEnqueueAlltoAllBuffer", clEnqueueAlltoAllBuffer },
	{ "clEnqueueReduceBuffer", clEnqueueReduceBuffer },
	{ "clEnqueueAllReduceBuffer", clEnqueueAllReduceBuffer },
	{ "clEnqueueReduceScatterBuffer", clEnqueueReduceScatterBuffer },
	{ "clEnqueueScanBuffer", clEnqueueScanBuffer },
	{ "clHostMemAllocINTEL", clHostMemAllocINTEL },
	{ "clDeviceMemAllocINTEL", clDeviceMemAllocINTEL },
	{ "clSharedMemAllocINTEL", clSharedMemAllocINTEL },
	{ "clMemFreeINTEL", clMemFreeINTEL },
	{ "clMemBlockingFreeINTEL", clMemBlockingFreeINTEL },
	{ "clGetMemAllocInfoINTEL", clGetMemAllocInfoINTEL },
	{ "clSetKernelArgMemPointerINTEL", clSetKernelArgMemPointerINTEL },
	{ "clEnqueueMemsetINTEL", clEnqueueMemsetINTEL },
	{ "clEnqueueMemFillINTEL", clEnqueueMemFillINTEL },
	{ "clEnqueueMemcpyINTEL", clEnqueueMemcpyINTEL },
	{ "clEnqueueMigrateMemINTEL", clEnqueueMigrateMemINTEL },
	{ "clEnqueueMemAdviseINTEL", clEnqueueMemAdviseINTEL },
};

EXPORT void *clGetExtensionFunctionAddress(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(entry_points); i++)
		if (!strcmp(entry_points[i].name, name))
			return entry_points[i].function;
	return NULL;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
	return platform == &the_platform ? clGetExtensionFunctionAddress(name) : NULL;
}
