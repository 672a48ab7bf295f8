// SPDX-License-Identifier: MIT
#include <CL/cl_ext_snucl.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "opencl/device.h"
#include "protocol/description.h"
#include "runtime/remote/stats.h"

#define CLUSTER_CONFIGURATION "/etc/snucl/snucl.conf"

struct _cl_platform_id the_platform = { .handle = { .dispatch = &dispatch, .kind = PLATFORM } };

static struct device_list chosen_devices;
static char why_no_devices[SNUCL_REASON_SIZE];

/* Where SnuCL is merely installed, other platforms' programs should hear nothing of it. */
static bool devices_are_expected(void)
{
	const char *socket = getenv("SNUCL_SOCKET"), *log = getenv("SNUCL_LOG");

	if (log && !strcmp(log, "0"))
		return false;
	return getenv("SNUCL_RUN_VENDORS") ||
	       !access(socket && *socket ? socket : CLUSTER_CONFIGURATION, F_OK) || errno == EACCES;
}

static void list_devices(void)
{
	const char *selection = getenv("SNUCL_DEVICES");
	/* Devices point into this for the life of the process. */
	static struct fabric_device *described;
	static struct device_list usable;
	int count = fabric_list_devices(&described, why_no_devices);
	cl_device_id *device;

	if (count <= 0 && *why_no_devices && devices_are_expected())
		log_line("no devices: %s", why_no_devices);
	for (int i = 0; i < count; i++) {
		uint64_t version =
			description_version(described[i].info, described[i].desc.info_size);

		if (version == PROTOCOL_VERSION)
			vector_push(&usable, device_describe(&described[i]));
		else
			log_line(
				"%s speaks protocol %lu and this library %d; install one release on all nodes",
				described[i].desc.node, version, PROTOCOL_VERSION);
	}
	if (selection && *selection && usable.count)
		select_devices(selection, usable.items, usable.count, &chosen_devices);
	else
		vector_for_each(device, &usable)
			vector_push(&chosen_devices, *device);
	vector_for_each(device, &chosen_devices)
		stats_offer((*device)->described);
	if (!join_devices(&chosen_devices, selection && *selection, why_no_devices)) {
		log_line("%s", why_no_devices);
		chosen_devices.count = 0;
	}
}

cl_uint platform_devices(const cl_device_id **devices)
{
	static bool listed;

	if (!listed)
		list_devices();
	listed = true;
	*devices = chosen_devices.items;
	return chosen_devices.count;
}

cl_int platform_find_devices(cl_device_type type, struct device_list *found)
{
	const cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU |
				     CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR |
				     CL_DEVICE_TYPE_CUSTOM;
	const cl_device_id *devices;
	cl_uint count = platform_devices(&devices);

	if (!(type & known))
		return refuse(CL_INVALID_DEVICE_TYPE, "%#lx names no device type", type);
	for (cl_uint i = 0; i < count; i++)
		if ((devices[i]->limits.type & type) || (!i && (type & CL_DEVICE_TYPE_DEFAULT)))
			vector_push(found, devices[i]);
	if (!found->count)
		return refuse(CL_DEVICE_NOT_FOUND, "%s",
			      count || !*why_no_devices ? "no device is of that type" :
							  why_no_devices);
	return CL_SUCCESS;
}

bool platform_is_valid(cl_platform_id platform)
{
	return !platform || platform == &the_platform;
}

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	/* Every other call needs a handle that came from here. */
	pthread_once(&once, runtime_init);
	if (platforms ? !num_entries : !num_platforms)
		return refuse(CL_INVALID_VALUE, "there is no room for the platforms");
	if (platforms)
		platforms[0] = &the_platform;
	if (num_platforms)
		*num_platforms = 1;
	return CL_SUCCESS;
}

EXPORT cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *platforms,
				     cl_uint *num_platforms)
{
	return clGetPlatformIDs(num_entries, platforms, num_platforms);
}

/* For programs that tune by the platform, the driver's word if all devices share it. */
static const char *identity(cl_platform_info name, const char *ours)
{
	const char *setting = getenv("SNUCL_PLATFORM");
	const cl_device_id *devices;
	cl_uint count;

	if (!setting || strcasecmp(setting, "native") != 0)
		return ours;
	count = platform_devices(&devices);
	for (cl_uint i = 1; i < count; i++)
		if (strcmp(driver_text(devices[i], DESCRIBE_PLATFORM(CL_PLATFORM_NAME)),
			   driver_text(devices[0], DESCRIBE_PLATFORM(CL_PLATFORM_NAME))) != 0)
			return ours;
	/* A joined device of several platforms names none. */
	if (!count || !*driver_text(devices[0], DESCRIBE_PLATFORM(CL_PLATFORM_NAME)))
		return ours;
	return driver_text(devices[0], DESCRIBE_PLATFORM(name));
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size, void *value,
			 size_t *size_ret)
{
	const struct query query = { size, value, size_ret };
	API_CALL(value, size_ret);

	if (!platform_is_valid(platform))
		return refuse_handle(PLATFORM);
	switch (name) {
	case CL_PLATFORM_PROFILE:
		return answer_string(&query, "FULL_PROFILE");
	case CL_PLATFORM_VERSION:
		return answer_string(&query, "OpenCL 3.0 SnuCL " SNUCL_VERSION);
	case CL_PLATFORM_NUMERIC_VERSION:
		return answer_as(&query, cl_version, CL_MAKE_VERSION(3, 0, 0));
	case CL_PLATFORM_NAME:
		return answer_string(&query, identity(name, "SnuCL"));
	case CL_PLATFORM_VENDOR:
		return answer_string(&query, identity(name, "The SnuCL project"));
	case CL_PLATFORM_EXTENSIONS:
	case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
		return answer_extensions(&query, NULL, name != CL_PLATFORM_EXTENSIONS);
	case CL_PLATFORM_HOST_TIMER_RESOLUTION:
		return answer_as(&query, cl_ulong, 0);
	case CL_PLATFORM_ICD_SUFFIX_KHR:
		return answer_string(&query, "SNUCL");
	case CL_PLATFORM_NETWORK_WAITS_SNUCL:
		return answer_as(&query, cl_ulong, runtime_wait_count());
	default:
		return refuse_query(name);
	}
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint num_entries,
		      cl_device_id *devices, cl_uint *num_devices)
{
	struct device_list found = {};
	cl_int error;
	API_CALL(devices, num_devices);

	if (!platform_is_valid(platform))
		return refuse_handle(PLATFORM);
	if (devices ? !num_entries : !num_devices)
		return refuse(CL_INVALID_VALUE, "there is no room for the devices");
	error = platform_find_devices(type, &found);
	if (devices && !error)
		memcpy(devices, found.items,
		       min_u64(found.count, num_entries) * sizeof(cl_device_id));
	if (num_devices)
		*num_devices = found.count;
	vector_free(&found);
	return error;
}

cl_int clUnloadPlatformCompiler(cl_platform_id platform)
{
	API_CALL();

	return handle_check(platform, PLATFORM);
}

cl_int clUnloadCompiler(void)
{
	return CL_SUCCESS;
}
