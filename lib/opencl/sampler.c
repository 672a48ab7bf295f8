// SPDX-License-Identifier: MIT
#include "opencl/context.h"

static void destroy_sampler(struct object *object)
{
	cl_sampler sampler = handle_of(object, _cl_sampler);

	drop(sampler->context);
	bytes_free(&sampler->properties);
	handle_free(sampler);
}

static cl_int create_sampler(cl_context context, cl_ulong normalized, cl_ulong addressing,
			     cl_ulong filter, cl_sampler *result)
{
	cl_sampler sampler;

	if (!handle_is(context, CONTEXT))
		return refuse_handle(CONTEXT);
	if (!context_has_images(context))
		return refuse(CL_INVALID_OPERATION, "no device of the context has images");
	if (normalized > CL_TRUE || addressing < CL_ADDRESS_NONE ||
	    addressing > CL_ADDRESS_MIRRORED_REPEAT ||
	    (filter != CL_FILTER_NEAREST && filter != CL_FILTER_LINEAR))
		return refuse(CL_INVALID_VALUE, "unknown coordinate, addressing or filter mode");

	sampler = handle_create(sizeof(*sampler), SAMPLER, destroy_sampler);
	sampler->context = hold(context);
	sampler->sampler =
		(struct sampler){ &sampler->handle.object, normalized, addressing, filter };
	handle_publish(sampler);
	*result = sampler;
	return CL_SUCCESS;
}

cl_sampler clCreateSampler(cl_context context, cl_bool normalized, cl_addressing_mode addressing,
			   cl_filter_mode filter, cl_int *errcode_ret)
{
	cl_sampler sampler = NULL;
	cl_int error;
	API_CALL(errcode_ret);

	error = create_sampler(context, !!normalized, addressing, filter, &sampler);
	return created(sampler, error, errcode_ret);
}

cl_sampler clCreateSamplerWithProperties(cl_context context,
					 const cl_sampler_properties *properties,
					 cl_int *errcode_ret)
{
	/* In the order of their names. */
	cl_ulong modes[] = { CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST };
	const cl_sampler_properties *at = properties;
	bool given[ARRAY_SIZE(modes)] = {};
	cl_sampler sampler = NULL;
	cl_int error;
	API_CALL(properties, errcode_ret);

	for (; at && at[0]; at += 2) {
		cl_ulong index = at[0] - CL_SAMPLER_NORMALIZED_COORDS;

		if (index >= ARRAY_SIZE(modes) || given[index])
			return created(NULL,
				       refuse(CL_INVALID_VALUE,
					      "property %#lx is unknown or repeated", at[0]),
				       errcode_ret);
		given[index] = true;
		modes[index] = at[1];
	}
	error = create_sampler(context, modes[0], modes[1], modes[2], &sampler);
	if (!error && properties)
		bytes_append(&sampler->properties, properties, (at + 1 - properties) * sizeof(*at));
	return created(sampler, error, errcode_ret);
}

cl_int clRetainSampler(cl_sampler sampler)
{
	API_CALL();

	return handle_retain(sampler, SAMPLER);
}

cl_int clReleaseSampler(cl_sampler sampler)
{
	API_CALL();

	return handle_release(sampler, SAMPLER);
}

cl_int clGetSamplerInfo(cl_sampler sampler, cl_sampler_info name, size_t size, void *value,
			size_t *size_ret)
{
	const struct query query = { size, value, size_ret };
	API_CALL(value, size_ret);

	if (!handle_is(sampler, SAMPLER))
		return refuse_handle(SAMPLER);
	switch (name) {
	case CL_SAMPLER_REFERENCE_COUNT:
		return answer_as(&query, cl_uint, sampler->handle.references);
	case CL_SAMPLER_CONTEXT:
		return answer_as(&query, cl_context, sampler->context);
	case CL_SAMPLER_NORMALIZED_COORDS:
		return answer_as(&query, cl_bool, sampler->sampler.normalized);
	case CL_SAMPLER_ADDRESSING_MODE:
		return answer_as(&query, cl_addressing_mode, sampler->sampler.addressing);
	case CL_SAMPLER_FILTER_MODE:
		return answer_as(&query, cl_filter_mode, sampler->sampler.filter);
	case CL_SAMPLER_PROPERTIES:
		return answer(&query, sampler->properties.data, sampler->properties.size);
	default:
		return refuse_query(name);
	}
}
