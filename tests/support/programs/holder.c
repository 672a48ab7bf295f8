// SPDX-License-Identifier: MIT
/* holder NODE: starts a worker on that node's first device, and waits for the channel to fail. */
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "fabric/fabric.h"

static int await_failure(struct fabric *fabric, struct fabric_channel *channel)
{
	for (;;) {
		char bytes[4096];
		struct snucl_exchange exchange = {
			.receive = (uintptr_t)bytes,
			.receive_size = sizeof(bytes),
		};
		int error = fabric_exchange(channel, &exchange);
		uint32_t key;

		if (error < 0)
			return -error;
		fabric_wait(fabric, -1, &key, 1);
	}
}

int main(int argc, char **argv)
{
	char reason[SNUCL_REASON_SIZE] = "";
	struct fabric_device *devices;
	struct fabric_channel *channel;
	uint8_t job[SNUCL_JOB_SIZE];
	struct fabric *fabric;
	int count, i = 0;

	if (argc != 2)
		errx(2, "usage: holder NODE");
	setlinebuf(stdout);
	count = fabric_list_devices(&devices, reason);
	while (i < count && strcmp(devices[i].desc.node, argv[1]) != 0)
		i++;
	if (i >= count)
		errx(1, "no device on %s: %s", argv[1], reason);
	if (getentropy(job, sizeof(job)) || fabric_create(&fabric) ||
	    fabric_connect(&devices[i], job, 1, &channel, reason) ||
	    fabric_attach(fabric, channel, 0))
		errx(1, "cannot connect: %s", reason);
	puts("holding");
	printf("failed: %s\n", strerror(await_failure(fabric, channel)));

	fabric_close(channel);
	fabric_destroy(fabric);
	fabric_free_devices(devices, count);
	return 0;
}
