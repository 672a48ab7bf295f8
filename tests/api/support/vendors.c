// SPDX-License-Identifier: MIT
/* Gives a driver the habits of ROCm and of Intel's for GPUs, which vendors.h lists. */
#include "vendors.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stand_in.h"

static cl_icd_dispatch real;

static cl_int answer(const void *ours, size_t our_size, size_t size, void *value, size_t *size_ret)
{
	if (value && size < our_size)
		return CL_INVALID_VALUE;
	if (value)
		memcpy(value, ours, our_size);
	if (size_ret)
		*size_ret = our_size;
	return CL_SUCCESS;
}

#define answer_text(text) answer(text, sizeof(text), size, value, size_ret)
#define answer_as(type, number) answer(&(type){ number }, sizeof(type), size, value, size_ret)

static cl_int get_devices(cl_platform_id platform, cl_device_type type, cl_uint room,
			  cl_device_id *devices, cl_uint *count)
{
	const char *file = getenv(DEVICE_FILE_VARIABLE);

	if (file && access(file, R_OK | W_OK))
		return CL_DEVICE_NOT_FOUND;
	return real.clGetDeviceIDs(platform, type, room, devices, count);
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void *value,
			      size_t *size_ret)
{
	cl_name_version feature = { CL_MAKE_VERSION(3, 0, 0), "__opencl_c_int64" };

	switch (name) {
	case CL_DEVICE_OPENCL_C_FEATURES:
		/* Intel's leaves rubbish after a name. */
		memcpy(feature.name + 32, &(pid_t){ getpid() }, sizeof(pid_t));
		return answer(&feature, sizeof(feature), size, value, size_ret);
	case CL_DEVICE_TYPE:
		return answer_as(cl_device_type, CL_DEVICE_TYPE_GPU);
	case CL_DEVICE_VERSION:
		return answer_text("OpenCL 2.0 AMD-APP (3581.0)");
	case CL_DEVICE_OPENCL_C_VERSION:
		return answer_text("OpenCL C 2.0 ");
	case CL_DEVICE_MAX_WORK_GROUP_SIZE:
		return answer_as(size_t, REPORTED_GROUP_SIZE);
	default:
		return real.clGetDeviceInfo(device, name, size, value, size_ret);
	}
}

static size_t group_limit(cl_kernel kernel)
{
	size_t required[3] = {};

	real.clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
				      sizeof(required), required, NULL);
	return required[0] ? required[0] * required[1] * required[2] : REPORTED_GROUP_SIZE;
}

static cl_int get_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
			     size_t size, void *value, size_t *size_ret)
{
	if (name == CL_KERNEL_SPILL_MEM_SIZE_INTEL)
		return answer_as(cl_ulong, SPILLED_BYTES);
	if (name == CL_KERNEL_WORK_GROUP_SIZE)
		return answer_as(size_t, group_limit(kernel));
	return real.clGetKernelWorkGroupInfo(kernel, device, name, size, value, size_ret);
}

static cl_int get_argument_info(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name,
				size_t size, void *value, size_t *size_ret)
{
	char type[64] = "";

	real.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof(type), type, NULL);
	if (strchr(type, '*') && name == CL_KERNEL_ARG_TYPE_NAME)
		return answer_text("__opaque_ptr;8");
	/* The first argument has no known access, and the others that of their binding. */
	if (strchr(type, '*') && name == CL_KERNEL_ARG_ACCESS_QUALIFIER)
		return answer_as(cl_uint, index ? CL_KERNEL_ARG_ACCESS_READ_WRITE : 0);
	return real.clGetKernelArgInfo(kernel, index, name, size, value, size_ret);
}

void make_like_vendors(cl_icd_dispatch *table)
{
	real = *table;
	table->clGetDeviceIDs = get_devices;
	table->clGetDeviceInfo = get_device_info;
	table->clGetKernelWorkGroupInfo = get_group_info;
	table->clGetKernelArgInfo = get_argument_info;
}
