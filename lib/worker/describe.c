// SPDX-License-Identifier: MIT
/* Asks the driver, once, all that the library needs to check a kernel's use. */
#include <stdlib.h>
#include <string.h>

#include "program/kernels.h"
#include "worker/program.h"

#define MAX_VALUE_SIZE (64 * KiB)

static char *kernel_text(cl_kernel kernel, cl_kernel_info name)
{
	size_t size = 0;
	char *text;

	cl->clGetKernelInfo(kernel, name, 0, NULL, &size);
	text = must_zalloc(size + 1);
	cl->clGetKernelInfo(kernel, name, size, text, NULL);
	return text;
}

char *kernel_name(cl_kernel kernel)
{
	return kernel_text(kernel, CL_KERNEL_FUNCTION_NAME);
}

static char *argument_text(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name)
{
	size_t size = 0;
	char *text;

	cl->clGetKernelArgInfo(kernel, index, name, 0, NULL, &size);
	text = must_zalloc(size + 1);
	cl->clGetKernelArgInfo(kernel, index, name, size, text, NULL);
	return text;
}

static bool is_image_keyword(const char *type_name)
{
	static const char *const keywords[] = {
		"image1d_t",	   "image1d_array_t", "image1d_buffer_t",      "image2d_t",
		"image2d_array_t", "image2d_depth_t", "image2d_array_depth_t", "image3d_t",
	};

	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++)
		if (!strcmp(type_name, keywords[i]))
			return true;
	return false;
}

/* The second is Intel's name for any pointer in a binary without argument information. */
static bool names_pointer(const char *type_name)
{
	return strchr(type_name, '*') ||
	       !strncmp(type_name, "__opaque_ptr;", strlen("__opaque_ptr;"));
}

/* Only names that no program can take for its own types count; queue_t is not one. */
static enum argument_kind kind_of(const struct argument_info *argument)
{
	const struct argument_traits *traits = &argument->traits;
	bool has_access = traits->access && traits->access != CL_KERNEL_ARG_ACCESS_NONE;

	if (traits->type_qualifiers & CL_KERNEL_ARG_TYPE_PIPE)
		return ARGUMENT_UNSUPPORTED;
	if (!strcmp(argument->type_name, "sampler_t"))
		return ARGUMENT_SAMPLER;
	if (is_image_keyword(argument->type_name))
		return ARGUMENT_IMAGE;
	if (traits->address == CL_KERNEL_ARG_ADDRESS_PRIVATE)
		return ARGUMENT_VALUE;
	if (traits->address == CL_KERNEL_ARG_ADDRESS_LOCAL)
		return ARGUMENT_LOCAL;
	return has_access && !names_pointer(argument->type_name) ? ARGUMENT_IMAGE : ARGUMENT_BUFFER;
}

/* What the driver's refusal of a NULL handle says of the argument. */
static enum argument_kind kind_refusing(cl_int error)
{
	switch (error) {
	case CL_INVALID_SAMPLER:
		return ARGUMENT_SAMPLER;
	case CL_INVALID_MEM_OBJECT:
		return ARGUMENT_IMAGE;
	case CL_INVALID_DEVICE_QUEUE:
		return ARGUMENT_UNSUPPORTED;
	default:
		return ARGUMENT_UNKNOWN;
	}
}

/* For a binary without argument information: which kinds of argument the driver accepts. */
static enum argument_kind try_kinds(cl_kernel kernel, cl_uint index)
{
	cl_int error = cl->clSetKernelArg(kernel, index, sizeof(cl_mem), &(cl_mem){ NULL });
	cl_mem buffer;

	/* Intel's driver crashes if such an argument is given no value. */
	if (error == CL_INVALID_DEVICE_QUEUE)
		return ARGUMENT_UNSUPPORTED;
	if (!cl->clSetKernelArg(kernel, index, sizeof(cl_mem), NULL)) {
		buffer = cl->clCreateBuffer(worker.context, CL_MEM_READ_WRITE, 1, NULL, NULL);
		error = cl->clSetKernelArg(kernel, index, sizeof(cl_mem), &buffer);
		cl->clSetKernelArg(kernel, index, error ? 1 : sizeof(cl_mem), NULL);
		cl->clReleaseMemObject(buffer);
		return error ? ARGUMENT_LOCAL : ARGUMENT_BUFFER;
	}
	if (error == CL_INVALID_ARG_VALUE)
		return ARGUMENT_IMAGE;
	return !error || error == CL_INVALID_ARG_SIZE ? ARGUMENT_VALUE : kind_refusing(error);
}

/* No query gives the size of a value, so find the sizes that the driver accepts. */
static void measure_value(cl_kernel kernel, cl_uint index, struct argument_traits *traits)
{
	static const char zeros[MAX_VALUE_SIZE];

	for (size_t size = 1; size <= MAX_VALUE_SIZE; size++) {
		cl_int error = cl->clSetKernelArg(kernel, index, size, zeros);

		if (!error && !traits->min_size)
			traits->min_size = size;
		if (!error)
			traits->max_size = size;
		/* An object under another type's name. */
		if (kind_refusing(error) != ARGUMENT_UNKNOWN) {
			traits->kind = kind_refusing(error);
			return;
		}
		/* A three-element vector may be accepted with its padding too. */
		if (traits->min_size && size > traits->min_size * 4 / 3)
			break;
	}
	if (!traits->min_size || traits->max_size > traits->min_size * 4 / 3)
		traits->max_size = MAX_VALUE_SIZE;
}

static void describe_argument(struct bytes *list, cl_kernel kernel, cl_uint index)
{
	char *name = argument_text(kernel, index, CL_KERNEL_ARG_NAME);
	char *type_name = argument_text(kernel, index, CL_KERNEL_ARG_TYPE_NAME);
	struct argument_info argument = { .name = name, .type_name = type_name };
	struct argument_traits *traits = &argument.traits;

	traits->access = CL_KERNEL_ARG_ACCESS_NONE;
	cl->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER,
			       sizeof(traits->access), &traits->access, NULL);
	cl->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER,
			       sizeof(traits->type_qualifiers), &traits->type_qualifiers, NULL);
	if (!cl->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER,
				    sizeof(traits->address), &traits->address, NULL))
		traits->kind = kind_of(&argument);
	else
		traits->kind = try_kinds(kernel, index);
	if (traits->kind == ARGUMENT_VALUE)
		measure_value(kernel, index, traits);
	put_argument_info(list, &argument);
	free(name);
	free(type_name);
}

static void get_limit(cl_kernel kernel, cl_kernel_work_group_info name, uint64_t *values,
		      size_t count)
{
	cl->clGetKernelWorkGroupInfo(kernel, worker.device, name, count * sizeof(*values), values,
				     NULL);
}

void describe_kernel(struct bytes *list, cl_kernel kernel)
{
	char *name = kernel_name(kernel);
	char *attributes = kernel_text(kernel, CL_KERNEL_ATTRIBUTES);
	struct kernel_info info = { .name = name, .attributes = attributes };
	struct kernel_limits *limits = &info.limits;
	cl_uint count = 0;

	cl->clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof(count), &count, NULL);
	limits->argument_count = count;
	get_limit(kernel, CL_KERNEL_WORK_GROUP_SIZE, &limits->work_group_size, 1);
	get_limit(kernel, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, &limits->preferred_multiple,
		  1);
	get_limit(kernel, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, limits->required_size, 3);
	get_limit(kernel, CL_KERNEL_LOCAL_MEM_SIZE, &limits->local_memory, 1);
	get_limit(kernel, CL_KERNEL_PRIVATE_MEM_SIZE, &limits->private_memory, 1);
	put_kernel_info(list, &info);
	for (cl_uint index = 0; index < count; index++)
		describe_argument(list, kernel, index);
	free(name);
	free(attributes);
}

cl_int query_kernel(cl_kernel kernel, cl_uint name, size_t input_size, const void *input,
		    size_t size, void *value, size_t *size_ret)
{
	__auto_type function = cl->clGetKernelSubGroupInfoKHR;
	cl_uint most = 0;

	if (name == CL_KERNEL_SPILL_MEM_SIZE_INTEL)
		return cl->clGetKernelWorkGroupInfo(kernel, worker.device, name, size, value,
						    size_ret);
	/* This query came with OpenCL 2.1, and so did the slot of the core function. */
	if (!cl->clGetDeviceInfo(worker.device, CL_DEVICE_MAX_NUM_SUB_GROUPS, sizeof(most), &most,
				 NULL))
		function = cl->clGetKernelSubGroupInfo;
	return function ? function(kernel, worker.device, name, input_size, input, size, value,
				   size_ret) :
			  CL_INVALID_OPERATION;
}
