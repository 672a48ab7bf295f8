// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/status.h"
#include "daemon/log.h"
#include "daemon/status.h"
#include "fabric/local.h"

#define TIMEOUT_S 10

enum column {
	NODE,
	STATE,
	ADDRESS,
	DEVICE,
	TRANSPORT,
	UNITS,
	MEMORY,
	JOBS,
	NAME,
	COLUMNS
};

/* A device, or a node that has none. */
struct row {
	char cells[COLUMNS][sizeof(((struct status_node *)0)->address)];
	/* Printed below the table. */
	struct reason note;
};

static const char *const titles[] = { "NODE",  "STATE",	 "ADDRESS", "DEVICE", "TRANSPORT",
				      "UNITS", "MEMORY", "JOBS",    "NAME" };
static const char *const states[] = { "idle", "connecting", "up", "down", "refused" };
static const char *const types[] = { "?", "cpu", "gpu", "accelerator" };
static const char *const transports[] = { "?", "local", "tcp", "rdma" };

#define WORD(words, value) ((value) < ARRAY_SIZE(words) ? (words)[value] : "?")
#define SET(row, column, ...) snprintf((row)->cells[column], sizeof((row)->cells[0]), __VA_ARGS__)

static struct row *rows;
static size_t row_count;

static struct row *add_row(void)
{
	rows = must(reallocarray(rows, ++row_count, sizeof(*rows)));
	return memset(&rows[row_count - 1], 0, sizeof(*rows));
}

static void add_node(const struct local_message *message, const struct status_node *node)
{
	struct row *row = add_row();

	for (int column = 0; column < COLUMNS; column++)
		SET(row, column, "-");
	SET(row, NODE, "%s", message->desc.node);
	SET(row, STATE, "%s", WORD(states, node->state));
	SET(row, ADDRESS, "%.*s", (int)sizeof(node->address) - 1, node->address);
	explain(&row->note, 0, "%s", message->reason);
}

static void set_jobs(struct row *row, const struct status_device *device)
{
	char path[64], count[16];
	FILE *file;

	if (device->minor < 0) {
		SET(row, JOBS, "%u", device->jobs);
		return;
	}
	snprintf(path, sizeof(path), "/sys/class/snucl/snucl%d/jobs", device->minor);
	file = fopen(path, "re");
	if (!file)
		return;
	if (fscanf(file, "%15[0-9]", count) == 1)
		SET(row, JOBS, "%s", count);
	fclose(file);
}

static void add_device(const struct snucl_device_desc *desc, const struct status_node *node,
		       const struct status_device *device)
{
	struct row *row = desc->index ? add_row() : &rows[row_count - 1];

	if (desc->index)
		memcpy(row->cells, row[-1].cells, sizeof(row->cells));
	SET(row, DEVICE, "%s%u", WORD(types, desc->type), desc->ordinal);
	SET(row, TRANSPORT, "%s%s", WORD(transports, desc->transport),
	    node->encrypted ? "+tls" : "");
	SET(row, UNITS, "%u", desc->compute_units);
	SET(row, MEMORY, "%.1fG", (double)desc->memory / (1024 * MiB));
	set_jobs(row, device);
	SET(row, NAME, "%s", desc->name);
}

static int fetch_rows(int socket)
{
	struct local_packet packet = { .message.op = LOCAL_STATUS };
	struct status_node node = { 0 };
	int error = local_send(socket, &packet);

	while (!error) {
		union {
			struct status_node node;
			struct status_device device;
		} payload = { 0 };

		packet = (struct local_packet){ .payload = &payload,
						.payload_size = sizeof(payload) };
		error = local_receive(socket, &packet);
		if (error || packet.message.op == LOCAL_END)
			break;
		if (packet.message.op == LOCAL_STATUS) {
			node = payload.node;
			add_node(&packet.message, &node);
		} else if (packet.message.op == LOCAL_DEVICE) {
			add_device(&packet.message.desc, &node, &payload.device);
		} else {
			log_fatal("%s", packet.message.reason);
		}
	}
	return error;
}

static void print_rows(void)
{
	int widths[COLUMNS] = { 0 };
	const char *gap = "\n";

	for (size_t i = 0; i < row_count; i++)
		for (int column = 0; column < NAME; column++)
			widths[column] =
				(int)max_u64(widths[column], strlen(rows[i].cells[column]));
	for (size_t i = 0; i < row_count; i++)
		for (int column = 0; column < COLUMNS; column++)
			printf("%-*s%s", widths[column], rows[i].cells[column],
			       column == NAME ? "\n" : "  ");
	for (size_t i = 0; i < row_count; i++) {
		if (!rows[i].note.text[0])
			continue;
		printf("%s%s: %s\n", gap, rows[i].cells[NODE], rows[i].note.text);
		gap = "";
	}
}

void status_print(const char *socket_path)
{
	struct timeval timeout = { .tv_sec = TIMEOUT_S };
	int socket = local_connect(socket_path), error;
	struct row *heading = add_row();

	if (socket == -EACCES)
		log_fatal("no permission for %s; join the group snucl", socket_path);
	if (socket < 0)
		log_fatal(
			"no snucld answers at %s: %s; start it, or wait while it looks for devices",
			socket_path, strerror(-socket));
	for (int column = 0; column < COLUMNS; column++)
		SET(heading, column, "%s", titles[column]);
	setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	error = fetch_rows(socket);
	if (error == -EPROTONOSUPPORT)
		log_fatal("snucld is of another release; restart it, or use its snuclctl");
	if (error)
		log_fatal("snucld at %s did not answer: %s; restart it", socket_path,
			  strerror(error == -EAGAIN ? ETIMEDOUT : -error));
	close(socket);
	print_rows();
}
