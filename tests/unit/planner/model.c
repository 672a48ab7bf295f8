// SPDX-License-Identifier: MIT
/*
 * Usage: model [PROGRAMS [FIRST_SEED]]
 *
 * Random programs on devices of one and of several fake workers. At each check
 * the commands that succeeded are replayed, in order, on plain arrays.
 */
#include <string.h>

#include "support/fake.h"

#define WORKERS 6
#define QUEUES 6
#define STEPS 24
#define CHECKS 4

enum space {
	SMALL,
	OWNED,
	BORROWED,
	IMAGE,
	/* The program's own memory, for reads and writes. */
	SCRATCH,
	SPACES
};

enum byte_state {
	KNOWN,
	/* Part of a failed command may have written it. */
	UNKNOWN,
};

struct trouble {
	bool refusals, eviction, loss;
};

struct step {
	struct command *command;
	enum operation_type type;
	bool cancelled, may_fail;
	/* The spaces are those of the accesses. A move reads the first and writes the second. */
	enum space spaces[3];
	struct access accesses[3];
	size_t count;
	uint8_t value;
	/* What a map showed. */
	uint8_t *seen;
};

static const struct box shapes[SPACES] = {
	[SMALL] = { 0, 3000, 1, 1, 3000, 3000 },      [OWNED] = { 0, 18000, 1, 1, 18000, 18000 },
	[BORROWED] = { 0, 9000, 1, 1, 9000, 9000 },   [IMAGE] = { 0, 120, 8, 10, 120, 960 },
	[SCRATCH] = { 0, 20000, 1, 1, 20000, 20000 },
};
static const struct box padded_image = { 0, 120, 8, 10, 128, 1280 };

static uint64_t program_count = 100, first_seed, seed;
static unsigned int evictions, discards, failures, spread_commands;

static struct run {
	struct trouble trouble;
	struct queue *queues[QUEUES];
	struct memory *memories[SCRATCH];
	uint8_t *scratch, *borrowed, *pixels;
	uint8_t *expected[SPACES], *states[SPACES];
	/* A command that failed since the last check was the last to write it. */
	bool *blocked[SPACES];
	vector(struct step) steps;
} run;

static uint8_t *random_bytes(size_t size)
{
	uint8_t *bytes = malloc(size);

	for (size_t i = 0; i < size; i++)
		bytes[i] = pick(256);
	return bytes;
}

static struct box random_rectangle(void)
{
	struct box box = shapes[IMAGE];

	box.width = 4 * (1 + pick(box.width / 4));
	box.width = pick(3) ? box.width : shapes[IMAGE].width;
	box.rows = 1 + pick(box.rows);
	box.slices = 1 + pick(box.slices);
	box.offset = 4 * pick((shapes[IMAGE].width - box.width) / 4 + 1) +
		     box_row(&box, pick(shapes[IMAGE].rows - box.rows + 1),
			     pick(shapes[IMAGE].slices - box.slices + 1));
	return box;
}

static struct access *add_access(struct step *step, enum space space, unsigned int mode,
				 struct box box)
{
	struct access *access = &step->accesses[step->count];

	step->spaces[step->count++] = space;
	*access =
		(struct access){ space == SCRATCH ? NULL : run.memories[space], mode, .box = box };
	return access;
}

static struct access *add_any(struct step *step, unsigned int mode, bool as_range)
{
	enum space space = pick(SCRATCH);
	struct box box = space == IMAGE ? random_rectangle() : random_box(shapes[space].width);

	if (!pick(6))
		box = shapes[space];
	return add_access(step, space, mode, as_range && space != IMAGE ? box_span(&box) : box);
}

/* Somewhere in @space, with the dimensions of @like. */
static struct box place_like(const struct box *like, enum space space)
{
	struct box box = *like;

	box.offset = 0;
	if (pick(2) || box_end(&box) > shapes[space].width) {
		box.row_pitch = box.width;
		box.slice_pitch = box.width * box.rows;
	}
	box.offset = pick(shapes[space].width - box_end(&box) + 1);
	return box;
}

static const struct operation *make_move(struct step *step, bool reads)
{
	struct access *access = add_any(step, reads ? ACCESS_READ : ACCESS_WRITE, false);
	struct host_side host = { (char *)run.scratch, place_like(&access->box, SCRATCH) };

	add_access(step, SCRATCH, reads ? ACCESS_WRITE : ACCESS_READ, host.box);
	return operation_move(reads ? OPERATION_READ : OPERATION_WRITE, access->memory,
			      &access->box, &host);
}

static const struct operation *make_copy(struct step *step)
{
	struct copy copy = {};
	struct access *from, *to;

	do {
		step->count = 0;
		from = add_any(step, ACCESS_READ, pick(2));
		to = add_access(step, OWNED, ACCESS_WRITE, place_like(&from->box, OWNED));
	} while (from->memory == to->memory && boxes_overlap(&from->box, &to->box));
	copy.from = (struct place){ from->memory, .box = from->box };
	copy.to = (struct place){ to->memory, .box = to->box };
	if (step->spaces[0] != IMAGE && box_is_range(&from->box) && box_is_range(&to->box))
		copy.passage = pick(PASS_ALWAYS + 1);
	return operation_copy("copy", &copy);
}

static const struct operation *make_operation(struct step *step)
{
	struct access *access;

	switch (pick(9)) {
	case 0:
	case 1:
		return make_move(step, pick(2));
	case 2:
		return make_copy(step);
	case 3:
		access = add_any(step, ACCESS_WRITE, true);
		return operation_fill(&(struct fill){ { access->memory, .box = access->box },
						      .pattern = { (char)step->value } });
	case 4:
		step->spaces[0] = pick(SCRATCH);
		access = add_access(step, step->spaces[0], ACCESS_READ, shapes[step->spaces[0]]);
		return operation_migrate(&access->memory, 1, true);
	case 5:
		return operation_marker("marker", NULL, 0);
	default:
		for (uint64_t count = 1 + pick(3); count--;)
			add_any(step, 1 + pick(3), false);
		return kernel_of(step->accesses, step->count);
	}
}

/* It may wait for an earlier command, and for a user event, which may cancel it. */
static void submit(struct step *step, const struct operation *operation, struct command *map)
{
	struct command *command = command_create(run.queues[pick(QUEUES)], operation);
	struct command *gate = pick(8) ? NULL : user_event_create(), *waits[2];
	size_t count = 0;

	step->command = command;
	step->type = operation->type;
	command->map = map;
	if (!map && run.steps.count && !pick(4)) {
		struct step *earlier = &run.steps.items[pick(run.steps.count)];

		if (!earlier->cancelled)
			waits[count++] = earlier->command;
		step->may_fail = run.trouble.refusals;
	}
	if (gate)
		waits[count++] = gate;
	if (operation->type == OPERATION_MARKER) {
		command->awaits_queue = !count;
		command->blocks_queue = pick(2);
		step->may_fail = run.trouble.refusals;
	} else if (run.trouble.refusals && !map && !pick(8)) {
		fake_refuse(command);
		step->may_fail = true;
	}
	command_submit(command, waits, count);
	if (gate) {
		step->cancelled = !map && pick(2);
		user_event_set(gate, step->cancelled ? -1 : CL_COMPLETE);
		command_put(gate);
	}
	spread_commands += command->ends.count > 1;
	vector_push(&run.steps, *step);
}

static bool has_ended(void *command)
{
	return ((struct command *)command)->status <= CL_COMPLETE;
}

/* Looks without reporting, which only a check may do. */
static void map_and_unmap(void)
{
	struct step map = {}, unmap = { .value = pick(256) };
	struct access access = *add_any(&map, 1 + pick(3), false);
	struct action place = { .box = access.box };
	uint8_t *seen;

	assert_true(host_copy_pin(access.memory, &access.box));
	host_copy_address(access.memory, false, &place);
	map.accesses->mode &= ACCESS_READ;
	seen = map.seen = malloc(box_size(&access.box));
	submit(&map, operation_mapping(OPERATION_MAP, access.memory, &access.box, access.mode),
	       NULL);
	runtime_wait(has_ended, map.command);
	if (!map.command->status) {
		box_pack(&place.box, place.base, seen);
		for (uint64_t n = 0; access.mode & ACCESS_WRITE && n < box_size(&place.box); n++)
			place.base[box_byte(&place.box, n)] = (char)unmap.value;
		if (access.mode & ACCESS_WRITE)
			add_access(&unmap, map.spaces[0], ACCESS_WRITE, access.box);
	}
	submit(&unmap, operation_mapping(OPERATION_UNMAP, access.memory, &access.box, access.mode),
	       map.command);
}

static bool any_marked(const void *marks, const struct box *box)
{
	for (uint64_t n = 0; n < box_size(box); n++)
		if (((const uint8_t *)marks)[box_byte(box, n)])
			return true;
	return false;
}

static void mark(void *marks, const struct box *box, uint8_t value)
{
	for (uint64_t n = 0; n < box_size(box); n++)
		((uint8_t *)marks)[box_byte(box, n)] = value;
}

static void compare(enum space space, const struct box *box, const uint8_t *packed)
{
	for (uint64_t n = 0; n < box_size(box); n++)
		if (run.states[space][box_byte(box, n)] == KNOWN &&
		    packed[n] != run.expected[space][box_byte(box, n)])
			fail_msg("seed %lu: byte %lu of space %d is wrong", seed, box_byte(box, n),
				 space);
}

static void replay_move(const struct step *step)
{
	size_t from = step->type == OPERATION_WRITE, to = !from;

	for (uint64_t n = 0; n < box_size(&step->accesses->box); n++) {
		uint64_t source = box_byte(&step->accesses[from].box, n);
		uint64_t target = box_byte(&step->accesses[to].box, n);

		run.expected[step->spaces[to]][target] = run.expected[step->spaces[from]][source];
		run.states[step->spaces[to]][target] = run.states[step->spaces[from]][source];
	}
}

static void replay_kernel(const struct step *step)
{
	enum byte_state state = KNOWN;
	uint8_t *bytes[3];

	for (size_t i = 0; i < step->count; i++) {
		bytes[i] = run.expected[step->spaces[i]];
		if (step->accesses[i].mode & ACCESS_READ &&
		    any_marked(run.states[step->spaces[i]], &step->accesses[i].box))
			state = UNKNOWN;
	}
	kernel_run(step->accesses, step->count, bytes);
	for (size_t i = 0; i < step->count; i++)
		if (step->accesses[i].mode & ACCESS_WRITE)
			mark(run.states[step->spaces[i]], &step->accesses[i].box, state);
}

static void replay_success(const struct step *step)
{
	const struct access *first = step->accesses;

	for (size_t i = 0; i < step->count; i++)
		if (step->accesses[i].mode & ACCESS_READ &&
		    any_marked(run.blocked[step->spaces[i]], &step->accesses[i].box))
			fail_msg("seed %lu: a command read what a failed one was to write", seed);
	if (step->type == OPERATION_LAUNCH) {
		replay_kernel(step);
	} else if (step->count == 2) {
		replay_move(step);
	} else if (step->type == OPERATION_MAP && first->mode) {
		compare(step->spaces[0], &first->box, step->seen);
	} else if (step->count && first->mode & ACCESS_WRITE) {
		mark(run.expected[step->spaces[0]], &first->box, step->value);
		mark(run.states[step->spaces[0]], &first->box, KNOWN);
	}
	for (size_t i = 0; i < step->count; i++)
		if (step->accesses[i].mode & ACCESS_WRITE)
			mark(run.blocked[step->spaces[i]], &step->accesses[i].box, false);
}

/* A launch is one task, and so is all or nothing, unless its worker is lost. */
static void replay_failure(const struct step *step)
{
	bool is_whole = !run.trouble.loss &&
			(step->type == OPERATION_LAUNCH || step->type == OPERATION_FILL);

	failures++;
	for (size_t i = 0; i < step->count; i++) {
		const struct access *access = &step->accesses[i];

		if (!(access->mode & ACCESS_WRITE))
			continue;
		mark(run.blocked[step->spaces[i]], &access->box, is_whole);
		if (!is_whole)
			mark(run.states[step->spaces[i]], &access->box, UNKNOWN);
	}
}

static void replay(void)
{
	bool excused = run.trouble.loss || (run.trouble.refusals && run.trouble.eviction);
	struct step *step;

	vector_for_each(step, &run.steps) {
		excused |= step->may_fail;
		if (step->cancelled)
			assert_true(step->command->status < 0);
		else if (!step->command->status)
			replay_success(step);
		else if (excused)
			replay_failure(step);
		else
			fail_msg("seed %lu: a command failed with %d", seed, step->command->status);
		command_put(step->command);
		free(step->seen);
	}
	run.steps.count = 0;
	for (enum space space = 0; space < SPACES; space++)
		memset(run.blocked[space], false, box_size(&shapes[space]));
}

static cl_int run_alone(const struct operation *operation)
{
	struct command *command = command_create(run.queues[pick(QUEUES)], operation);
	cl_int status;

	command_submit(command, NULL, 0);
	status = command_wait(command);
	command_put(command);
	return status;
}

/* In parts where some may be lost, so that the rest is still compared. */
static void read_back(enum space space)
{
	bool may_be_lost = run.trouble.loss || (run.trouble.refusals && run.trouble.eviction);
	const struct box *shape = &shapes[space];
	uint8_t *packed = malloc(box_size(shape));
	struct box part;

	for (uint64_t done = 0; done < box_size(shape); done += box_size(&part)) {
		struct host_side host = { (char *)packed, {} };

		host.box = part = box_part(shape, done, may_be_lost ? 1000 : UINT64_MAX);
		host.box.offset = 0;
		if (!run_alone(operation_move(OPERATION_READ, run.memories[space], &part, &host)))
			compare(space, &part, packed);
		else if (!may_be_lost)
			fail_msg("seed %lu: space %d did not get its old bytes back", seed, space);
	}
	free(packed);
}

static void check(bool all)
{
	for (size_t i = 0; i < QUEUES; i++)
		queue_finish(run.queues[i]);
	replay();
	compare(SCRATCH, &shapes[SCRATCH], run.scratch);
	for (enum space space = 0; space < SCRATCH; space++)
		if (all || !pick(4))
			read_back(space);
}

static void open_program(void)
{
	for (size_t i = 0; i < QUEUES; i++) {
		static const size_t first[] = { 0, 3, 5 }, count[] = { 3, 2, 1 };

		run.queues[i] = queue_on(first[i % 3], count[i % 3], !pick(3));
	}
	for (enum space space = 0; space < SPACES; space++) {
		size_t size = box_size(&shapes[space]);

		run.expected[space] = random_bytes(size);
		run.states[space] = calloc(1, size);
		run.blocked[space] = calloc(1, size);
		if (space < SCRATCH)
			run.memories[space] = memory_of(&shapes[space]);
	}
	run.scratch = must_copy(run.expected[SCRATCH], shapes[SCRATCH].width);
	run.borrowed = must_copy(run.expected[BORROWED], shapes[BORROWED].width);
	run.pixels = malloc(box_end(&padded_image));
	box_unpack(&padded_image, run.pixels, run.expected[IMAGE]);
	host_copy_borrow(run.memories[BORROWED], (char *)run.borrowed, &shapes[BORROWED]);
	if (pick(2))
		host_copy_borrow(run.memories[IMAGE], (char *)run.pixels, &padded_image);
	else
		assert_true(host_copy_fill(run.memories[IMAGE], (char *)run.pixels, &padded_image));
	for (enum space space = SMALL; space <= OWNED; space++)
		assert_true(host_copy_fill(run.memories[space], (char *)run.expected[space],
					   &shapes[space]));
}

static void close_program(void)
{
	evictions += fake.evictions;
	discards += fake.discards;
	for (size_t i = 0; i < QUEUES; i++)
		object_put(run.queues[i]->object);
	for (enum space space = 0; space < SPACES; space++) {
		if (space < SCRATCH)
			object_put(run.memories[space]->object);
		free(run.expected[space]);
		free(run.states[space]);
		free(run.blocked[space]);
	}
	fake_close();
	free(run.scratch);
	free(run.borrowed);
	free(run.pixels);
	vector_free(&run.steps);
}

static void run_steps(void)
{
	uint64_t pace = pick(4) * pick(12);

	for (int i = 0; i < STEPS; i++) {
		struct step step = { .value = pick(256) };

		if (pick(7))
			submit(&step, make_operation(&step), NULL);
		else
			map_and_unmap();
		for (uint64_t turns = pick(pace + 1); turns--;)
			fake_step();
		if (run.trouble.loss && !pick(2 * STEPS))
			fake_lose(fake.workers[pick(WORKERS)]);
	}
}

static void run_programs(struct trouble trouble)
{
	evictions = discards = failures = spread_commands = 0;
	for (seed = first_seed; seed < first_seed + program_count; seed++) {
		fake_open(seed, WORKERS, trouble.eviction ? 20000 : UINT64_MAX,
			  seed % 4 * BLOCK_SIZE);
		run = (struct run){ .trouble = trouble };
		open_program();
		for (int i = 1; i <= CHECKS; i++) {
			run_steps();
			check(i == CHECKS);
		}
		close_program();
	}
	print_message("# %u commands on several workers, %u failed; %u evictions, %u discards\n",
		      spread_commands, failures, evictions, discards);
	assert_true(spread_commands && discards);
	assert_int_equal(evictions > 0, trouble.eviction);
	assert_int_equal(failures > 0, trouble.refusals || trouble.loss);
}

static void devices_of_several_workers_match_the_reference(void **state)
{
	run_programs((struct trouble){});
}

static void eviction_loses_nothing(void **state)
{
	run_programs((struct trouble){ .eviction = true });
}

static void old_bytes_return_after_failures_to_start(void **state)
{
	run_programs((struct trouble){ .refusals = true });
}

static void evicted_old_bytes_do_not_return(void **state)
{
	run_programs((struct trouble){ .refusals = true, .eviction = true });
}

static void no_loss_gives_a_wrong_byte(void **state)
{
	run_programs((struct trouble){ .refusals = true, .eviction = true, .loss = true });
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(devices_of_several_workers_match_the_reference),
		cmocka_unit_test(eviction_loses_nothing),
		cmocka_unit_test(old_bytes_return_after_failures_to_start),
		cmocka_unit_test(evicted_old_bytes_do_not_return),
		cmocka_unit_test(no_loss_gives_a_wrong_byte),
	};

	take_seeds(argc, argv, &program_count, &first_seed);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
