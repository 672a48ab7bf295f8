// SPDX-License-Identifier: MIT
/* Makes a driver a lesser one of another vendor, as unlike.h says. */
#include "unlike.h"

#include <stdio.h>
#include <stdlib.h>

#include "../../support/answer.h"
#include "stand_in.h"

#define answer_text(text) answer(text, sizeof(text), size, value, size_ret)
#define answer_as(type, number) answer(&(type){ number }, sizeof(type), size, value, size_ret)

static cl_icd_dispatch real;

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void *value,
			      size_t *size_ret)
{
	switch (name) {
	case CL_DEVICE_NAME:
		if (getenv(UNLIKE_TWIN_VARIABLE))
			return real.clGetDeviceInfo(device, name, size, value, size_ret);
		return answer_text(UNLIKE_NAME);
	case CL_DEVICE_VERSION:
		return answer_text("OpenCL 1.2 unlike");
	case CL_DEVICE_EXTENSIONS:
		return answer_text("cl_khr_global_int32_base_atomics cl_amd_popcnt");
	case CL_DEVICE_DOUBLE_FP_CONFIG:
		return answer_as(cl_device_fp_config, 0);
	case CL_DEVICE_OPENCL_C_FEATURES:
		return answer(&(cl_name_version){ CL_MAKE_VERSION(3, 0, 0), "__opencl_c_images" },
			      sizeof(cl_name_version), size, value, size_ret);
	case CL_DEVICE_MAX_CLOCK_FREQUENCY:
		return answer_as(cl_uint, 1);
	case CL_DEVICE_MAX_WORK_GROUP_SIZE:
		return answer_as(size_t, UNLIKE_GROUP_SIZE);
	case CL_DEVICE_GLOBAL_MEM_SIZE:
		return answer_as(cl_ulong, UNLIKE_MEMORY);
	case CL_DEVICE_MEM_BASE_ADDR_ALIGN:
		return answer_as(cl_uint, UNLIKE_ALIGNMENT_BITS);
	default:
		return real.clGetDeviceInfo(device, name, size, value, size_ret);
	}
}

static cl_int get_formats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
			  cl_uint room, cl_image_format *formats, cl_uint *count)
{
	formats[0] = (cl_image_format){ CL_RGBA, CL_UNSIGNED_INT8 };
	*count = 1;
	return CL_SUCCESS;
}

static cl_int create_kernels(cl_program program, cl_uint room, cl_kernel *kernels, cl_uint *count)
{
	cl_int error = real.clCreateKernelsInProgram(program, room, kernels, count);

	for (cl_uint i = 0; !error && i < room / 2; i++) {
		cl_kernel kernel = kernels[i];

		kernels[i] = kernels[room - 1 - i];
		kernels[room - 1 - i] = kernel;
	}
	return error;
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices,
		    const char *options, void(CL_CALLBACK *notify)(cl_program, void *), void *data)
{
	char *ours;
	cl_int error;

	if (asprintf(&ours, "-DUNLIKE %s", options ?: "") < 0)
		return CL_OUT_OF_HOST_MEMORY;
	error = real.clBuildProgram(program, count, devices, ours, notify, data);
	free(ours);
	return error;
}

void make_unlike(cl_icd_dispatch *table)
{
	real = *table;
	table->clGetDeviceInfo = get_device_info;
	table->clBuildProgram = build;
	table->clGetSupportedImageFormats = get_formats;
	table->clCreateKernelsInProgram = create_kernels;
}
