// SPDX-License-Identifier: MIT
/*
 * Usage: parts [PROGRAMS [FIRST_SEED]]
 *
 * Random sequences of launches that a joined device of fake workers splits and merges,
 * against the same launches on plain arrays. Whatever a read returns must be right.
 */
#include <string.h>

#include "support/fake.h"
#include "support/recipes.h"

#define BUFFERS 3
#define QUEUES 2
#define STEPS 12
#define CHECKS 3

struct trouble {
	bool refusals, eviction, loss;
};

struct step {
	struct command *command;
	const struct operation *operation;
	struct recipe recipe;
	size_t in, out;
};

static uint64_t program_count = 150, first_seed, seed;
static unsigned int splits, failures, good_reads;

static struct run {
	struct trouble trouble;
	struct program_history *program;
	struct queue *queues[QUEUES];
	size_t members;
	uint64_t groups, width, size;
	struct memory *memories[BUFFERS];
	uint8_t *expected[BUFFERS];
	vector(struct step) steps;
} run;

static cl_int transfer(enum operation_type type, size_t buffer, uint8_t *bytes, struct box box)
{
	struct host_side host = { (char *)bytes, box };
	struct command *command = command_create(
		run.queues[pick(QUEUES)], operation_move(type, run.memories[buffer], &box, &host));
	cl_int status;

	command_submit(command, NULL, 0);
	status = command_wait(command);
	command_put(command);
	return status;
}

/*
 * Those parts of a failed launch that have run keep their values, which the model does not
 * follow. A late stencil can read just those, and so can faces and interiors after columns.
 */
static bool may_see_half_a_failure(enum recipe_kind kind)
{
	if (seed % 4 < 2 ? kind == COLUMNS : kind == INTERIORS || kind == FACES)
		return true;
	return kind == LATE_STENCIL;
}

/* Two queues share no order but that of their events. */
static void launch(void)
{
	struct step step = { .recipe = { pick(RECIPE_KINDS), run.groups, run.width, pick(2) },
			     .in = pick(BUFFERS) };
	struct command *last = run.steps.count ? vector_last(&run.steps)->command : NULL;
	struct queue *queue = run.queues[pick(QUEUES)];

	if ((run.trouble.refusals || run.trouble.loss) && may_see_half_a_failure(step.recipe.kind))
		step.recipe.kind = STENCIL;
	/* In place, a stencil's groups race, so it must run whole to match. */
	step.out = step.recipe.kind == STENCIL && !pick(4) ?
			   step.in :
			   (step.in + 1 + pick(BUFFERS - 1)) % BUFFERS;
	step.operation = recipe_launch(run.program, &step.recipe, run.memories[step.in],
				       run.memories[step.out]);
	step.command = command_create(queue, operation_get(step.operation));
	if (run.trouble.refusals && !pick(STEPS))
		fake_refuse(step.command);
	command_submit(step.command, &last, last && (last->queue != queue || queue->out_of_order));
	vector_push(&run.steps, step);
}

static void compare(size_t buffer)
{
	bool has_trouble = run.trouble.refusals || run.trouble.loss;
	uint8_t *seen = malloc(run.size);

	if (transfer(OPERATION_READ, buffer, seen, box_of_range(0, run.size))) {
		assert_true(has_trouble);
		transfer(OPERATION_WRITE, buffer, run.expected[buffer], box_of_range(0, run.size));
	} else if (memcmp(seen, run.expected[buffer], run.size) != 0) {
		fail_msg("seed %lu: buffer %zu is wrong", seed, buffer);
	} else {
		good_reads++;
	}
	free(seen);
}

/* If only some of a failed launch has run, its output must not be readable as a whole. */
static void check(void)
{
	struct step *step;

	for (size_t i = 0; i < QUEUES; i++)
		queue_finish(run.queues[i]);
	vector_for_each(step, &run.steps) {
		splits += step->command->tally.members > 1;
		failures += step->command->status < 0;
		if (!step->command->status ||
		    *recipe_groups_run(&step->operation->launch) == run.groups)
			recipe_run(&step->recipe, 0, run.groups, run.expected[step->in],
				   run.expected[step->out]);
		command_put(step->command);
		operation_put(step->operation);
	}
	run.steps.count = 0;
	for (size_t i = 0; i < BUFFERS; i++)
		compare(i);
}

static void open_program(enum split_mode mode)
{
	static const enum action_type refusable[] = { ACTION_LAUNCH, ACTION_RESERVE, ACTION_COPY,
						      ACTION_RECEIVE };

	fake.planner.split.mode = mode;
	fake.byte_time = (double)pick(3);
	fake.refuser = pick(3) ? fake.workers[pick(run.members)] : NULL;
	fake.refused_type = refusable[pick(ARRAY_SIZE(refusable))];
	for (size_t i = 0; i < run.members; i++) {
		fake.workers[i]->units = 1 + pick(4);
		fake.group_times[i] = (double)(1 + pick(4)) * (seed % 2 ? 1e6 : 1e4);
	}
	run.program = recipes_create();
	run.queues[0] = queue_on(0, run.members, !pick(3));
	run.queues[1] = queue_create_private(run.queues[0]->device);
	for (size_t i = 0; i < BUFFERS; i++) {
		struct box all = box_of_range(0, run.size);

		run.memories[i] = memory_of(&all);
		run.expected[i] = malloc(run.size);
		for (size_t at = 0; at < run.size; at++)
			run.expected[i][at] = pick(256);
		if (pick(2))
			assert_true(host_copy_fill(run.memories[i], (char *)run.expected[i], &all));
		else
			assert_int_equal(transfer(OPERATION_WRITE, i, run.expected[i], all), 0);
	}
}

static void close_program(void)
{
	for (size_t i = 0; i < QUEUES; i++)
		object_put(run.queues[i]->object);
	for (size_t i = 0; i < BUFFERS; i++) {
		object_put(run.memories[i]->object);
		free(run.expected[i]);
	}
	fake_close();
	program_history_free(run.program);
	vector_free(&run.steps);
}

static void run_program(enum split_mode mode, struct trouble trouble)
{
	uint64_t pace;

	fake.random = seed;
	run = (struct run){ trouble, .members = 2 + pick(5), .groups = 2 + pick(40) };
	/* Only a long seam has several owners. */
	run.width = seed % 50 == 7 ? 600 * KiB / run.groups / 4 * 4 : 4 * (1 + pick(12));
	run.size = run.groups * run.width;
	fake_open(seed, run.members, trouble.eviction ? 2 * run.size : UINT64_MAX, UINT64_MAX);
	open_program(mode);
	pace = pick(4) * pick(40);
	for (int i = 1; i <= CHECKS * STEPS; i++) {
		launch();
		for (uint64_t turns = pick(pace + 1); turns--;)
			fake_step();
		if (trouble.loss && !pick(2 * STEPS))
			fake_lose(fake.workers[pick(run.members)]);
		if (i % STEPS == 0)
			check();
	}
	close_program();
}

static void run_programs(enum split_mode mode, struct trouble trouble)
{
	splits = failures = good_reads = 0;
	for (seed = first_seed; seed < first_seed + program_count; seed++)
		run_program(mode, trouble);
	print_message("# %u launches split, %u failed; %u buffers compared\n", splits, failures,
		      good_reads);
	assert_true(splits && good_reads);
	assert_int_equal(failures > 0, trouble.refusals || trouble.loss);
}

static void parts_match_the_whole(void **state)
{
	run_programs(SPLIT_ALWAYS, (struct trouble){});
}

static void samples_and_changing_shares_match_the_whole(void **state)
{
	run_programs(SPLIT_AUTO, (struct trouble){});
}

static void checked_launches_match_the_whole(void **state)
{
	run_programs(SPLIT_CHECK, (struct trouble){});
}

static void eviction_loses_no_part(void **state)
{
	run_programs(SPLIT_ALWAYS, (struct trouble){ .eviction = true });
}

static void a_refused_part_gives_no_wrong_byte(void **state)
{
	run_programs(SPLIT_ALWAYS, (struct trouble){ .refusals = true });
	run_programs(SPLIT_AUTO, (struct trouble){ .refusals = true });
}

static void a_lost_member_gives_no_wrong_byte(void **state)
{
	run_programs(SPLIT_ALWAYS, (struct trouble){ true, true, true });
	run_programs(SPLIT_AUTO, (struct trouble){ true, true, true });
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(parts_match_the_whole),
		cmocka_unit_test(samples_and_changing_shares_match_the_whole),
		cmocka_unit_test(checked_launches_match_the_whole),
		cmocka_unit_test(eviction_loses_no_part),
		cmocka_unit_test(a_refused_part_gives_no_wrong_byte),
		cmocka_unit_test(a_lost_member_gives_no_wrong_byte),
	};

	take_seeds(argc, argv, &program_count, &first_seed);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
