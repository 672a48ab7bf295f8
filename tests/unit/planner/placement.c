// SPDX-License-Identifier: MIT
/* Which tasks the planner makes of some commands. */
#include <string.h>

#include "runtime/memory/directory.h"
#include "runtime/memory/fetch.h"
#include "support/fake.h"

#define PITCH (4 * KiB)
#define ROWS 2000
#define SIZE (PITCH * ROWS)
#define BOTH (ACCESS_READ | ACCESS_WRITE)

static const struct box whole = { 0, SIZE, 1, 1, SIZE, SIZE };
static struct queue *queues[MAX_WORKERS], *joined, *unordered;
static struct memory *buffer;
static char host[SIZE];

static int open_rig(void **state)
{
	fake_open(1, MAX_WORKERS, UINT64_MAX, UINT64_MAX);
	for (size_t i = 0; i < MAX_WORKERS; i++)
		queues[i] = queue_on(i, 1, false);
	joined = queue_on(0, 4, false);
	unordered = queue_on(0, 1, true);
	buffer = memory_of(&whole);
	return 0;
}

static int close_rig(void **state)
{
	for (size_t i = 0; i < MAX_WORKERS; i++)
		object_put(queues[i]->object);
	object_put(joined->object);
	object_put(unordered->object);
	object_put(buffer->object);
	fake_close();
	return 0;
}

static void submit(struct queue *queue, const struct operation *operation)
{
	struct command *command = command_create(queue, operation);

	command_submit(command, NULL, 0);
	command_put(command);
}

static void touch(struct queue *queue, struct memory *memory, unsigned int mode, struct box box)
{
	submit(queue, kernel_of(&(struct access){ memory, mode, .box = box }, 1));
}

static void move(struct queue *queue, enum operation_type type, struct box box)
{
	submit(queue, operation_move(type, buffer, &box, &(struct host_side){ host, box }));
}

/* Forgets the tasks so far, once they have run. */
static void settle(void)
{
	fake_drain();
	fake.issued.count = 0;
}

/* Of one worker by its index, or of all if that is negative. */
static size_t count_of(enum action_type type, int worker, uint64_t *bytes)
{
	const struct issued *issued;
	size_t count = 0;

	if (bytes)
		*bytes = 0;
	vector_for_each(issued, &fake.issued) {
		if (issued->type != type || !issued->holder ||
		    (worker >= 0 && issued->holder != fake.workers[worker]->id))
			continue;
		count++;
		if (bytes)
			*bytes += box_size(&issued->box);
	}
	return count;
}

static struct box columns(uint64_t first, uint64_t width)
{
	return (struct box){ first, width, ROWS, 1, PITCH, SIZE };
}

static void a_column_is_one_transfer(void **state)
{
	uint64_t bytes;

	touch(queues[0], buffer, ACCESS_WRITE, columns(0, PITCH / 2));
	touch(queues[1], buffer, ACCESS_WRITE, columns(PITCH / 2, PITCH / 2));
	assert_int_equal(count_of(ACTION_RECEIVE, -1, NULL), 0);
	touch(queues[0], buffer, ACCESS_READ, columns(0, PITCH / 2 + 4));
	assert_int_equal(count_of(ACTION_RECEIVE, -1, &bytes), 1);
	assert_int_equal(bytes, 4 * ROWS);
}

static void many_readers_form_a_binary_tree(void **state)
{
	const struct box table = box_of_range(0, KiB);

	touch(queues[0], buffer, ACCESS_WRITE, table);
	for (size_t i = 1; i < MAX_WORKERS; i++)
		touch(queues[i], buffer, ACCESS_READ, table);
	assert_int_equal(count_of(ACTION_SEND, -1, NULL), MAX_WORKERS - 1);
	for (int i = 0; i < MAX_WORKERS; i++)
		assert_in_range(count_of(ACTION_SEND, i, NULL), i < MAX_WORKERS / 2, 2);
}

static void both_ends_count_bytes_at_the_same_moment(void **state)
{
	uint64_t sent = 0, received = 0;

	touch(queues[0], buffer, ACCESS_WRITE, box_of_range(0, KiB));
	for (size_t i = 1; i < MAX_WORKERS; i++)
		touch(queues[i], buffer, ACCESS_READ, box_of_range(0, KiB));
	while (fake_step()) {
		sent = received = 0;
		for (size_t i = 0; i < MAX_WORKERS; i++) {
			sent += fake.workers[i]->bytes_sent;
			received += fake.workers[i]->bytes_received;
		}
		assert_int_equal(sent, received);
	}
	assert_int_equal(sent, (MAX_WORKERS - 1) * KiB);
}

static void write_in_quarters(void)
{
	for (int i = 0; i < 4; i++)
		touch(queues[i], buffer, ACCESS_WRITE, box_of_range(i * SIZE / 4, SIZE / 4));
	settle();
}

static void check_quarters(enum action_type type)
{
	uint64_t bytes;

	for (int i = 0; i < 4; i++) {
		count_of(type, i, &bytes);
		assert_int_equal(bytes, SIZE / 4);
	}
}

static void new_bytes_go_to_the_lead(void **state)
{
	uint64_t bytes;

	touch(queues[0], buffer, 0, whole);
	move(joined, OPERATION_WRITE, whole);
	count_of(ACTION_RECEIVE, 0, &bytes);
	assert_int_equal(bytes, SIZE);
}

static void a_write_follows_the_shares_and_each_sends_its_part_back(void **state)
{
	write_in_quarters();
	memset(host, 7, SIZE);
	move(joined, OPERATION_WRITE, whole);
	check_quarters(ACTION_RECEIVE);
	settle();
	memset(host, 0, SIZE);
	move(joined, OPERATION_READ, whole);
	assert_int_equal(count_of(ACTION_SEND, -1, NULL), 4);
	assert_int_equal(count_of(ACTION_RECEIVE, -1, NULL), 0);
	assert_int_equal(queue_finish(joined), CL_SUCCESS);
	assert_null(memchr(host, 0, SIZE));
}

static void fills_and_copies_move_no_share(void **state)
{
	struct memory *other = memory_of(&whole);

	write_in_quarters();
	submit(joined,
	       operation_fill(&(struct fill){ { buffer, .box = whole }, .pattern = { 7 } }));
	submit(joined, operation_copy("copy", &(struct copy){ { buffer, .box = whole },
							      .to = { other, .box = whole } }));
	check_quarters(ACTION_FILL);
	check_quarters(ACTION_COPY);
	assert_int_equal(count_of(ACTION_RECEIVE, -1, NULL), 0);
	object_put(other->object);
}

static void a_launch_goes_to_the_member_with_most_of_its_bytes(void **state)
{
	uint64_t bytes;

	touch(queues[1], buffer, ACCESS_WRITE, box_of_range(0, 100));
	touch(queues[2], buffer, ACCESS_WRITE, box_of_range(100, 900));
	settle();
	touch(joined, buffer, BOTH, box_of_range(0, 1000));
	assert_int_equal(count_of(ACTION_LAUNCH, 2, NULL), 1);
	count_of(ACTION_RECEIVE, -1, &bytes);
	assert_int_equal(bytes, 100);
}

static void a_device_goes_on_without_a_lost_member(void **state)
{
	fake_lose(fake.workers[0]);
	move(joined, OPERATION_WRITE, whole);
	touch(joined, buffer, BOTH, box_of_range(0, 1000));
	move(joined, OPERATION_READ, whole);
	assert_int_equal(queue_finish(joined), CL_SUCCESS);
}

static void an_operation_can_be_submitted_again(void **state)
{
	const struct operation *kernel =
		kernel_of(&(struct access){ buffer, BOTH, .box = columns(0, 4) }, 1);

	for (int i = 0; i < 3; i++)
		submit(queues[i], operation_get(kernel));
	operation_put(kernel);
	assert_int_equal(count_of(ACTION_LAUNCH, -1, NULL), 3);
	assert_int_equal(count_of(ACTION_RECEIVE, -1, NULL), 2);
}

static void only_spare_replicas_are_evicted_the_oldest_first(void **state)
{
	const struct box small = box_of_range(0, KiB);
	struct memory *memories[4];

	fake.workers[0]->capacity = 3 * KiB;
	for (size_t i = 0; i < ARRAY_SIZE(memories); i++) {
		memories[i] = memory_of(&small);
		/* Worker 0 alone has the first. */
		touch(queues[i > 0], memories[i], ACCESS_WRITE, small);
		touch(queues[0], memories[i], ACCESS_READ, small);
		fake_drain();
	}
	assert_int_equal(fake.evictions, 1);
	for (size_t i = 0; i < ARRAY_SIZE(memories); i++) {
		assert_int_equal(directory_bytes_held(memories[i], &small, fake.workers[0]),
				 i == 1 ? 0 : KiB);
		object_put(memories[i]->object);
	}
}

static void the_host_keeps_no_more_than_its_cache(void **state)
{
	fake.planner.cache.limit = 10 * BLOCK_SIZE;
	assert_true(host_copy_fill(buffer, host, &whole));
	touch(queues[0], buffer, ACCESS_READ, box_of_range(0, SIZE / 2));
	fake_drain();
	assert_int_equal(directory_bytes_held(buffer, &whole, fake.planner.host),
			 SIZE / 2 + 10 * BLOCK_SIZE);
	assert_int_equal(fake.discards, SIZE / 2 / BLOCK_SIZE - 10);
}

static void outdated_blocks_go_while_the_buffer_stays_busy(void **state)
{
	fake.planner.cache.limit = 0;
	assert_true(host_copy_fill(buffer, host, &whole));
	touch(queues[0], buffer, ACCESS_WRITE, box_of_range(0, 4 * BLOCK_SIZE));
	for (int i = 0; i < 20; i++) {
		touch(queues[0], buffer, BOTH, box_of_range(0, 4 * BLOCK_SIZE));
		while (queues[0]->placed > 1)
			assert_true(fake_step());
	}
	assert_int_equal(fake.discards, 4);
}

static void writers_behind_many_readers_wait_for_few_tasks(void **state)
{
	const struct issued *issued;

	for (int i = 0; i < 500; i++)
		touch(unordered, buffer, ACCESS_READ, box_of_range(0, KiB));
	for (int i = 0; i < 500; i++)
		touch(unordered, buffer, ACCESS_WRITE, box_of_range(2 * i, 1));
	vector_for_each(issued, &fake.issued)
		assert_in_range(issued->dependencies, 0, 40);
}

static void a_barrier_waits_only_back_to_the_last(void **state)
{
	for (int i = 0; i < 100; i++) {
		struct command *barrier = command_create(unordered, operation_marker("", NULL, 0));

		touch(unordered, buffer, ACCESS_WRITE, box_of_range(i, 1));
		barrier->awaits_queue = barrier->blocks_queue = true;
		command_submit(barrier, NULL, 0);
		assert_int_equal(barrier->edge_count, i ? 2 : 1);
		command_put(barrier);
	}
}

static void scattered_writes_do_not_slow_later_readers(void **state)
{
	const struct box part = box_of_range(0, 64 * KiB);

	assert_true(host_copy_fill(buffer, host, &whole));
	for (uint64_t at = 0; at < part.width; at += 16 + 4 * pick(8)) {
		move(queues[0], OPERATION_WRITE, box_of_range(at, 4));
		fake_drain();
	}
	for (int i = 0; i < 2; i++) {
		touch(queues[0], buffer, ACCESS_READ, part);
		fake_drain();
	}
	assert_in_range(locate(buffer, &part, fake.workers[0], LOCATE_MISSING).cells, 1, 2);
}

#define rig_test(function) cmocka_unit_test_setup_teardown(function, open_rig, close_rig)

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(a_column_is_one_transfer),
		rig_test(many_readers_form_a_binary_tree),
		rig_test(both_ends_count_bytes_at_the_same_moment),
		rig_test(new_bytes_go_to_the_lead),
		rig_test(a_write_follows_the_shares_and_each_sends_its_part_back),
		rig_test(fills_and_copies_move_no_share),
		rig_test(a_launch_goes_to_the_member_with_most_of_its_bytes),
		rig_test(a_device_goes_on_without_a_lost_member),
		rig_test(an_operation_can_be_submitted_again),
		rig_test(only_spare_replicas_are_evicted_the_oldest_first),
		rig_test(the_host_keeps_no_more_than_its_cache),
		rig_test(outdated_blocks_go_while_the_buffer_stays_busy),
		rig_test(writers_behind_many_readers_wait_for_few_tasks),
		rig_test(a_barrier_waits_only_back_to_the_last),
		rig_test(scattered_writes_do_not_slow_later_readers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
