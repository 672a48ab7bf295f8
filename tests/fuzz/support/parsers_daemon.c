// SPDX-License-Identifier: MIT
/* What administrators write, and what other daemons send. */
#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"
#include "cli/hostfile.h"
#include "daemon/peers/wire.h"
#include "parsers.h"

static void require_plain(const char *text)
{
	uint32_t character;

	for (size_t length; *text; text += length) {
		length = utf8_decode(text, &character);
		assert(length && character >= ' ' && (character <= '~' || character >= 0xa0));
	}
}

static bool run_config(const uint8_t *data, size_t size)
{
	FILE *file = fmemopen((void *)data, size, "r");
	struct config *config = config_create();
	char error[CONFIG_ERROR_SIZE];
	bool valid = config_parse(config, file, "file", "a", error);

	require_plain(error);
	assert(valid ? config->rank < config->node_count : !strncmp(error, "file:", 5));
	for (unsigned int i = 0; valid && i < config->node_count; i++)
		assert(node_name_valid(config->nodes[i].name) && config->nodes[i].port);
	fclose(file);
	free(config);
	return valid;
}

static bool seed_config(struct bytes *input, unsigned int index)
{
	/* Nearly any change spoils the full file, so there is one that few changes spoil. */
	if (index == 1) {
		bytes_printf(input, "# a cluster of two\n[cluster]\nnodes = a b-second-node\n");
		return true;
	}
	bytes_printf(
		input,
		"[cluster]\r\nkey = \"k\" # c\nport: 7\nrdma_port = 8\nencrypt = never\n"
		"transport = tcp\ntimeout = 3\nnodes = a b=10.0.0.2:9,\n\tc=[::1]:10 d[08-10,2]=h[1-2].[3,4]\n"
		"[node]\nname = a\nlisten = ::\ncpus = 0-3,8 4\ngpus = 0 2-3\nsocket = s\n"
		"cache = /c\naccount = u\ndrain_file = d\nworkers_per_user = 2\nmemory_per_user = 1G\n");
	return !index;
}

static bool run_hostfile(const uint8_t *data, size_t size)
{
	FILE *file = fmemopen((void *)data, size, "r");
	static struct hosts hosts;
	char error[CONFIG_ERROR_SIZE];
	bool valid = hostfile_parse(&hosts, file, "file", error);

	require_plain(error);
	assert(valid ? hosts.count : !strncmp(error, "file:", 5));
	for (unsigned int i = 0; valid && i < hosts.count; i++) {
		const struct host *host = &hosts.list[i];

		assert(node_name_valid(host->node) && host->address[0] != '-' &&
		       host->user[0] != '-');
		assert(!strpbrk(host->address, " '\"$;`") && !strpbrk(host->user, " '\"$;`"));
	}
	fclose(file);
	return valid;
}

static bool seed_hostfile(struct bytes *input, unsigned int index)
{
	bytes_printf(input, "# c\r\na slots=1 max_slots = 2\nu@B.c:4\n\tfe80::1%%1\na\n");
	return !index;
}

static bool run_wire(const uint8_t *data, size_t size)
{
	struct wire_message message;
	struct wire_header header;

	if (size < WIRE_HEADER_SIZE || wire_decode_header(&header, data))
		return false;
	/* A daemon reads as much as the header says. */
	header.size = size - WIRE_HEADER_SIZE;
	if (!wire_decode(&message, &header, data + WIRE_HEADER_SIZE))
		return false;
	assert(wire_encode(&message, NULL) <= size);
	require_plain(message.reason.text);
	if (message.type == WIRE_DEVICE)
		require_plain(message.device.desc.name);
	if (message.type == WIRE_USAGE)
		require_plain(message.usage.command);
	if (message.type == WIRE_CONDITION)
		assert(message.condition.reading_count <= CONDITION_MAX_READINGS);
	return true;
}

static bool seed_wire(struct bytes *input, unsigned int index)
{
	struct wire_message message = {
		.type = WIRE_ERROR + index,
		.route = { .worker = 1, .from_worker = 2 },
		.error = 1,
		.reason = { "text" },
	};

	if (message.type == WIRE_HELLO)
		message.hello = (struct wire_hello){ "a", "b", 0, 10 };
	else if (message.type == WIRE_WELCOME)
		message.welcome.timeout = 10;
	else if (message.type == WIRE_DEVICE)
		message.device =
			(struct wire_device){ { .name = "n", .type = 1, .info_size = 2 }, "ab" };
	else if (message.type == WIRE_CONDITION)
		message.condition.reading_count = 1;
	else if (message.type == WIRE_ORDER)
		message.order.verb = ORDER_DRAIN;
	else if (message.type == WIRE_USAGE)
		message.usage = (struct usage){ .kind = USAGE_WORKER, .command = "c" };
	else if (message.type == WIRE_PEER)
		message.peer = (struct peer){ USAGE_PEER, 2, "b" };
	else if (message.type == WIRE_HANG_UP)
		message.channel = 1;
	wire_encode(&message, bytes_grow(input, wire_encode(&message, NULL)));
	return message.type <= WIRE_INQUIRE;
}

static const struct target config_target = { "config", run_config, seed_config };
static const struct target hostfile_target = { "hostfile", run_hostfile, seed_hostfile };
static const struct target wire_target = { "wire", run_wire, seed_wire };

const struct target *const targets[] = { &config_target, &hostfile_target, &wire_target, NULL };
