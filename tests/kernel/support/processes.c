// SPDX-License-Identifier: MIT
/* Ordinary users' processes on the module: their pins, and their deaths. Needs a guest. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../support/fabric/traffic.h"

#define NOBODY 65534
#define MEMLOCK (8 * MiB)
#define MAX_PAIRS 64

static struct pair pairs[MAX_PAIRS];
static int pair_count;
/* In a child: the ends that it has attached, by key. */
static struct fabric_channel *ends[2 * MAX_PAIRS];
static struct fabric *fabric;

static void make_pairs(const char *kind, int count)
{
	for (pair_count = 0; pair_count < count; pair_count++)
		pairs[pair_count] = rig_pair(kind_named(kind));
}

static void close_pairs(void)
{
	while (pair_count)
		rig_close(&pairs[--pair_count]);
}

static void attach(int key, struct fabric_channel *channel)
{
	ends[key] = channel;
	assert_int_equal(fabric_attach(fabric, channel, key), 0);
}

/* A failed assertion aborts the child. */
static pid_t spawn(void (*body)(int), int argument, size_t memlock)
{
	struct rlimit limit = { memlock, memlock };
	pid_t pid = fork();

	if (pid)
		return pid;
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	signal(SIGSEGV, SIG_DFL);
	close(rig_control());
	assert_false(setrlimit(RLIMIT_MEMLOCK, &limit) || setgid(NOBODY) || setuid(NOBODY));
	assert_int_equal(fabric_create(&fabric), 0);
	body(argument);
	_exit(0);
}

/* Returns the most pages that were seen pinned meanwhile. */
static long join(pid_t pid)
{
	long most = 0;
	int status;

	while (!waitpid(pid, &status, WNOHANG)) {
		most = max_u64(most, class_value("pinned_pages"));
		usleep(20000);
	}
	assert_int_equal(status, 0);
	return most;
}

static void assert_nothing_is_left(void)
{
	await_class_value("channels", 0);
	assert_int_equal(class_value("regions") | class_value("pinned_pages"), 0);
	assert_int_equal(device_value("jobs"), 0);
}

static void move_on_first_pair(int mebibytes)
{
	size_t size = mebibytes * MiB;
	char *region = fabric_map_private(size);
	char *source = mmap(NULL, size + 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	pattern_fill(source + 1, 0, size);
	attach(0, pairs[0].ends[0]);
	attach(1, pairs[0].ends[1]);
	expose(ends[1], 1, region, size);
	put(ends[0], 1, 0, source + 1, size);
	await_completions(fabric, ends, 2);
	assert_true(pattern_matches(region, 0, size));
}

TEST(a_user_moves_256_mib_within_8)
{
	make_pairs("module-rdma", 1);
	assert_in_range(join(spawn(move_on_first_pair, 256, MEMLOCK)), 1, MEMLOCK / 4096);
	assert_int_equal(device_value("rdma_bytes"), 256 * MiB);
	close_pairs();
	assert_nothing_is_left();
}

/* No one ever exchanges at the far ends of all pairs but the first. */
static void move_past_stopped_peers(int mebibytes)
{
	char *source = fabric_map_private(16 * MiB);

	for (int i = 1; i < pair_count; i++)
		put(pairs[i].ends[0], 1, 0, source, 16 * MiB);
	assert_in_range(class_value("pinned_pages"), MEMLOCK / 2 / 4096, MEMLOCK / 4096);
	move_on_first_pair(mebibytes);
}

TEST(stopped_peers_hold_up_no_other_channel)
{
	make_pairs("module-rdma", MAX_PAIRS);
	assert_in_range(join(spawn(move_past_stopped_peers, 1, MEMLOCK)), 0, MEMLOCK / 4096);
	close_pairs();
	assert_nothing_is_left();
}

static void take_side(int side)
{
	for (int i = 0; i < pair_count; i++) {
		attach(i, pairs[i].ends[side]);
		fabric_close(pairs[i].ends[!side]);
	}
}

static void converse(int side, uint64_t seed, size_t max_region, bool may_fail)
{
	struct traffic *traffic[MAX_PAIRS];

	take_side(side);
	for (int i = 0; i < pair_count; i++)
		traffic[i] = traffic_create(ends[i], side, seed + i, max_region);
	assert_true(!traffic_run(fabric, traffic, pair_count) || may_fail);
	for (int i = 0; i < pair_count; i++)
		traffic_destroy(traffic[i]);
}

static void converse_to_the_end(int side)
{
	converse(side, 500, 256 * KiB, false);
}

TEST(two_processes_put_to_each_other_within_a_tiny_limit)
{
	size_t memlock = 64 * KiB;
	pid_t first, second;

	make_pairs("module-rdma", 8);
	first = spawn(converse_to_the_end, 0, memlock);
	second = spawn(converse_to_the_end, 1, memlock);
	close_pairs();
	assert_in_range(join(first), 1, 2 * memlock / 4096);
	join(second);
	assert_nothing_is_left();
}

static void put_without_memlock(int unused)
{
	struct snucl_transfer transfer = { SNUCL_PUT, .address = (uintptr_t)&unused, .size = 1 };
	struct snucl_exchange exchange = { .transfers = (uintptr_t)&transfer, .transfer_count = 1 };

	assert_int_equal(fabric_exchange(pairs[0].ends[0], &exchange), -ENOMEM);
}

TEST(a_limit_of_nothing_is_an_error)
{
	make_pairs("module-rdma", 1);
	join(spawn(put_without_memlock, 0, 0));
	close_pairs();
	assert_nothing_is_left();
}

static void converse_until_killed(int number)
{
	converse(number % 2, number / 2, 2 * MiB, true);
}

TEST(a_kill_at_any_point_leaves_nothing)
{
	static const char *const kinds[] = { "module-rdma", "module-tcp", "module-rdma",
					     "module-local" };
	uint64_t random = 1;

	for (int round = 0; round < 8; round++) {
		int victim = next_random(&random) % 2;
		long enough = device_value("bytes_to_device") + next_random(&random) % (256 * KiB);
		pid_t pids[2];

		make_pairs(kinds[round % ARRAY_SIZE(kinds)], 2);
		for (int side = 0; side < 2; side++)
			pids[side] = spawn(converse_until_killed, 2 * round + side, MEMLOCK);
		close_pairs();
		while (device_value("bytes_to_device") < enough && class_value("channels"))
			usleep(1000);
		kill(pids[victim], SIGKILL);
		waitpid(pids[victim], NULL, 0);
		join(pids[!victim]);
		assert_nothing_is_left();
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(a_user_moves_256_mib_within_8, rig_reset),
		cmocka_unit_test_teardown(stopped_peers_hold_up_no_other_channel, rig_reset),
		cmocka_unit_test_teardown(two_processes_put_to_each_other_within_a_tiny_limit,
					  rig_reset),
		cmocka_unit_test_teardown(a_limit_of_nothing_is_an_error, rig_reset),
		cmocka_unit_test_teardown(a_kill_at_any_point_leaves_nothing, rig_reset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
