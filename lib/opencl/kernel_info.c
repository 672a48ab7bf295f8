// SPDX-License-Identifier: MIT
/* Queries about kernels. All but those about sub-groups and spills are answered from the build's reply. */
#include "opencl/program.h"

#define MAX_SUB_GROUP_INPUT (3 * sizeof(size_t))

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t size, void *value,
		       size_t *size_ret)
{
	const struct query query = { size, value, size_ret };
	API_CALL(value, size_ret);

	if (!handle_is(kernel, KERNEL))
		return refuse_handle(KERNEL);
	switch (name) {
	case CL_KERNEL_FUNCTION_NAME:
		return answer_string(&query, kernel->info->name);
	case CL_KERNEL_NUM_ARGS:
		return answer_as(&query, cl_uint, kernel->info->limits.argument_count);
	case CL_KERNEL_REFERENCE_COUNT:
		return answer_as(&query, cl_uint, kernel->handle.references);
	case CL_KERNEL_CONTEXT:
		return answer_as(&query, cl_context, kernel->program->context);
	case CL_KERNEL_PROGRAM:
		return answer_as(&query, cl_program, kernel->program);
	case CL_KERNEL_ATTRIBUTES:
		return answer_string(&query, kernel->info->attributes);
	default:
		return refuse_query(name);
	}
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t size,
			  void *value, size_t *size_ret)
{
	const struct query query = { size, value, size_ret };
	const struct argument_info *argument;
	API_CALL(value, size_ret);

	if (!handle_is(kernel, KERNEL))
		return refuse_handle(KERNEL);
	if (index >= kernel->info->limits.argument_count)
		return refuse(CL_INVALID_ARG_INDEX, "%s has no argument %u", kernel->info->name,
			      index);
	argument = &kernel->info->arguments[index];
	if (!argument->traits.address || kernel->program->devices[0].hides_arguments)
		return refuse(CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "the driver has kept none");
	switch (name) {
	case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
		return answer_as(&query, cl_kernel_arg_address_qualifier, argument->traits.address);
	case CL_KERNEL_ARG_ACCESS_QUALIFIER:
		return answer_as(&query, cl_kernel_arg_access_qualifier, argument->traits.access);
	case CL_KERNEL_ARG_TYPE_QUALIFIER:
		return answer_as(&query, cl_kernel_arg_type_qualifier,
				 argument->traits.type_qualifiers);
	case CL_KERNEL_ARG_TYPE_NAME:
		return answer_string(&query, argument->type_name);
	case CL_KERNEL_ARG_NAME:
		return answer_string(&query, argument->name);
	default:
		return refuse_query(name);
	}
}

/* A program of one device lets the caller leave the device out. */
static cl_int find_device(cl_kernel kernel, cl_device_id *device, struct kernel *built)
{
	const struct program_device *entry;

	if (!handle_is(kernel, KERNEL))
		return refuse_handle(KERNEL);
	if (!*device && kernel->program->device_count == 1)
		*device = kernel->program->devices[0].device;
	entry = program_serving(kernel->program, *device);
	if (entry)
		*built = (struct kernel){ entry->build,
					  .info = kernel_in_build(kernel, entry->build) };
	return built->info ? CL_SUCCESS :
			     refuse(CL_INVALID_DEVICE, "the kernel is not built for that device");
}

static cl_int ask_driver(const struct query *query, const struct kernel *built, cl_uint name,
			 const void *input, size_t input_size)
{
	struct bytes reply = {};
	cl_int error = build_get_sub_group_info(built, name, input, input_size,
						query->value ? query->size : SIZE_MAX, &reply);

	if (error)
		log_refusal(error, "the driver refused the query");
	else
		error = answer(query, reply.data, reply.size);
	bytes_free(&reply);
	return error;
}

/* Before OpenCL 2.1, only an extension tells. */
static bool has_sub_groups(cl_device_id device)
{
	return driver_number(device, CL_DEVICE_MAX_NUM_SUB_GROUPS) ||
	       driver_has_extension(device, "cl_khr_subgroups") ||
	       driver_has_extension(device, "cl_intel_subgroups");
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
				cl_kernel_work_group_info name, size_t size, void *value,
				size_t *size_ret)
{
	const struct query query = { size, value, size_ret };
	struct kernel built = {};
	const struct kernel_limits *limits;
	cl_int error;
	API_CALL(value, size_ret);

	error = find_device(kernel, &device, &built);
	if (error)
		return error;
	limits = &built.info->limits;
	switch (name) {
	case CL_KERNEL_WORK_GROUP_SIZE:
		return answer_as(&query, size_t, limits->work_group_size);
	case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
		return answer(&query, limits->required_size, sizeof(limits->required_size));
	case CL_KERNEL_LOCAL_MEM_SIZE:
		return answer_as(&query, cl_ulong, kernel_local_memory(kernel, built.info));
	case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
		return answer_as(&query, size_t, limits->preferred_multiple);
	case CL_KERNEL_PRIVATE_MEM_SIZE:
		return answer_as(&query, cl_ulong, limits->private_memory);
	case CL_KERNEL_SPILL_MEM_SIZE_INTEL:
		return ask_driver(&query, &built, name, NULL, 0);
	default:
		return refuse_query(name);
	}
}

cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name,
			       size_t input_size, const void *input, size_t size, void *value,
			       size_t *size_ret)
{
	struct kernel built = {};
	cl_int error;
	API_CALL(input, value, size_ret);

	error = find_device(kernel, &device, &built);
	if (error)
		return error;
	if (!has_sub_groups(device))
		return refuse(CL_INVALID_OPERATION, "the device has no sub-groups");
	if (input && input_size > MAX_SUB_GROUP_INPUT)
		return refuse(CL_INVALID_VALUE, "the input is more than three sizes");
	if (name == CL_KERNEL_SPILL_MEM_SIZE_INTEL)
		return refuse_query(name);
	return ask_driver(&(struct query){ size, value, size_ret }, &built, name, input,
			  input ? input_size : 0);
}
