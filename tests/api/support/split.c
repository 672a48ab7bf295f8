// SPDX-License-Identifier: MIT
/*
 * Runs random sequences of commands on the kernels of one seed, for tests/api/split.sh.
 * One run records all that it reads, and later runs must read the same.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <CL/cl_ext_snucl.h>

#include "split_kernels.h"

#define ROOTS 3
#define VIEWS_PER_ROOT 3
#define STEPS 48
#define MAX_CODE_SIZE (16 * MiB)
#define IMAGE_SIZE ((size_t)IMAGE_SIDE * IMAGE_SIDE * 4)
/* With so many rounds of its hash, a launch is long enough for the planner to choose to split it. */
#define HEAVY_ROUNDS 6000

#define must(call) check_status(call, #call)
#define made(function, ...)                                       \
	({                                                        \
		cl_int error;                                     \
		__auto_type made = function(__VA_ARGS__, &error); \
		check_status(error, #function);                   \
		made;                                             \
	})

static const char usage[] =
	"usage: split source SEED\n"
	"       split record|compare SEED SEQUENCES RECORD [SPIR-V | PROGRAM-FILE]";

struct view {
	cl_mem memory;
	unsigned int root;
	size_t origin, size;
};

/* What a step has left for the end of its sequence. */
struct step {
	char text[256];
	cl_event event;
	/* Given to the command, or read by it. */
	unsigned char *bytes;
	size_t read_size;
	const struct kernel_class *class;
	enum fate fate;
};

struct sequence {
	uint64_t number, random;
	struct view views[ROOTS * VIEWS_PER_ROOT];
	cl_mem order, image;
	/* A random step may add a read, and the first and the last are not random. */
	struct step steps[2 * STEPS + 4 * ROOTS + 4];
	size_t step_count;
};

static struct {
	uint64_t seed;
	FILE *record;
	bool records, is_spirv, is_forced, may_split;
	cl_device_id device;
	cl_context context;
	cl_command_queue queues[2];
	cl_program program;
	cl_kernel *kernels;
	size_t view_alignment;
	uint64_t launches, split, compared;
} run;

static void check_status(cl_int status, const char *call)
{
	if (status)
		errx(1, "seed %" PRIu64 ": error %d from %s", run.seed, status, call);
}

static _Noreturn void fail_at(const struct sequence *sequence, const struct step *step,
			      const char *fault)
{
	for (const struct step *each = sequence->steps; each <= step; each++)
		fprintf(stderr, "%s\n", each->text);
	errx(1, "seed %" PRIu64 ", sequence %" PRIu64 ", the last step above: %s", run.seed,
	     sequence->number, fault);
}

static uint64_t below(struct sequence *sequence, uint64_t count)
{
	return pick(&sequence->random, count);
}

static unsigned char *random_bytes(struct sequence *sequence, size_t size)
{
	unsigned char *bytes = must_zalloc(size + sizeof(uint64_t));

	for (size_t at = 0; at < size; at += sizeof(uint64_t))
		memcpy(bytes + at, &(uint64_t){ below(sequence, UINT64_MAX) }, sizeof(uint64_t));
	return bytes;
}

static struct step *add_step(struct sequence *sequence)
{
	return &sequence->steps[sequence->step_count++];
}

#define describe(step, ...) snprintf((step)->text, sizeof((step)->text), __VA_ARGS__)
/* Each command is on either queue, and waits for the one before. */
#define QUEUE(sequence) run.queues[below(sequence, 4) == 0]
#define AFTER(sequence, step)                                                              \
	(step) > (sequence)->steps, (step) > (sequence)->steps ? &(step)[-1].event : NULL, \
		&(step)->event

static struct view *any_view(struct sequence *sequence)
{
	return &sequence->views[below(sequence, ARRAY_SIZE(sequence->views))];
}

static bool overlap(const struct view *a, const struct view *b)
{
	return a->root == b->root && a->origin < b->origin + b->size &&
	       b->origin < a->origin + a->size;
}

static struct view *view_apart(struct sequence *sequence, const struct view *a,
			       const struct view *b)
{
	struct view *view = any_view(sequence);

	while (overlap(view, a) || overlap(view, b))
		view = any_view(sequence);
	return view;
}

struct geometry {
	cl_uint dimensions;
	size_t global[3], local[3], offset[3], items, groups;
	bool has_local, has_offset;
};

static struct geometry any_geometry(struct sequence *sequence, const struct kernel_class *class)
{
	static const size_t locals[][3] = { { 8, 1, 1 }, { 3, 1, 1 }, { 4, 2, 1 }, { 2, 3, 2 } };
	const size_t *local = locals[below(sequence, ARRAY_SIZE(locals))];
	cl_uint least = 1 + (local[1] > 1) + (local[2] > 1);
	struct geometry geometry = { .dimensions = least + below(sequence, 4 - least),
				     .groups = 1 };
	size_t room = MAX_ITEMS / (local[0] * local[1] * local[2]), start = below(sequence, 3);

	geometry.has_local = class->traits & WORKS_IN_GROUPS || below(sequence, 5);
	geometry.has_offset = !below(sequence, 12);
	for (size_t turn = 0; turn < 3; turn++) {
		size_t i = (start + turn) % 3, most = below(sequence, 2) ? min_u64(room, 6) : room;
		size_t groups = i < geometry.dimensions ? 1 + below(sequence, most) : 1;

		room /= groups;
		geometry.groups *= groups;
		geometry.local[i] = local[i];
		geometry.global[i] = groups * local[i];
		geometry.offset[i] = geometry.has_offset ? 1 + below(sequence, 100) : 0;
	}
	geometry.items = geometry.global[0] * geometry.global[1] * geometry.global[2];
	return geometry;
}

struct arguments {
	const struct view *out, *in, *aux;
	cl_uint n, pitch, room, salt, rounds, grouped;
};

static struct arguments any_arguments(struct sequence *sequence, const struct kernel_class *class,
				      const struct geometry *geometry)
{
	struct arguments made = { .out = any_view(sequence), .grouped = geometry->has_local };

	made.aux = view_apart(sequence, made.out, made.out);
	if (class->traits & AUX_MAY_BE_OUT && below(sequence, 2))
		made.aux = made.out;
	made.in = view_apart(sequence, made.out, made.aux);
	if (class->traits & IN_MAY_BE_OUT && below(sequence, 2))
		made.in = made.out;
	made.n = geometry->items - below(sequence, geometry->has_local ? geometry->local[0] : 1);
	made.pitch = 1 + below(sequence, MAX_PITCH);
	made.room = MAX_ELEMENT_SIZE *
		    (1 + below(sequence, min_u64(made.out->size, made.aux->size) /
						 ((size_t)ORDER_LENGTH * MAX_ELEMENT_SIZE)));
	/* A launch that is repeated stores the values that are there. */
	made.salt = below(sequence, 2) ? below(sequence, 2) : below(sequence, UINT32_MAX);
	made.rounds = below(sequence, 8) ? 1 : HEAVY_ROUNDS;
	return made;
}

static void set_arguments(struct sequence *sequence, const struct kernel_class *class,
			  const struct arguments *given)
{
	const cl_mem memories[] = { given->out->memory, given->in->memory,
				    class->traits & WRITES_AUX ? given->aux->memory : NULL,
				    sequence->order, sequence->image };
	const cl_uint values[] = { given->n,	given->pitch,  given->room,
				   given->salt, given->rounds, given->grouped };
	cl_kernel kernel = run.kernels[class - classes];
	cl_uint index = 0;

	for (size_t i = 0; i < ARRAY_SIZE(memories) - !(class->traits & TAKES_IMAGES); i++)
		must(clSetKernelArg(kernel, index++, sizeof(cl_mem), &memories[i]));
	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		must(clSetKernelArg(kernel, index++, sizeof(cl_uint), &values[i]));
}

static enum fate fate_of(const struct kernel_class *class, const struct geometry *geometry,
			 const struct arguments *given)
{
	if (class->fate == STAYS_WHOLE || geometry->has_offset ||
	    (geometry->has_local && geometry->groups == 1))
		return STAYS_WHOLE;
	/* PoCL charges the local memory of a SPIR-V module to all its kernels. */
	if (run.is_spirv && !geometry->has_local)
		return MAY_SPLIT;
	/* Two sub-buffers may be written in ways that no one merger covers. */
	if (class->traits & WRITES_AUX && given->aux != given->out &&
	    given->aux->root == given->out->root)
		return MAY_SPLIT;
	return class->fate;
}

static void add_read(struct sequence *sequence, const struct view *view, size_t at, size_t size)
{
	struct step *step = add_step(sequence);

	describe(step, "read %zu bytes at %zu of view %td", size, at, view - sequence->views);
	step->bytes = must_zalloc(size);
	step->read_size = size;
	must(clEnqueueReadBuffer(QUEUE(sequence), view->memory, !below(sequence, 4), at, size,
				 step->bytes, AFTER(sequence, step)));
}

static void add_launch(struct sequence *sequence)
{
	const struct kernel_class *class = &classes[below(sequence, class_count)];
	struct geometry geometry = any_geometry(sequence, class);
	struct arguments given = any_arguments(sequence, class, &geometry);
	const size_t *global = geometry.global, *local = geometry.local;
	struct step *step = add_step(sequence);

	describe(step,
		 "%s: %u dimensions, %zux%zux%zu in %zux%zux%zu%s%s; views %td, %td, %td; "
		 "n %u, pitch %u, room %u, salt %u, rounds %u",
		 class->name, geometry.dimensions, global[0], global[1], global[2], local[0],
		 local[1], local[2], geometry.has_local ? "" : " (not given)",
		 geometry.has_offset ? " with an offset" : "", given.out - sequence->views,
		 given.in - sequence->views, given.aux - sequence->views, given.n, given.pitch,
		 given.room, given.salt, given.rounds);
	step->class = class;
	step->fate = fate_of(class, &geometry, &given);
	set_arguments(sequence, class, &given);
	must(clEnqueueNDRangeKernel(QUEUE(sequence), run.kernels[class - classes],
				    geometry.dimensions, geometry.offset, global,
				    geometry.has_local ? local : NULL, AFTER(sequence, step)));
	/* Every other sequence looks at once; the rest leave the bytes scattered. */
	if (sequence->number % 2 && below(sequence, 2))
		add_read(sequence, given.out, 0, given.out->size);
}

/* Mostly near the start, where the kernels work. */
static size_t any_size(struct sequence *sequence, size_t most)
{
	return 1 + below(sequence, below(sequence, 4) ? min_u64(most, 5000) : most);
}

static void add_write(struct sequence *sequence, const struct view *view, size_t at, size_t size)
{
	struct step *step = add_step(sequence);

	describe(step, "write %zu bytes at %zu of view %td", size, at, view - sequence->views);
	step->bytes = random_bytes(sequence, size);
	must(clEnqueueWriteBuffer(QUEUE(sequence), view->memory, CL_FALSE, at, size, step->bytes,
				  AFTER(sequence, step)));
}

static void add_fill(struct sequence *sequence, const struct view *view, size_t at, size_t size)
{
	unsigned char pattern = below(sequence, 2) ? 0 : below(sequence, 256);
	struct step *step = add_step(sequence);

	describe(step, "fill %zu bytes at %zu of view %td", size, at, view - sequence->views);
	must(clEnqueueFillBuffer(QUEUE(sequence), view->memory, &pattern, 1, at, size,
				 AFTER(sequence, step)));
}

static void add_copy(struct sequence *sequence, const struct view *from, size_t at, size_t size)
{
	const struct view *to = view_apart(sequence, from, from);
	struct step *step = add_step(sequence);

	size = min_u64(size, to->size);
	describe(step, "copy %zu bytes at %zu of view %td to view %td", size, at,
		 from - sequence->views, to - sequence->views);
	must(clEnqueueCopyBuffer(QUEUE(sequence), from->memory, to->memory, at, 0, size,
				 AFTER(sequence, step)));
}

static void add_map(struct sequence *sequence, const struct view *view, size_t at, size_t size)
{
	bool writes = below(sequence, 2);
	cl_command_queue queue = QUEUE(sequence);
	struct step *step = add_step(sequence);
	unsigned char *mapped =
		made(clEnqueueMapBuffer, queue, view->memory, CL_TRUE,
		     CL_MAP_READ | (writes ? CL_MAP_WRITE : 0), at, size, AFTER(sequence, step));

	describe(step, "map %zu bytes at %zu of view %td to %s", size, at, view - sequence->views,
		 writes ? "write" : "read");
	step->bytes = must_copy(mapped, size);
	step->read_size = size;
	for (size_t i = 0; writes && i < size; i += 3)
		mapped[i] += i;
	must(clReleaseEvent(step->event));
	must(clEnqueueUnmapMemObject(queue, view->memory, mapped, 0, NULL, &step->event));
}

static void add_new_order(struct sequence *sequence)
{
	cl_uint *order = must_zalloc(ORDER_LENGTH * sizeof(*order));
	struct step *step = add_step(sequence);
	/* Shuffled within runs, each part's entries lie close together. */
	size_t run_length = (size_t)1 << below(sequence, 16);

	for (cl_uint i = 0; i < ORDER_LENGTH; i++) {
		size_t other = i - below(sequence, i % run_length + 1);

		order[i] = order[other];
		order[other] = i;
	}
	describe(step, "write a new order");
	step->bytes = (unsigned char *)order;
	must(clEnqueueWriteBuffer(QUEUE(sequence), sequence->order, CL_FALSE, 0,
				  ORDER_LENGTH * sizeof(*order), order, AFTER(sequence, step)));
}

static void add_image_read(struct sequence *sequence)
{
	struct step *step = add_step(sequence);

	describe(step, "read the image");
	step->bytes = must_zalloc(IMAGE_SIZE);
	step->read_size = IMAGE_SIZE;
	must(clEnqueueReadImage(QUEUE(sequence), sequence->image, CL_FALSE, (size_t[3]){},
				(size_t[]){ IMAGE_SIDE, IMAGE_SIDE, 1 }, 0, 0, step->bytes,
				AFTER(sequence, step)));
}

static void add_any_step(struct sequence *sequence)
{
	static void (*const on_bytes[])(struct sequence *, const struct view *, size_t, size_t) = {
		add_read, add_write, add_fill, add_copy, add_map,
	};
	const struct view *view = any_view(sequence);
	size_t at = any_size(sequence, view->size) - 1, size = any_size(sequence, view->size - at);
	size_t choice = below(sequence, 4 * ARRAY_SIZE(on_bytes));

	if (choice < ARRAY_SIZE(on_bytes))
		on_bytes[choice](sequence, view, at, size);
	else if (choice == ARRAY_SIZE(on_bytes))
		add_new_order(sequence);
	else
		add_launch(sequence);
}

/* The first view is the buffer, and the others are its two sub-buffers. No size need be round. */
static void make_root(struct sequence *sequence, unsigned int root)
{
	struct view *views = &sequence->views[(size_t)root * VIEWS_PER_ROOT];
	size_t half = MIN_VIEW_SIZE + 8 * KiB + (below(sequence, 4) ? 0 : 384 * KiB);
	size_t size = 2 * half + below(sequence, 9),
	       skipped = below(sequence, 3) * run.view_alignment;
	unsigned char *bytes = below(sequence, 2) ? random_bytes(sequence, size) : NULL;

	views[0] = (struct view){ made(clCreateBuffer, run.context,
				       bytes ? CL_MEM_COPY_HOST_PTR : 0, size, bytes),
				  root, 0, size };
	views[1] = (struct view){ NULL, root, skipped, half - skipped - below(sequence, 9) };
	views[2] = (struct view){ NULL, root, half, size - half };
	for (struct view *view = views + 1; view < views + VIEWS_PER_ROOT; view++)
		view->memory =
			made(clCreateSubBuffer, views->memory, 0, CL_BUFFER_CREATE_TYPE_REGION,
			     &(cl_buffer_region){ view->origin, view->size });
	if (!bytes)
		(below(sequence, 2) ? add_fill : add_write)(sequence, views, 0, size);
	free(bytes);
}

static void make_memory(struct sequence *sequence)
{
	unsigned char *pixels = random_bytes(sequence, IMAGE_SIZE);

	for (unsigned int root = 0; root < ROOTS; root++)
		make_root(sequence, root);
	sequence->order = made(clCreateBuffer, run.context, CL_MEM_READ_ONLY,
			       ORDER_LENGTH * sizeof(cl_uint), NULL);
	add_new_order(sequence);
	sequence->image = made(
		clCreateImage, run.context, CL_MEM_COPY_HOST_PTR,
		&(cl_image_format){ CL_RGBA, CL_UNSIGNED_INT8 },
		&(cl_image_desc){ CL_MEM_OBJECT_IMAGE2D, IMAGE_SIDE, .image_height = IMAGE_SIDE },
		pixels);
	free(pixels);
}

static void judge_fate(const struct sequence *sequence, const struct step *step)
{
	cl_uint members;

	must(clGetEventInfo(step->event, CL_EVENT_MEMBERS_SNUCL, sizeof(members), &members, NULL));
	run.launches++;
	run.split += members > 1;
	if (members > 1 && (step->fate == STAYS_WHOLE || !run.may_split))
		fail_at(sequence, step, "it was split");
	if (members < 2 && step->fate == SPLITS && run.is_forced)
		fail_at(sequence, step, "it was not split");
}

static void judge_bytes(const struct sequence *sequence, const struct step *step)
{
	unsigned char *expected = must_zalloc(step->read_size);
	size_t at = 0;
	char fault[80];

	if (fread(expected, 1, step->read_size, run.record) != step->read_size)
		fail_at(sequence, step, "the record has ended");
	while (at < step->read_size && expected[at] == step->bytes[at])
		at++;
	if (at < step->read_size) {
		snprintf(fault, sizeof(fault), "byte %zu is 0x%02x, and not 0x%02x", at,
			 step->bytes[at], expected[at]);
		fail_at(sequence, step, fault);
	}
	run.compared += at;
	free(expected);
}

static void conclude(struct sequence *sequence)
{
	struct step *end = sequence->steps + sequence->step_count;

	must(clWaitForEvents(1, &end[-1].event));
	for (struct step *step = sequence->steps; step < end; step++) {
		if (step->class && !run.records)
			judge_fate(sequence, step);
		if (step->read_size && !run.records)
			judge_bytes(sequence, step);
		else if (step->read_size && !fwrite(step->bytes, step->read_size, 1, run.record))
			err(1, "cannot write the record");
		must(clReleaseEvent(step->event));
		free(step->bytes);
	}
}

static void run_sequence(uint64_t number)
{
	struct sequence *sequence = must_zalloc(sizeof(*sequence));

	sequence->number = number;
	sequence->random = run.seed << 32 | number;
	make_memory(sequence);
	for (unsigned int i = 0; i < STEPS; i++)
		add_any_step(sequence);
	for (size_t i = 0; i < ARRAY_SIZE(sequence->views); i += VIEWS_PER_ROOT)
		add_read(sequence, &sequence->views[i], 0, sequence->views[i].size);
	add_image_read(sequence);
	conclude(sequence);
	for (size_t i = ARRAY_SIZE(sequence->views); i--;)
		must(clReleaseMemObject(sequence->views[i].memory));
	must(clReleaseMemObject(sequence->order));
	must(clReleaseMemObject(sequence->image));
	free(sequence);
}

static cl_program program_from_file(const char *path)
{
	unsigned char *code = must_zalloc(MAX_CODE_SIZE);
	FILE *file = fopen(path, "re");
	cl_program program;
	size_t size;

	if (!file)
		err(1, "%s", path);
	size = fread(code, 1, MAX_CODE_SIZE, file);
	fclose(file);
	program = run.is_spirv ? made(clCreateProgramWithIL, run.context, code, size) :
				 made(clCreateProgramWithBinary, run.context, 1, &run.device, &size,
				      (const unsigned char *[]){ code }, NULL);
	free(code);
	return program;
}

/* @path may be NULL. */
static void open_device(const char *source, const char *path)
{
	cl_platform_id platform;
	cl_uint alignment_bits;

	must(clGetPlatformIDs(1, &platform, NULL));
	must(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &run.device, NULL));
	must(clGetDeviceInfo(run.device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof(alignment_bits),
			     &alignment_bits, NULL));
	run.view_alignment = alignment_bits / 8;
	run.context = made(clCreateContext, NULL, 1, &run.device, NULL, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(run.queues); i++)
		run.queues[i] = made(clCreateCommandQueue, run.context, run.device, 0);
	run.program = path ? program_from_file(path) :
			     made(clCreateProgramWithSource, run.context, 1, &source, NULL);
	must(clBuildProgram(run.program, 0, NULL, NULL, NULL, NULL));
	/* PoCL now compiles each kernel on one member, and the others find it in the cache. */
	must(clGetProgramInfo(run.program, CL_PROGRAM_BINARY_SIZES, sizeof(size_t), &(size_t){ 0 },
			      NULL));
	run.kernels = must_zalloc(class_count * sizeof(cl_kernel));
	for (size_t i = 0; i < class_count; i++)
		run.kernels[i] = made(clCreateKernel, run.program, classes[i].name);
}

static void close_device(void)
{
	for (size_t i = 0; i < class_count; i++)
		must(clReleaseKernel(run.kernels[i]));
	free(run.kernels);
	must(clReleaseProgram(run.program));
	for (size_t i = 0; i < ARRAY_SIZE(run.queues); i++)
		must(clReleaseCommandQueue(run.queues[i]));
	must(clReleaseContext(run.context));
}

static void run_sequences(const char *source, char **words)
{
	const char *mode = getenv("SNUCL_SPLIT") ?: "auto";
	uint64_t count = strtoull(words[3], NULL, 10);

	run.records = !strcmp(words[1], "record");
	run.is_spirv = words[5] && strstr(words[5], ".spv");
	run.may_split = getenv("SNUCL_AS_ONE") && strcmp(mode, "never") != 0;
	run.is_forced = run.may_split && strcmp(mode, "auto") != 0;
	run.record = fopen(words[4], run.records ? "we" : "re");
	if (!run.record)
		err(1, "%s", words[4]);
	open_device(source, words[5]);
	for (uint64_t number = 0; number < count; number++)
		run_sequence(number);
	close_device();
	if (fclose(run.record))
		err(1, "%s", words[4]);
	if (!run.records)
		printf("%" PRIu64 " of %" PRIu64 " launches split, %" PRIu64 " bytes equal\n",
		       run.split, run.launches, run.compared);
}

int main(int argc, char **argv)
{
	bool prints = argc == 3 && !strcmp(argv[1], "source");
	struct bytes source = {};

	if (!prints && (argc < 5 || argc > 6 ||
			(strcmp(argv[1], "record") != 0 && strcmp(argv[1], "compare") != 0)))
		errx(2, "%s", usage);
	run.seed = strtoull(argv[2], NULL, 10);
	kernels_generate(run.seed, &source);
	if (prints)
		fputs(source.data, stdout);
	else
		run_sequences(source.data, argv);
	bytes_free(&source);
	return 0;
}
