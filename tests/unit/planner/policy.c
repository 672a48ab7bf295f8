// SPDX-License-Identifier: MIT
/* When a joined device splits, and into which shares. The fake workers' times are made up. */
#include <string.h>

#include "runtime/memory/fetch.h"
#include "support/fake.h"
#include "support/recipes.h"

#define MEMBERS 4
#define GROUPS 256
#define WIDTH 1024
#define SIZE ((uint64_t)GROUPS * WIDTH)
#define MILLISECOND 1e6

static const struct box all = { 0, SIZE, 1, 1, SIZE, SIZE };
static struct program_history *program;
static struct memory *buffers[2];
static struct queue *queue;
static char host[SIZE];

static struct command *submit(const struct operation *operation)
{
	struct command *command = command_create(queue, operation);

	command_submit(command, NULL, 0);
	return command;
}

static cl_int finish(struct command *command, struct tally *tally)
{
	cl_int status = command_wait(command);

	if (tally)
		*tally = command->tally;
	command_put(command);
	return status;
}

static cl_int move(enum operation_type type, struct memory *buffer)
{
	return finish(submit(operation_move(type, buffer, &all, &(struct host_side){ host, all })),
		      NULL);
}

/* A whole launch takes @work on each member, and moving a whole buffer @wire. */
static void open_rig(enum split_mode mode, double work, double wire)
{
	fake_open(1, MEMBERS, UINT64_MAX, UINT64_MAX);
	fake.planner.split.mode = mode;
	fake.byte_time = wire / SIZE;
	for (int i = 0; i < MEMBERS; i++)
		fake.group_times[i] = work / GROUPS;
	queue = queue_on(0, MEMBERS, false);
	gauges_start(queue->device);
	program = recipes_create();
	for (size_t at = 0; at < SIZE; at++)
		host[at] = (char)pick(256);
	for (int i = 0; i < 2; i++) {
		buffers[i] = memory_of(&all);
		assert_int_equal(move(OPERATION_WRITE, buffers[i]), CL_SUCCESS);
	}
	fake_drain();
}

static int close_rig(void **state)
{
	object_put(queue->object);
	object_put(buffers[0]->object);
	object_put(buffers[1]->object);
	fake_close();
	program_history_free(program);
	return 0;
}

/* From one buffer into the other, which then change places. */
static struct command *start(enum recipe_kind kind, bool is_uneven)
{
	struct memory *in = buffers[0];

	buffers[0] = buffers[1];
	buffers[1] = in;
	return submit(recipe_launch(program, &(struct recipe){ kind, GROUPS, WIDTH, is_uneven }, in,
				    buffers[0]));
}

static struct tally step(enum recipe_kind kind)
{
	struct tally tally;

	assert_int_equal(finish(start(kind, false), &tally), CL_SUCCESS);
	return tally;
}

static unsigned int count_splits(enum recipe_kind kind, unsigned int steps)
{
	unsigned int splits = 0;

	while (steps--)
		splits += step(kind).members > 1;
	return splits;
}

static void assert_share(size_t member, double expected)
{
	assert_float_equal(queue->device->shares.members[member].weight, expected, expected / 10);
}

static void a_first_and_only_launch_is_split_after_a_sample(void **state)
{
	open_rig(SPLIT_AUTO, 100 * MILLISECOND, MILLISECOND);
	assert_int_equal(step(STENCIL).members, MEMBERS);
}

static void short_launches_stay_with_their_bytes(void **state)
{
	open_rig(SPLIT_AUTO, 0.05 * MILLISECOND, MILLISECOND);
	for (int i = 0; i < 50; i++) {
		struct tally tally = step(STENCIL);

		assert_int_equal(tally.bytes_moved, 0);
		assert_string_equal(tally.whole.text, "it is too short to gain");
	}
}

static void a_sample_that_a_cold_start_has_filled_is_repeated(void **state)
{
	struct command *command;
	struct tally tally;
	uint64_t *groups;

	open_rig(SPLIT_AUTO, 50 * MILLISECOND, MILLISECOND / 100);
	command = start(STENCIL, false);
	groups = recipe_groups_run(&command->operation->launch);
	while (!*groups)
		fake_step();
	fake.group_times[0] /= 1000;
	assert_int_equal(finish(command, &tally), CL_SUCCESS);
	assert_string_equal(tally.whole.text, "it is too short to gain");
}

static uint64_t clock_readings;

static uint64_t slow_processor(clockid_t clock)
{
	return clock == CLOCK_MONOTONIC ? 0 : ++clock_readings * (uint64_t)MILLISECOND;
}

static uint64_t slow_world(clockid_t clock)
{
	return clock == CLOCK_MONOTONIC ? ++clock_readings * (uint64_t)(5 * MILLISECOND) : 0;
}

static void splits_that_really_take_longer_become_rare(void **state)
{
	open_rig(SPLIT_AUTO, 4 * MILLISECOND, MILLISECOND / 100);
	assert_in_range(count_splits(STENCIL, 100), 90, 100);
	fake.planner.clock = slow_world;
	count_splits(STENCIL, 20);
	assert_in_range(count_splits(STENCIL, 400), 1, 400 / 8);
}

static void launches_that_are_dear_to_plan_stay_whole(void **state)
{
	open_rig(SPLIT_AUTO, MILLISECOND, MILLISECOND / 100);
	assert_in_range(count_splits(STENCIL, 100), 90, 100);
	fake.planner.clock = slow_processor;
	count_splits(STENCIL, 20);
	clock_readings = 0;
	count_splits(STENCIL, 400);
	assert_in_range(clock_readings / 2, 1, 400 / 10);
}

static size_t count_issued(enum action_type type)
{
	struct issued *task;
	size_t count = 0;

	vector_for_each(task, &fake.issued)
		count += task->type == type;
	return count;
}

static void a_brief_kernel_is_not_sampled(void **state)
{
	static struct kernel_conduct conduct;

	open_rig(SPLIT_AUTO, 0.05 * MILLISECOND, MILLISECOND);
	conduct = *program->kernels[STENCIL].conduct;
	conduct.is_brief = true;
	program->kernels[STENCIL].conduct = &conduct;
	step(STENCIL);
	assert_int_equal(count_issued(ACTION_LAUNCH), 1);
}

static void cuts_are_compared_for_a_sample_only_if_its_bytes_matter(void **state)
{
	for (int is_slow = 0; is_slow < 2; is_slow++) {
		if (is_slow)
			close_rig(state);
		open_rig(SPLIT_AUTO, 0.05 * MILLISECOND,
			 is_slow ? 10 * MILLISECOND : MILLISECOND / 100);
		step(STENCIL);
		assert_int_equal(count_issued(ACTION_LAUNCH), 2);
		assert_int_equal(program->kernels[STENCIL].division_count, is_slow);
	}
}

static void a_launch_that_races_is_not_sampled(void **state)
{
	const struct recipe recipe = { STENCIL, GROUPS, .width = WIDTH };

	open_rig(SPLIT_AUTO, 100 * MILLISECOND, MILLISECOND / 100);
	assert_int_equal(
		finish(submit(recipe_launch(program, &recipe, buffers[0], buffers[0])), NULL),
		CL_SUCCESS);
	assert_int_equal(count_issued(ACTION_LAUNCH), 1);
}

/* Lays columns over both buffers, and then others, whose pitch is prime to theirs. */
static struct tally cross_columns(double byte_time)
{
	const struct box large = box_of_range(0, 4 * MiB);
	struct tally tally;

	open_rig(SPLIT_ALWAYS, MILLISECOND, byte_time * SIZE);
	for (int i = 0; i < 2; i++) {
		object_put(buffers[i]->object);
		buffers[i] = memory_of(&large);
	}
	for (int i = 0; i < 3; i++) {
		const struct recipe recipe = { COLUMNS, i < 2 ? 1024 : 1021, .width = 4096 };

		assert_int_equal(finish(submit(recipe_launch(program, &recipe, buffers[i % 2],
							     buffers[1 - i % 2])),
					&tally),
				 CL_SUCCESS);
	}
	return tally;
}

static void crossing_writes_are_tracked_only_if_gathering_is_dearer(void **state)
{
	assert_string_equal(cross_columns(1).whole.text,
			    "its parts' writes cross the pattern of earlier ones");
	close_rig(state);
	assert_int_equal(cross_columns(200).members, MEMBERS);
}

static void the_lead_has_met_every_member_before_any_launch(void **state)
{
	unsigned int met = 0;
	struct issued *task;

	open_rig(SPLIT_AUTO, MILLISECOND, MILLISECOND);
	for (int i = 1; i < MEMBERS; i++)
		vector_for_each(task, &fake.issued)
			if (task->type == ACTION_RECEIVE && task->holder == fake.workers[i]->id &&
			    task->peer == fake.workers[0]->id)
				met |= 1U << i;
	assert_int_equal(met, (1U << MEMBERS) - 2);
}

static void a_stencil_is_scattered_once_it_has_earned_that(void **state)
{
	struct tally tally;

	open_rig(SPLIT_AUTO, MILLISECOND, 4 * MILLISECOND);
	assert_int_equal(count_splits(STENCIL, 20), 0);
	count_splits(STENCIL, 130);
	tally = step(STENCIL);
	assert_int_equal(tally.members, MEMBERS);
	assert_int_equal(tally.bytes_moved, 2 * (MEMBERS - 1));
}

static void queued_launches_earn_it_at_once(void **state)
{
	struct command *tenth = NULL;
	struct tally tally;

	open_rig(SPLIT_AUTO, MILLISECOND, 4 * MILLISECOND);
	for (int i = 1; i <= 150; i++) {
		struct command *command = start(STENCIL, false);

		tenth = i == 10 ? command_get(command) : tenth;
		command_put(command);
	}
	assert_int_equal(finish(tenth, &tally), CL_SUCCESS);
	assert_int_equal(tally.members, MEMBERS);
	assert_int_equal(queue_finish(queue), CL_SUCCESS);
}

/* Columns need all of their input, so every split would move it again. */
static void a_losing_sequence_is_given_up(void **state)
{
	const struct account *total;

	open_rig(SPLIT_AUTO, MILLISECOND, 4 * MILLISECOND);
	total = &queue->device->ledger.total;
	fake.group_times[0] *= 1000;
	assert_int_equal(count_splits(STENCIL, 1), 1);
	fake.group_times[0] /= 1000;
	count_splits(COLUMNS, 200);
	assert_in_range(count_splits(COLUMNS, 400), 0, 40);
	assert_true(total->spent < 1.05 * total->alone);
}

static void shares_follow_the_members_speeds(void **state)
{
	open_rig(SPLIT_AUTO, 40 * MILLISECOND, MILLISECOND);
	fake.group_times[1] /= 2;
	fake.group_times[2] /= 4;
	assert_int_equal(count_splits(STENCIL, 12), 12);
	assert_share(0, 1 / 8.);
	assert_share(1, 2 / 8.);
	assert_share(2, 4 / 8.);
}

static void shares_follow_uneven_work(void **state)
{
	open_rig(SPLIT_AUTO, 40 * MILLISECOND, MILLISECOND);
	for (int i = 0; i < 16; i++)
		assert_int_equal(finish(start(STENCIL, true), NULL), CL_SUCCESS);
	assert_share(0, 0.5);
	assert_share(3, 1 - 0.866);
}

static void a_long_queue_is_decided_as_it_goes(void **state)
{
	open_rig(SPLIT_AUTO, 40 * MILLISECOND, MILLISECOND);
	fake.group_times[3] *= 3;
	for (int i = 0; i < 40; i++)
		command_put(start(STENCIL, false));
	assert_int_equal(queue_finish(queue), CL_SUCCESS);
	assert_share(3, 0.1);
}

static void shares_stop_following_noise_but_not_a_real_change(void **state)
{
	uint64_t version = 0;

	open_rig(SPLIT_AUTO, 40 * MILLISECOND, MILLISECOND / 10);
	for (int i = 0; i < 300; i++) {
		for (int member = 0; member < MEMBERS; member++)
			fake.group_times[member] = (double)(30 + pick(21)) * MILLISECOND / GROUPS;
		version = i == 100 ? queue->device->shares.version : version;
		step(STENCIL);
	}
	assert_in_range(queue->device->shares.version - version, 0, 4);
	for (int member = 0; member < MEMBERS; member++)
		fake.group_times[member] = (member ? 40 : 120) * MILLISECOND / GROUPS;
	count_splits(STENCIL, 60);
	assert_share(0, 0.1);
}

static void a_disturbed_trial_does_not_prevent_splitting_for_good(void **state)
{
	open_rig(SPLIT_AUTO, 10 * MILLISECOND, 1000 * MILLISECOND);
	fake.byte_time = MILLISECOND / SIZE;
	assert_int_equal(count_splits(STENCIL, 10), 0);
	count_splits(STENCIL, 20);
	assert_int_equal(step(STENCIL).members, MEMBERS);
}

/* The lead's link is busy throughout, and each of the others gets a third of it. */
static void a_scatter_does_not_make_the_network_look_slow(void **state)
{
	const uint64_t size = 8 * MiB, time = (MEMBERS - 1) * size;

	open_rig(SPLIT_AUTO, MILLISECOND, 10.0 * SIZE);
	for (int i = 1; i < MEMBERS; i++) {
		struct task end = { .type = ACTION_SEND, .size = size, .holder = fake.workers[0] };

		gauge_note(&end, time, 2 * time);
		end.type = ACTION_RECEIVE;
		end.holder = fake.workers[i];
		gauge_note(&end, time, 2 * time);
	}
	assert_float_equal(gauges_read(queue->device).time_per_byte, 1, 0.01);
}

static void all_members_send_equally_when_each_wants_all(void **state)
{
	uint64_t before[MEMBERS];

	open_rig(SPLIT_ALWAYS, MILLISECOND, MILLISECOND);
	step(STENCIL);
	fake_drain();
	for (int i = 0; i < MEMBERS; i++)
		before[i] = fake.workers[i]->bytes_sent;
	step(COLUMNS);
	fake_drain();
	for (int i = 0; i < MEMBERS; i++)
		assert_int_equal(fake.workers[i]->bytes_sent - before[i],
				 SIZE / MEMBERS * (MEMBERS - 1));
}

static void interiors_and_faces_leave_a_share_in_one_piece(void **state)
{
	struct command *commands[2];
	struct located found;

	open_rig(SPLIT_ALWAYS, MILLISECOND, MILLISECOND);
	count_splits(STENCIL, 2);
	commands[0] = start(INTERIORS, false);
	commands[1] =
		submit(recipe_launch(program, &(struct recipe){ FACES, GROUPS, .width = WIDTH },
				     buffers[1], buffers[0]));
	found = locate(buffers[0], &all, fake.planner.host, LOCATE_MISSING);
	assert_int_equal(found.sources.count, MEMBERS);
	vector_free(&found.sources);
	for (int i = 0; i < 2; i++) {
		struct tally tally;

		assert_int_equal(finish(commands[i], &tally), CL_SUCCESS);
		assert_int_equal(tally.members, MEMBERS);
		assert_int_equal(tally.bytes_moved, 0);
	}
}

static void gaps_are_not_fetched_for_the_sake_of_a_few_bytes(void **state)
{
	const struct recipe two_each = { FACES, 2UL * MEMBERS, .width = SIZE / MEMBERS / 2 };
	struct tally tally;

	open_rig(SPLIT_ALWAYS, MILLISECOND, MILLISECOND);
	assert_int_equal(
		finish(submit(recipe_launch(program, &two_each, buffers[0], buffers[1])), &tally),
		CL_SUCCESS);
	assert_int_equal(tally.bytes_moved, 4 * (MEMBERS - 1));
}

static void idle_groups_are_no_share(void **state)
{
	open_rig(SPLIT_ALWAYS, MILLISECOND, MILLISECOND);
	step(LATE_STENCIL);
	for (int i = 1; i < MEMBERS; i++)
		assert_in_range(fake.workers[i]->bytes_received, SIZE / 8, SIZE / 8 + 2);
}

static void idle_groups_that_take_time_are_shared_after_all(void **state)
{
	const struct kernel_history *history;

	open_rig(SPLIT_AUTO, 40 * MILLISECOND, MILLISECOND);
	history = &program->kernels[LATE_STENCIL];
	fake.group_times[0] *= 8;
	assert_int_equal(step(LATE_STENCIL).members, MEMBERS);
	assert_true(history->idle_groups_work);
	queue->device->shares.fixed = true;
	count_splits(LATE_STENCIL, 2);
	/* Only the last two members write, so one border is left. */
	assert_int_equal(step(LATE_STENCIL).bytes_moved, 2);
}

static void a_lack_of_memory_on_one_member_changes_no_byte(void **state)
{
	struct command *command;
	char *before;

	open_rig(SPLIT_ALWAYS, MILLISECOND, MILLISECOND);
	before = must_copy(host, SIZE);
	fake.refuser = fake.workers[2];
	fake.refused_type = ACTION_RESERVE;
	command = command_create(
		queue, recipe_launch(program, &(struct recipe){ STENCIL, GROUPS, .width = WIDTH },
				     buffers[0], buffers[1]));
	fake_refuse(command);
	command_submit(command, NULL, 0);
	assert_int_equal(finish(command, NULL), CL_MEM_OBJECT_ALLOCATION_FAILURE);
	assert_int_equal(move(OPERATION_READ, buffers[1]), CL_SUCCESS);
	assert_memory_equal(host, before, SIZE);
	assert_int_equal(step(STENCIL).members, MEMBERS);
	free(before);
}

static void bytes_that_were_never_written_are_no_change(void **state)
{
	static uint8_t expected[2][SIZE];

	open_rig(SPLIT_ALWAYS, MILLISECOND, MILLISECOND);
	object_put(buffers[1]->object);
	buffers[1] = memory_of(&all);
	memset(expected[1], 1, SIZE);
	for (int i = 0; i < 2; i++)
		recipe_run(&(struct recipe){ SCATTER, GROUPS, .width = WIDTH }, 0, GROUPS,
			   (uint8_t *)host, expected[i]);
	assert_int_equal(step(SCATTER).members, MEMBERS);
	assert_int_equal(move(OPERATION_READ, buffers[0]), CL_SUCCESS);
	for (size_t at = 0; at < SIZE; at++)
		if (expected[0][at] == expected[1][at])
			assert_int_equal((uint8_t)host[at], expected[0][at]);
}

static void run_on(size_t member, const struct operation *operation)
{
	struct queue *own = queue_on(member, 1, false);
	struct command *command = command_create(own, operation);

	command_submit(command, NULL, 0);
	assert_int_equal(finish(command, NULL), CL_SUCCESS);
	object_put(own->object);
}

/* The last part finds so many entries that it thins them out, after the others have fetched. */
static void parts_wait_for_their_bytes_in_a_fragmented_buffer(void **state)
{
	static uint8_t expected[SIZE];

	open_rig(SPLIT_ALWAYS, MILLISECOND, MILLISECOND);
	/* Or the parts would wait for their storage, and by then have their bytes. */
	step(STENCIL);
	for (size_t at = 0; at < SIZE; at++)
		host[at] = (char)pick(256);
	run_on(MEMBERS - 1,
	       operation_move(OPERATION_WRITE, buffers[0], &all, &(struct host_side){ host, all }));
	for (uint64_t at = 0; at < SIZE; at += 256)
		run_on(MEMBERS - 2, kernel_of(&(struct access){ buffers[0], ACCESS_READ,
								.box = box_of_range(at, 128) },
					      1));
	fake_drain();
	recipe_run(&(struct recipe){ COLUMNS, GROUPS, .width = WIDTH }, 0, GROUPS, (uint8_t *)host,
		   expected);
	assert_int_equal(step(COLUMNS).members, MEMBERS);
	assert_int_equal(move(OPERATION_READ, buffers[0]), CL_SUCCESS);
	assert_true(!memcmp(host, expected, SIZE));
}

static void later_launches_go_on_without_a_lost_member(void **state)
{
	open_rig(SPLIT_ALWAYS, MILLISECOND, MILLISECOND);
	step(STENCIL);
	fake_lose(fake.workers[0]);
	assert_int_equal(finish(start(STENCIL, false), NULL), STATUS_LOST);
	assert_int_equal(move(OPERATION_WRITE, buffers[0]), CL_SUCCESS);
	assert_int_equal(step(STENCIL).members, MEMBERS - 1);
}

#define RIGGED(test) cmocka_unit_test_teardown(test, close_rig)

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIGGED(a_first_and_only_launch_is_split_after_a_sample),
		RIGGED(short_launches_stay_with_their_bytes),
		RIGGED(a_sample_that_a_cold_start_has_filled_is_repeated),
		RIGGED(splits_that_really_take_longer_become_rare),
		RIGGED(launches_that_are_dear_to_plan_stay_whole),
		RIGGED(a_brief_kernel_is_not_sampled),
		RIGGED(cuts_are_compared_for_a_sample_only_if_its_bytes_matter),
		RIGGED(a_launch_that_races_is_not_sampled),
		RIGGED(crossing_writes_are_tracked_only_if_gathering_is_dearer),
		RIGGED(the_lead_has_met_every_member_before_any_launch),
		RIGGED(a_stencil_is_scattered_once_it_has_earned_that),
		RIGGED(queued_launches_earn_it_at_once),
		RIGGED(a_losing_sequence_is_given_up),
		RIGGED(shares_follow_the_members_speeds),
		RIGGED(shares_follow_uneven_work),
		RIGGED(a_long_queue_is_decided_as_it_goes),
		RIGGED(shares_stop_following_noise_but_not_a_real_change),
		RIGGED(a_disturbed_trial_does_not_prevent_splitting_for_good),
		RIGGED(a_scatter_does_not_make_the_network_look_slow),
		RIGGED(all_members_send_equally_when_each_wants_all),
		RIGGED(interiors_and_faces_leave_a_share_in_one_piece),
		RIGGED(gaps_are_not_fetched_for_the_sake_of_a_few_bytes),
		RIGGED(idle_groups_are_no_share),
		RIGGED(idle_groups_that_take_time_are_shared_after_all),
		RIGGED(a_lack_of_memory_on_one_member_changes_no_byte),
		RIGGED(bytes_that_were_never_written_are_no_change),
		RIGGED(parts_wait_for_their_bytes_in_a_fragmented_buffer),
		RIGGED(later_launches_go_on_without_a_lost_member),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
