// SPDX-License-Identifier: MIT
#include "rig.h"

#include <stdlib.h>

struct rig rig;

static const char kernels[] =
	"#define KERNEL(name, ...) kernel void name(global uint *to, global uint *from, \\\n"
	"	int to_at, int from_at, int count, uint value) { \\\n"
	"	int i = get_global_id(0); \\\n"
	"	if (i < count) { __VA_ARGS__; } }\n"
	"KERNEL(set, to[to_at + i] = from[from_at + i] + value)\n"
	"KERNEL(blend, to[to_at + i] = 3 * to[to_at + i] + from[from_at + i] + value)\n"
	"KERNEL(add, to[to_at + i] += value)\n"
	"KERNEL(every_other, to[to_at + 2 * i] = from[from_at + i] + value)\n"
	"KERNEL(if_odd, if (from[from_at + i] & 1) to[to_at + i] = value)\n"
	"KERNEL(look_up, to[to_at + i] = from[from_at + from[from_at + i] % count] + value)\n"
	"KERNEL(line, to[to_at + i] = from[to_at + i - 1] + from[to_at + i] + from[to_at + i + 1])\n"
	"KERNEL(plane, to[to_at + i] = from[to_at + i - from_at] + from[to_at + i - 1] +\n"
	"	from[to_at + i + 1] + from[to_at + i + from_at])\n"
	"KERNEL(await, while (!((volatile global uint *)from)[from_at]))\n"
	"KERNEL(crash, to[i] = *(volatile global uint *)(size_t)value)\n";

cl_program build(const char *source, const char *options)
{
	cl_program program = made(clCreateProgramWithSource, rig.context, 1, &source, NULL);

	ok(clBuildProgram(program, 0, NULL, options, NULL, NULL));
	return program;
}

void rig_open_devices(void)
{
	rig.context = made(clCreateContext, NULL, rig.count, rig.devices, NULL, NULL);
	rig_open_queues();
}

void rig_open_queues(void)
{
	for (cl_uint i = 0; i < rig.count; i++)
		rig.queues[i] = made(clCreateCommandQueue, rig.context, rig.devices[i], 0);
	rig.program = build(kernels, NULL);
}

int rig_open(void **state)
{
	ok(clGetPlatformIDs(1, &rig.platform, NULL));
	ok(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, rig.devices, &rig.count));
	/* A joined device stands in for all three, with a queue for each. */
	if (rig.count == 1 && getenv("SNUCL_AS_ONE"))
		while (rig.count < 3)
			rig.devices[rig.count++] = rig.devices[0];
	assert_in_range(rig.count, 3, MAX_DEVICES);
	rig_open_devices();
	return 0;
}

int rig_open_first(void **state)
{
	ok(clGetPlatformIDs(1, &rig.platform, NULL));
	ok(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_ALL, 1, rig.devices, NULL));
	rig.count = 1;
	rig_open_devices();
	return 0;
}

int rig_close(void **state)
{
	for (cl_uint i = 0; i < rig.count; i++)
		ok(clReleaseCommandQueue(rig.queues[i]));
	ok(clReleaseProgram(rig.program));
	ok(clReleaseContext(rig.context));
	return 0;
}

cl_mem buffer_of(size_t size)
{
	return made(clCreateBuffer, rig.context, CL_MEM_READ_WRITE, size, NULL);
}

cl_mem counting_buffer(size_t words, cl_uint first)
{
	cl_uint *values = malloc(words * sizeof(*values));
	cl_mem buffer;

	count_from(first, values, words);
	buffer = made(clCreateBuffer, rig.context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
		      words * sizeof(*values), values);
	free(values);
	return buffer;
}

cl_mem sub_buffer(cl_mem parent, size_t origin, size_t size)
{
	return made(clCreateSubBuffer, parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
		    &(cl_buffer_region){ origin, size });
}

cl_mem image_of(size_t width, size_t height, cl_mem_flags flags, size_t row_pitch, void *host)
{
	const cl_image_desc desc = { CL_MEM_OBJECT_IMAGE2D, width, height,
				     .image_row_pitch = row_pitch };

	return made(clCreateImage, rig.context, flags,
		    &(cl_image_format){ CL_RGBA, CL_UNSIGNED_INT8 }, &desc, host);
}

cl_uint word_at(cl_command_queue queue, cl_mem buffer, size_t index)
{
	cl_uint word = 0;

	ok(clEnqueueReadBuffer(queue, buffer, CL_TRUE, index * sizeof(word), sizeof(word), &word, 0,
			       NULL, NULL));
	return word;
}

cl_int try_read(cl_command_queue queue, cl_mem buffer, size_t index)
{
	cl_uint word;

	return clEnqueueReadBuffer(queue, buffer, CL_TRUE, index * sizeof(word), sizeof(word),
				   &word, 0, NULL, NULL);
}

cl_uint *map_words(cl_command_queue queue, cl_mem buffer, cl_map_flags flags, size_t at,
		   size_t count)
{
	return made(clEnqueueMapBuffer, queue, buffer, CL_TRUE, flags, at * sizeof(cl_uint),
		    count * sizeof(cl_uint), 0, NULL, NULL);
}

/* clFinish() would also report the failures of other commands. */
static void wait_and_release(cl_event event)
{
	ok(clWaitForEvents(1, &event));
	ok(clReleaseEvent(event));
}

void unmap(cl_command_queue queue, cl_mem memory, void *pointer)
{
	cl_event event;

	ok(clEnqueueUnmapMemObject(queue, memory, pointer, 0, NULL, &event));
	wait_and_release(event);
}

void migrate(cl_command_queue queue, cl_mem memory)
{
	cl_event event;

	ok(clEnqueueMigrateMemObjects(queue, 1, &memory, 0, 0, NULL, &event));
	wait_and_release(event);
}

void count_from(cl_uint first, cl_uint *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		words[i] = first + i;
}

void assert_counts_from(cl_uint first, const cl_uint *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (words[i] != (cl_uint)(first + i))
			fail_msg("word %zu is %u, not %zu", i, words[i], first + i);
}

void assert_holds(cl_command_queue queue, cl_mem buffer, size_t at, size_t count, cl_uint first)
{
	size_t size = count * sizeof(cl_uint);
	cl_uint *words = calloc(1, size), *mapped;
	cl_mem copy = buffer_of(size);

	ok(clEnqueueReadBuffer(queue, buffer, CL_TRUE, at * sizeof(cl_uint), size, words, 0, NULL,
			       NULL));
	assert_counts_from(first, words, count);
	launch(queue, "set", copy, buffer, 0, at, count, 1);
	ok(clEnqueueReadBuffer(queue, copy, CL_TRUE, 0, size, words, 0, NULL, NULL));
	assert_counts_from(first + 1, words, count);
	mapped = map_words(queue, buffer, CL_MAP_READ, at, count);
	assert_counts_from(first, mapped, count);
	unmap(queue, buffer, mapped);
	ok(clReleaseMemObject(copy));
	free(words);
}

/* Where a device is the holder, what the host once had is wrong. */
cl_mem buffer_held_by(enum holder holder, size_t words)
{
	cl_mem buffer = counting_buffer(words, holder == THE_HOST ? 0 : -1);
	size_t quarter = words / 4;
	cl_uint *mapped;

	if (holder == A_QUARTER_EACH) {
		mapped = map_words(rig.queues[0], buffer, CL_MAP_WRITE, 3 * quarter,
				   words - 3 * quarter);
		count_from(3 * quarter, mapped, words - 3 * quarter);
		unmap(rig.queues[0], buffer, mapped);
		for (cl_uint i = 0; i < 3; i++)
			launch(rig.queues[i], "add", buffer, .to_at = i * quarter, .count = quarter,
			       .value = 1);
	} else if (holder != THE_HOST) {
		launch(rig.queues[holder != FIRST_DEVICE], "add", buffer, .count = words,
		       .value = 1);
	}
	if (holder == HOST_AND_SECOND_DEVICE)
		unmap(rig.queues[1], buffer,
		      map_words(rig.queues[1], buffer, CL_MAP_READ, 0, words));
	finish_all();
	return buffer;
}

cl_kernel kernel_for(const struct work *work)
{
	const cl_uint values[] = { work->to_at, work->from_at, work->count, work->value };
	cl_kernel kernel = made(clCreateKernel, rig.program, work->kernel);

	ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &work->to));
	ok(clSetKernelArg(kernel, 1, sizeof(cl_mem), &work->from));
	for (cl_uint i = 0; i < ARRAY_SIZE(values); i++)
		ok(clSetKernelArg(kernel, 2 + i, sizeof(values[i]), &values[i]));
	return kernel;
}

cl_int try_launch(cl_command_queue queue, const struct work *work)
{
	size_t group = GROUP_SIZE, size = ALIGN_UP(work->count, group);
	cl_kernel kernel = kernel_for(work);
	cl_int error = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, &group,
					      work->wait_count, work->wait_list, work->event);

	ok(clReleaseKernel(kernel));
	return error;
}

void crash(cl_uint device, cl_event *event)
{
	cl_mem out = buffer_of(sizeof(cl_uint));

	launch(rig.queues[device], "crash", out, .count = 1, .event = event);
	ok(clReleaseMemObject(out));
}

void lose_worker(cl_uint device)
{
	crash(device, NULL);
	refused(CL_OUT_OF_RESOURCES, clFinish(rig.queues[device]));
}

cl_ulong network_waits(void)
{
	return info(cl_ulong, clGetPlatformInfo, rig.platform, CL_PLATFORM_NETWORK_WAITS_SNUCL);
}

void finish_all(void)
{
	for (cl_uint i = 0; i < rig.count; i++)
		ok(clFinish(rig.queues[i]));
}

static cl_ulong counter(cl_uint device, cl_device_info name)
{
	finish_all();
	return info(cl_ulong, clGetDeviceInfo, rig.devices[device], name);
}

cl_ulong bytes_sent(cl_uint device)
{
	return counter(device, CL_DEVICE_BYTES_SENT_SNUCL);
}

cl_ulong bytes_received(cl_uint device)
{
	return counter(device, CL_DEVICE_BYTES_RECEIVED_SNUCL);
}

cl_ulong all_bytes_sent(void)
{
	cl_ulong sum = 0;

	for (cl_uint i = 0; i < rig.count; i++)
		sum += bytes_sent(i);
	return sum;
}

cl_ulong all_bytes_received(void)
{
	cl_ulong sum = 0;

	for (cl_uint i = 0; i < rig.count; i++)
		sum += bytes_received(i);
	return sum;
}

cl_uint answer_on(cl_program program, cl_command_queue queue)
{
	cl_kernel kernel = made(clCreateKernel, program, "answer");
	cl_mem out = buffer_of(sizeof(cl_uint));
	cl_uint result;

	ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &out));
	ok(clEnqueueTask(queue, kernel, 0, NULL, NULL));
	result = word_at(queue, out, 0);
	ok(clReleaseMemObject(out));
	ok(clReleaseKernel(kernel));
	return result;
}
