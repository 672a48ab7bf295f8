// SPDX-License-Identifier: MIT
/* The rules of struct snucl_exchange, on each kind of channel that the arguments name. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "frame.h"
#include "../../support/fabric/traffic.h"

static const struct kind *kind;
static struct fabric *fabric;
static struct pair pair;

static int set_up(void **state)
{
	(void)state;
	pair = rig_pair(kind);
	return fabric_create(&fabric);
}

static int tear_down(void **state)
{
	rig_close(&pair);
	fabric_destroy(fabric);
	if (kind->module[0] &&
	    (class_value("channels") || class_value("regions") || class_value("pinned_pages")))
		return -1;
	return rig_reset(state);
}

static void attach_both(void)
{
	for (int i = 0; i < 2; i++)
		assert_int_equal(fabric_attach(fabric, pair.ends[i], i), 0);
}

static int failure_of(int end)
{
	struct fabric_channel *channel = pair.ends[end];

	pair.ends[end] = NULL;
	return await_failure(channel);
}

static void close_end(int end)
{
	fabric_close(pair.ends[end]);
	pair.ends[end] = NULL;
}

static void converse(int pair_count, uint64_t seed, size_t max_region)
{
	struct traffic *ends[2 * 64];
	struct pair pairs[64];

	for (int i = 0; i < 2 * pair_count; i++) {
		if (i % 2 == 0)
			pairs[i / 2] = rig_pair(kind);
		assert_int_equal(fabric_attach(fabric, pairs[i / 2].ends[i % 2], i), 0);
		ends[i] = traffic_create(pairs[i / 2].ends[i % 2], i % 2, seed + i / 2, max_region);
	}
	assert_int_equal(traffic_run(fabric, ends, 2 * pair_count), 0);
	for (int i = 0; i < 2 * pair_count; i++)
		traffic_destroy(ends[i]);
	for (int i = 0; i < pair_count; i++)
		rig_close(&pairs[i]);
}

TEST(seeded_traffic_arrives_intact)
{
	/* Guests are slow, and their ciphers slower. */
	for (int seed = 1; seed <= (kind->module[0] ? 2 : 100); seed++)
		converse(1, seed, kind->wire == WIRE_TLS ? 512 * KiB : 3 * MiB);
}

TEST(many_channels_share_one_wait)
{
	converse(kind->module[0] ? 4 : 64, 1000, 200 * KiB);
}

TEST(an_idle_channel_ends_no_wait)
{
	char bytes[100] = "";
	uint32_t key;
	int wakes = 0;

	attach_both();
	expose(pair.ends[1], 1, bytes, 50);
	put(pair.ends[0], 1, 0, bytes + 50, 50);
	await_completions(fabric, pair.ends, 2);
	while (fabric_wait(fabric, 20, &key, 1)) {
		assert_int_equal(fabric_exchange(pair.ends[key], &(struct snucl_exchange){ 0 }), 0);
		assert_true(++wakes < 8);
	}
	fabric_wake(fabric);
	assert_int_equal(fabric_wait(fabric, -1, &key, 1), 0);
}

TEST(a_full_stream_holds_up_no_put)
{
	static char bytes[256 * KiB], region[100 * KiB];
	struct snucl_exchange exchange = { .send = (uintptr_t)bytes };
	int refusals = 0;

	pattern_fill(bytes, 0, sizeof(bytes));
	do {
		exchange.send_size = sizeof(bytes);
		assert_int_equal(fabric_exchange(pair.ends[0], &exchange), 0);
		if (!exchange.send_size)
			usleep(1000);
	} while (exchange.send_size || ++refusals < 20);

	attach_both();
	expose(pair.ends[1], 1, region, sizeof(region));
	put(pair.ends[0], 1, 0, bytes, sizeof(region));
	await_completions(fabric, pair.ends, 2);
	assert_true(pattern_matches(region, 0, sizeof(region)));
}

TEST(a_read_only_source_works)
{
	size_t size = 1 * MiB + 1;
	char *source = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *region = fabric_map_private(size);

	/* The second half was never touched, and is the shared page of zeros. */
	pattern_fill(source, 0, size / 2);
	assert_return_code(mprotect(source, size, PROT_READ), errno);
	memset(region, 1, size);
	attach_both();
	expose(pair.ends[1], 1, region, size);
	put(pair.ends[0], 1, 0, source, size);
	await_completions(fabric, pair.ends, 2);
	assert_true(!memcmp(region, source, size));
	munmap(source, size);
	fabric_unmap_region(region, size);
}

TEST(regions_are_zeroed_lazy_and_not_inherited)
{
	size_t size = 5120 * MiB;
	char *region = fabric_map_private(size);
	int status;

	assert_non_null(region);
	assert_int_equal(region[0] | region[size - 1], 0);
	attach_both();
	expose(pair.ends[0], 1, region + size - 6, 6);
	put(pair.ends[1], 1, 0, "hello", 6);
	await_completions(fabric, pair.ends, 2);
	assert_string_equal(region + size - 6, "hello");
	if (!fork())
		_exit(msync(region, 4096, MS_ASYNC) && errno == ENOMEM ? 0 : 1);
	wait(&status);
	assert_int_equal(status, 0);
	fabric_unmap_region(region, size);
}

TEST(transfers_beyond_the_limit_wait_with_the_stream)
{
	static struct snucl_transfer transfers[SNUCL_MAX_TRANSFERS + 1];
	struct snucl_completion completion;
	char byte = 0;
	struct snucl_exchange exchange = {
		.transfers = (uintptr_t)transfers,
		.transfer_count = ARRAY_SIZE(transfers),
		.send = (uintptr_t)&byte,
		.send_size = 1,
	};

	for (size_t i = 0; i < ARRAY_SIZE(transfers); i++)
		transfers[i] =
			(struct snucl_transfer){ SNUCL_EXPOSE, 0, i, (uintptr_t)&byte, 1, 0, 0 };
	assert_int_equal(fabric_exchange(pair.ends[0], &exchange), 0);
	assert_int_equal(exchange.transfer_count, SNUCL_MAX_TRANSFERS);
	assert_int_equal(exchange.send_size, 0);

	submit(pair.ends[0], (struct snucl_transfer){ .op = SNUCL_RETIRE, .id = 7 });
	exchange = (struct snucl_exchange){ .completions = (uintptr_t)&completion,
					    .completion_count = 1 };
	assert_int_equal(fabric_exchange(pair.ends[0], &exchange), 0);
	assert_int_equal(exchange.completion_count, 1);
	assert_true(completion.id == 7 && completion.error == ECANCELED);
	submit(pair.ends[0], transfers[SNUCL_MAX_TRANSFERS]);
}

TEST(a_region_retires_while_its_putter_is_stopped)
{
	size_t size = 8 * MiB;
	char *region = fabric_map_private(size);
	char *source = fabric_map_private(size);
	struct snucl_completion completion;
	struct snucl_exchange exchange = { .completions = (uintptr_t)&completion };
	uint32_t key;

	source[0] = 1;
	assert_int_equal(fabric_attach(fabric, pair.ends[1], 1), 0);
	expose(pair.ends[1], 1, region, size);
	put(pair.ends[0], 1, 0, source, size);
	for (bool retired = false; !exchange.completion_count;) {
		if (region[0] && !retired) {
			submit(pair.ends[1],
			       (struct snucl_transfer){ .op = SNUCL_RETIRE, .id = 1 });
			retired = true;
		}
		assert_int_equal(fabric_wait(fabric, PATIENCE_MS, &key, 1), 1);
		exchange.completion_count = 1;
		assert_int_equal(fabric_exchange(pair.ends[1], &exchange), 0);
	}
	assert_int_equal(completion.error, ECANCELED);

	/* The rest is dropped, so the put still completes. */
	fabric_unmap_region(region, size);
	assert_int_equal(fabric_attach(fabric, pair.ends[0], 0), 0);
	await_completions(fabric, pair.ends, 1);
	fabric_unmap_region(source, size);
}

TEST(last_words_come_before_the_failure)
{
	char text[8] = "";
	struct snucl_exchange exchange = { .send = (uintptr_t) "goodbye", .send_size = 8 };
	uint32_t key, size = 0;
	int err = 0;

	assert_int_equal(fabric_exchange(pair.ends[0], &exchange), 0);
	assert_int_equal(exchange.send_size, 8);
	close_end(0);
	assert_int_equal(fabric_attach(fabric, pair.ends[1], 0), 0);
	while (!err) {
		assert_int_equal(fabric_wait(fabric, PATIENCE_MS, &key, 1), 1);
		/* A call with no room must not report the failure ahead of the bytes. */
		err = fabric_exchange(pair.ends[1], &(struct snucl_exchange){ 0 });
		assert_true(!err || size == 8);
		exchange = (struct snucl_exchange){ .receive = (uintptr_t)&text[size % 8],
						    .receive_size = 1 };
		err = fabric_exchange(pair.ends[1], &exchange);
		size += exchange.receive_size;
	}
	assert_int_equal(err, -EPIPE);
	assert_int_equal(size, 8);
	assert_string_equal(text, "goodbye");
}

static void die_in_mid_transfer(int victim)
{
	size_t size = 64 * MiB;
	char *memory = fabric_map_private(2 * size);

	expose(pair.ends[1], 1, memory, size);
	put(pair.ends[0], 1, 0, memory + size, size);
	for (int i = 0; i < 4; i++)
		assert_int_equal(fabric_exchange(pair.ends[i % 2], &(struct snucl_exchange){ 0 }),
				 0);
	close_end(victim);
	assert_true(failure_of(!victim) < 0);
	fabric_unmap_region(memory, 2 * size);
}

TEST(the_putter_dies_in_mid_transfer)
{
	die_in_mid_transfer(0);
}

TEST(the_receiver_dies_in_mid_transfer)
{
	die_in_mid_transfer(1);
}

TEST(snucld_aborts_a_channel)
{
	if (kind->module[0])
		rig_reset(NULL);
	else
		shutdown(pair.leases[0], SHUT_RDWR);
	assert_int_equal(failure_of(0), -ECONNABORTED);
	assert_true(failure_of(1) < 0);
}

TEST(a_put_beyond_the_region_fails_the_channel)
{
	char region[16] = "";

	expose(pair.ends[0], 1, region, 8);
	put(pair.ends[1], 1, 4, "12345", 5);
	/* A passive RDMA end may not have heard yet that it is connected. */
	for (int i = 0; i < 20 && !fabric_exchange(pair.ends[1], &(struct snucl_exchange){ 0 });
	     i++)
		usleep(1000);
	assert_int_equal(failure_of(0), -EPROTO);
	assert_int_equal(region[4] | region[8], 0);
}

TEST(overlapping_puts_fail_the_channel)
{
	char region[8];

	expose(pair.ends[1], 1, region, 8);
	put(pair.ends[0], 1, 0, "123456", 6);
	put(pair.ends[0], 1, 0, "123456", 6);
	assert_int_equal(failure_of(1), -EPROTO);
}

TEST(bad_transfers_fail_the_channel)
{
	static char byte;
	const struct {
		struct snucl_transfer transfer;
		int error;
	} cases[] = {
		{ { .op = 0 }, -EINVAL },
		{ { .op = SNUCL_RETIRE + 1 }, -EINVAL },
		{ { .op = SNUCL_RETIRE, .reserved = 1 }, -EINVAL },
		{ { .op = SNUCL_EXPOSE, .size = -1 }, -EINVAL },
		{ { .op = SNUCL_PUT, .size = 2, .offset = -1 }, -EINVAL },
		{ { .op = SNUCL_EXPOSE, .id = 1, .address = (uintptr_t)&byte, .size = 1 },
		  -EEXIST },
		{ { .op = SNUCL_PUT, .address = 4096, .size = 1 }, -EFAULT },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct snucl_exchange exchange = {
			.transfers = (uintptr_t)&cases[i].transfer,
			.transfer_count = 1,
		};

		expose(pair.ends[0], 1, &byte, 1);
		assert_int_equal(fabric_exchange(pair.ends[0], &exchange), cases[i].error);
		assert_int_equal(failure_of(0), cases[i].error);
		rig_close(&pair);
		pair = rig_pair(kind);
	}
}

TEST(bad_frames_fail_the_channel)
{
	const uint64_t cases[][3] = {
		{ 1, 0, 0 },  { 1, 0, 9 },  { 1, 8, 1 },
		{ 1, -1, 2 }, { 2, 0, -1 }, { 2, 1ULL << 47, 1 },
	};
	enum wire wire = kind->wire == WIRE_RDMA ? WIRE_TCP : kind->wire;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct fabric_channel *channel;
		int command[2], bulk[2], lease;
		struct snucl_frame frame;
		char region[8];

		rig_sockets(wire, command);
		rig_sockets(wire, bulk);
		channel = rig_socket_end(kind->module[0], wire, 0, command[0], bulk[0], &lease);
		expose(channel, 1, region, sizeof(region));
		snucl_frame_pack(&frame, cases[i][0], cases[i][1], cases[i][2]);
		/* In two parts, as a header may be cut anywhere. */
		assert_int_equal(write(bulk[1], &frame, i + 1), i + 1);
		assert_int_equal(fabric_exchange(channel, &(struct snucl_exchange){ 0 }), 0);
		assert_true(write(bulk[1], (char *)&frame + i + 1, sizeof(frame) - i - 1) > 0);
		assert_int_equal(await_failure(channel), -EPROTO);
		close(command[1]);
		close(bulk[1]);
		if (lease >= 0)
			close(lease);
	}
}

static void large_regions_start_at_different_offsets(void **state)
{
	const size_t size = 4 * MiB + 1;
	char *regions[8];

	for (size_t i = 0; i < ARRAY_SIZE(regions); i++) {
		regions[i] = fabric_map_private(size);
		assert_non_null(regions[i]);
		regions[i][0] = regions[i][size - 1] = 1;
		for (size_t other = 0; other < i; other++)
			assert_true((uintptr_t)regions[i] % MiB != (uintptr_t)regions[other] % MiB);
	}
	for (size_t i = 0; i < ARRAY_SIZE(regions); i++)
		fabric_unmap_region(regions[i], size);
}

#define ON_A_PAIR(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		ON_A_PAIR(seeded_traffic_arrives_intact),
		ON_A_PAIR(many_channels_share_one_wait),
		ON_A_PAIR(an_idle_channel_ends_no_wait),
		ON_A_PAIR(a_full_stream_holds_up_no_put),
		ON_A_PAIR(a_read_only_source_works),
		ON_A_PAIR(regions_are_zeroed_lazy_and_not_inherited),
		cmocka_unit_test(large_regions_start_at_different_offsets),
		ON_A_PAIR(transfers_beyond_the_limit_wait_with_the_stream),
		ON_A_PAIR(a_region_retires_while_its_putter_is_stopped),
		ON_A_PAIR(last_words_come_before_the_failure),
		ON_A_PAIR(the_putter_dies_in_mid_transfer),
		ON_A_PAIR(the_receiver_dies_in_mid_transfer),
		ON_A_PAIR(snucld_aborts_a_channel),
		ON_A_PAIR(a_put_beyond_the_region_fails_the_channel),
		ON_A_PAIR(overlapping_puts_fail_the_channel),
		ON_A_PAIR(bad_transfers_fail_the_channel),
		ON_A_PAIR(bad_frames_fail_the_channel),
	};
	char *without_module[] = { "socket-unix", "socket-tcp", NULL };
	int failed = 0;

	for (char **name = argc > 1 ? argv + 1 : without_module; *name; name++) {
		kind = kind_named(*name);
		failed += cmocka_run_group_tests_name(*name, tests, NULL, NULL);
	}
	return failed != 0;
}
