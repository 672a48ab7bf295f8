// SPDX-License-Identifier: MIT
/*
 * ioctls SEED STEPS: random calls on every file of the module, most of them nearly right.
 * Pointers lead only into an arena or nowhere, and addresses only to this guest.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../support/fabric/rig.h"
#include "../../support/fabric/touch.h"
#include "../../support/random.h"
#include "frame.h"

#define ARENA_SIZE (256 * KiB)
/* Behind the arena, out of reach of any size or offset that the module accepts from us. */
#define GUARD_SIZE (16384 * MiB)
#define SLOTS 8
#define PAGE 4096UL
/* The view of watched pages lies within the guard, and the store behind it. */
#define WATCHED_SIZE (256 * KiB)
#define VIEW_OFFSET (GUARD_SIZE / 2)
#define CANARY 0xa5

#define PICK(...) \
	pick((const uint64_t[]){ __VA_ARGS__ }, ARRAY_SIZE(((const uint64_t[]){ __VA_ARGS__ })))

static uint64_t random_state;
static unsigned long steps;
static char *arena;
/* Neighbours are the two ends of a channel, unless one has been replaced. */
static int channels[SLOTS];
/* The open device that has the watched pages. */
static int watched = -1;
static unsigned long sleeps;
static atomic_bool finished;

static uint64_t below(uint64_t limit)
{
	return next_random(&random_state) % limit;
}

static uint64_t pick(const uint64_t *choices, size_t count)
{
	return choices[below(count)];
}

static bool rarely(void)
{
	return !below(24);
}

static uint32_t number(uint32_t sound)
{
	return rarely() ?
		       PICK(0, 1, sound + 1, sound - 1, 255, 4096, 65537, INT32_MAX, UINT32_MAX) :
		       sound;
}

static uint64_t pointer(const void *sound)
{
	return rarely() ? PICK(0, 1, (uintptr_t)arena + ARENA_SIZE - 3,
			       (uintptr_t)arena + ARENA_SIZE, 0xffffffff81000000, UINT64_MAX) :
			  (uintptr_t)sound;
}

static uint64_t length(void)
{
	if (rarely())
		return PICK(ARENA_SIZE + 1, UINT32_MAX, SNUCL_MAX_TRANSFER_SIZE + 1, UINT64_MAX);
	return PICK(0, 1, 4095, 4096, 4097, 65536, 65536, 65536);
}

static int call(int fd, unsigned long request, void *argument)
{
	/* The arena's bytes could pass for pointers, so it never stands in for a structure. */
	return rig_ioctl(fd, request, rarely() ? arena + ARENA_SIZE : argument);
}

static int any_file(void)
{
	return (int)PICK(channels[below(SLOTS)], rig_control(), STDIN_FILENO, -1, 999);
}

static uint32_t any_minor(void)
{
	return number(below(4));
}

static int add_device(void)
{
	struct snucl_device_info info = {
		.desc = { .node = "node",
			  .name = "name",
			  .type = number(2),
			  .transport = number(2),
			  .info_size = number(100),
			  .reserved = number(0) },
		.info = pointer(arena),
	};

	if (rarely())
		memset(info.desc.node, (int)PICK('a', '.', '/', '\n', 0x80),
		       PICK(1, 2, SNUCL_NODE_SIZE));
	if (rarely())
		memset(info.desc.name, (int)PICK('a', '\033'), PICK(1, SNUCL_NAME_SIZE));
	return call(rig_control(), SNUCL_CTL_ADD_DEVICE, &info);
}

static int remove_device(void)
{
	return ioctl(rig_control(), SNUCL_CTL_REMOVE_DEVICE, (unsigned long)any_minor()) ? -errno :
											   0;
}

static int set_condition(void)
{
	struct snucl_condition condition = { any_minor(), number(below(16)), number(100),
					     number(255), length(),	     number(below(4)),
					     number(0) };

	return call(rig_control(), SNUCL_CTL_SET_CONDITION, &condition);
}

static int open_device(uint32_t minor)
{
	char path[32];

	snprintf(path, sizeof(path), "/dev/snucl/%u", minor);
	return open(path, O_RDWR | O_CLOEXEC);
}

static int describe(void)
{
	struct snucl_device_info info = { .info = pointer(arena) };
	int fd = open_device(any_minor()), result = call(fd, SNUCL_IOC_DESCRIBE, &info);

	close(fd);
	return result;
}

static int make_channel(void)
{
	size_t slot = below(SLOTS / 2) * 2;
	enum wire wire = PICK(WIRE_UNIX, WIRE_UNIX, WIRE_TCP, WIRE_RDMA);
	int command[2], bulk[2], result = 0;
	uint64_t token = below(UINT64_MAX);

	rig_sockets(wire == WIRE_TCP ? WIRE_TCP : WIRE_UNIX, command);
	rig_sockets(wire == WIRE_TCP ? WIRE_TCP : WIRE_UNIX, bulk);
	for (int end = 0; end < 2; end++) {
		struct snucl_channel_setup setup = {
			.transport = number(wire == WIRE_RDMA ? SNUCL_TRANSPORT_RDMA :
								SNUCL_TRANSPORT_TCP),
			.flags = number(below(8) |
					(wire == WIRE_RDMA && !end ? SNUCL_CHANNEL_PASSIVE : 0)),
			.minor = any_minor(),
			.timeout_ms = rarely() ? PICK(0, 1, UINT32_MAX) : 5000,
			.command_socket = rarely() ? any_file() : command[end],
			.bulk_socket = rarely() ? (int)PICK(any_file(), command[end]) : bulk[end],
			.address = rarely() ? (struct snucl_address){ { below(2) } } :
					      rig_address(NULL),
			.name = { below(3), 1 + below(8) },
		};

		memcpy(setup.token, &token, sizeof(token));
		close(channels[slot + end]);
		result = channels[slot + end] =
			call(rig_control(), SNUCL_CTL_CREATE_CHANNEL, &setup);
	}
	for (int end = 0; end < 2; end++) {
		close(command[end]);
		close(bulk[end]);
	}
	return result;
}

static struct snucl_transfer any_transfer(void)
{
	return (struct snucl_transfer){
		.op = number(1 + below(3)),
		.reserved = !below(500),
		.id = below(16),
		.address = pointer(arena + below(ARENA_SIZE / 2) +
				   (below(8) ? 0 : VIEW_OFFSET + below(2) * WATCHED_SIZE)),
		.size = length(),
		.region = below(16),
		.offset = rarely() ? length() : 0,
	};
}

static int exchange(void)
{
	struct snucl_transfer transfers[] = { any_transfer(), any_transfer() };
	struct snucl_completion completions[5];
	uint8_t room[513];
	struct snucl_exchange in = {
		.transfers = rarely() ? (uintptr_t)arena + ARENA_SIZE : (uintptr_t)transfers,
		.completions = pointer(completions),
		.send = pointer(arena),
		.receive = pointer(room),
		.transfer_count = below(ARRAY_SIZE(transfers) + 1),
		.completion_count = below(ARRAY_SIZE(completions)),
		.send_size = number(below(6000)),
		.receive_size = below(sizeof(room)),
		.commands = number(1),
		.reserved = number(0),
	}, out = in;
	int result;

	memset(room, CANARY, sizeof(room));
	memset(completions, CANARY, sizeof(completions));
	result = call(channels[below(SLOTS)], SNUCL_IOC_EXCHANGE, &out);
	assert_true(out.transfer_count <= in.transfer_count && out.send_size <= in.send_size);
	assert_true(out.completion_count <= in.completion_count &&
		    out.receive_size <= in.receive_size);
	assert_int_equal(room[in.receive_size], CANARY);
	assert_int_equal(*(uint8_t *)&completions[in.completion_count], CANARY);
	return result;
}

static int map_region(void)
{
	size_t size = PICK(0, 1, 4096, MiB);
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, rarely() ? MAP_PRIVATE : MAP_SHARED,
			   channels[below(SLOTS)], rarely() ? 4096 : 0);

	if (pages == MAP_FAILED)
		return -errno;
	assert_int_equal(pages[size - 1], 0);
	pages[size - 1] = 1;
	return munmap(pages, size);
}

static int map_watched(int fd, bool store)
{
	void *address = mmap(arena + VIEW_OFFSET + store * WATCHED_SIZE, WATCHED_SIZE,
			     PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd,
			     store ? (off_t)SNUCL_STORE_OFFSET : 0);

	return address == MAP_FAILED ? -errno : 0;
}

/* Wakes whoever sleeps on them. */
static void close_watched(int fd)
{
	struct snucl_page_change all = { .range = { 0, WATCHED_SIZE }, .state = SNUCL_PAGE_LOST };

	rig_ioctl(fd, SNUCL_IOC_SET_PAGES, &all);
	close(fd);
}

static int create_pages(void)
{
	uint64_t size = below(4) ? WATCHED_SIZE : PICK(0, 1, SNUCL_MAX_PAGES_SIZE, UINT64_MAX);
	int fd = open_device(any_minor()), result = call(fd, SNUCL_IOC_CREATE_PAGES, &size);

	if (result) {
		close(fd);
		return result;
	}
	fcntl(fd, F_SETFL, O_NONBLOCK);
	assert_false(map_watched(fd, false) || map_watched(fd, true));
	close_watched(watched);
	watched = fd;
	return 0;
}

static struct snucl_page_range any_range(void)
{
	uint64_t first = below(WATCHED_SIZE / PAGE);

	if (rarely())
		return (struct snucl_page_range){ length(), length() };
	return (struct snucl_page_range){ first * PAGE,
					  below(WATCHED_SIZE / PAGE - first + 1) * PAGE };
}

static int set_pages(void)
{
	struct snucl_page_change change = {
		.range = any_range(),
		.state = number(below(2) ? below(4) : SNUCL_PAGE_PRESENT),
		.reserved = number(0),
	};

	return call(watched, SNUCL_IOC_SET_PAGES, &change);
}

static int take_written(void)
{
	struct snucl_page_range ranges[4];
	struct snucl_written_pages written = { any_range(), pointer(ranges),
					       below(ARRAY_SIZE(ranges)), number(0) };
	int result;

	memset(ranges, CANARY, sizeof(ranges));
	result = call(watched, SNUCL_IOC_TAKE_WRITTEN, &written);
	assert_true(result <= (int)written.room);
	assert_int_equal(*(uint8_t *)&ranges[written.room], CANARY);
	return result;
}

static int serve_fault(void)
{
	struct snucl_page_change change = { .range.size = PAGE, .state = below(4) };
	struct snucl_page_counts counts = { length(), length() };

	if (!call(watched, SNUCL_IOC_NEXT_FAULT, &change.range.offset)) {
		assert_int_equal(rig_ioctl(watched, SNUCL_IOC_SET_PAGES, &change) % EBUSY, 0);
		sleeps++;
	}
	return call(watched, SNUCL_IOC_COUNT_PAGES, &counts);
}

/* No change may leave a hole in the guard, where something else could be mapped. */
static int change_mapping(void)
{
	struct snucl_page_range range = { below(2 * WATCHED_SIZE / PAGE) * PAGE, below(9) * PAGE };
	char *start = arena + VIEW_OFFSET + range.offset;
	int advice = (int)PICK(MADV_DONTNEED, MADV_REMOVE, MADV_PAGEOUT, MADV_COLD, MADV_WILLNEED,
			       MADV_HUGEPAGE, MADV_DODUMP, MADV_FREE);

	if (!below(4))
		return map_watched(watched, below(2));
	if (below(3))
		return madvise(start, range.size, advice) ? -errno : 0;
	range.size = min_u64(range.size, 2 * WATCHED_SIZE - range.offset);
	return mprotect(start, range.size, PROT_READ | below(2) * PROT_WRITE) ? -errno : 0;
}

/* So that all of the above race with faults, its own and the kernel's. */
static void *keep_touching(void *unused)
{
	int zeros = open("/dev/zero", O_RDONLY);

	for (size_t step = 0; !finished; step++) {
		char *address = arena + VIEW_OFFSET + step * 37 * PAGE % (2 * WATCHED_SIZE);

		if (step % 3 == 0)
			try_load(address);
		else if (step % 3 == 1)
			try_store(address, 1);
		else if (read(zeros, address, 1) < 0)
			usleep(1000);
	}
	close(zeros);
	return NULL;
}

/* So that removals and answers race with a caller. */
static void *keep_connecting(void *unused)
{
	for (uint32_t minor = 0; !finished; minor++) {
		struct snucl_connect connect = { .worker = minor % 7 };
		int fd = open_device(minor % 4), channel = ioctl(fd, SNUCL_IOC_CONNECT, &connect);

		connect.worker += minor % 5 == 0;
		close(ioctl(channel, SNUCL_IOC_REJOIN, &connect));
		close(channel);
		close(fd);
		usleep(1000);
	}
	return NULL;
}

static int answer(void)
{
	struct snucl_answer answer = { .channel = any_file(), .error = number(below(2)) };
	struct snucl_request request = { 0 };

	if (read(rig_control(), &request, PICK(0, sizeof(request), sizeof(request))) < 0)
		request.id = below(4);
	answer.id = request.id;
	memset(answer.reason, (int)below(256), sizeof(answer.reason));
	return call(rig_control(), SNUCL_CTL_ANSWER, &answer);
}

static int probe_rdma(void)
{
	struct snucl_address address = rig_address(NULL);

	if (!below(3))
		address = (struct snucl_address){ { PICK(0, 1, 0xffff) } };
	return call(rig_control(), below(4) ? SNUCL_CTL_PROBE_RDMA : SNUCL_CTL_LISTEN_RDMA,
		    &address);
}

static int hang_up(void)
{
	struct snucl_channel_name name = { below(3), below(8) };
	struct snucl_event event;

	if (below(2))
		return call(rig_control(), SNUCL_CTL_TAKE_EVENT, &event);
	return call(rig_control(), SNUCL_CTL_HANG_UP, &name);
}

static int count_held(void)
{
	struct snucl_worker_name name = { { below(2) }, below(7), number(0) };

	return call(rig_control(), SNUCL_CTL_COUNT_HELD, &name);
}

/* A request of one kind of file on another, or one that does not exist. */
static int stray(void)
{
	unsigned long request =
		below(4) ? _IOC(below(4), SNUCL_IOC_MAGIC, below(0x2a), PICK(0, 8, 16383)) :
			   SNUCL_IOC_VERSION;

	return rig_ioctl((int)PICK(channels[below(SLOTS)], rig_control(), watched), request,
			 arena + ARENA_SIZE);
}

static struct action {
	const char *name;
	int (*run)(void);
	unsigned int weight;
	unsigned long outcomes[2];
} actions[] = {
	{ "add device", add_device, 2, { 0 } },
	{ "remove device", remove_device, 1, { 0 } },
	{ "set condition", set_condition, 2, { 0 } },
	{ "describe", describe, 2, { 0 } },
	{ "make channel", make_channel, 6, { 0 } },
	{ "exchange", exchange, 77, { 0 } },
	{ "map region", map_region, 2, { 0 } },
	{ "answer", answer, 4, { 0 } },
	{ "probe RDMA", probe_rdma, 1, { 0 } },
	{ "stray", stray, 2, { 0 } },
	{ "hang up", hang_up, 1, { 0 } },
	{ "count held", count_held, 1, { 0 } },
	{ "create pages", create_pages, 2, { 0 } },
	{ "set pages", set_pages, 12, { 0 } },
	{ "take written", take_written, 5, { 0 } },
	{ "serve fault", serve_fault, 7, { 0 } },
	{ "change mapping", change_mapping, 4, { 0 } },
};

static void take_step(void)
{
	struct action *action = actions;
	unsigned int total = 0;
	int result;

	for (size_t i = 0; i < ARRAY_SIZE(actions); i++)
		total += actions[i].weight;
	for (uint64_t left = below(total); left >= action->weight; action++)
		left -= action->weight;
	result = action->run();
	/* The kernel's own codes start at 512, and must not get out. */
	assert_true(result > -EHWPOISON);
	action->outcomes[result >= 0]++;
}

TEST(random_calls_leave_nothing)
{
	pthread_t thread, toucher;

	arena = mmap(NULL, GUARD_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
		     0);
	assert_return_code(mprotect(arena, ARENA_SIZE, PROT_READ | PROT_WRITE), errno);
	memset(channels, -1, sizeof(channels));
	fcntl(rig_control(), F_SETFL, O_NONBLOCK);
	rig_listen();
	assert_int_equal(pthread_create(&thread, NULL, keep_connecting, NULL), 0);
	assert_int_equal(pthread_create(&toucher, NULL, keep_touching, NULL), 0);
	for (unsigned long step = 0; step < steps; step++)
		take_step();

	finished = true;
	rig_reset(NULL);
	close_watched(watched);
	pthread_join(thread, NULL);
	pthread_join(toucher, NULL);
	munmap(arena, GUARD_SIZE);
	printf("# %lu sleeps on withheld pages were served\n", sleeps);
	for (int slot = 0; slot < SLOTS; slot++)
		close(channels[slot]);
	await_class_value("channels", 0);
	await_class_value("regions", 0);
	await_class_value("pinned_pages", 0);
	await_class_value("pages_mapped", 0);
}

TEST(every_call_has_both_succeeded_and_failed)
{
	for (const struct action *action = actions; action < actions + ARRAY_SIZE(actions);
	     action++) {
		printf("# %s: %lu taken, %lu refused\n", action->name, action->outcomes[true],
		       action->outcomes[false]);
		assert_true(action->outcomes[true] && action->outcomes[false]);
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_calls_leave_nothing),
		cmocka_unit_test(every_call_has_both_succeeded_and_failed),
	};

	if (argc != 3) {
		fputs("usage: ioctls SEED STEPS\n", stderr);
		return 2;
	}
	random_state = strtoull(argv[1], NULL, 10);
	steps = strtoul(argv[2], NULL, 10);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
