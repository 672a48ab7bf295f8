// SPDX-License-Identifier: MIT
/*
 * Creating images. Whatever its type, an image is a box: the layers of a 1D
 * array are its rows, and those of a 2D array its slices.
 */
#include "opencl/mem.h"

static bool has_height(cl_mem_object_type type)
{
	return type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
	       type == CL_MEM_OBJECT_IMAGE3D;
}

static bool is_array(cl_mem_object_type type)
{
	return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
}

static bool has_slice_pitch(cl_mem_object_type type)
{
	return is_array(type) || type == CL_MEM_OBJECT_IMAGE3D;
}

struct box image_region_in(cl_mem image, const struct box *layout, const size_t *origin,
			   const size_t *region)
{
	size_t pixel = image->memory.layout.pixel_size;
	struct box box = *layout;

	box.offset = box_row(layout, origin[1], origin[2]) + origin[0] * pixel;
	box.width = region[0] * pixel;
	box.rows = region[1];
	box.slices = region[2];
	return box;
}

cl_int image_region(cl_mem image, const size_t *origin, const size_t *region, struct box *box)
{
	const size_t size[3] = { image->memory.layout.width, image->memory.box.rows,
				 image->memory.box.slices };

	if (!origin || !region)
		return refuse(CL_INVALID_VALUE, "the origin or the region is NULL");
	for (int i = 0; i < 3; i++)
		if (!region[i] || region[i] > size[i] || origin[i] > size[i] - region[i])
			return refuse(CL_INVALID_VALUE,
				      "dimension %d: %zu at %zu is empty, or not within %zu", i,
				      region[i], origin[i], size[i]);
	*box = image_region_in(image, &image->memory.box, origin, region);
	return CL_SUCCESS;
}

cl_int image_host_layout(cl_mem_object_type type, const struct box *shape, size_t row_pitch,
			 size_t slice_pitch, cl_int error, struct box *layout)
{
	*layout = *shape;
	layout->offset = 0;
	layout->row_pitch = row_pitch ? row_pitch : shape->width;
	if (layout->row_pitch < shape->width)
		return refuse(error, "the row pitch is less than a row's %lu bytes", shape->width);
	if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY && slice_pitch)
		layout->row_pitch = slice_pitch;
	layout->slice_pitch = layout->row_pitch * shape->rows;
	if (has_height(type) && has_slice_pitch(type) && slice_pitch)
		layout->slice_pitch = slice_pitch;
	if (!box_fits(layout, SIZE_MAX))
		return refuse(error, "with that slice pitch, slices would overlap");
	return CL_SUCCESS;
}

static bool fits_device(cl_device_id device, const struct memory_layout *image)
{
	bool volume = image->type == CL_MEM_OBJECT_IMAGE3D;
	cl_device_info width = volume ? CL_DEVICE_IMAGE3D_MAX_WIDTH : CL_DEVICE_IMAGE2D_MAX_WIDTH;
	cl_device_info height =
		volume ? CL_DEVICE_IMAGE3D_MAX_HEIGHT : CL_DEVICE_IMAGE2D_MAX_HEIGHT;

	if (image->type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
		width = CL_DEVICE_IMAGE_MAX_BUFFER_SIZE;
	return image->width <= driver_number(device, width) &&
	       image->height <= driver_number(device, height) &&
	       image->depth <= driver_number(device, CL_DEVICE_IMAGE3D_MAX_DEPTH) &&
	       image->array_size <= driver_number(device, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE);
}

static cl_int device_verdict(cl_device_id device, const struct memory_layout *image)
{
	cl_image_format format = { image->channel_order, image->channel_type };

	if (!device->limits.images)
		return CL_INVALID_OPERATION;
	if (!fits_device(device, image))
		return CL_INVALID_IMAGE_SIZE;
	if (!device_has_format(device, image->type, image->flags, &format))
		return CL_IMAGE_FORMAT_NOT_SUPPORTED;
	return CL_SUCCESS;
}

cl_int image_check_device(cl_device_id device, const struct memory_layout *image)
{
	cl_int error = device_verdict(device, image);

	return error ? refuse(error, "the device has no images of that size and format") : error;
}

static cl_int check_any_device(cl_context context, const struct memory_layout *image)
{
	for (cl_uint i = 1; i < context->device_count; i++)
		if (!device_verdict(context->devices[i], image))
			return CL_SUCCESS;
	return image_check_device(context->devices[0], image);
}

static cl_int define_image(const cl_image_format *format, const cl_image_desc *desc,
			   struct memory_layout *image)
{
	cl_mem_object_type type = desc ? desc->image_type : 0;

	if (!format || !format_pixel_size(format))
		return refuse(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "there is no such image format");
	if (type < CL_MEM_OBJECT_IMAGE2D || type > CL_MEM_OBJECT_IMAGE1D_BUFFER ||
	    desc->num_mip_levels || desc->num_samples)
		return refuse(CL_INVALID_IMAGE_DESCRIPTOR,
			      "unknown image type, mip levels or samples");
	*image = (struct memory_layout){
		.type = type,
		.channel_order = format->image_channel_order,
		.channel_type = format->image_channel_data_type,
		.pixel_size = format_pixel_size(format),
		.width = desc->image_width,
		.height = has_height(type) ? desc->image_height : 0,
		.depth = type == CL_MEM_OBJECT_IMAGE3D ? desc->image_depth : 0,
		.array_size = is_array(type) ? desc->image_array_size : 0,
	};
	if (!image->width || (has_height(type) && !image->height) ||
	    (has_slice_pitch(type) && !image->depth && !image->array_size))
		return refuse(CL_INVALID_IMAGE_SIZE, "a dimension of the image is 0");
	return CL_SUCCESS;
}

static struct box shape_of(const struct memory_layout *image)
{
	struct box shape = { .width = image->width * image->pixel_size, .rows = 1, .slices = 1 };

	if (image->height) {
		shape.rows = image->height;
		shape.slices = max_u64(image->depth + image->array_size, 1);
	} else if (image->array_size) {
		shape.rows = image->array_size;
	}
	shape.row_pitch = shape.width;
	shape.slice_pitch = shape.width * shape.rows;
	return shape;
}

static cl_int check_backing(cl_context context, const cl_image_desc *desc)
{
	cl_mem buffer = desc->buffer;
	bool allowed = desc->image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER;

	if (!buffer && !allowed)
		return CL_SUCCESS;
	for (cl_uint i = 0; desc->image_type == CL_MEM_OBJECT_IMAGE2D && i < context->device_count;
	     i++)
		allowed |= driver_number(context->devices[i], CL_DEVICE_IMAGE_PITCH_ALIGNMENT) != 0;
	if (!allowed && desc->image_type == CL_MEM_OBJECT_IMAGE2D)
		return refuse(CL_INVALID_OPERATION, "no device makes 2D images of buffers");
	if (!allowed || !handle_is(buffer, MEM) || mem_is_image(buffer) ||
	    buffer->context != context)
		return refuse(CL_INVALID_IMAGE_DESCRIPTOR,
			      "this image cannot be made of that buffer");
	return CL_SUCCESS;
}

static cl_int lay_out(cl_context context, const cl_image_desc *desc, const void *host_ptr,
		      const struct box *shape, struct box *layout)
{
	cl_int error;

	if (!host_ptr && !desc->buffer && (desc->image_row_pitch || desc->image_slice_pitch))
		return refuse(CL_INVALID_IMAGE_DESCRIPTOR, "pitches need a host pointer");
	error = image_host_layout(desc->image_type, shape, desc->image_row_pitch,
				  desc->image_slice_pitch, CL_INVALID_IMAGE_DESCRIPTOR, layout);
	if (error)
		return error;
	if (desc->buffer && !box_fits(layout, desc->buffer->memory.layout.size))
		return refuse(CL_INVALID_IMAGE_DESCRIPTOR, "the image is larger than its buffer");
	return mem_check_size(context, box_size(shape), CL_INVALID_IMAGE_SIZE);
}

static cl_int create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
			   const cl_image_desc *desc, void *host_ptr, cl_mem *result)
{
	struct memory_layout image;
	struct box shape, layout;
	cl_int error = handle_check(context, CONTEXT);

	if (!error)
		error = define_image(format, desc, &image);
	if (!error)
		error = check_backing(context, desc);
	if (!error)
		error = mem_check_flags(&flags, host_ptr, desc->buffer);
	if (error)
		return error;
	image.flags = mem_kernel_access(flags);
	shape = shape_of(&image);
	error = check_any_device(context, &image);
	if (!error)
		error = lay_out(context, desc, host_ptr, &shape, &layout);
	if (error)
		return error;

	if (desc->buffer)
		shape = layout;
	image.size = box_end(&shape);
	image.row_pitch = shape.row_pitch;
	image.slice_pitch = shape.slice_pitch;
	*result = mem_create(context, flags, &image, &shape, desc->buffer);
	(*result)->row_pitch = layout.row_pitch;
	(*result)->slice_pitch = layout.slice_pitch;
	error = mem_fill(*result, desc->buffer ? NULL : host_ptr, &layout);
	if (error)
		drop(*result);
	return error;
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties,
				   cl_mem_flags flags, const cl_image_format *format,
				   const cl_image_desc *desc, void *host_ptr, cl_int *errcode_ret)
{
	cl_mem image = NULL;
	cl_int error;
	API_CALL(properties, format, desc, copied_from(flags, host_ptr), errcode_ret);

	error = mem_check_properties(properties);
	if (!error)
		error = create_image(context, flags, format, desc, host_ptr, &image);
	if (!error)
		image->has_properties = properties;
	return created(image, error, errcode_ret);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
		     const cl_image_desc *desc, void *host_ptr, cl_int *errcode_ret)
{
	cl_mem image = NULL;
	cl_int error;
	API_CALL(format, desc, copied_from(flags, host_ptr), errcode_ret);

	error = create_image(context, flags, format, desc, host_ptr, &image);
	return created(image, error, errcode_ret);
}

/* The calls of OpenCL 1.1 know no descriptor, and blame the size instead. */
static cl_mem create_old_image(cl_context context, cl_mem_flags flags,
			       const cl_image_format *format, const cl_image_desc *desc,
			       void *host_ptr, cl_int *errcode_ret)
{
	cl_mem image = NULL;
	cl_int error = create_image(context, flags, format, desc, host_ptr, &image);

	return created(image, error == CL_INVALID_IMAGE_DESCRIPTOR ? CL_INVALID_IMAGE_SIZE : error,
		       errcode_ret);
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
		       size_t width, size_t height, size_t row_pitch, void *host_ptr,
		       cl_int *errcode_ret)
{
	cl_image_desc desc = { CL_MEM_OBJECT_IMAGE2D, width, height, .image_row_pitch = row_pitch };
	API_CALL(format, copied_from(flags, host_ptr), errcode_ret);

	return create_old_image(context, flags, format, &desc, host_ptr, errcode_ret);
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
		       size_t width, size_t height, size_t depth, size_t row_pitch,
		       size_t slice_pitch, void *host_ptr, cl_int *errcode_ret)
{
	cl_image_desc desc = {
		CL_MEM_OBJECT_IMAGE3D,		 width, height, depth, .image_row_pitch = row_pitch,
		.image_slice_pitch = slice_pitch
	};
	API_CALL(format, copied_from(flags, host_ptr), errcode_ret);

	return create_old_image(context, flags, format, &desc, host_ptr, errcode_ret);
}

cl_int clGetImageInfo(cl_mem image, cl_image_info name, size_t size, void *value, size_t *size_ret)
{
	const struct query query = { size, value, size_ret };
	const struct memory_layout *definition;
	API_CALL(value, size_ret);

	if (!handle_is(image, MEM) || !mem_is_image(image))
		return refuse(CL_INVALID_MEM_OBJECT, "not a live image");
	definition = &image->memory.layout;
	switch (name) {
	case CL_IMAGE_FORMAT:
		return answer_as(&query, cl_image_format, definition->channel_order,
				 definition->channel_type);
	case CL_IMAGE_ELEMENT_SIZE:
		return answer_as(&query, size_t, definition->pixel_size);
	case CL_IMAGE_ROW_PITCH:
		return answer_as(&query, size_t, image->row_pitch);
	case CL_IMAGE_SLICE_PITCH:
		if (definition->type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
			return answer_as(&query, size_t, image->row_pitch);
		return answer_as(&query, size_t,
				 has_slice_pitch(definition->type) ? image->slice_pitch : 0);
	case CL_IMAGE_WIDTH:
		return answer_as(&query, size_t, definition->width);
	case CL_IMAGE_HEIGHT:
		return answer_as(&query, size_t, definition->height);
	case CL_IMAGE_DEPTH:
		return answer_as(&query, size_t, definition->depth);
	case CL_IMAGE_ARRAY_SIZE:
		return answer_as(&query, size_t, definition->array_size);
	case CL_IMAGE_BUFFER:
		return answer_as(&query, cl_mem, image->parent);
	case CL_IMAGE_NUM_MIP_LEVELS:
	case CL_IMAGE_NUM_SAMPLES:
		return answer_as(&query, cl_uint, 0);
	default:
		return refuse_query(name);
	}
}
