// SPDX-License-Identifier: MIT
/*
 * A driver for workers: PoCL, made to look like a GPU with memory of its own,
 * and given the faults of NVIDIA's driver.
 */
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

static cl_icd_dispatch real, ours;

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void *value,
			      size_t *size_ret)
{
	cl_int error = real.clGetDeviceInfo(device, name, size, value, size_ret);

	if (!error && value && name == CL_DEVICE_TYPE)
		*(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
	if (!error && value && name == CL_DEVICE_HOST_UNIFIED_MEMORY)
		*(cl_bool *)value = CL_FALSE;
	return error;
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
			    const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
			    void *data)
{
	char source[4096] = "";

	real.clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof(source), source, NULL);
	/* A kernel that takes nothing. */
	if (strstr(source, "(void)") && strstr(options, "-cl-kernel-arg-info"))
		return CL_BUILD_PROGRAM_FAILURE;
	/* PoCL accepts any handle for any argument, so it must go on naming their kinds. */
	return real.clBuildProgram(program, count, devices, *options ? options : NULL, notify,
				   data);
}

/* NVIDIA's come so late that a worker must not wait for them. */
static cl_int never_call_back(cl_event event, cl_int status,
			      void(CL_CALLBACK *notify)(cl_event, cl_int, void *), void *data)
{
	return CL_SUCCESS;
}

/* The gap after the last row, and after the last slice, must lie in the buffer too. */
static bool has_room(cl_mem buffer, const size_t *origin, const size_t *region, size_t row_pitch,
		     size_t slice_pitch)
{
	size_t size = 0;

	slice_pitch = slice_pitch ? slice_pitch : region[1] * row_pitch;
	real.clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof(size), &size, NULL);
	return origin[0] + origin[1] * row_pitch + origin[2] * slice_pitch +
		       (region[2] > 1 ? region[2] * slice_pitch : region[1] * row_pitch) <=
	       size;
}

static cl_int read_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
			const size_t *origin, const size_t *host_origin, const size_t *region,
			size_t row_pitch, size_t slice_pitch, size_t host_row_pitch,
			size_t host_slice_pitch, void *host, cl_uint count, const cl_event *waits,
			cl_event *event)
{
	if (!has_room(buffer, origin, region, row_pitch, slice_pitch))
		return CL_INVALID_VALUE;
	return real.clEnqueueReadBufferRect(queue, buffer, blocking, origin, host_origin, region,
					    row_pitch, slice_pitch, host_row_pitch,
					    host_slice_pitch, host, count, waits, event);
}

static cl_int copy_rect(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
			const size_t *to_origin, const size_t *region, size_t from_row_pitch,
			size_t from_slice_pitch, size_t to_row_pitch, size_t to_slice_pitch,
			cl_uint count, const cl_event *waits, cl_event *event)
{
	if (!has_room(from, from_origin, region, from_row_pitch, from_slice_pitch) ||
	    !has_room(to, to_origin, region, to_row_pitch, to_slice_pitch))
		return CL_INVALID_VALUE;
	return real.clEnqueueCopyBufferRect(queue, from, to, from_origin, to_origin, region,
					    from_row_pitch, from_slice_pitch, to_row_pitch,
					    to_slice_pitch, count, waits, event);
}

static cl_int get_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
	void *(*look_up)(const char *name) =
		dlsym(dlopen("libpocl.so.2", RTLD_LAZY), "clGetExtensionFunctionAddress");
	cl_int error = ((clIcdGetPlatformIDsKHR_fn)look_up("clIcdGetPlatformIDsKHR"))(
		room, platforms, count);
	const cl_icd_dispatch **table = (const cl_icd_dispatch **)platforms[0];

	/* A worker makes every call through its platform's table. */
	if (*table != &ours) {
		ours = real = **table;
		ours.clGetDeviceInfo = get_device_info;
		ours.clBuildProgram = build_program;
		ours.clSetEventCallback = never_call_back;
		ours.clEnqueueReadBufferRect = read_rect;
		ours.clEnqueueCopyBufferRect = copy_rect;
		*table = &ours;
	}
	return error;
}

__attribute__((visibility("default"))) void *clGetExtensionFunctionAddress(const char *name)
{
	return strcmp(name, "clIcdGetPlatformIDsKHR") != 0 ? NULL : get_platforms;
}
