// SPDX-License-Identifier: MIT
/*
 * fabric-peer listen|dial HOST rdma|tcp|socket talk|flood
 *
 * One end of a channel between two guests. "talk" runs seeded traffic. "flood"
 * exposes and puts until the channel fails, and prints the cause.
 */
#include <errno.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "traffic.h"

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

static void accept_both(const struct snucl_address *address, int fds[2])
{
	int listener = socket(AF_INET, SOCK_STREAM, 0), on = 1;

	setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
	assert_return_code(
		bind(listener, (const struct sockaddr *)address, sizeof(struct sockaddr_in)),
		errno);
	assert_return_code(listen(listener, 2), errno);
	for (int i = 0; i < 2; i++)
		fds[i] = accept(listener, NULL, NULL);
	close(listener);
}

/* With RDMA the sockets only tell the dialler that the listener is ready. */
static struct fabric_channel *join(bool listens, const char *host, const char *transport)
{
	struct snucl_channel_setup setup = {
		.transport = SNUCL_TRANSPORT_RDMA,
		.flags = listens ? SNUCL_CHANNEL_PASSIVE | SNUCL_CHANNEL_SERVING : 0,
		.timeout_ms = 10000,
		.address = rig_address(host),
	};
	struct fabric_channel *channel = NULL;
	bool rdma = !strcmp(transport, "rdma");
	int fds[2], lease;

	if (listens)
		accept_both(&setup.address, fds);
	for (int i = 0; i < 2 && !listens; i++)
		fds[i] = dial(&setup.address);
	if (!rdma)
		return rig_socket_end(!strcmp(transport, "tcp"), WIRE_TCP, 0, fds[0], fds[1],
				      &lease);
	if (listens)
		rig_listen();
	else
		assert_int_equal(read(fds[0], &lease, 1), 0);
	channel = rig_module_end(&setup);
	close(fds[0]);
	return channel;
}

static void flood(struct fabric_channel *channel)
{
	size_t size = 64 * MiB;
	char *memory = fabric_map_region(channel, 2 * size);

	expose(channel, 1, memory, size);
	for (int i = 0; i < 100; i++)
		put(channel, 1 + i, 0, memory + size, size);
	puts(strerror(-await_failure(channel)));
}

int main(int argc, char **argv)
{
	struct fabric_channel *channel;
	struct traffic *traffic;
	struct fabric *fabric;
	bool listens;

	if (argc != 5) {
		fputs("usage: fabric-peer listen|dial HOST rdma|tcp|socket talk|flood\n", stderr);
		return 2;
	}
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	listens = !strcmp(argv[1], "listen");
	channel = join(listens, argv[2], argv[3]);
	if (!strcmp(argv[4], "flood")) {
		flood(channel);
		return 0;
	}
	assert_int_equal(fabric_create(&fabric), 0);
	assert_int_equal(fabric_attach(fabric, channel, 0), 0);
	traffic = traffic_create(channel, listens, 7, 3 * MiB);
	assert_int_equal(traffic_run(fabric, &traffic, 1), 0);
	traffic_destroy(traffic);
	fabric_close(channel);
	fabric_destroy(fabric);
	return 0;
}
