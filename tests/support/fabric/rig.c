// SPDX-License-Identifier: MIT
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/tls.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <unistd.h>

#include "rig.h"

static const struct kind kinds[] = {
	{ "socket-unix", WIRE_UNIX, { false, false } },
	{ "socket-tcp", WIRE_TCP, { false, false } },
	{ "module-local", WIRE_UNIX, { true, true } },
	{ "module-tcp", WIRE_TCP, { true, true } },
	{ "module-rdma", WIRE_RDMA, { true, true } },
	{ "mixed-tcp", WIRE_TCP, { true, false } },
	{ "mixed-tls", WIRE_TLS, { true, false } },
};

#define DEVICE_NAME "Rig 3000"

static int control = -1, minor = -1;
static bool listening;

const struct kind *kind_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (!strcmp(kinds[i].name, name))
			return &kinds[i];
	}
	fprintf(stderr, "no kind of channel is called %s\n", name);
	exit(2);
}

int rig_ioctl(int fd, unsigned long request, void *argument)
{
	int result = ioctl(fd, request, argument);

	return result < 0 ? -errno : result;
}

int rig_control(void)
{
	if (control < 0)
		control = open("/dev/snucl/control", O_RDWR | O_CLOEXEC);
	assert_return_code(control, errno);
	return control;
}

int rig_add_device(const char *node, uint32_t rank, uint32_t index)
{
	struct snucl_device_info info = {
		.desc = { .name = DEVICE_NAME,
			  .vendor = "Tests",
			  .memory = 5ULL << 32,
			  .rank = rank,
			  .index = index,
			  .type = SNUCL_DEVICE_GPU,
			  .ordinal = 2,
			  .transport = SNUCL_TRANSPORT_RDMA,
			  .compute_units = 7,
			  .info_size = 6 },
		.info = (uintptr_t) "hello",
	};

	snprintf(info.desc.node, sizeof(info.desc.node), "%s", node);
	return rig_ioctl(rig_control(), SNUCL_CTL_ADD_DEVICE, &info);
}

struct fabric_device rig_device(int its_minor, uint32_t index)
{
	return (struct fabric_device){
		.desc = { .node = "rig", .name = DEVICE_NAME, .index = index }, .minor = its_minor
	};
}

int rig_minor(void)
{
	if (minor < 0)
		minor = rig_add_device("rig", 1, RIG_INDEX);
	assert_return_code(minor, -minor);
	return minor;
}

int rig_reset(void **state)
{
	(void)state;
	if (control >= 0)
		close(control);
	control = minor = -1;
	listening = false;
	return 0;
}

struct snucl_address rig_address(const char *host)
{
	struct sockaddr_in in = { .sin_family = AF_INET, .sin_port = htons(RDMA_PORT) };
	struct snucl_address address = { 0 };

	assert_int_equal(inet_pton(AF_INET, host ? host : "10.77.0.1", &in.sin_addr), 1);
	memcpy(&address, &in, sizeof(in));
	return address;
}

void rig_listen(void)
{
	struct snucl_address any = rig_address("0.0.0.0");

	if (!listening)
		assert_int_equal(rig_ioctl(rig_control(), SNUCL_CTL_LISTEN_RDMA, &any), 0);
	listening = true;
}

void rig_start_tls(int fd)
{
	struct tls12_crypto_info_chacha20_poly1305 key = {
		.info = { TLS_1_3_VERSION, TLS_CIPHER_CHACHA20_POLY1305 },
	};

	assert_return_code(setsockopt(fd, SOL_TCP, TCP_ULP, "tls", 4), errno);
	assert_return_code(setsockopt(fd, SOL_TLS, TLS_TX, &key, sizeof(key)), errno);
	assert_return_code(setsockopt(fd, SOL_TLS, TLS_RX, &key, sizeof(key)), errno);
}

void rig_sockets(enum wire wire, int fds[2])
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);
	int listener;

	if (wire == WIRE_UNIX) {
		assert_return_code(socketpair(AF_UNIX, SOCK_STREAM, 0, fds), errno);
		return;
	}
	listener = socket(AF_INET, SOCK_STREAM, 0);
	assert_return_code(bind(listener, &address, size), errno);
	assert_return_code(listen(listener, 1), errno);
	assert_return_code(getsockname(listener, &address, &size), errno);
	fds[0] = socket(AF_INET, SOCK_STREAM, 0);
	assert_return_code(connect(fds[0], &address, size), errno);
	fds[1] = accept(listener, NULL, NULL);
	assert_return_code(fds[1], errno);
	close(listener);
	for (int i = 0; i < 2 && wire == WIRE_TLS; i++)
		rig_start_tls(fds[i]);
}

static int dial(const struct snucl_address *address)
{
	for (int ms = 0; ms < PATIENCE_MS; ms += 50) {
		int fd = socket(AF_INET, SOCK_STREAM, 0);

		if (!connect(fd, (const struct sockaddr *)address, sizeof(struct sockaddr_in)))
			return fd;
		close(fd);
		usleep(50000);
	}
	abort();
}

void rig_meet(bool listens, const struct snucl_address *address, int *fds, unsigned int count)
{
	int listener, on = 1;

	if (!listens) {
		/* Waiting for each to be accepted keeps their order, even if packets lose theirs. */
		for (unsigned int i = 0; i < count; i++) {
			fds[i] = dial(address);
			assert_int_equal(read(fds[i], &(char){ 0 }, 1), 1);
		}
		return;
	}
	listener = socket(AF_INET, SOCK_STREAM, 0);
	setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
	assert_return_code(
		bind(listener, (const struct sockaddr *)address, sizeof(struct sockaddr_in)),
		errno);
	assert_return_code(listen(listener, (int)count), errno);
	for (unsigned int i = 0; i < count; i++) {
		fds[i] = accept(listener, NULL, NULL);
		assert_int_equal(write(fds[i], "", 1), 1);
	}
	close(listener);
}

struct fabric_channel *rig_module_end(struct snucl_channel_setup *setup)
{
	int fd;

	setup->minor = rig_minor();
	fd = rig_ioctl(rig_control(), SNUCL_CTL_CREATE_CHANNEL, setup);
	assert_return_code(fd, -fd);
	return module_channel_create(fd);
}

struct fabric_channel *rig_socket_end(bool module, enum wire wire, uint32_t flags, int command,
				      int bulk, int *lease)
{
	struct snucl_channel_setup setup = {
		.transport = wire == WIRE_UNIX ? SNUCL_TRANSPORT_LOCAL : SNUCL_TRANSPORT_TCP,
		.flags = flags,
		.command_socket = command,
		.bulk_socket = bulk,
	};
	struct fabric_channel *channel;
	int leases[2];

	if (module) {
		channel = rig_module_end(&setup);
		close(command);
		close(bulk);
		*lease = -1;
		return channel;
	}
	rig_sockets(WIRE_UNIX, leases);
	*lease = leases[0];
	return socket_channel_create((int[]){ command, bulk, leases[1] });
}

struct pair rig_pair(const struct kind *kind)
{
	const uint32_t flags[2] = { 0, SNUCL_CHANNEL_SERVING | SNUCL_CHANNEL_UNCOUNTED };
	struct pair pair = { .leases = { -1, -1 } };
	int command[2], bulk[2];

	if (kind->wire == WIRE_RDMA) {
		struct snucl_channel_setup setup = {
			.transport = SNUCL_TRANSPORT_RDMA,
			.flags = flags[1] | SNUCL_CHANNEL_PASSIVE,
			.timeout_ms = PATIENCE_MS,
			.address = rig_address(NULL),
		};

		assert_int_equal(getrandom(setup.token, SNUCL_TOKEN_SIZE, 0), SNUCL_TOKEN_SIZE);
		rig_listen();
		pair.ends[1] = rig_module_end(&setup);
		setup.flags = flags[0];
		pair.ends[0] = rig_module_end(&setup);
		return pair;
	}
	rig_sockets(kind->wire, command);
	rig_sockets(kind->wire, bulk);
	for (int i = 0; i < 2; i++)
		pair.ends[i] = rig_socket_end(kind->module[i], kind->wire, flags[i], command[i],
					      bulk[i], &pair.leases[i]);
	return pair;
}

void rig_close(struct pair *pair)
{
	for (int i = 0; i < 2; i++) {
		if (pair->ends[i])
			fabric_close(pair->ends[i]);
		if (pair->leases[i] >= 0)
			close(pair->leases[i]);
	}
}

long class_value(const char *name)
{
	char path[128], text[32] = "";
	int fd;

	snprintf(path, sizeof(path), "/sys/class/snucl/%s", name);
	fd = open(path, O_RDONLY);
	assert_return_code(fd, errno);
	assert_true(read(fd, text, sizeof(text) - 1) > 0);
	close(fd);
	return strtol(text, NULL, 10);
}

long device_value(const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "snucl%d/%s", rig_minor(), name);
	return class_value(path);
}

void await_class_value(const char *name, long value)
{
	for (int ms = 0; ms < PATIENCE_MS && class_value(name) != value; ms += 10)
		usleep(10000);
	assert_int_equal(class_value(name), value);
}

void submit(struct fabric_channel *channel, struct snucl_transfer transfer)
{
	struct snucl_exchange exchange = { .transfers = (uintptr_t)&transfer, .transfer_count = 1 };

	assert_int_equal(fabric_exchange(channel, &exchange), 0);
	assert_int_equal(exchange.transfer_count, 1);
}

void expose(struct fabric_channel *channel, uint64_t id, void *address, size_t size)
{
	submit(channel,
	       (struct snucl_transfer){ SNUCL_EXPOSE, 0, id, (uintptr_t)address, size, 0, 0 });
}

void put(struct fabric_channel *channel, uint64_t region, uint64_t offset, const void *address,
	 size_t size)
{
	submit(channel, (struct snucl_transfer){ SNUCL_PUT, 0, region, (uintptr_t)address, size,
						 region, offset });
}

void await_completions(struct fabric *fabric, struct fabric_channel **by_key, int count)
{
	while (count) {
		uint32_t keys[64];
		int ready = fabric_wait(fabric, PATIENCE_MS, keys, ARRAY_SIZE(keys));

		assert_true(ready > 0);
		for (int i = 0; i < ready && count; i++) {
			struct snucl_completion completion = { 0 };
			struct snucl_exchange exchange = {
				.completions = (uintptr_t)&completion,
				.completion_count = 1,
			};

			assert_int_equal(fabric_exchange(by_key[keys[i]], &exchange), 0);
			assert_int_equal(completion.error, 0);
			count -= exchange.completion_count;
		}
	}
}

int await_failure(struct fabric_channel *channel)
{
	struct fabric *fabric;
	int err = 0;

	assert_int_equal(fabric_create(&fabric), 0);
	assert_int_equal(fabric_attach(fabric, channel, 0), 0);
	while (!err) {
		struct snucl_completion completions[8];
		char bytes[256];
		struct snucl_exchange exchange = {
			.completions = (uintptr_t)completions,
			.completion_count = ARRAY_SIZE(completions),
			.receive = (uintptr_t)bytes,
			.receive_size = sizeof(bytes),
		};
		uint32_t key;

		/* SIGCONT ends a wait too. */
		errno = 0;
		assert_true(fabric_wait(fabric, PATIENCE_MS, &key, 1) == 1 || errno == EINTR);
		err = fabric_exchange(channel, &exchange);
	}
	fabric_close(channel);
	fabric_destroy(fabric);
	return err;
}
