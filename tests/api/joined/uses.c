// SPDX-License-Identifier: MIT
/* The rest of OpenCL around launches that are split. */
#include <stdlib.h>

#include "../support/joined.h"

#define WORDS 1536
#define WIDTH 64

static const char kernels[] =
	"kernel void advance(global uint *to, global const uint *from) {\n"
	"	to[get_global_id(0)] = from[get_global_id(0)] + 1; }\n"
	"kernel void sample(global uint *to, read_only image2d_t from) {\n"
	"	int i = get_global_id(0);\n"
	"	to[i] = as_uint(convert_uchar4(read_imageui(from, (int2)(i % 64, i / 64)))); }\n"
	"kernel void paint(write_only image2d_t to, global const uint *from) {\n"
	"	int i = get_global_id(0);\n"
	"	write_imageui(to, (int2)(i % 64, i / 64), convert_uint4(as_uchar4(from[i]))); }\n"
	"kernel void crash(global uint *to, global const uint *from) {\n"
	"	to[0] = *(volatile global uint *)(size_t)from[0]; }\n";

struct step {
	const char *kernel;
	cl_mem to, from;
	size_t count;
	cl_event after, *event;
};

static void enqueue(cl_command_queue queue, const struct step *step)
{
	cl_kernel kernel = made(clCreateKernel, rig.program, step->kernel);
	size_t global = step->count ?: WORDS, local = GROUP_SIZE;

	ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &step->to));
	ok(clSetKernelArg(kernel, 1, sizeof(cl_mem), &step->from));
	ok(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, !!step->after,
				  step->after ? &step->after : NULL, step->event));
	ok(clReleaseKernel(kernel));
}

#define run(queue, ...) enqueue(queue, &(struct step){ .kernel = __VA_ARGS__ })

static void assert_words(cl_mem buffer, size_t at, size_t count, cl_uint first)
{
	cl_uint *words = map_words(rig.queues[0], buffer, CL_MAP_READ, at, count);

	assert_counts_from(first, words, count);
	unmap(rig.queues[0], buffer, words);
}

static void assert_launches_work(void)
{
	cl_mem from = counting_buffer(WORDS, 7), to = buffer_of(WORDS * sizeof(cl_uint));

	run(rig.queues[0], "advance", to, from);
	assert_words(to, 0, WORDS, 8);
	release_memory(from, to);
}

static void images_are_written_and_read(void **state)
{
	cl_mem from = counting_buffer(WORDS, 5), to = buffer_of(WORDS * sizeof(cl_uint));
	cl_mem image = image_of(WIDTH, WORDS / WIDTH, CL_MEM_READ_WRITE, 0, NULL);

	run(rig.queues[0], "paint", image, from);
	run(rig.queues[0], "sample", to, image);
	assert_words(to, 0, WORDS, 5);
	release_memory(from, to, image);
}

static void sub_buffers_are_views_of_their_parent(void **state)
{
	const size_t third = WORDS / 3, size = third * sizeof(cl_uint);
	cl_mem parent = counting_buffer(WORDS, 0);
	cl_mem middle = sub_buffer(parent, size, size), last = sub_buffer(parent, 2 * size, size);

	run(rig.queues[0], "advance", middle, last, third);
	assert_words(parent, 0, third, 0);
	assert_words(parent, third, third, 2 * third + 1);
	assert_words(parent, 2 * third, third, 2 * third);
	release_memory(parent, middle, last);
}

static void events_order_the_parts_of_several_queues(void **state)
{
	cl_command_queue other = made(clCreateCommandQueue, rig.context, rig.devices[0],
				      CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
	cl_mem a = counting_buffer(WORDS, 0), b = counting_buffer(WORDS, 100);
	cl_event gate = made(clCreateUserEvent, rig.context), first, second;

	run(other, "advance", b, a, .after = gate, .event = &first);
	run(rig.queues[0], "advance", a, b, .after = first, .event = &second);
	ok(clFlush(other));
	assert_true(status_of(second) > CL_COMPLETE);
	ok(clSetUserEventStatus(gate, CL_COMPLETE));
	ok(clWaitForEvents(1, &second));
	assert_int_equal(status_of(first), CL_COMPLETE);
	assert_words(a, 0, WORDS, 2);
	release_events(gate, first, second);

	gate = made(clCreateUserEvent, rig.context);
	run(other, "advance", b, a, .after = gate, .event = &first);
	ok(clSetUserEventStatus(gate, -1));
	refused(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &first));
	assert_words(b, 0, WORDS, 1);
	release_events(gate, first);
	release_memory(a, b);
	ok(clReleaseCommandQueue(other));
}

static void one_event_spans_the_parts(void **state)
{
	cl_command_queue queue =
		made(clCreateCommandQueue, rig.context, rig.devices[0], CL_QUEUE_PROFILING_ENABLE);
	cl_mem a = counting_buffer(WORDS, 0), b = counting_buffer(WORDS, 0);
	cl_ulong earlier = 0;
	cl_event events[4];

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		run(queue, "advance", i % 2 ? a : b, i % 2 ? b : a, .event = &events[i]);
	ok(clFinish(queue));
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		cl_ulong times[4];

		for (cl_uint k = 0; k < ARRAY_SIZE(times); k++)
			times[k] = info(cl_ulong, clGetEventProfilingInfo, events[i],
					CL_PROFILING_COMMAND_QUEUED + k);
		assert_true(times[0] && times[0] <= times[1] && times[1] <= times[2] &&
			    times[2] <= times[3]);
		/* The queue is in order, so one launch has ended before the next starts. */
		assert_true(earlier <= times[2]);
		earlier = times[3];
		ok(clReleaseEvent(events[i]));
	}
	assert_words(a, 0, WORDS, ARRAY_SIZE(events));
	release_memory(a, b);
	ok(clReleaseCommandQueue(queue));
}

static int open_with_kernels(void **state)
{
	return open_with_program(kernels);
}

static void lose_a_member(void)
{
	cl_mem zero = counting_buffer(1, 0), to = buffer_of(sizeof(cl_uint));

	run(rig.queues[0], "crash", to, zero, GROUP_SIZE);
	refused(CL_OUT_OF_RESOURCES, clFinish(rig.queues[0]));
	release_memory(zero, to);
}

static void the_others_go_on_without_a_lost_member(void **state)
{
	cl_program program;
	struct code code;

	lose_a_member();
	assert_launches_work();
	program = build(STORE_PLACE("after_loss", PLACE), NULL);
	assert_places(program, "after_loss", 0);
	ok(clReleaseProgram(program));

	lose_a_member();
	assert_launches_work();
	program = build(STORE_PLACE("alone", PLACE), NULL);
	code = binary_of(program);
	ok(clReleaseProgram(program));
	program = build_binary(code);
	assert_places(program, "alone", 0);
	ok(clReleaseProgram(program));
	free(code.bytes);
}

static void a_new_context_has_all_members_again(void **state)
{
	close_with_program(state);
	open_with_kernels(state);
	lose_a_member();
	lose_a_member();
	assert_launches_work();
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(images_are_written_and_read),
		cmocka_unit_test(sub_buffers_are_views_of_their_parent),
		cmocka_unit_test(events_order_the_parts_of_several_queues),
		cmocka_unit_test(one_event_spans_the_parts),
		cmocka_unit_test(the_others_go_on_without_a_lost_member),
		cmocka_unit_test(a_new_context_has_all_members_again),
	};

	return run_matching(argv[1], tests, open_with_kernels, close_with_program);
}
