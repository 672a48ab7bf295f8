// SPDX-License-Identifier: MIT
/* A command holds its memory objects until it ends, even if it has no work to do. */
#include <stdatomic.h>

#include "support/rig.h"

#define SIDE 32
#define SIZE (sizeof(cl_uint) * SIDE * SIDE)

enum kind {
	BUFFER,
	SUB_BUFFER,
	IMAGE,
	KINDS
};

static const char *const kind_names[] = { "buffer", "sub-buffer", "image" };
static const size_t origin[3], region[] = { SIDE, SIDE, 1 };
static cl_uint host[SIDE * SIDE], landing[SIDE * SIDE];

/* Enqueues one command on the first queue, behind @user. */
typedef void enqueue_function(cl_mem memory, cl_event user);

static void CL_CALLBACK count_down(cl_mem memory, void *alive)
{
	--*(atomic_int *)alive;
}

static cl_mem watched(cl_mem memory, atomic_int *alive)
{
	++*alive;
	ok(clSetMemObjectDestructorCallback(memory, count_down, alive));
	return memory;
}

/* Destructors are called in order, so one that was due has run when a later one has. */
static void await_destructors(void)
{
	static atomic_int alive;

	ok(clReleaseMemObject(watched(buffer_of(1), &alive)));
	assert_true(eventually(!alive));
}

static cl_mem create(enum kind kind, atomic_int *alive)
{
	cl_mem buffer, view;

	if (kind == IMAGE)
		return watched(image_of(SIDE, SIDE, CL_MEM_USE_HOST_PTR, 0, host), alive);
	buffer = watched(made(clCreateBuffer, rig.context, CL_MEM_USE_HOST_PTR, SIZE, host), alive);
	if (kind == BUFFER)
		return buffer;
	view = watched(sub_buffer(buffer, SIZE / 2, SIZE / 2), alive);
	ok(clReleaseMemObject(buffer));
	return view;
}

/* For the kinds before @end. A command that is cancelled must let go too. */
static void check_holds(enqueue_function *enqueue, enum kind end)
{
	static atomic_int alive;

	for (unsigned int round = 0; round < 2 * end; round++) {
		cl_event user = made(clCreateUserEvent, rig.context);
		cl_mem memory = create(round % end, &alive);
		int created = alive, held;

		enqueue(memory, user);
		ok(clReleaseMemObject(memory));
		await_destructors();
		held = alive;
		ok(clSetUserEventStatus(user, round < end ? CL_COMPLETE : -1));
		ok(clReleaseEvent(user));
		ok(clFinish(rig.queues[0]));
		assert_true(eventually(!alive));
		if (held != created)
			fail_msg("the %s went before its command", kind_names[round % end]);
	}
}

static bool is_image(cl_mem memory)
{
	return info(cl_mem_object_type, clGetMemObjectInfo, memory, CL_MEM_TYPE) !=
	       CL_MEM_OBJECT_BUFFER;
}

/* Blocks if there is no @user. */
static void *map(cl_mem memory, cl_map_flags flags, cl_event user)
{
	const cl_event *waits = user ? &user : NULL;
	size_t pitch;

	if (is_image(memory))
		return made(clEnqueueMapImage, rig.queues[0], memory, !user, flags, origin, region,
			    &pitch, NULL, !!user, waits, NULL);
	return made(clEnqueueMapBuffer, rig.queues[0], memory, !user, flags, 0, SIZE / 2, !!user,
		    waits, NULL);
}

static void unmap_read(cl_mem memory, cl_event user)
{
	ok(clEnqueueUnmapMemObject(rig.queues[0], memory, map(memory, CL_MAP_READ, NULL), 1, &user,
				   NULL));
}

static void unmap_written(cl_mem memory, cl_event user)
{
	ok(clEnqueueUnmapMemObject(rig.queues[0], memory, map(memory, CL_MAP_WRITE, NULL), 1, &user,
				   NULL));
}

static void an_unmap_holds(void **state)
{
	check_holds(unmap_written, KINDS);
	check_holds(unmap_read, KINDS);
}

static void map_to_read(cl_mem memory, cl_event user)
{
	map(memory, CL_MAP_READ, user);
}

static void map_to_overwrite(cl_mem memory, cl_event user)
{
	map(memory, CL_MAP_WRITE_INVALIDATE_REGION, user);
}

static void a_map_holds(void **state)
{
	check_holds(map_to_read, KINDS);
	check_holds(map_to_overwrite, KINDS);
}

static cl_mem_migration_flags migration;

static void migrate_with_another(cl_mem memory, cl_event user)
{
	cl_mem other = buffer_of(1);

	ok(clEnqueueMigrateMemObjects(rig.queues[0], 2, (cl_mem[]){ other, memory }, migration, 1,
				      &user, NULL));
	ok(clReleaseMemObject(other));
}

static void a_migration_holds(void **state)
{
	const cl_mem_migration_flags all =
		CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;

	for (migration = 0; migration <= all; migration++)
		check_holds(migrate_with_another, KINDS);
}

static void read_some(cl_mem memory, cl_event user)
{
	if (is_image(memory))
		ok(clEnqueueReadImage(rig.queues[0], memory, CL_FALSE, origin, region, 0, 0,
				      landing, 1, &user, NULL));
	else
		ok(clEnqueueReadBuffer(rig.queues[0], memory, CL_FALSE, 0, 4, landing, 1, &user,
				       NULL));
}

static void a_read_holds(void **state)
{
	check_holds(read_some, KINDS);
}

static void read_nothing(cl_mem memory, cl_event user)
{
	ok(clEnqueueReadBuffer(rig.queues[0], memory, CL_FALSE, 0, 0, landing, 1, &user, NULL));
}

static void write_nothing(cl_mem memory, cl_event user)
{
	ok(clEnqueueWriteBuffer(rig.queues[0], memory, CL_FALSE, 0, 0, landing, 1, &user, NULL));
}

static void fill_nothing(cl_mem memory, cl_event user)
{
	ok(clEnqueueFillBuffer(rig.queues[0], memory, "x", 1, 0, 0, 1, &user, NULL));
}

static void a_command_on_no_bytes_holds(void **state)
{
	check_holds(read_nothing, IMAGE);
	check_holds(write_nothing, IMAGE);
	check_holds(fill_nothing, IMAGE);
}

static cl_program idle_program;
static size_t work_items;

static void launch_idle(cl_mem memory, cl_event user)
{
	cl_kernel kernel =
		made(clCreateKernel, idle_program, is_image(memory) ? "on_image" : "on_buffer");

	ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &memory));
	ok(clEnqueueNDRangeKernel(rig.queues[0], kernel, 1, NULL, &work_items, NULL, 1, &user,
				  NULL));
	ok(clReleaseKernel(kernel));
}

static void a_launch_that_touches_nothing_or_is_empty_holds(void **state)
{
	idle_program = build("kernel void on_buffer(global int *buffer) {}\n"
			     "kernel void on_image(read_only image2d_t image) {}\n",
			     NULL);
	for (work_items = 2; work_items--;)
		check_holds(launch_idle, KINDS);
	ok(clReleaseProgram(idle_program));
}

static void mapped_memory_lasts_until_its_unmap(void **state)
{
	for (size_t words = 64; words <= MiB / 4; words *= 64) {
		cl_mem staging = buffer_held_by(SECOND_DEVICE, words),
		       target = buffer_of(4 * words);
		cl_uint *mapped = map_words(rig.queues[0], staging, CL_MAP_READ, 0, words);
		cl_event user = made(clCreateUserEvent, rig.context);

		ok(clEnqueueWriteBuffer(rig.queues[0], target, CL_FALSE, 0, 4 * words, mapped, 1,
					&user, NULL));
		ok(clEnqueueUnmapMemObject(rig.queues[0], staging, mapped, 0, NULL, NULL));
		ok(clReleaseMemObject(staging));
		await_destructors();
		ok(clSetUserEventStatus(user, CL_COMPLETE));
		assert_holds(rig.queues[0], target, 0, words, 0);
		ok(clReleaseEvent(user));
		ok(clReleaseMemObject(target));
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_read_holds),
		cmocka_unit_test(an_unmap_holds),
		cmocka_unit_test(a_map_holds),
		cmocka_unit_test(a_migration_holds),
		cmocka_unit_test(a_command_on_no_bytes_holds),
		cmocka_unit_test(a_launch_that_touches_nothing_or_is_empty_holds),
		cmocka_unit_test(mapped_memory_lasts_until_its_unmap),
	};

	return run_matching(argv[1], tests, rig_open, rig_close);
}
