// SPDX-License-Identifier: MIT
/*
 * A driver with one CPU and one GPU, which starts at once. It refuses what OpenCL says to refuse,
 * and otherwise touches every byte that it is given, as late as it may. Its kernels only read.
 */
#include <CL/cl_icd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/list.h"
#include "base/table.h"
#include "base/box.h"
#include "../../support/answer.h"

#define MAX_SIZE (4 * MiB)
#define BINARY "a binary"

enum {
	BUFFER,
	VALUE,
	LOCAL,
	IMAGE,
	SAMPLER,
	ARGUMENT_COUNT
};

struct _cl_mem {
	unsigned int references;
	cl_mem parent;
	char *bytes, *own_bytes;
	size_t size, pixel, width, height;
};

struct _cl_program {
	cl_program_binary_type type;
};

struct _cl_kernel {
	/* Looked up at the launch, as it may be gone by then. */
	uintptr_t buffer;
};

struct _cl_event {
	uint64_t number;
};

struct side {
	cl_mem memory;
	char *base;
	struct box box;
};

/* With no @from it fills, and with no @to it only reads. */
struct command {
	struct side to, from;
	struct list node;
};

static cl_icd_dispatch dispatch;
/* The platform and the CPU, and then the GPU. */
static const cl_icd_dispatch *handles[] = { &dispatch, &dispatch };
/* By address. Any bytes can come as a kernel's argument. */
static struct table memories;
static struct list commands = LIST_INIT(commands);
static uint64_t commands_queued, commands_run;

#define QUERY size_t room, void *to, size_t *size_ret
#define ANSWER(type, ...) answer(&(type){ __VA_ARGS__ }, sizeof(type), room, to, size_ret)
#define TEXT(text) answer(text, strlen(text) + 1, room, to, size_ret)
#define WAITS cl_uint wait_count, const cl_event *waits, cl_event *event

static void *made(void *object, cl_int *error)
{
	if (error)
		*error = object ? CL_SUCCESS : CL_INVALID_VALUE;
	return object;
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, QUERY)
{
	bool cpu = device == (cl_device_id)handles;

	switch (name) {
	case CL_DEVICE_TYPE:
		return ANSWER(cl_device_type, cpu ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU);
	case CL_DEVICE_HOST_UNIFIED_MEMORY:
		return ANSWER(cl_bool, cpu);
	case CL_DEVICE_VERSION:
		return TEXT("OpenCL 3.0 mock");
	case CL_DEVICE_IMAGE_SUPPORT:
	case CL_DEVICE_MAX_NUM_SUB_GROUPS:
		return ANSWER(cl_uint, 1);
	case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES:
		return ANSWER(cl_ulong,
			      CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
	case CL_DEVICE_MAX_WORK_ITEM_SIZES:
		return ANSWER(size_t[3], 64, 64, 64);
	/* So little that copies are evicted. */
	case CL_DEVICE_GLOBAL_MEM_SIZE:
	case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
	case CL_DEVICE_LOCAL_MEM_SIZE:
	case CL_DEVICE_MAX_WORK_GROUP_SIZE:
	case CL_DEVICE_IMAGE2D_MAX_WIDTH:
	case CL_DEVICE_IMAGE2D_MAX_HEIGHT:
	case CL_DEVICE_IMAGE3D_MAX_DEPTH:
	case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE:
	case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE:
		return ANSWER(size_t, 600 * KiB);
	default:
		return CL_INVALID_VALUE;
	}
}

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info name, QUERY)
{
	return TEXT("mock");
}

static cl_int get_devices(cl_platform_id platform, cl_device_type type, cl_uint room,
			  cl_device_id *devices, cl_uint *count)
{
	for (*count = 0; *count < ARRAY_SIZE(handles); ++*count)
		devices[*count] = (cl_device_id)&handles[*count];
	return CL_SUCCESS;
}

static cl_int get_formats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
			  cl_uint room, cl_image_format *formats, cl_uint *count)
{
	formats[0] = (cl_image_format){ CL_RGBA, CL_UNSIGNED_INT8 };
	*count = 1;
	return CL_SUCCESS;
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
				 const cl_device_id *devices,
				 void (*notify)(const char *, const void *, size_t, void *),
				 void *data, cl_int *error)
{
	return made(must_zalloc(1), error);
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
				     cl_command_queue_properties properties, cl_int *error)
{
	return made(must_zalloc(1), error);
}

static cl_sampler create_sampler(cl_context context, cl_bool normalized,
				 cl_addressing_mode addressing, cl_filter_mode filter,
				 cl_int *error)
{
	return made(normalized <= 1 ? must_zalloc(1) : NULL, error);
}

#define RELEASE(type)                             \
	static cl_int release_##type(type object) \
	{                                         \
		free(object);                     \
		return CL_SUCCESS;                \
	}

RELEASE(cl_context)
RELEASE(cl_command_queue)
RELEASE(cl_sampler)
RELEASE(cl_program)
RELEASE(cl_kernel)
RELEASE(cl_event)

static cl_mem hold(cl_mem memory)
{
	if (memory)
		memory->references++;
	return memory;
}

static cl_int release_memory(cl_mem memory)
{
	if (memory && !--memory->references) {
		table_remove(&memories, (uintptr_t)memory);
		release_memory(memory->parent);
		free(memory->own_bytes);
		free(memory);
	}
	return CL_SUCCESS;
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
			    cl_int *error)
{
	cl_mem memory = size && size <= MAX_SIZE ? must_zalloc(sizeof(*memory)) : NULL;

	if (memory) {
		table_add(&memories, (uintptr_t)memory, memory);
		memory->size = size;
		memory->own_bytes = host ? NULL : must_zalloc(size);
		memory->bytes = host ? host : memory->own_bytes;
	}
	return made(hold(memory), error);
}

static cl_mem create_view(cl_mem parent, size_t origin, size_t size, cl_int *error)
{
	cl_mem view = NULL;

	if (!parent->pixel && origin < parent->size && size <= parent->size - origin)
		view = create_buffer(NULL, 0, size, parent->bytes + origin, NULL);
	if (view)
		view->parent = hold(parent);
	return made(view, error);
}

static cl_mem create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
				const void *info, cl_int *error)
{
	const cl_buffer_region *region = info;

	return create_view(parent, region->origin, region->size, error);
}

static cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
			   const cl_image_desc *desc, void *host, cl_int *error)
{
	size_t height = desc->image_type == CL_MEM_OBJECT_IMAGE2D ? desc->image_height : 1;
	size_t pixel = format->image_channel_data_type == CL_UNSIGNED_INT8 ? 4 : 16;
	size_t size = pixel * desc->image_width * height;
	cl_mem image;

	if (desc->image_width > MAX_SIZE || height > MAX_SIZE)
		return made(NULL, error);
	image = desc->buffer ? create_view(desc->buffer, 0, size, error) :
			       create_buffer(context, flags, size, NULL, error);
	if (image) {
		image->pixel = pixel;
		image->width = desc->image_width;
		image->height = height;
	}
	return image;
}

static cl_int get_image_info(cl_mem image, cl_image_info name, QUERY)
{
	return name == CL_IMAGE_ELEMENT_SIZE ? ANSWER(size_t, image->pixel) : CL_INVALID_VALUE;
}

static void run_up_to(uint64_t number)
{
	for (; commands_run < number; commands_run++) {
		struct command *command = list_pop(&commands, struct command, node);
		const struct side *to = &command->to, *from = &command->from;
		char *packed = must_zalloc(box_size(to->base ? &to->box : &from->box));

		if (from->base)
			box_pack(&from->box, from->base, packed);
		if (to->base)
			box_unpack(&to->box, to->base, packed);
		release_memory(to->memory);
		release_memory(from->memory);
		free(packed);
		free(command);
	}
}

static bool is_sound(const struct side *side)
{
	return !side->memory || box_fits(&side->box, side->memory->size);
}

static cl_int enqueue(cl_command_queue queue, struct side to, struct side from, cl_event *event)
{
	struct command command = { .to = to, .from = from };

	if (*(char *)queue || !is_sound(&to) || !is_sound(&from))
		return CL_INVALID_VALUE;
	hold(to.memory);
	hold(from.memory);
	list_append(&commands, &((struct command *)must_copy(&command, sizeof(command)))->node);
	commands_queued++;
	if (event)
		*event = must_copy(&commands_queued, sizeof(commands_queued));
	return CL_SUCCESS;
}

static struct side range(cl_mem buffer, size_t offset, size_t size)
{
	return (struct side){ buffer, buffer->bytes, box_of_range(offset, size) };
}

static struct side rectangle(cl_mem buffer, const size_t *origin, const size_t *region,
			     size_t row_pitch, size_t slice_pitch)
{
	row_pitch = row_pitch ?: region[0];
	slice_pitch = slice_pitch ?: region[1] * row_pitch;
	return (struct side){ buffer,
			      buffer->bytes,
			      { origin[0] + origin[1] * row_pitch + origin[2] * slice_pitch,
				region[0], region[1], region[2], row_pitch, slice_pitch } };
}

static struct side pixels(cl_mem image, const size_t *origin, const size_t *region)
{
	if (region[0] > image->width || region[1] > image->height || region[2] != 1)
		return range(image, 0, 0);
	return rectangle(image, (size_t[]){ origin[0] * image->pixel, origin[1], origin[2] },
			 (size_t[]){ region[0] * image->pixel, region[1], 1 },
			 image->width * image->pixel, 0);
}

static cl_int write_from(cl_command_queue queue, struct side to, const void *host, cl_event *event)
{
	return enqueue(queue, to,
		       (struct side){ NULL, (char *)host, box_of_range(0, box_size(&to.box)) },
		       event);
}

static cl_int read_into(cl_command_queue queue, struct side from, void *host, cl_event *event)
{
	return enqueue(queue, (struct side){ NULL, host, box_of_range(0, box_size(&from.box)) },
		       from, event);
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
			  size_t size, void *host, WAITS)
{
	return read_into(queue, range(buffer, offset, size), host, event);
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
			   size_t size, const void *host, WAITS)
{
	return write_from(queue, range(buffer, offset, size), host, event);
}

static cl_int read_rectangle(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
			     const size_t *origin, const size_t *host_origin, const size_t *region,
			     size_t row, size_t slice, size_t host_row, size_t host_slice,
			     void *host, WAITS)
{
	return read_into(queue, rectangle(buffer, origin, region, row, slice), host, event);
}

static cl_int write_rectangle(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
			      const size_t *origin, const size_t *host_origin, const size_t *region,
			      size_t row, size_t slice, size_t host_row, size_t host_slice,
			      const void *host, WAITS)
{
	return write_from(queue, rectangle(buffer, origin, region, row, slice), host, event);
}

static cl_int read_image(cl_command_queue queue, cl_mem image, cl_bool blocks, const size_t *origin,
			 const size_t *region, size_t row, size_t slice, void *host, WAITS)
{
	return read_into(queue, pixels(image, origin, region), host, event);
}

static cl_int write_image(cl_command_queue queue, cl_mem image, cl_bool blocks,
			  const size_t *origin, const size_t *region, size_t row, size_t slice,
			  const void *host, WAITS)
{
	return write_from(queue, pixels(image, origin, region), host, event);
}

static cl_int copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_at,
			  size_t to_at, size_t size, WAITS)
{
	return enqueue(queue, range(to, to_at, size), range(from, from_at, size), event);
}

static cl_int copy_rectangle(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_at,
			     const size_t *to_at, const size_t *region, size_t from_row,
			     size_t from_slice, size_t to_row, size_t to_slice, WAITS)
{
	return enqueue(queue, rectangle(to, to_at, region, to_row, to_slice),
		       rectangle(from, from_at, region, from_row, from_slice), event);
}

static cl_int copy_image(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_at,
			 const size_t *to_at, const size_t *region, WAITS)
{
	if (from->pixel != to->pixel)
		return CL_IMAGE_FORMAT_MISMATCH;
	return enqueue(queue, pixels(to, to_at, region), pixels(from, from_at, region), event);
}

static cl_int copy_from_image(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_at,
			      const size_t *region, size_t to_at, WAITS)
{
	struct side source = pixels(from, from_at, region);

	return enqueue(queue, range(to, to_at, box_size(&source.box)), source, event);
}

static cl_int copy_to_image(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_at,
			    const size_t *to_at, const size_t *region, WAITS)
{
	struct side target = pixels(to, to_at, region);

	return enqueue(queue, target, range(from, from_at, box_size(&target.box)), event);
}

static void touch(const void *bytes, size_t size)
{
	free(must_copy(bytes, size));
}

static cl_int fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
			  size_t pattern_size, size_t offset, size_t size, WAITS)
{
	touch(pattern, pattern_size);
	return enqueue(queue, range(buffer, offset, size), (struct side){}, event);
}

static cl_int fill_image(cl_command_queue queue, cl_mem image, const void *colour,
			 const size_t *origin, const size_t *region, WAITS)
{
	touch(colour, sizeof(cl_uint4));
	return enqueue(queue, pixels(image, origin, region), (struct side){}, event);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
		     const size_t *offset, const size_t *global, const size_t *local, WAITS)
{
	cl_mem buffer = table_get(&memories, kernel->buffer);

	touch(global, dimensions * sizeof(*global));
	puts("a kernel prints");
	return enqueue(queue, (struct side){},
		       buffer ? range(buffer, 0, buffer->size) : (struct side){}, event);
}

static cl_int mark(cl_command_queue queue, WAITS)
{
	return enqueue(queue, (struct side){}, (struct side){}, event);
}

static void *map(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
		 size_t offset, size_t size, WAITS, cl_int *error)
{
	return made(buffer->bytes + offset, error);
}

static cl_int migrate(cl_command_queue queue, cl_uint count, const cl_mem *buffers,
		      cl_mem_migration_flags flags, WAITS)
{
	return enqueue(queue, (struct side){}, range(buffers[0], 0, 1), event);
}

static cl_int finish(cl_command_queue queue)
{
	run_up_to(commands_queued);
	return *(char *)queue;
}

static cl_int flush(cl_command_queue queue)
{
	return *(char *)queue;
}

static cl_int get_event_info(cl_event event, cl_event_info name, QUERY)
{
	static unsigned int asked;

	if (++asked % 4 == 0)
		run_up_to(min_u64(commands_run + 1, commands_queued));
	return ANSWER(cl_int, event->number > commands_run ? CL_RUNNING : CL_COMPLETE);
}

static cl_int get_event_time(cl_event event, cl_profiling_info name, QUERY)
{
	return ANSWER(cl_ulong, event->number + name);
}

static cl_int wait_for(cl_uint count, const cl_event *events)
{
	run_up_to(events[0]->number);
	return CL_SUCCESS;
}

/* The worker then asks again, instead of sleeping. */
static cl_int refuse_callback(cl_event event, cl_int status,
			      void (*notify)(cl_event, cl_int, void *), void *data)
{
	return CL_OUT_OF_RESOURCES;
}

static cl_program from_source(cl_context context, cl_uint count, const char **texts,
			      const size_t *sizes, cl_int *error)
{
	touch(texts[0], sizes[0]);
	return made(must_zalloc(sizeof(struct _cl_program)), error);
}

static cl_program from_binary(cl_context context, cl_uint count, const cl_device_id *devices,
			      const size_t *sizes, const unsigned char **binaries, cl_int *statuses,
			      cl_int *error)
{
	if (sizes[0] != sizeof(BINARY) || memcmp(binaries[0], BINARY, sizeof(BINARY)) != 0)
		return made(NULL, error);
	return from_source(context, count, (const char **)binaries, sizes, error);
}

/* Long enough for the worker's next messages to come meanwhile. */
static cl_int take_time(cl_program program, cl_program_binary_type type)
{
	usleep(200);
	program->type = type;
	return CL_SUCCESS;
}

#define BUILD cl_uint count, const cl_device_id *devices, const char *options
#define NOTIFY void (*notify)(cl_program, void *), void *data

static cl_int build(cl_program program, BUILD, NOTIFY)
{
	return take_time(program, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
}

static cl_int compile(cl_program program, BUILD, cl_uint header_count, const cl_program *headers,
		      const char **names, NOTIFY)
{
	return take_time(program, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
}

static cl_program link_programs(cl_context context, BUILD, cl_uint input_count,
				const cl_program *inputs, NOTIFY, cl_int *error)
{
	struct _cl_program program;

	take_time(&program, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
	for (cl_uint i = 0; i < input_count; i++)
		if (!inputs[i] || inputs[i]->type != CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT)
			return made(NULL, error);
	return made(must_copy(&program, sizeof(program)), error);
}

static cl_int get_build_info(cl_program program, cl_device_id device, cl_program_build_info name,
			     QUERY)
{
	if (name == CL_PROGRAM_BUILD_LOG)
		return TEXT("a log");
	return name == CL_PROGRAM_BINARY_TYPE ? ANSWER(cl_program_binary_type, program->type) :
						CL_INVALID_VALUE;
}

static cl_int get_program_info(cl_program program, cl_program_info name, QUERY)
{
	if (!program->type)
		return CL_INVALID_PROGRAM_EXECUTABLE;
	if (name == CL_PROGRAM_BINARY_SIZES)
		return ANSWER(size_t, sizeof(BINARY));
	return answer(BINARY, sizeof(BINARY), SIZE_MAX, *(char **)to, NULL);
}

static cl_int create_kernels(cl_program program, cl_uint room, cl_kernel *kernels, cl_uint *count)
{
	if (kernels)
		kernels[0] = must_zalloc(sizeof(struct _cl_kernel));
	else
		*count = 1;
	return CL_SUCCESS;
}

static cl_int get_kernel_info(cl_kernel kernel, cl_kernel_info name, QUERY)
{
	return name == CL_KERNEL_NUM_ARGS ? ANSWER(cl_uint, ARGUMENT_COUNT) : TEXT("k");
}

static cl_int get_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
			     QUERY)
{
	return name == CL_KERNEL_COMPILE_WORK_GROUP_SIZE ? ANSWER(size_t[3], 0) :
							   ANSWER(size_t, 64);
}

static cl_int get_sub_group_info(cl_kernel kernel, cl_device_id device,
				 cl_kernel_sub_group_info name, size_t input_size,
				 const void *input, QUERY)
{
	touch(input, input_size);
	return ANSWER(size_t, 1);
}

static cl_int get_argument_info(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, QUERY)
{
	static const char *const types[] = { "int*", "int", "int*", "image2d_t", "sampler_t" };
	static const cl_uint spaces[] = { CL_KERNEL_ARG_ADDRESS_GLOBAL,
					  CL_KERNEL_ARG_ADDRESS_PRIVATE,
					  CL_KERNEL_ARG_ADDRESS_LOCAL, CL_KERNEL_ARG_ADDRESS_GLOBAL,
					  CL_KERNEL_ARG_ADDRESS_PRIVATE };

	if (name == CL_KERNEL_ARG_ADDRESS_QUALIFIER)
		return ANSWER(cl_uint, spaces[index]);
	if (name == CL_KERNEL_ARG_ACCESS_QUALIFIER && index == IMAGE)
		return ANSWER(cl_uint, CL_KERNEL_ARG_ACCESS_READ_ONLY);
	return name == CL_KERNEL_ARG_TYPE_NAME ? TEXT(types[index]) : CL_INVALID_VALUE;
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
	if (index >= ARGUMENT_COUNT || (index == VALUE && size != sizeof(cl_int)))
		return CL_INVALID_ARG_SIZE;
	if (value)
		touch(value, size);
	if (index == BUFFER && value && size == sizeof(cl_mem))
		kernel->buffer = *(const uintptr_t *)value;
	return CL_SUCCESS;
}

static cl_icd_dispatch dispatch = {
	.clGetPlatformInfo = get_platform_info,
	.clGetDeviceIDs = get_devices,
	.clGetDeviceInfo = get_device_info,
	.clGetSupportedImageFormats = get_formats,
	.clCreateContext = create_context,
	.clCreateCommandQueue = create_queue,
	.clCreateSampler = create_sampler,
	.clCreateBuffer = create_buffer,
	.clCreateSubBuffer = create_sub_buffer,
	.clCreateImage = create_image,
	.clGetImageInfo = get_image_info,
	.clReleaseContext = release_cl_context,
	.clReleaseCommandQueue = release_cl_command_queue,
	.clReleaseSampler = release_cl_sampler,
	.clReleaseProgram = release_cl_program,
	.clReleaseKernel = release_cl_kernel,
	.clReleaseEvent = release_cl_event,
	.clReleaseMemObject = release_memory,
	.clEnqueueReadBuffer = read_buffer,
	.clEnqueueWriteBuffer = write_buffer,
	.clEnqueueReadBufferRect = read_rectangle,
	.clEnqueueWriteBufferRect = write_rectangle,
	.clEnqueueReadImage = read_image,
	.clEnqueueWriteImage = write_image,
	.clEnqueueCopyBuffer = copy_buffer,
	.clEnqueueCopyBufferRect = copy_rectangle,
	.clEnqueueCopyImage = copy_image,
	.clEnqueueCopyImageToBuffer = copy_from_image,
	.clEnqueueCopyBufferToImage = copy_to_image,
	.clEnqueueFillBuffer = fill_buffer,
	.clEnqueueFillImage = fill_image,
	.clEnqueueNDRangeKernel = launch,
	.clEnqueueMarkerWithWaitList = mark,
	.clEnqueueMapBuffer = map,
	.clEnqueueMigrateMemObjects = migrate,
	.clFlush = flush,
	.clFinish = finish,
	.clGetEventInfo = get_event_info,
	.clGetEventProfilingInfo = get_event_time,
	.clWaitForEvents = wait_for,
	.clSetEventCallback = refuse_callback,
	.clCreateProgramWithSource = from_source,
	.clCreateProgramWithBinary = from_binary,
	.clBuildProgram = build,
	.clCompileProgram = compile,
	.clLinkProgram = link_programs,
	.clGetProgramBuildInfo = get_build_info,
	.clGetProgramInfo = get_program_info,
	.clCreateKernelsInProgram = create_kernels,
	.clGetKernelInfo = get_kernel_info,
	.clGetKernelWorkGroupInfo = get_group_info,
	.clGetKernelSubGroupInfo = get_sub_group_info,
	.clGetKernelArgInfo = get_argument_info,
	.clSetKernelArg = set_argument,
};

static cl_int get_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
	platforms[0] = (cl_platform_id)handles;
	*count = 1;
	return CL_SUCCESS;
}

__attribute__((visibility("default"))) void *clGetExtensionFunctionAddress(const char *name)
{
	return strcmp(name, "clIcdGetPlatformIDsKHR") != 0 ? NULL : (void *)get_platforms;
}
