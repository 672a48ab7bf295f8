// SPDX-License-Identifier: MIT
/* An OpenCL driver with one GPU, which can be listed. A worker on it waits for ever. */
#include <CL/cl_icd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fabric/local.h"
#include "../answer.h"

#define NAME "Mock \"GPU\" \\ \033[31m\nx"
#define UUID "\x01\x23\x45\x67\x89\xab\xcd\xef\x10\x32\x54\x76\x98\xba\xdc\xfe"

static const cl_icd_dispatch dispatch;
static const cl_icd_dispatch *handle = &dispatch;

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t room, void *to,
			      size_t *size_ret)
{
	static const cl_device_type type = CL_DEVICE_TYPE_GPU;

	switch (name) {
	case CL_DEVICE_TYPE:
		return answer(&type, sizeof(type), room, to, size_ret);
	case CL_DEVICE_NAME:
		return answer(NAME, sizeof(NAME), room, to, size_ret);
	case CL_DEVICE_UUID_KHR:
		return answer(UUID, CL_UUID_SIZE_KHR, room, to, size_ret);
	default:
		return CL_INVALID_VALUE;
	}
}

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info name, size_t room,
				void *to, size_t *size_ret)
{
	return CL_INVALID_VALUE;
}

static cl_int get_devices(cl_platform_id platform, cl_device_type type, cl_uint room,
			  cl_device_id *devices, cl_uint *count)
{
	struct stat daemon;

	while (!fstat(LOCAL_WORKER_FD, &daemon) && S_ISSOCK(daemon.st_mode))
		pause();
	devices[0] = (cl_device_id)&handle;
	*count = 1;
	return CL_SUCCESS;
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
				 const cl_device_id *devices,
				 void (*notify)(const char *, const void *, size_t, void *),
				 void *data, cl_int *error)
{
	return NULL;
}

static const cl_icd_dispatch dispatch = {
	.clGetPlatformInfo = get_platform_info,
	.clGetDeviceIDs = get_devices,
	.clGetDeviceInfo = get_device_info,
	.clCreateContext = create_context,
};

static cl_int get_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
	platforms[0] = (cl_platform_id)&handle;
	*count = 1;
	return CL_SUCCESS;
}

__attribute__((visibility("default"))) void *clGetExtensionFunctionAddress(const char *name)
{
	return strcmp(name, "clIcdGetPlatformIDsKHR") ? NULL : (void *)get_platforms;
}
