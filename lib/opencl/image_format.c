// SPDX-License-Identifier: MIT
#include <string.h>

#include "opencl/mem.h"
#include "protocol/description.h"

static size_t channel_count(cl_channel_order order)
{
	switch (order) {
	case CL_R:
	case CL_A:
	case CL_INTENSITY:
	case CL_LUMINANCE:
	case CL_DEPTH:
		return 1;
	case CL_RG:
	case CL_RA:
	case CL_Rx:
		return 2;
	case CL_RGB:
	case CL_RGx:
	case CL_sRGB:
		return 3;
	case CL_RGBA:
	case CL_BGRA:
	case CL_ARGB:
	case CL_ABGR:
	case CL_RGBx:
	case CL_sRGBx:
	case CL_sRGBA:
	case CL_sBGRA:
		return 4;
	default:
		return 0;
	}
}

size_t format_pixel_size(const cl_image_format *format)
{
	cl_channel_order order = format->image_channel_order;
	size_t channels = channel_count(order);
	bool rgb = order == CL_RGB || order == CL_RGBx;

	switch (format->image_channel_data_type) {
	case CL_SNORM_INT8:
	case CL_UNORM_INT8:
	case CL_SIGNED_INT8:
	case CL_UNSIGNED_INT8:
		return channels;
	case CL_SNORM_INT16:
	case CL_UNORM_INT16:
	case CL_SIGNED_INT16:
	case CL_UNSIGNED_INT16:
	case CL_HALF_FLOAT:
		return 2 * channels;
	case CL_SIGNED_INT32:
	case CL_UNSIGNED_INT32:
	case CL_FLOAT:
		return 4 * channels;
	case CL_UNORM_SHORT_565:
	case CL_UNORM_SHORT_555:
		return rgb ? 2 : 0;
	case CL_UNORM_INT_101010:
		return rgb ? 4 : 0;
	case CL_UNORM_INT_101010_2:
		return order == CL_RGBA ? 4 : 0;
	default:
		return 0;
	}
}

static size_t device_formats(cl_device_id device, cl_mem_object_type type, cl_mem_flags flags,
			     const cl_image_format **formats)
{
	cl_mem_flags access = CL_MEM_READ_WRITE;
	size_t size;

	if (flags & CL_MEM_KERNEL_READ_AND_WRITE)
		access = CL_MEM_KERNEL_READ_AND_WRITE;
	else if (flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY))
		access = flags & CL_MEM_READ_ONLY ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY;
	*formats = driver_answer(device, DESCRIBE_FORMATS(type, access), &size);
	return size / sizeof(**formats);
}

static bool contains(const cl_image_format *formats, size_t count, const cl_image_format *format)
{
	for (size_t i = 0; i < count; i++)
		if (!memcmp(&formats[i], format, sizeof(*format)))
			return true;
	return false;
}

bool device_has_format(cl_device_id device, cl_mem_object_type type, cl_mem_flags flags,
		       const cl_image_format *format)
{
	const cl_image_format *formats;
	size_t count = device_formats(device, type, flags, &formats);

	return contains(formats, count, format);
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
				  cl_uint num_entries, cl_image_format *formats,
				  cl_uint *num_formats)
{
	vector(cl_image_format) all = {};
	API_CALL(formats, num_formats);

	if (!handle_is(context, CONTEXT))
		return refuse_handle(CONTEXT);
	if (type < CL_MEM_OBJECT_IMAGE2D || type > CL_MEM_OBJECT_IMAGE1D_BUFFER ||
	    (formats && !num_entries) || (flags & ~(KNOWN_FLAGS | CL_MEM_KERNEL_READ_AND_WRITE)))
		return refuse(CL_INVALID_VALUE,
			      "unknown flags or image type, or no room for formats");
	for (cl_uint d = 0; d < context->device_count; d++) {
		const cl_image_format *own;
		size_t count = device_formats(context->devices[d], type, flags, &own);

		/* We cannot move the pixels of a vendor's own format. */
		for (size_t i = 0; i < count; i++)
			if (format_pixel_size(&own[i]) && !contains(all.items, all.count, &own[i]))
				vector_push(&all, own[i]);
	}
	if (formats && all.count)
		memcpy(formats, all.items, min_u64(all.count, num_entries) * sizeof(*formats));
	if (num_formats)
		*num_formats = all.count;
	vector_free(&all);
	return CL_SUCCESS;
}
