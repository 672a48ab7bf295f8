// SPDX-License-Identifier: MIT
/*
 * peer listen|dial HOST rdma|tcp|socket talk|flood
 *
 * One end of a channel between two guests. "talk" runs seeded traffic. "flood"
 * exposes and puts until the channel fails, and prints the cause.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../support/fabric/traffic.h"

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

	rig_meet(listens, &setup.address, fds, ARRAY_SIZE(fds));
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
	char *memory = fabric_map_private(2 * size);
	struct snucl_transfer transfers[101] = {
		{ .op = SNUCL_EXPOSE, .id = 1, .address = (uintptr_t)memory, .size = size }
	};
	struct snucl_exchange exchange = { .transfers = (uintptr_t)transfers,
					   .transfer_count = ARRAY_SIZE(transfers) };

	for (size_t i = 1; i < ARRAY_SIZE(transfers); i++)
		transfers[i] = (struct snucl_transfer){ .op = SNUCL_PUT,
							.id = i,
							.address = (uintptr_t)(memory + size),
							.size = size,
							.region = i };
	/* One call, since the test may fail the channel as soon as any byte moves. */
	assert_int_equal(fabric_exchange(channel, &exchange), 0);
	puts(strerror(-await_failure(channel)));
}

int main(int argc, char **argv)
{
	struct fabric_channel *channel;
	struct traffic *traffic;
	struct fabric *fabric;
	bool listens;

	if (argc != 5) {
		fputs("usage: peer listen|dial HOST rdma|tcp|socket talk|flood\n", stderr);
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
