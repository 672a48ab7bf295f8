// SPDX-License-Identifier: MIT
/* The module's files, ioctls and sysfs, with good arguments and bad. Needs a guest. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../support/fabric/traffic.h"

#define NOBODY 65534
#define BAD_POINTER ((void *)8)

static int control_ioctl(unsigned long request, void *argument)
{
	return rig_ioctl(rig_control(), request, argument);
}

static int open_device(void)
{
	char path[32];

	snprintf(path, sizeof(path), "/dev/snucl/%d", rig_minor());
	return open(path, O_RDWR);
}

static void remove_device(void)
{
	assert_int_equal(control_ioctl(SNUCL_CTL_REMOVE_DEVICE, (void *)(uintptr_t)rig_minor()), 0);
}

static void assert_attribute(const char *name, const char *expected)
{
	char path[128], text[128] = "";
	int fd;

	snprintf(path, sizeof(path), "/sys/class/snucl/snucl%d/%s", rig_minor(), name);
	fd = open(path, O_RDONLY);
	assert_return_code(fd, errno);
	assert_true(read(fd, text, sizeof(text) - 1) > 0);
	close(fd);
	assert_string_equal(text, expected);
}

static void assert_child_succeeds(void)
{
	int status;

	wait(&status);
	assert_int_equal(status, 0);
}

TEST(the_control_file_is_open_once)
{
	assert_int_equal(control_ioctl(SNUCL_IOC_VERSION, NULL), SNUCL_ABI_VERSION);
	assert_int_equal(control_ioctl(SNUCL_IOC_EXCHANGE, NULL), -ENOTTY);
	assert_true(open("/dev/snucl/control", O_RDWR) < 0 && errno == EBUSY);
}

TEST(devices_are_listed_and_described)
{
	struct fabric_device *devices;
	char reason[SNUCL_REASON_SIZE];

	assert_int_equal(fabric_list_devices(&devices, reason), 0);
	assert_non_null(strstr(reason, "run snuclctl"));
	assert_attribute("node", "rig\n");
	assert_attribute("type", "gpu\n");
	assert_attribute("ordinal", "2\n");
	assert_attribute("index", "3\n");
	assert_attribute("name", "Rig 3000\n");
	assert_attribute("vendor", "Tests\n");
	assert_attribute("compute_units", "7\n");
	assert_attribute("memory", "21474836480\n");
	assert_attribute("state", "online\n");
	assert_attribute("transport", "rdma\n");

	assert_true(rig_add_device("first", 0, 9) >= 0);
	assert_int_equal(fabric_list_devices(&devices, reason), 2);
	assert_string_equal(devices[0].desc.node, "first");
	assert_string_equal(devices[1].info, "hello");
	assert_int_equal(devices[1].minor, rig_minor());
	fabric_free_devices(devices, 2);

	if (!fork())
		_exit(setgid(NOBODY) || setuid(NOBODY) || fabric_list_devices(&devices, reason) ||
		      !strstr(reason, "group snucl"));
	assert_child_succeeds();
}

TEST(bad_devices_are_refused)
{
	const char *const nodes[] = { "", "..", "a/b", "a b", "a\n", "caf\xc3\xa9" };
	const struct snucl_device_desc good = { "n", "", "", .type = 1, .transport = 1 };
	struct snucl_device_info bad[7];

	for (size_t i = 0; i < ARRAY_SIZE(nodes); i++)
		assert_int_equal(rig_add_device(nodes[i], 0, 0), -EINVAL);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		bad[i] = (struct snucl_device_info){ .desc = good };
	assert_true(control_ioctl(SNUCL_CTL_ADD_DEVICE, &bad[0]) >= 0);
	memset(bad[0].desc.name, 'x', SNUCL_NAME_SIZE);
	bad[1].desc.vendor[0] = '\033';
	bad[2].desc.type = 0;
	bad[3].desc.type = SNUCL_DEVICE_ACCELERATOR + 1;
	bad[4].desc.transport = SNUCL_TRANSPORT_RDMA + 1;
	bad[5].desc.info_size = SNUCL_MAX_INFO_SIZE + 1;
	bad[6].desc.reserved = 1;
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_int_equal(control_ioctl(SNUCL_CTL_ADD_DEVICE, &bad[i]), -EINVAL);
	bad[5].desc.info_size = 1;
	assert_int_equal(control_ioctl(SNUCL_CTL_ADD_DEVICE, &bad[5]), -EFAULT);
	assert_int_equal(control_ioctl(SNUCL_CTL_ADD_DEVICE, BAD_POINTER), -EFAULT);
	assert_int_equal(control_ioctl(SNUCL_CTL_REMOVE_DEVICE, (void *)4000), -ENODEV);
}

TEST(a_removed_device_stays_safe)
{
	struct pair pair = rig_pair(kind_named("module-local"));
	char *region =
		mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, pair.ends[0]->fds[0], 0);
	int fd = open_device();

	remove_device();
	assert_int_equal(rig_ioctl(fd, SNUCL_IOC_DESCRIBE, &(struct snucl_device_info){ 0 }),
			 -ENODEV);
	assert_int_equal(rig_ioctl(fd, SNUCL_IOC_CONNECT, &(struct snucl_connect){ .worker = 1 }),
			 -ENODEV);
	assert_true(open_device() < 0);
	rig_close(&pair);
	close(fd);
	assert_int_equal(class_value("channels"), 0);
	assert_int_equal(++region[0], 1);
	fabric_unmap_region(region, 4096);
}

TEST(a_channel_gives_pages_for_regions)
{
	struct pair pair = rig_pair(kind_named("module-rdma"));
	size_t size = 5120 * MiB;
	char *region = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE,
			    pair.ends[0]->fds[0], 0);
	struct fabric *fabric;

	assert_ptr_not_equal(region, MAP_FAILED);
	assert_int_equal(region[0] | region[size - 1], 0);
	assert_int_equal(fabric_create(&fabric), 0);
	for (int end = 0; end < 2; end++)
		assert_int_equal(fabric_attach(fabric, pair.ends[end], end), 0);
	expose(pair.ends[0], 1, region + size - 6, 6);
	put(pair.ends[1], 1, 0, "hello", 6);
	await_completions(fabric, pair.ends, 2);
	assert_string_equal(region + size - 6, "hello");
	rig_close(&pair);
	fabric_destroy(fabric);
	munmap(region, size);
}

struct caller {
	pthread_t thread;
	struct fabric_device device;
	struct fabric_channel *channel;
	char reason[SNUCL_REASON_SIZE];
	int result;
};

static void *call(void *argument)
{
	struct caller *caller = argument;

	caller->result = fabric_connect(&caller->device, (uint8_t[SNUCL_JOB_SIZE]){ 42 }, 6,
					&caller->channel, caller->reason);
	return NULL;
}

static struct snucl_request read_request(void)
{
	struct snucl_request request;

	assert_int_equal(read(rig_control(), &request, sizeof(request)), sizeof(request));
	return request;
}

static struct snucl_request start_call(struct caller *caller)
{
	caller->device = rig_device(rig_minor(), RIG_INDEX);
	assert_int_equal(pthread_create(&caller->thread, NULL, call, caller), 0);
	return read_request();
}

static int end_call(struct caller *caller)
{
	pthread_join(caller->thread, NULL);
	return caller->result;
}

TEST(an_answer_reaches_its_caller)
{
	struct pair pair = rig_pair(kind_named("module-local"));
	struct caller caller;
	struct snucl_request request = start_call(&caller);
	struct snucl_answer answer = { .id = request.id, .channel = rig_control() };

	assert_true(request.job[0] == 42 && request.worker == 6 && request.uid == geteuid());
	assert_true((int)request.minor == rig_minor() && (pid_t)request.pid == getpid());
	assert_int_equal(control_ioctl(SNUCL_CTL_ANSWER, &answer), -EINVAL);
	answer.channel = pair.ends[0]->fds[0];
	assert_int_equal(control_ioctl(SNUCL_CTL_ANSWER, &answer), 0);
	assert_int_equal(control_ioctl(SNUCL_CTL_ANSWER, &answer), -ENOENT);
	assert_int_equal(end_call(&caller), 0);
	assert_int_equal(fcntl(caller.channel->fds[0], F_GETFD), FD_CLOEXEC);
	rig_close(&pair);
	assert_int_equal(await_failure(caller.channel), -EPIPE);

	answer = (struct snucl_answer){ start_call(&caller).id, -1, 512, "down\033[2J" };
	assert_int_equal(control_ioctl(SNUCL_CTL_ANSWER, &answer), -EINVAL);
	answer.error = EHOSTDOWN;
	assert_int_equal(control_ioctl(SNUCL_CTL_ANSWER, &answer), 0);
	assert_int_equal(end_call(&caller), -EHOSTDOWN);
	assert_string_equal(caller.reason, "down?[2J");
}

struct asker {
	int fd, result;
	unsigned long command;
};

static void *ask(void *argument)
{
	struct asker *asker = argument;

	asker->result =
		rig_ioctl(asker->fd, asker->command, &(struct snucl_connect){ .worker = 6 });
	return NULL;
}

/* Asks for worker 6 of the rig's job, and answers with a channel whose other end is gone. */
static int obtain_channel(int fd, unsigned long command)
{
	struct pair pair = rig_pair(kind_named("module-local"));
	struct snucl_answer answer = { .channel = pair.ends[0]->fds[0] };
	struct asker asker = { fd, .command = command };
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, ask, &asker), 0);
	answer.id = read_request().id;
	assert_int_equal(!!(answer.id & SNUCL_REQUEST_REJOIN), command == SNUCL_IOC_REJOIN);
	assert_int_equal(control_ioctl(SNUCL_CTL_ANSWER, &answer), 0);
	pthread_join(thread, NULL);
	rig_close(&pair);
	assert_true(asker.result >= 0);
	return asker.result;
}

static int count_held(uint32_t worker)
{
	return control_ioctl(SNUCL_CTL_COUNT_HELD, &(struct snucl_worker_name){ .worker = worker });
}

TEST(only_a_channel_to_a_worker_leads_back_to_it)
{
	struct snucl_connect strangers[] = { { .worker = 7 }, { .job = { 1 }, .worker = 6 }, {} };
	int device = open_device(), first = obtain_channel(device, SNUCL_IOC_CONNECT), second;
	struct pair unasked = rig_pair(kind_named("module-local"));

	for (size_t i = 0; i < ARRAY_SIZE(strangers); i++) {
		assert_int_equal(rig_ioctl(first, SNUCL_IOC_REJOIN, &strangers[i]), -EINVAL);
		assert_int_equal(
			rig_ioctl(unasked.ends[0]->fds[0], SNUCL_IOC_REJOIN, &strangers[i]),
			-EINVAL);
	}
	assert_int_equal(rig_ioctl(first, SNUCL_IOC_REJOIN, BAD_POINTER), -EFAULT);
	assert_int_equal(count_held(0), -EINVAL);
	assert_int_equal(count_held(7), 0);
	assert_int_equal(count_held(6), 1);
	second = obtain_channel(first, SNUCL_IOC_REJOIN);
	assert_int_equal(count_held(6), 2);
	close(first);
	close(second);
	assert_int_equal(count_held(6), 0);
	rig_close(&unasked);
	close(device);
}

static void set_connect_timeout(const char *seconds)
{
	int fd = open("/sys/module/snucl/parameters/connect_timeout", O_WRONLY);

	assert_true(write(fd, seconds, strlen(seconds)) > 0);
	close(fd);
}

TEST(an_unanswered_caller_is_not_stuck)
{
	struct snucl_connect connect = { 0 };
	int fd = open_device(), result;
	struct snucl_answer answer;
	struct caller caller;
	pid_t child;

	assert_int_equal(rig_ioctl(fd, SNUCL_IOC_CONNECT, &connect), -EINVAL);
	assert_int_equal(rig_ioctl(fd, SNUCL_IOC_CONNECT, BAD_POINTER), -EFAULT);
	connect.worker = 1;
	set_connect_timeout("0");
	result = rig_ioctl(fd, SNUCL_IOC_CONNECT, &connect);
	set_connect_timeout("120");
	assert_int_equal(result, -ETIMEDOUT);

	child = fork();
	if (!child)
		_exit(rig_ioctl(fd, SNUCL_IOC_CONNECT, &connect));
	answer = (struct snucl_answer){ .id = read_request().id, .error = EIO };
	kill(child, SIGTERM);
	waitpid(child, NULL, 0);
	assert_int_equal(control_ioctl(SNUCL_CTL_ANSWER, &answer), -ENOENT);

	start_call(&caller);
	remove_device();
	assert_int_equal(end_call(&caller), -ENODEV);
	close(fd);
}

TEST(bad_channels_are_refused)
{
	int fds[2], loose = socket(AF_INET, SOCK_STREAM, 0),
		    datagram = socket(AF_INET, SOCK_DGRAM, 0);
	uint32_t tcp = SNUCL_TRANSPORT_TCP, rdma = SNUCL_TRANSPORT_RDMA, minor = rig_minor();

	rig_sockets(WIRE_TCP, fds);
	struct {
		struct snucl_channel_setup setup;
		int error;
	} cases[] = {
		{ { 0, 0, minor, 0, fds[0], .bulk_socket = fds[1] }, -EINVAL },
		{ { tcp, 1U << 9, minor, 0, fds[0], .bulk_socket = fds[1] }, -EINVAL },
		{ { tcp, 0, minor + 1, 0, fds[0], .bulk_socket = fds[1] }, -ENODEV },
		{ { tcp, 0, minor, 0, fds[0], .bulk_socket = fds[0] }, -EINVAL },
		{ { tcp, 0, minor, 0, fds[0], .bulk_socket = -1 }, -EBADF },
		{ { tcp, 0, minor, 0, fds[0], .bulk_socket = rig_control() }, -ENOTSOCK },
		{ { tcp, 0, minor, 0, fds[0], .bulk_socket = loose }, -ENOTCONN },
		{ { tcp, 0, minor, 0, datagram, .bulk_socket = fds[1] }, -EPROTOTYPE },
		{ { rdma, 0, minor, .timeout_ms = 0 }, -EINVAL },
		{ { rdma, 0, minor, .timeout_ms = 1000 }, -EAFNOSUPPORT },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_int_equal(control_ioctl(SNUCL_CTL_CREATE_CHANNEL, &cases[i].setup),
				 cases[i].error);
	assert_int_equal(class_value("channels") | device_value("jobs"), 0);
	close(fds[0]);
	close(fds[1]);
	close(loose);
	close(datagram);
}

TEST(bad_exchanges_are_refused)
{
	struct snucl_exchange cases[] = {
		{ .send = 8, .send_size = 1 },
		{ .transfers = 8, .transfer_count = -1 },
		{ .receive = -4096, .receive_size = 1 },
		{ .transfers = (uintptr_t) &
			       (struct snucl_transfer){ SNUCL_EXPOSE, .address = -4096, .size = 1 },
		  .transfer_count = 1 },
		{ .transfers = (uintptr_t) & (struct snucl_transfer){ .op = SNUCL_EXPOSE },
		  .transfer_count = 1,
		  .completions = 8,
		  .completion_count = 1 },
	};

	for (size_t i = 0; i < 2 * ARRAY_SIZE(cases); i++) {
		struct pair pair = rig_pair(kind_named(i % 2 ? "module-rdma" : "module-tcp"));
		struct snucl_exchange exchange = cases[i / 2];
		int fd = pair.ends[0]->fds[0];

		assert_int_equal(rig_ioctl(fd, SNUCL_IOC_EXCHANGE, BAD_POINTER), -EFAULT);
		assert_int_equal(
			fabric_exchange(pair.ends[0], &(struct snucl_exchange){ .reserved = 1 }),
			-EINVAL);
		assert_true(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, fd, 0) == MAP_FAILED);
		assert_true(mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 4096) == MAP_FAILED);
		assert_int_equal(fabric_exchange(pair.ends[0], &exchange), -EFAULT);
		rig_close(&pair);
	}
}

TEST(a_read_only_region_is_never_written)
{
	for (int i = 0; i < 2; i++) {
		struct pair pair = rig_pair(kind_named(i ? "module-rdma" : "module-tcp"));
		char *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		expose(pair.ends[1], 1, page, 1);
		put(pair.ends[0], 1, 0, "x", 1);
		assert_int_equal(await_failure(pair.ends[1]), -EFAULT);
		assert_int_equal(page[0], 0);
		fabric_close(pair.ends[0]);
		munmap(page, 4096);
	}
}

TEST(a_channel_serves_one_address_space)
{
	struct pair pair = rig_pair(kind_named("module-local"));

	assert_int_equal(fabric_exchange(pair.ends[0], &(struct snucl_exchange){ 0 }), 0);
	if (!fork())
		_exit(fabric_exchange(pair.ends[0], &(struct snucl_exchange){ 0 }) != -EPERM);
	assert_child_succeeds();
	assert_int_equal(fabric_exchange(pair.ends[0], &(struct snucl_exchange){ 0 }), 0);
	rig_close(&pair);
}

TEST(traffic_is_counted)
{
	static char memory[3000];

	for (int i = 1; i <= 2; i++) {
		struct pair pair = rig_pair(kind_named(i == 1 ? "module-rdma" : "module-tcp"));
		struct snucl_exchange exchange = { .send = (uintptr_t)memory,
						   .send_size = 5,
						   .commands = 3 };
		struct fabric *fabric;

		assert_int_equal(fabric_create(&fabric), 0);
		assert_int_equal(fabric_exchange(pair.ends[0], &exchange), 0);
		for (int end = 0; end < 2; end++) {
			assert_int_equal(fabric_attach(fabric, pair.ends[end], end), 0);
			expose(pair.ends[end], 1, memory + 1000 * end, 100 << end);
		}
		assert_true(class_value("regions") == 2 && class_value("channels") == 2);
		for (int end = 0; end < 2; end++)
			put(pair.ends[!end], 1, 0, memory + 2000, 100 << end);
		await_completions(fabric, pair.ends, 4);

		assert_int_equal(device_value("jobs"), 1);
		assert_int_equal(device_value("commands"), 3 * i);
		assert_int_equal(device_value("bytes_to_device"), 205 * i);
		assert_int_equal(device_value("bytes_from_device"), 100 * i);
		assert_int_equal(device_value("rdma_bytes"), 305);
		assert_int_equal(device_value("tcp_bytes"), 305 * (i - 1));
		rig_close(&pair);
		fabric_destroy(fabric);
	}
}

static void unprotect(int number, siginfo_t *info, void *context)
{
	mprotect((void *)((uintptr_t)info->si_addr & ~4095UL), 4096, PROT_READ | PROT_WRITE);
}

TEST(only_protected_memory_is_copied_on_its_way)
{
	const size_t size = 200 * 4096UL;
	struct pair pair = rig_pair(kind_named("module-rdma"));
	char *source = fabric_map_private(size), *region = fabric_map_private(size);
	struct fabric *fabric;

	sigaction(SIGSEGV, &(struct sigaction){ .sa_sigaction = unprotect, .sa_flags = SA_SIGINFO },
		  NULL);
	assert_int_equal(fabric_create(&fabric), 0);
	for (int end = 0; end < 2; end++) {
		assert_int_equal(fabric_attach(fabric, pair.ends[end], end), 0);
		fabric_allow_faults(pair.ends[end]);
	}
	for (int protects = 0; protects < 2; protects++) {
		memset(source, 1 + protects, size);
		if (protects)
			assert_false(mprotect(source + size - 4096, 4096, PROT_NONE) ||
				     mprotect(region + size - 4096, 4096, PROT_READ));
		expose(pair.ends[1], 1, region + 1, size - 1);
		put(pair.ends[0], 1, 0, source + 1, 1);
		await_completions(fabric, pair.ends, 1);
		/* A copy reaches the region only once it is whole. */
		assert_int_equal(region[1], 1);
		put(pair.ends[0], 1, 1, source + 2, size - 2);
		await_completions(fabric, pair.ends, 2);
		assert_memory_equal(region + 1, source + 1, size - 1);
	}
	rig_close(&pair);
	fabric_destroy(fabric);
	fabric_unmap_region(source, size);
	fabric_unmap_region(region, size);
}

TEST(a_token_works_once)
{
	struct snucl_channel_setup setup = {
		.transport = SNUCL_TRANSPORT_RDMA,
		.flags = SNUCL_CHANNEL_PASSIVE,
		.timeout_ms = PATIENCE_MS,
		.address = rig_address(NULL),
	};
	struct fabric_channel *passive, *active;

	assert_int_equal(control_ioctl(SNUCL_CTL_PROBE_RDMA, &setup.address), 0);
	rig_listen();
	passive = rig_module_end(&setup);
	setup.flags = 0;
	setup.token[SNUCL_TOKEN_SIZE - 1] = 1;
	assert_int_equal(control_ioctl(SNUCL_CTL_CREATE_CHANNEL, &setup), -ECONNREFUSED);
	setup.token[SNUCL_TOKEN_SIZE - 1] = 0;
	active = rig_module_end(&setup);
	assert_int_equal(control_ioctl(SNUCL_CTL_CREATE_CHANNEL, &setup), -ECONNREFUSED);
	fabric_close(active);
	assert_int_equal(await_failure(passive), -EPIPE);

	setup.flags = SNUCL_CHANNEL_PASSIVE;
	setup.timeout_ms = 1;
	assert_int_equal(await_failure(rig_module_end(&setup)), -ETIMEDOUT);
}

/* A refusal flushes the receive queue, and about once in a thousand the flush is seen first. */
TEST(a_refusal_is_never_taken_for_a_break)
{
	struct snucl_channel_setup setup = {
		.transport = SNUCL_TRANSPORT_RDMA,
		.timeout_ms = PATIENCE_MS,
		.address = rig_address(NULL),
		.minor = rig_minor(),
	};

	/* When a refusal overtakes siw_connect(), that wakes an endpoint which is freed. */
	if (!access("/sys/class/infiniband/siw0", F_OK))
		skip();
	rig_listen();
	for (int i = 0; i < 2000; i++)
		assert_int_equal(control_ioctl(SNUCL_CTL_CREATE_CHANNEL, &setup), -ECONNREFUSED);
}

TEST(only_a_writer_connects)
{
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/dev/snucl/%d", rig_minor());
	fd = open(path, O_RDONLY);
	assert_int_equal(rig_ioctl(fd, SNUCL_IOC_DESCRIBE, &(struct snucl_device_info){ 0 }), 0);
	assert_int_equal(rig_ioctl(fd, SNUCL_IOC_CONNECT, &(struct snucl_connect){ .worker = 1 }),
			 -EBADF);
	close(fd);
}

static struct fabric_channel *named_end(uint64_t link, uint64_t id)
{
	return rig_module_end(&(struct snucl_channel_setup){ .transport = SNUCL_TRANSPORT_RDMA,
							     .flags = SNUCL_CHANNEL_PASSIVE,
							     .timeout_ms = PATIENCE_MS,
							     .name = { link, id } });
}

TEST(an_end_is_told_to_snucld_and_by_it)
{
	struct fabric_channel *ends[] = { named_end(1, 1), named_end(1, 2), named_end(2, 1) };
	struct pollfd control = { .fd = rig_control(), .events = POLLPRI };
	struct snucl_event event;

	assert_int_equal(control_ioctl(SNUCL_CTL_HANG_UP, &(uint64_t[]){ 0, 1 }), -EINVAL);
	assert_int_equal(control_ioctl(SNUCL_CTL_HANG_UP, &(uint64_t[]){ 1, 1 }), 1);
	assert_int_equal(await_failure(ends[0]), -EPIPE);
	assert_int_equal(control_ioctl(SNUCL_CTL_HANG_UP, &(uint64_t[]){ 1, 0 }), 1);
	assert_int_equal(await_failure(ends[1]), -ECONNABORTED);
	assert_int_equal(poll(&control, 1, 0), 0);

	fabric_close(ends[2]);
	assert_int_equal(poll(&control, 1, 0), 1);
	assert_int_equal(control_ioctl(SNUCL_CTL_TAKE_EVENT, &event), 0);
	assert_true(event.type == SNUCL_EVENT_HANG_UP && event.name.link == 2 &&
		    event.name.id == 1);
	assert_int_equal(control_ioctl(SNUCL_CTL_TAKE_EVENT, &event), -EAGAIN);
}

#define THEN_RESET(name) cmocka_unit_test_teardown(name, rig_reset)

int main(void)
{
	const struct CMUnitTest tests[] = {
		THEN_RESET(the_control_file_is_open_once),
		THEN_RESET(devices_are_listed_and_described),
		THEN_RESET(bad_devices_are_refused),
		THEN_RESET(a_removed_device_stays_safe),
		THEN_RESET(a_channel_gives_pages_for_regions),
		THEN_RESET(an_answer_reaches_its_caller),
		THEN_RESET(only_a_channel_to_a_worker_leads_back_to_it),
		THEN_RESET(an_unanswered_caller_is_not_stuck),
		THEN_RESET(bad_channels_are_refused),
		THEN_RESET(bad_exchanges_are_refused),
		THEN_RESET(a_read_only_region_is_never_written),
		THEN_RESET(a_channel_serves_one_address_space),
		THEN_RESET(traffic_is_counted),
		THEN_RESET(only_protected_memory_is_copied_on_its_way),
		THEN_RESET(a_token_works_once),
		THEN_RESET(a_refusal_is_never_taken_for_a_break),
		THEN_RESET(only_a_writer_connects),
		THEN_RESET(an_end_is_told_to_snucld_and_by_it),
	};

	unsetenv("SNUCL_SOCKET");
	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
