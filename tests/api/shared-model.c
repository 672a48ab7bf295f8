// SPDX-License-Identifier: MIT
/*
 * Usage: shared-model [PROGRAMS [FIRST_SEED]]
 *
 * Random programs on fine-grained memory, compared with plain arrays. In each round one
 * allocation's bytes are dealt out, down to single ones, to three devices and two threads,
 * which all write at once. Values are few, so that many writes bring an old one back.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "support/shared.h"

#define ROUNDS 30
#define DEVICES 3
#define WRITERS (DEVICES + 2)
#define ARRAYS 3
#define MAX_SIZE (300 * KiB)

static const char source[] =
	"#define STEP(i) to[i] = (to[i] * 3 + from[(i) % from_size] + value) & 3\n"
	"#define ARGUMENTS global uchar *to, global const uchar *from, uint from_size, uint value, \\\n"
	"	uint first, uint count, uint unit, uint writer\n"
	"kernel void dealt(ARGUMENTS) {\n"
	"	uint i = first + get_global_id(0);\n"
	"	if (get_global_id(0) < count && i / unit % 5 == writer) STEP(i); }\n"
	"kernel void strided(ARGUMENTS) {\n"
	"	uint i = first + get_global_id(0) * 5 * unit;\n"
	"	if (get_global_id(0) < count) STEP(i); }\n";

struct array {
	enum kind kind;
	cl_uint size;
	cl_uchar *shared, *model;
};

/* One writer's work on the bytes that it was dealt, from @first to before @end. */
struct step {
	struct array *to, *from;
	cl_uint value, first, end, unit, writer;
};

static cl_kernel dealt, strided;
static struct array arrays[ARRAYS];
static unsigned long programs = 12, first_seed = 1;
static uint64_t random_state;

static cl_uint below(cl_uint limit)
{
	return next_random(&random_state) % limit;
}

static void apply(const struct step *step, cl_uchar *to, const cl_uchar *from)
{
	for (cl_uint i = step->first; i < step->end; i++)
		if (i / step->unit % WRITERS == step->writer)
			to[i] = (to[i] * 3 + from[i % step->from->size] + step->value) & 3;
}

static void *write_on_host(void *argument)
{
	const struct step *step = argument;

	apply(step, step->to->shared, step->from->shared);
	return NULL;
}

static struct step random_step(struct step round, cl_uint writer)
{
	cl_uint size = round.to->size;

	round.writer = writer;
	round.value = below(4);
	round.first = below(2) ? 0 : below(size);
	round.end = below(2) ? size : round.first + 1 + below(size - round.first);
	return round;
}

static void enqueue_kernel(cl_kernel kernel, const struct step *step, cl_uint count)
{
	const cl_uint values[] = { step->from->size, step->value, step->first, count,
				   step->unit,	     step->writer };
	size_t group = GROUP_SIZE, items = ALIGN_UP((size_t)count, group);

	ok(clSetKernelArgSVMPointer(kernel, 0, step->to->shared));
	ok(clSetKernelArgSVMPointer(kernel, 1, step->from->shared));
	for (cl_uint i = 0; i < ARRAY_SIZE(values); i++)
		ok(clSetKernelArg(kernel, 2 + i, sizeof(cl_uint), &values[i]));
	ok(clEnqueueNDRangeKernel(rig.queues[step->writer], kernel, 1, NULL, &items, &group, 0,
				  NULL, NULL));
}

/* All but the first kind of command keep to the start of the writer's units. */
static void enqueue_step(struct step step)
{
	cl_uint period = WRITERS * step.unit, size = step.to->size, way = below(5), length;
	cl_uchar *to = step.to->model, *from = step.from->model, value = step.value;
	cl_command_queue queue = rig.queues[step.writer];

	if (way < 2) {
		enqueue_kernel(dealt, &step, step.end - step.first);
		apply(&step, to, from);
		return;
	}
	step.first = step.first / period * period + step.writer * step.unit;
	if (step.first >= size)
		return;
	length = min_u64(min_u64(step.unit, size - step.first), step.from->size);
	if (way == 2) {
		enqueue_kernel(strided, &step, (size - step.first + period - 1) / period);
		for (cl_uint i = step.first; i < size; i += period)
			to[i] = (to[i] * 3 + from[i % step.from->size] + value) & 3;
	} else if (way == 3) {
		ok(clEnqueueSVMMemFill(queue, step.to->shared + step.first, &value, 1, length, 0,
				       NULL, NULL));
		memset(to + step.first, value, length);
	} else {
		ok(clEnqueueSVMMemcpy(queue, CL_FALSE, step.to->shared + step.first,
				      step.from->shared, length, 0, NULL, NULL));
		memcpy(to + step.first, from, length);
	}
}

static void CL_CALLBACK post(cl_event event, cl_int status, void *semaphore)
{
	sem_post(semaphore);
}

static void synchronise(cl_command_queue queue, struct array *array)
{
	cl_uint way = below(5);
	cl_event event;
	sem_t called;

	ok(clEnqueueMarkerWithWaitList(queue, 0, NULL, &event));
	if (way == 0) {
		ok(clFinish(queue));
	} else if (way == 1) {
		ok(clWaitForEvents(1, &event));
	} else if (way == 2) {
		assert_true(eventually(status_of(event) == CL_COMPLETE));
	} else if (way == 3) {
		ok(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, array->shared, 1, 0, NULL, NULL));
		ok(clEnqueueSVMUnmap(queue, array->shared, 0, NULL, NULL));
	} else {
		sem_init(&called, 0, 0);
		ok(clSetEventCallback(event, CL_COMPLETE, post, &called));
		assert_int_equal(sem_wait(&called), 0);
	}
	release_events(event);
}

static void compare(const cl_uchar *seen, const struct array *array, cl_uint first, cl_uint end)
{
	for (cl_uint i = first; i < end; i++)
		if (seen[i] != array->model[i])
			fail_msg("byte %u of array %td is %u, not %u", i, array - arrays, seen[i],
				 array->model[i]);
}

/* Often only a little, so that pages stay stale into later rounds. */
static void look_at(const struct array *array)
{
	static cl_uchar copy[MAX_SIZE];
	cl_uint way = below(6), first = below(array->size);
	int file;

	if (way == 0) {
		compare(array->shared, array, 0, array->size);
	} else if (way == 1) {
		shared_copy(rig.queues[below(DEVICES)], copy, array->shared, array->size);
		compare(copy, array, 0, array->size);
	} else if (way == 2) {
		file = memfd_create("copy", 0);
		assert_int_equal(write(file, array->shared, first), first);
		assert_int_equal(pread(file, copy, first, 0), first);
		close(file);
		compare(copy, array, 0, first);
	} else if (way == 3) {
		compare(array->shared, array, first, first + 1);
	}
}

static void play_round(void)
{
	static const cl_uint units[] = { 1, 1, 2, 3, 8, 100, 4096, 20000 };
	cl_uint target = below(ARRAYS);
	struct step round = { &arrays[target], &arrays[(target + 1 + below(ARRAYS - 1)) % ARRAYS],
			      .unit = units[below(ARRAY_SIZE(units))] };
	struct step aside = random_step(round, DEVICES + 1), own;
	cl_event gate = below(4) ? NULL : made(clCreateUserEvent, rig.context);
	bool has_thread = !gate && below(2);
	pthread_t thread;
	cl_uint changed = below(round.from->size), value = below(4);

	/* Behind the gate, the devices must see an input that changes after the enqueue. */
	for (cl_uint i = 0; gate && i < DEVICES; i++)
		ok(clEnqueueBarrierWithWaitList(rig.queues[i], 1, &gate, NULL));
	if (gate)
		round.from->model[changed] = value;
	if (has_thread) {
		apply(&aside, round.to->model, round.from->model);
		ok(pthread_create(&thread, NULL, write_on_host, &aside));
	}
	for (cl_uint left = 1 + below(8); left; left--) {
		own = random_step(round, below(DEVICES + 1));
		if (own.writer < DEVICES) {
			enqueue_step(own);
		} else if (!gate) {
			write_on_host(&own);
			apply(&own, round.to->model, round.from->model);
		}
	}
	if (gate) {
		round.from->shared[changed] = value;
		ok(clSetUserEventStatus(gate, CL_COMPLETE));
		release_events(gate);
	}
	for (cl_uint i = 0; i < DEVICES; i++)
		synchronise(rig.queues[i], round.to);
	if (has_thread)
		ok(pthread_join(thread, NULL));
	look_at(round.to);
}

static void run_program(uint64_t seed)
{
	static const cl_uint limits[ARRAYS] = { 5000, 40 * KiB, MAX_SIZE };

	random_state = seed;
	for (size_t i = 0; i < ARRAYS; i++) {
		struct array *array = &arrays[i];

		array->kind = FINE + below(KINDS - FINE);
		array->size = 1 + below(limits[i]);
		array->shared = shared_alloc(array->kind, array->size);
		array->model = calloc(1, array->size);
		memset(array->shared, 0, array->size);
	}
	for (int round = 0; round < ROUNDS; round++)
		play_round();
	for (struct array *array = arrays; array < arrays + ARRAYS; array++) {
		compare(array->shared, array, 0, array->size);
		shared_free(array->kind, array->shared);
		free(array->model);
	}
}

static void several_writers_of_a_page_match_the_model(void **state)
{
	cl_program program = build(source, NULL);

	dealt = made(clCreateKernel, program, "dealt");
	strided = made(clCreateKernel, program, "strided");
	for (uint64_t seed = first_seed; seed < first_seed + programs; seed++) {
		print_message("# seed %lu\n", seed);
		alarm(2 * PATIENCE_SECONDS);
		run_program(seed);
	}
	release_each(cl_kernel, clReleaseKernel, dealt, strided);
	ok(clReleaseProgram(program));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(several_writers_of_a_page_match_the_model),
	};

	if (argc > 1)
		programs = strtoul(argv[1], NULL, 10);
	if (argc > 2)
		first_seed = strtoul(argv[2], NULL, 10);
	return cmocka_run_group_tests(tests, rig_open, rig_close);
}
