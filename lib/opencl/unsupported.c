// SPDX-License-Identifier: MIT
/*
 * Optional features that no device reports. Each call gives the error that the
 * specification has for that; loaders call through the table without looking.
 */
#include "opencl/api.h"

static cl_int absent(const char *call, const void *handle, enum handle_kind kind, cl_int error,
		     const char *feature)
{
	api_enter(call, NULL, 0);
	error = handle_is(handle, kind) ? refuse(error, "SnuCL does not support %s", feature) :
					  refuse_handle(kind);
	api_leave(&call);
	return error;
}

cl_int clEnqueueNativeKernel(cl_command_queue queue, void(CL_CALLBACK *function)(void *),
			     void *arguments, size_t size, cl_uint mem_count, const cl_mem *mems,
			     const void **places, cl_uint wait_count, const cl_event *wait_list,
			     cl_event *event)
{
	return absent(__func__, queue, QUEUE, CL_INVALID_OPERATION, "native kernels");
}

cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint count,
					     const cl_device_id *devices, const char *names,
					     cl_int *errcode_ret)
{
	return created(NULL,
		       absent(__func__, context, CONTEXT, CL_INVALID_VALUE, "built-in kernels"),
		       errcode_ret);
}

cl_int clSetProgramReleaseCallback(cl_program program,
				   void(CL_CALLBACK *notify)(cl_program, void *), void *data)
{
	return absent(__func__, program, PROGRAM, CL_INVALID_OPERATION,
		      "program-scope destructors");
}

cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint packet_size, cl_uint packets,
		    const cl_pipe_properties *properties, cl_int *errcode_ret)
{
	return created(NULL, absent(__func__, context, CONTEXT, CL_INVALID_OPERATION, "pipes"),
		       errcode_ret);
}

cl_int clGetPipeInfo(cl_mem pipe, cl_pipe_info name, size_t size, void *value, size_t *size_ret)
{
	return absent(__func__, pipe, MEM, CL_INVALID_MEM_OBJECT, "pipes");
}

cl_int clSetDefaultDeviceCommandQueue(cl_context context, cl_device_id device,
				      cl_command_queue queue)
{
	return absent(__func__, context, CONTEXT, CL_INVALID_OPERATION, "device-side queues");
}

cl_int clGetDeviceAndHostTimer(cl_device_id device, cl_ulong *device_time, cl_ulong *host_time)
{
	return absent(__func__, device, DEVICE, CL_INVALID_OPERATION, "timer synchronisation");
}

cl_int clGetHostTimer(cl_device_id device, cl_ulong *host_time)
{
	return absent(__func__, device, DEVICE, CL_INVALID_OPERATION, "timer synchronisation");
}

cl_mem clCreateFromGLBuffer(cl_context context, cl_mem_flags flags, cl_GLuint buffer,
			    cl_int *errcode_ret)
{
	return created(NULL,
		       absent(__func__, context, CONTEXT, CL_INVALID_CONTEXT, "graphics interop"),
		       errcode_ret);
}

cl_mem clCreateFromGLTexture(cl_context context, cl_mem_flags flags, cl_GLenum target,
			     cl_GLint level, cl_GLuint texture, cl_int *errcode_ret)
{
	return created(NULL,
		       absent(__func__, context, CONTEXT, CL_INVALID_CONTEXT, "graphics interop"),
		       errcode_ret);
}

cl_int clGetGLObjectInfo(cl_mem mem, cl_gl_object_type *type, cl_GLuint *name)
{
	return absent(__func__, mem, MEM, CL_INVALID_GL_OBJECT, "graphics interop");
}

cl_int clGetGLTextureInfo(cl_mem mem, cl_gl_texture_info name, size_t size, void *value,
			  size_t *size_ret)
{
	return absent(__func__, mem, MEM, CL_INVALID_GL_OBJECT, "graphics interop");
}

cl_int clEnqueueAcquireGLObjects(cl_command_queue queue, cl_uint count, const cl_mem *mems,
				 cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
	return absent(__func__, queue, QUEUE, CL_INVALID_CONTEXT, "graphics interop");
}

cl_event clCreateEventFromGLsyncKHR(cl_context context, cl_GLsync sync, cl_int *errcode_ret)
{
	return created(NULL,
		       absent(__func__, context, CONTEXT, CL_INVALID_CONTEXT, "graphics interop"),
		       errcode_ret);
}

cl_mem clCreateFromEGLImageKHR(cl_context context, CLeglDisplayKHR display, CLeglImageKHR image,
			       cl_mem_flags flags, const cl_egl_image_properties_khr *properties,
			       cl_int *errcode_ret)
{
	return created(NULL,
		       absent(__func__, context, CONTEXT, CL_INVALID_OPERATION, "graphics interop"),
		       errcode_ret);
}

cl_event clCreateEventFromEGLSyncKHR(cl_context context, CLeglSyncKHR sync, CLeglDisplayKHR display,
				     cl_int *errcode_ret)
{
	return created(NULL,
		       absent(__func__, context, CONTEXT, CL_INVALID_OPERATION, "graphics interop"),
		       errcode_ret);
}

cl_int clCreateSubDevicesEXT(cl_device_id device,
			     const cl_device_partition_property_ext *properties, cl_uint room,
			     cl_device_id *devices, cl_uint *count)
{
	return absent(__func__, device, DEVICE, CL_INVALID_OPERATION, "cl_ext_device_fission");
}

cl_int clGetGLContextInfoKHR(const cl_context_properties *properties, cl_gl_context_info name,
			     size_t size, void *value, size_t *size_ret)
{
	API_CALL();

	return refuse(CL_INVALID_OPERATION, "SnuCL does not support graphics interop");
}
