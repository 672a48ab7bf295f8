// SPDX-License-Identifier: MIT
/*
 * Usage: model [PROGRAMS [FIRST_SEED]]
 *
 * Runs random programs on all devices and compares all memory with a plain
 * reference. Steps wait for what they conflict with, and for little else.
 */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/script.h"

#define QUEUES 6
#define CANCELLED (-1)
/* Only turns a deadlock into a failure. */
#define PROGRAM_SECONDS 280

static uint64_t program_count = 300, first_seed;
static cl_command_queue queues[QUEUES];
static cl_program strided_program;
static atomic_bool a_map_was_wrong;

/* Three of the rig's kernels, over rows and slices. A place is (offset, row pitch, slice pitch). */
static const char strided_kernels[] =
	"#define AT(place) place.x + x + place.y * y + place.z * z\n"
	"#define KERNEL(name, ...) kernel void name(global uint *to, global uint *from, \\\n"
	"	int4 t, int4 f, int width, uint value) { \\\n"
	"	int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2); \\\n"
	"	if (x < width) { __VA_ARGS__; } }\n"
	"KERNEL(set, to[AT(t)] = from[AT(f)] + value)\n"
	"KERNEL(blend, to[AT(t)] = 3 * to[AT(t)] + from[AT(f)] + value)\n"
	"KERNEL(if_odd, if (from[AT(f)] & 1) to[AT(t)] = value)\n";

static struct run {
	struct script script;
	uint8_t *expected[SPACES], *host, *shared;
	cl_mem views[VIEWS], image;
	cl_event events[MAX_STEPS];
	/* The steps known to come before each step, and before the next of each queue. */
	uint64_t before[MAX_STEPS], before_queue[QUEUES], on_queue[QUEUES];
	cl_event gates[MAX_STEPS];
	/* What each gate will be set to. */
	cl_int verdicts[MAX_STEPS];
	int gate_count;
	/* A step enqueued ahead of its turn, on a queue of its own, and what holds it until then. */
	int early;
	cl_event early_gate;
} run;

struct call {
	cl_command_queue queue;
	cl_bool blocking;
	cl_uint count;
	const cl_event *waits;
	cl_event *event;
};

#define TAIL(call) (call)->count, (call)->count ? (call)->waits : NULL, (call)->event

static bool is_out_of_order(size_t queue)
{
	return queue >= 4;
}

static size_t pick(size_t count)
{
	return script_pick(&run.script, count);
}

static size_t offset_of(const struct place *place)
{
	return place->offset - (place->space < IMAGE ? run.script.views[place->view].origin : 0);
}

#define ORIGIN(place)                                                                              \
	((size_t[]){ offset_of(place) % (place)->row_pitch, offset_of(place) / (place)->row_pitch, \
		     0 })
#define PIXEL(place) \
	((size_t[]){ (place)->offset / 4 % IMAGE_WIDTH, (place)->offset / 4 / IMAGE_WIDTH, 0 })

static cl_int move_image(const struct step *step, const struct call *call)
{
	const struct place *from = &step->from, *to = &step->to;
	const size_t region[] = { step->width / 4, step->rows, 1 };

	if (from->space == HOST)
		return clEnqueueWriteImage(call->queue, run.image, call->blocking, PIXEL(to),
					   region, from->row_pitch, 0, run.host + from->offset,
					   TAIL(call));
	if (to->space == HOST)
		return clEnqueueReadImage(call->queue, run.image, call->blocking, PIXEL(from),
					  region, to->row_pitch, 0, run.host + to->offset,
					  TAIL(call));
	if (from->space != IMAGE)
		return clEnqueueCopyBufferToImage(call->queue, run.views[from->view], run.image,
						  offset_of(from), PIXEL(to), region, TAIL(call));
	if (to->space != IMAGE)
		return clEnqueueCopyImageToBuffer(call->queue, run.image, run.views[to->view],
						  PIXEL(from), region, offset_of(to), TAIL(call));
	return clEnqueueCopyImage(call->queue, run.image, run.image, PIXEL(from), PIXEL(to), region,
				  TAIL(call));
}

static cl_int move_rectangle(const struct step *step, const struct call *call)
{
	const struct place *from = &step->from, *to = &step->to;
	const size_t region[] = { step->width, step->rows, step->slices };

	if (from->space == HOST)
		return clEnqueueWriteBufferRect(call->queue, run.views[to->view], call->blocking,
						ORIGIN(to), ORIGIN(from), region, to->row_pitch,
						to->slice_pitch, from->row_pitch, from->slice_pitch,
						run.host, TAIL(call));
	if (to->space == HOST)
		return clEnqueueReadBufferRect(call->queue, run.views[from->view], call->blocking,
					       ORIGIN(from), ORIGIN(to), region, from->row_pitch,
					       from->slice_pitch, to->row_pitch, to->slice_pitch,
					       run.host, TAIL(call));
	return clEnqueueCopyBufferRect(call->queue, run.views[from->view], run.views[to->view],
				       ORIGIN(from), ORIGIN(to), region, from->row_pitch,
				       from->slice_pitch, to->row_pitch, to->slice_pitch,
				       TAIL(call));
}

static cl_int move(const struct step *step, const struct call *call)
{
	const struct place *from = &step->from, *to = &step->to;

	if (from->space == IMAGE || to->space == IMAGE)
		return move_image(step, call);
	if (step->rows * step->slices > 1)
		return move_rectangle(step, call);
	if (from->space == HOST)
		return clEnqueueWriteBuffer(call->queue, run.views[to->view], call->blocking,
					    offset_of(to), step->width, run.host + from->offset,
					    TAIL(call));
	if (to->space == HOST)
		return clEnqueueReadBuffer(call->queue, run.views[from->view], call->blocking,
					   offset_of(from), step->width, run.host + to->offset,
					   TAIL(call));
	return clEnqueueCopyBuffer(call->queue, run.views[from->view], run.views[to->view],
				   offset_of(from), offset_of(to), step->width, TAIL(call));
}

static cl_int fill(const struct step *step, const struct call *call)
{
	const uint8_t *bytes = (const uint8_t *)&step->value;

	if (step->to.space == IMAGE)
		return clEnqueueFillImage(call->queue, run.image,
					  (cl_uint[]){ bytes[0], bytes[1], bytes[2], bytes[3] },
					  PIXEL(&step->to),
					  (size_t[]){ step->width / 4, step->rows, 1 }, TAIL(call));
	return clEnqueueFillBuffer(call->queue, run.views[step->to.view], bytes, 4,
				   offset_of(&step->to), step->width, TAIL(call));
}

static void set_place(cl_kernel kernel, cl_uint index, const struct place *place)
{
	cl_int4 words = { { offset_of(place) / 4, place->row_pitch / 4, place->slice_pitch / 4 } };

	ok(clSetKernelArg(kernel, index, sizeof(cl_mem), &run.views[place->view]));
	ok(clSetKernelArg(kernel, 2 + index, sizeof(words), &words));
}

static cl_int launch_strided(const struct step *step, const struct call *call)
{
	const size_t items[] = { ALIGN_UP(step->width / 4, GROUP_SIZE), step->rows, step->slices };
	cl_kernel kernel = made(clCreateKernel, strided_program, step->kernel);
	cl_int error;

	set_place(kernel, 0, &step->to);
	set_place(kernel, 1, &step->from);
	ok(clSetKernelArg(kernel, 4, sizeof(cl_int), &(cl_int){ step->width / 4 }));
	ok(clSetKernelArg(kernel, 5, sizeof(step->value), &step->value));
	error = clEnqueueNDRangeKernel(call->queue, kernel, 3, NULL, items,
				       (size_t[]){ GROUP_SIZE, 1, 1 }, TAIL(call));
	ok(clReleaseKernel(kernel));
	return error;
}

/* One map of a step's bytes. */
struct visit {
	const struct step *step;
	cl_map_flags flags;
	cl_uint *words;
	/* The unmap of a map that does not block waits for this. */
	cl_event done;
	/* What the reference had when the map was enqueued. */
	cl_uint old[];
};

/*
 * A migration, or a kernel whose bytes are predicted widely, may send these to a device meanwhile.
 * Nothing uses that copy, and the unmap outdates it.
 */
__attribute__((no_sanitize("thread"))) static void write_mapping(const struct visit *visit)
{
	for (size_t i = 0; i < visit->step->width / sizeof(cl_uint); i++)
		visit->words[i] = visit->old[i] ^ visit->step->value;
}

static void use_mapping(const struct visit *visit)
{
	if (visit->flags != CL_MAP_WRITE_INVALIDATE_REGION &&
	    memcmp(visit->words, visit->old, visit->step->width) != 0)
		a_map_was_wrong = true;
	if (visit->flags != CL_MAP_READ)
		write_mapping(visit);
}

static void CL_CALLBACK use_mapping_later(cl_event event, cl_int status, void *data)
{
	struct visit *visit = data;
	cl_event done = visit->done;

	if (status == CL_COMPLETE)
		use_mapping(visit);
	else
		a_map_was_wrong = true;
	free(visit);
	clSetUserEventStatus(done, CL_COMPLETE);
	clReleaseEvent(done);
}

static void *start_map(const struct step *step, cl_map_flags flags, const struct call *call)
{
	return made(clEnqueueMapBuffer, call->queue, run.views[step->to.view], call->blocking,
		    flags, offset_of(&step->to), step->width, TAIL(call));
}

static void map_once(const struct step *step, cl_map_flags flags, const struct call *call)
{
	struct visit *visit = malloc(sizeof(*visit) + step->width);
	struct call mapping = *call;
	cl_event mapped;

	mapping.event = &mapped;
	*visit = (struct visit){ .step = step,
				 .flags = flags,
				 .words = start_map(step, flags, &mapping) };
	memcpy(visit->old, run.expected[step->to.space] + step->to.offset, step->width);
	if (call->blocking)
		use_mapping(visit);
	else
		visit->done = made(clCreateUserEvent, rig.context);
	ok(clEnqueueUnmapMemObject(call->queue, run.views[step->to.view], visit->words,
				   !call->blocking, call->blocking ? NULL : &visit->done,
				   call->event));
	if (call->blocking)
		free(visit);
	else
		ok(clSetEventCallback(mapped, CL_COMPLETE, use_mapping_later, visit));
	ok(clReleaseEvent(mapped));
}

static cl_map_flags pick_flags(const struct step *step)
{
	if (step->action == MAP_TO_READ)
		return CL_MAP_READ;
	return pick(3) ? CL_MAP_READ | CL_MAP_WRITE : CL_MAP_WRITE_INVALIDATE_REGION;
}

/* Now and then the same bytes are first mapped to be read. */
static void map(const struct step *step, const struct call *call)
{
	struct call first = *call, second = *call;
	cl_event unmapped;

	if (pick(3)) {
		map_once(step, pick_flags(step), call);
		return;
	}
	first.event = &unmapped;
	second.waits = &unmapped;
	second.count = 1;
	map_once(step, CL_MAP_READ, &first);
	map_once(step, pick_flags(step), &second);
	ok(clReleaseEvent(unmapped));
}

static cl_int enqueue(const struct step *step, const struct call *call)
{
	switch (step->action) {
	case MOVE:
		return move(step, call);
	case FILL:
		return fill(step, call);
	case LAUNCH:
		if (step->rows > 1)
			return launch_strided(step, call);
		return try_launch(call->queue,
				  &(struct work){ step->kernel, run.views[step->to.view],
						  run.views[step->from.view],
						  offset_of(&step->to) / 4,
						  offset_of(&step->from) / 4, step->width / 4,
						  step->value, TAIL(call) });
	case MAP:
	case MAP_TO_READ:
		map(step, call);
		return CL_SUCCESS;
	case MIGRATE:
		return clEnqueueMigrateMemObjects(call->queue, 1, &run.views[step->to.view], 0,
						  TAIL(call));
	default:
		return clEnqueueBarrierWithWaitList(call->queue, 0, NULL, call->event);
	}
}

static void open_gate(void)
{
	size_t which = pick(run.gate_count);

	ok(clSetUserEventStatus(run.gates[which], run.verdicts[which]));
	ok(clReleaseEvent(run.gates[which]));
	run.gates[which] = run.gates[--run.gate_count];
	run.verdicts[which] = run.verdicts[run.gate_count];
}

static cl_event new_gate(cl_int verdict)
{
	run.verdicts[run.gate_count] = verdict;
	return run.gates[run.gate_count++] = made(clCreateUserEvent, rig.context);
}

static void open_gates(void)
{
	while (run.gate_count)
		open_gate();
}

/* Adds to @waits the events that put step @index behind all that it conflicts with. */
static cl_uint order(int index, cl_event *waits)
{
	cl_uint count = 0;

	for (int k = index; k--;) {
		if ((run.script.steps[index].conflicts & ~run.before[index]) >> k & 1) {
			waits[count++] = run.events[k];
			run.before[index] |= run.before[k] | 1ULL << k;
		}
	}
	return count;
}

/* The step's event is that of the unmap, which succeeds. */
static void cancel_map(const struct step *step, const struct call *call)
{
	cl_event gate, mapped;
	void *pointer;

	open_gates();
	gate = new_gate(CANCELLED);
	pointer = start_map(step, pick_flags(step),
			    &(struct call){ call->queue, CL_FALSE, 1, &gate, &mapped });
	open_gates();
	refused(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &mapped));
	ok(clReleaseEvent(mapped));
	ok(clEnqueueUnmapMemObject(call->queue, run.views[step->to.view], pointer, TAIL(call)));
}

static void enqueue_in_turn(int index)
{
	const struct step *step = &run.script.steps[index];
	size_t queue = pick(QUEUES);
	cl_event waits[MAX_STEPS + 1];
	bool blocking = !step->cancelled && !pick(step_maps(step) ? 2 : 12);
	struct call call = { queues[queue], blocking, 0, waits, &run.events[index] };

	run.before[index] = step->action == BARRIER ? run.on_queue[queue] : run.before_queue[queue];
	call.count = order(index, waits);
	if (step->cancelled && step_maps(step)) {
		cancel_map(step, &call);
	} else {
		if (blocking)
			open_gates();
		else if (step->cancelled || !pick(8))
			waits[call.count++] = new_gate(step->cancelled ? CANCELLED : CL_COMPLETE);
		ok(enqueue(step, &call));
	}
	run.on_queue[queue] |= run.before[index] | 1ULL << index;
	if (!is_out_of_order(queue) || step->action == BARRIER)
		run.before_queue[queue] = run.on_queue[queue];
}

static void enqueue_early(int index)
{
	cl_command_queue queue;

	if (index >= run.script.step_count || run.script.steps[index].action >= MAP)
		return;
	queue = made(clCreateCommandQueue, rig.context, rig.devices[pick(rig.count)], 0);
	run.early = index;
	run.early_gate = made(clCreateUserEvent, rig.context);
	ok(enqueue(&run.script.steps[index],
		   &(struct call){ queue, CL_FALSE, 1, &run.early_gate, &run.events[index] }));
	ok(clReleaseCommandQueue(queue));
}

static void release_early(void)
{
	cl_event waits[MAX_STEPS];
	cl_uint count = order(run.early, waits);

	open_gates();
	if (count)
		ok(clWaitForEvents(count, waits));
	ok(clSetUserEventStatus(run.early_gate,
				run.script.steps[run.early].cancelled ? CANCELLED : CL_COMPLETE));
	ok(clReleaseEvent(run.early_gate));
	run.early_gate = NULL;
}

static size_t image_rows(void)
{
	return run.script.size / 4 / IMAGE_WIDTH;
}

static void create_memory(void)
{
	const cl_image_desc desc = { CL_MEM_OBJECT_IMAGE2D, IMAGE_WIDTH,
				     .image_height = image_rows() };
	size_t size = run.script.size;

	for (int space = 0; space < SPACES; space++) {
		run.expected[space] = malloc(size);
		for (size_t i = 0; i < size / sizeof(uint64_t); i++)
			((uint64_t *)run.expected[space])[i] = next_random(&run.script.random);
	}
	run.host = memcpy(malloc(size), run.expected[HOST], size);
	run.shared = memcpy(malloc(size), run.expected[SHARED], size);
	run.views[PLAIN] = buffer_of(size);
	ok(clEnqueueWriteBuffer(queues[pick(QUEUES)], run.views[PLAIN], CL_TRUE, 0, size,
				run.expected[PLAIN], 0, NULL, NULL));
	run.views[COPIED] =
		made(clCreateBuffer, rig.context, CL_MEM_COPY_HOST_PTR, size, run.expected[COPIED]);
	run.views[SHARED] =
		made(clCreateBuffer, rig.context, CL_MEM_USE_HOST_PTR, size, run.shared);
	run.image =
		made(clCreateImage, rig.context, CL_MEM_COPY_HOST_PTR,
		     &(cl_image_format){ CL_RGBA, CL_UNSIGNED_INT8 }, &desc, run.expected[IMAGE]);
	for (int i = IMAGE; i < VIEWS; i++) {
		const struct view *view = &run.script.views[i];

		run.views[i] = made(clCreateSubBuffer, run.views[view->space], 0,
				    CL_BUFFER_CREATE_TYPE_REGION,
				    &(cl_buffer_region){ view->origin, view->size });
	}
}

static void compare_memory(uint64_t seed)
{
	for (int space = HOST; space >= 0; space--) {
		cl_command_queue queue = queues[pick(QUEUES)];

		if (space == IMAGE)
			ok(clEnqueueReadImage(queue, run.image, CL_TRUE, (size_t[3]){},
					      (size_t[]){ IMAGE_WIDTH, image_rows(), 1 }, 0, 0,
					      run.host, 0, NULL, NULL));
		else if (space != HOST)
			ok(clEnqueueReadBuffer(queue, run.views[space], CL_TRUE, 0, run.script.size,
					       run.host, 0, NULL, NULL));
		if (memcmp(run.host, run.expected[space], run.script.size) != 0)
			fail_msg("seed %lu: space %d differs from the reference", seed, space);
	}
}

static void CL_CALLBACK free_shared(cl_mem buffer, void *memory)
{
	free(memory);
}

static void release_all(void)
{
	for (int i = 0; i < run.script.step_count; i++)
		ok(clReleaseEvent(run.events[i]));
	ok(clSetMemObjectDestructorCallback(run.views[SHARED], free_shared, run.shared));
	for (int i = 0; i < VIEWS; i++)
		ok(clReleaseMemObject(run.views[i]));
	ok(clReleaseMemObject(run.image));
	for (int space = 0; space < SPACES; space++)
		free(run.expected[space]);
	free(run.host);
}

static void run_program(uint64_t seed)
{
	run = (struct run){};
	script_generate(&run.script, seed);
	create_memory();
	for (int i = 0; i < run.script.step_count; i++) {
		if (run.early_gate && run.early == i)
			release_early();
		else
			enqueue_in_turn(i);
		step_apply(&run.script.steps[i], run.expected);
		if (!run.early_gate && !pick(6))
			enqueue_early(i + 1 + (int)pick(8));
		if (run.gate_count && !pick(6))
			open_gate();
	}
	open_gates();
	for (int i = run.script.step_count; i--;) {
		const struct step *step = &run.script.steps[i];

		if (!clWaitForEvents(1, &run.events[i]) == (step->cancelled && !step_maps(step)))
			fail_msg("seed %lu: step %d ended with %d", seed, i,
				 status_of(run.events[i]));
	}
	if (a_map_was_wrong)
		fail_msg("seed %lu: a map differs from the reference", seed);
	compare_memory(seed);
	release_all();
}

static void random_programs_match_the_reference(void **state)
{
	strided_program = build(strided_kernels, NULL);
	for (size_t i = 0; i < QUEUES; i++)
		queues[i] = made(clCreateCommandQueue, rig.context, rig.devices[i % rig.count],
				 is_out_of_order(i) ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
	for (uint64_t seed = first_seed; seed < first_seed + program_count; seed++) {
		alarm(PROGRAM_SECONDS);
		run_program(seed);
	}
	print_message("# %lu programs\n", program_count);
	for (size_t i = 0; i < QUEUES; i++)
		ok(clReleaseCommandQueue(queues[i]));
	ok(clReleaseProgram(strided_program));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = { rig_test(random_programs_match_the_reference) };

	if (argc > 1)
		program_count = strtoull(argv[1], NULL, 10);
	if (argc > 2)
		first_seed = strtoull(argv[2], NULL, 10);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
