// SPDX-License-Identifier: MIT
/* A device answers as its driver did, except about what does not reach across nodes. */
#include <CL/cl_ext_snucl.h>
#include <string.h>

#include "opencl/targets.h"
#include "protocol/description.h"

/* Atomics work within a launch, but not between it and the host or another device. */
#define SVM_CAPABILITIES (CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER)
#define USM_CAPABILITIES                                                                        \
	(CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL | \
	 CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL)

/* Features reported as absent: each answer is this many zero bytes. */
static const struct {
	cl_device_info name;
	size_t size;
} absent[] = {
	{ CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof(cl_bool) },
	{ CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL, sizeof(cl_bitfield) },
	{ CL_DEVICE_PIPE_SUPPORT, sizeof(cl_bool) },
	{ CL_DEVICE_MAX_PIPE_ARGS, sizeof(cl_uint) },
	{ CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, sizeof(cl_uint) },
	{ CL_DEVICE_PIPE_MAX_PACKET_SIZE, sizeof(cl_uint) },
	{ CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, sizeof(cl_device_device_enqueue_capabilities) },
	{ CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, sizeof(cl_command_queue_properties) },
	{ CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, sizeof(cl_uint) },
	{ CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, sizeof(cl_uint) },
	{ CL_DEVICE_MAX_ON_DEVICE_QUEUES, sizeof(cl_uint) },
	{ CL_DEVICE_MAX_ON_DEVICE_EVENTS, sizeof(cl_uint) },
	{ CL_DEVICE_BUILT_IN_KERNELS, sizeof("") },
	{ CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, 0 },
	{ CL_DEVICE_PARTITION_AFFINITY_DOMAIN, sizeof(cl_device_affinity_domain) },
};

const void *driver_answer(cl_device_id device, uint64_t key, size_t *size)
{
	return description_find(device->described->info, device->described->desc.info_size, key,
				size);
}

uint64_t driver_number(cl_device_id device, cl_device_info name)
{
	uint64_t number = 0;
	size_t size;
	const void *value = driver_answer(device, name, &size);

	if (value)
		memcpy(&number, value, min_u64(size, sizeof(number)));
	return number;
}

const char *driver_text(cl_device_id device, uint64_t key)
{
	size_t size;
	const char *text = driver_answer(device, key, &size);

	return text ? text : "";
}

bool has_word(const char *list, const char *word)
{
	size_t length = strlen(word);

	for (const char *at = strstr(list, word); at; at = strstr(at + length, word))
		if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' '))
			return true;
	return false;
}

bool driver_has_extension(cl_device_id device, const char *name)
{
	return has_word(driver_text(device, CL_DEVICE_EXTENSIONS), name);
}

static cl_int answer_members(const struct query *query, cl_device_id device)
{
	struct bytes names = {};
	cl_device_id *member;
	cl_int error;

	vector_for_each(member, &device->members) {
		bytes_printf(&names, "%s", names.size ? " " : "");
		device_put_name(&names, *member);
	}
	error = answer_string(query, names.data);
	bytes_free(&names);
	return error;
}

static cl_int answer_features(const struct query *query, const cl_name_version *features,
			      size_t count)
{
	vector(cl_name_version) kept = {};
	cl_int error;

	for (size_t i = 0; i < count; i++)
		if (strncmp(features[i].name, "__opencl_c_pipes", sizeof(features[i].name)) != 0 &&
		    strncmp(features[i].name, "__opencl_c_device_enqueue",
			    sizeof(features[i].name)) != 0)
			vector_push(&kept, features[i]);
	error = answer(query, kept.items, kept.count * sizeof(*kept.items));
	vector_free(&kept);
	return error;
}

static cl_int answer_as_driver(const struct query *query, cl_device_id device, cl_device_info name)
{
	static const uint64_t zero;
	size_t size;
	const void *value = driver_answer(device, name, &size);

	for (size_t i = 0; i < ARRAY_SIZE(absent); i++)
		if (absent[i].name == name)
			return answer(query, &zero, absent[i].size);
	if (!value)
		return refuse(CL_INVALID_VALUE, "the device's driver has no query %#x", name);
	if (name == CL_DEVICE_OPENCL_C_FEATURES)
		return answer_features(query, value, size / sizeof(cl_name_version));
	return answer(query, value, size);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value,
		       size_t *size_ret)
{
	static const cl_device_partition_property partitions[] = { CL_DEVICE_PARTITION_EQUALLY,
								   CL_DEVICE_PARTITION_BY_COUNTS };
	const struct query query = { size, value, size_ret };
	API_CALL(value, size_ret);

	if (!handle_is(device, DEVICE))
		return refuse_handle(DEVICE);
	switch (name) {
	case CL_DEVICE_PLATFORM:
		return answer_as(&query, cl_platform_id, &the_platform);
	case CL_DEVICE_EXTENSIONS:
	case CL_DEVICE_EXTENSIONS_WITH_VERSION:
		return answer_extensions(&query, device, name != CL_DEVICE_EXTENSIONS);
	case CL_DRIVER_VERSION:
	case CL_DEVICE_VERSION:
	case CL_DEVICE_NUMERIC_VERSION:
	case CL_DEVICE_OPENCL_C_VERSION:
	case CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR:
	case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
		return answer_version(&query, device, name);
	case CL_DEVICE_IL_VERSION:
	case CL_DEVICE_ILS_WITH_VERSION:
		return answer_ils(&query, device, name);
	case CL_DEVICE_EXECUTION_CAPABILITIES:
		return answer_as(&query, cl_device_exec_capabilities, CL_EXEC_KERNEL);
	case CL_DEVICE_MAX_COMPUTE_UNITS:
		if (value && device_is_joined(device) && device->units > device->member_units)
			device->told_summed_units = true;
		return answer_as(&query, cl_uint, device->units);
	case CL_DEVICE_PARENT_DEVICE:
		return answer_as(&query, cl_device_id, device->parent);
	case CL_DEVICE_REFERENCE_COUNT:
		return answer_as(&query, cl_uint, device->handle.references);
	case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
		return answer_as(&query, cl_uint, device_can_partition(device) ? device->units : 0);
	case CL_DEVICE_PARTITION_PROPERTIES:
		if (device_can_partition(device))
			return answer(&query, partitions, sizeof(partitions));
		return answer_as(&query, cl_device_partition_property, 0);
	case CL_DEVICE_PARTITION_TYPE:
		if (device->parent)
			return answer(&query, device->partition.data, device->partition.size);
		return answer_as(&query, cl_device_partition_property, 0);
	case CL_DEVICE_SVM_CAPABILITIES:
		return answer_as(&query, cl_bitfield,
				 device->limits.shared_memory ? SVM_CAPABILITIES : 0);
	case CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL:
	case CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL:
	case CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
	case CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
		return answer_as(&query, cl_bitfield,
				 device->limits.shared_memory ? USM_CAPABILITIES : 0);
	case CL_DEVICE_NODE_SNUCL:
		return answer_string(&query, device->described->desc.node);
	case CL_DEVICE_MEMBERS_SNUCL:
		return answer_members(&query, device);
	case CL_DEVICE_BYTES_SENT_SNUCL:
		runtime_poll();
		return answer_as(&query, cl_ulong,
				 device->running ? device_bytes_sent(device->running) : 0);
	case CL_DEVICE_BYTES_RECEIVED_SNUCL:
		runtime_poll();
		return answer_as(&query, cl_ulong,
				 device->running ? device_bytes_received(device->running) : 0);
	default:
		return answer_as_driver(&query, device, name);
	}
}
