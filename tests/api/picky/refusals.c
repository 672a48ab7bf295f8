// SPDX-License-Identifier: MIT
/* The enqueue returns the driver's refusal of a launch. The driver is asked once, and in doubt. */
#include "../support/gate.h"
#include "../support/picky.h"
#include "../support/thread.h"

#define WORDS 1024

/* A work-item that ran for a question would add once too often, or crash on its NULL buffer. */
static const char source[] =
	"#define KERNEL(name) kernel void name(global uint *sum, global const uint *step) { \\\n"
	"	sum[get_global_id(1) * get_global_size(0) + get_global_id(0)] += step[1]; }\n"
	"KERNEL(narrow) KERNEL(narrow_too) KERNEL(wide) KERNEL(uneven)\n"
	"kernel void narrow_with_all(global uint *sum, constant uint *step, local uint *scratch,\n"
	"	read_only image2d_t image, sampler_t sampler, uint4 vector) {\n"
	"	scratch[0] = read_imageui(image, sampler, (int2)0).x;\n"
	"	barrier(CLK_LOCAL_MEM_FENCE);\n"
	"	sum[get_global_id(0)] += step[1] + scratch[0] + vector.w; }\n";

static cl_program program;
static cl_mem sum, step;

/* Each test has a program of its own, about which nothing is known yet. */
static int prepare(void **state)
{
	program = build(source, NULL);
	sum = buffer_held_by(SECOND_DEVICE, WORDS);
	step = buffer_held_by(FIRST_DEVICE, 2);
	return 0;
}

static int clean_up(void **state)
{
	release_memory(sum, step);
	ok(clReleaseProgram(program));
	/* A refusal leaves nothing to report. */
	finish_all();
	return 0;
}

static cl_kernel kernel_named(const char *name)
{
	cl_kernel kernel = made(clCreateKernel, program, name);

	ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &sum));
	ok(clSetKernelArg(kernel, 1, sizeof(cl_mem), &step));
	return kernel;
}

static cl_int try_groups(cl_command_queue queue, const char *name, size_t global, size_t local)
{
	cl_kernel kernel = kernel_named(name);
	cl_int error = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global,
					      local ? &local : NULL, 0, NULL, NULL);

	ok(clReleaseKernel(kernel));
	return error;
}

static void a_tuner_goes_on_to_a_group_that_runs(void **state)
{
	for (cl_uint device = 0; device < 3; device++) {
		for (size_t local = 4 * NARROW_RUNS; local > NARROW_RUNS; local /= 2)
			refused(CL_OUT_OF_RESOURCES,
				try_groups(rig.queues[device], "narrow", WORDS, local));
		assert_holds(rig.queues[device], sum, 0, WORDS, device);
		ok(try_groups(rig.queues[device], "narrow", WORDS, NARROW_RUNS));
		finish_all();
	}
	assert_holds(rig.queues[0], sum, 0, WORDS, 3);
	assert_holds(rig.queues[1], step, 0, 2, 0);
}

static void a_refusal_makes_no_event_and_moves_nothing(void **state)
{
	cl_kernel kernel = kernel_named("narrow");
	cl_ulong before = all_bytes_received();
	cl_event event = NULL;

	refused(CL_OUT_OF_RESOURCES,
		clEnqueueNDRangeKernel(rig.queues[2], kernel, 1, NULL, &(size_t){ WORDS },
				       &(size_t){ 2 * NARROW_RUNS }, 0, NULL, &event));
	assert_null(event);
	assert_int_equal(all_bytes_received(), before);
	ok(clReleaseKernel(kernel));
}

static void all_dimensions_of_a_group_count(void **state)
{
	const size_t global[] = { 32, WORDS / 32 };
	cl_kernel kernel = kernel_named("narrow");

	ok(clEnqueueNDRangeKernel(rig.queues[0], kernel, 2, NULL, global,
				  (size_t[]){ 8, NARROW_RUNS / 8 }, 0, NULL, NULL));
	refused(CL_OUT_OF_RESOURCES,
		clEnqueueNDRangeKernel(rig.queues[0], kernel, 2, NULL, global,
				       (size_t[]){ 8, NARROW_RUNS / 4 }, 0, NULL, NULL));
	assert_holds(rig.queues[0], sum, 0, WORDS, 1);
	ok(clReleaseKernel(kernel));
}

static void every_kind_of_argument_can_be_asked_about(void **state)
{
	cl_kernel kernel = kernel_named("narrow_with_all");
	cl_mem image = image_of(1, 1, CL_MEM_COPY_HOST_PTR, 0, &(cl_uint){ 20 });
	cl_sampler sampler =
		made(clCreateSampler, rig.context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST);

	ok(clSetKernelArg(kernel, 2, sizeof(cl_uint), NULL));
	ok(clSetKernelArg(kernel, 3, sizeof(cl_mem), &image));
	ok(clSetKernelArg(kernel, 4, sizeof(cl_sampler), &sampler));
	ok(clSetKernelArg(kernel, 5, sizeof(cl_uint4), &(cl_uint4){ { 0, 0, 0, 300 } }));
	refused(CL_OUT_OF_RESOURCES,
		clEnqueueNDRangeKernel(rig.queues[0], kernel, 1, NULL, &(size_t){ WORDS },
				       &(size_t){ 2 * NARROW_RUNS }, 0, NULL, NULL));
	ok(clEnqueueNDRangeKernel(rig.queues[0], kernel, 1, NULL, &(size_t){ WORDS },
				  &(size_t){ NARROW_RUNS }, 0, NULL, NULL));
	assert_holds(rig.queues[0], sum, 0, WORDS, 321);
	ok(clReleaseKernel(kernel));
	ok(clReleaseSampler(sampler));
	ok(clReleaseMemObject(image));
}

static void uneven_groups_are_the_drivers_to_judge(void **state)
{
	cl_command_queue queue = rig.queues[0];

	refused(CL_INVALID_WORK_GROUP_SIZE, try_groups(queue, "wide", WORDS - 1, GROUP_SIZE));
	/* An answer about uneven groups says nothing of even ones, nor the other way round. */
	ok(try_groups(queue, "wide", WORDS, GROUP_SIZE));
	ok(try_groups(queue, "narrow", WORDS, NARROW_RUNS));
	refused(CL_INVALID_WORK_GROUP_SIZE, try_groups(queue, "narrow", WORDS - 1, NARROW_RUNS));
	ok(try_groups(queue, "uneven", WORDS - 1, GROUP_SIZE));
	assert_holds(queue, sum, 0, WORDS - 1, 3);
	assert_int_equal(word_at(queue, sum, WORDS - 1), WORDS - 1 + 2);
}

static void assert_costs(cl_ulong waits, cl_int error, const char *name, size_t global,
			 size_t local)
{
	cl_ulong before = network_waits();

	refused(error, try_groups(rig.queues[0], name, global, local));
	assert_int_equal(network_waits() - before, waits);
}

static void the_driver_is_not_asked_without_doubt(void **state)
{
	assert_costs(0, CL_SUCCESS, "narrow", WORDS, NARROW_REPORTED);
	assert_costs(0, CL_SUCCESS, "narrow", WORDS, 0);
	assert_costs(0, CL_SUCCESS, "wide", WORDS, 2 * NARROW_RUNS);
	assert_holds(rig.queues[0], sum, 0, WORDS, 3);
}

static void the_driver_is_asked_once_for_a_kernel_and_local_size(void **state)
{
	for (size_t round = 0; round < 3; round++) {
		size_t global = WORDS >> round;

		assert_costs(!round, CL_SUCCESS, "narrow", global, NARROW_RUNS);
		assert_costs(!round, CL_OUT_OF_RESOURCES, "narrow", global, 2 * NARROW_RUNS);
		assert_costs(!round, CL_OUT_OF_RESOURCES, "narrow", global, 4 * NARROW_RUNS);
		assert_costs(!round, CL_OUT_OF_RESOURCES, "narrow_too", global, 2 * NARROW_RUNS);
		assert_costs(!round, CL_INVALID_WORK_GROUP_SIZE, "wide", global - 1, GROUP_SIZE);
	}
	assert_holds(rig.queues[0], sum, 0, WORDS / 4, 3);
}

static cl_int tune(void *unused)
{
	if (try_groups(rig.queues[0], "narrow", WORDS, 2 * NARROW_RUNS) != CL_OUT_OF_RESOURCES)
		return CL_INVALID_OPERATION;
	return try_groups(rig.queues[0], "narrow", WORDS, NARROW_RUNS);
}

static void asking_waits_for_no_user_event(void **state)
{
	cl_event user = made(clCreateUserEvent, rig.context);
	struct thread tuner;
	bool ended;

	ok(clEnqueueBarrierWithWaitList(rig.queues[0], 1, &user, NULL));
	thread_start(&tuner, tune, NULL);
	ended = eventually(tuner.ended);
	ok(clSetUserEventStatus(user, CL_COMPLETE));
	ok(thread_join(&tuner));
	assert_true(ended);
	assert_holds(rig.queues[0], sum, 0, WORDS, 1);
	ok(clReleaseEvent(user));
}

static void asking_waits_for_no_running_kernel(void **state)
{
	struct thread tuner;
	struct gate gate;
	bool ended;

	gate = close_gate();
	ok(clFlush(rig.queues[0]));
	thread_start(&tuner, tune, NULL);
	ended = eventually(tuner.ended);
	open_gate(&gate);
	ok(thread_join(&tuner));
	assert_true(ended);
	assert_holds(rig.queues[0], sum, 0, WORDS, 1);
}

static void threads_that_ask_at_once_get_the_same_answers(void **state)
{
	struct thread tuners[4];
	cl_int errors = CL_SUCCESS;

	for (size_t i = 0; i < ARRAY_SIZE(tuners); i++)
		thread_start(&tuners[i], tune, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(tuners); i++)
		errors |= thread_join(&tuners[i]);
	ok(errors);
	assert_holds(rig.queues[0], sum, 0, WORDS, ARRAY_SIZE(tuners));
}

#define test(function) cmocka_unit_test_setup_teardown(function, prepare, clean_up)

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		test(the_driver_is_not_asked_without_doubt),
		test(a_tuner_goes_on_to_a_group_that_runs),
		test(a_refusal_makes_no_event_and_moves_nothing),
		test(all_dimensions_of_a_group_count),
		test(every_kind_of_argument_can_be_asked_about),
		test(uneven_groups_are_the_drivers_to_judge),
		test(the_driver_is_asked_once_for_a_kernel_and_local_size),
		test(asking_waits_for_no_user_event),
		test(asking_waits_for_no_running_kernel),
		test(threads_that_ask_at_once_get_the_same_answers),
	};

	return run_matching(argv[1], tests, rig_open, rig_close);
}
