// SPDX-License-Identifier: MIT
/* A private cluster on other machines: the launcher's side of helper.h. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/bytes.h"
#include "cli/cluster.h"
#include "cli/helper.h"
#include "cli/launch.h"
#include "cli/private.h"
#include "daemon/jobs/spawn.h"
#include "daemon/patience.h"

/* For a login, and then the 120 s that drivers have to list their devices. */
#define START_TIMEOUT_S 180

enum field {
	MARK,
	NODE,
	PLACE,
	PORT,
	HOST,
	CALLER,
	ADDRESS,
	FIELD_COUNT
};

/* Leads to one helper, or under Slurm to all. */
struct stream {
	int socket;
	char line[1024];
	size_t used;
};

struct remote {
	const struct cluster_shape *shape;
	struct daemon_setup setup;
	unsigned int introduced;
	/* This machine's address, as some other machine sees it. */
	char own_address[CONFIG_HOST_SIZE];
};

static struct stream streams[HOSTFILE_MAX_HOSTS];
static unsigned int stream_count;

/* A helper that does not take it is found out later, by its silence. */
static void tell_all(const char *text, size_t size)
{
	for (unsigned int i = 0; i < stream_count; i++)
		send(streams[i].socket, text, size, MSG_NOSIGNAL);
}

static int launch_all(struct remote *remote, struct reason *reason)
{
	const struct cluster_shape *shape = remote->shape;
	struct timeval limit = { .tv_sec = START_TIMEOUT_S };
	bool slurm = shape->place == CLUSTER_SLURM;

	for (unsigned int i = 0; i < (slurm ? 1 : shape->nodes); i++) {
		int socket = slurm ? launch_in_slurm(shape->nodes) :
				     launch_on_host(&shape->hosts->list[i]);

		if (socket < 0)
			return explain(reason, -socket, "cannot start a helper: %s",
				       strerror(-socket));
		setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
		streams[stream_count++].socket = socket;
	}
	return 0;
}

static void send_key(struct remote *remote)
{
	struct bytes line = { 0 };

	random_fill(&remote->setup.key, sizeof(remote->setup.key));
	bytes_printf(&line, HELPER_MARK " " SNUCL_VERSION " ");
	for (int i = 0; i < KEY_SIZE; i++)
		bytes_printf(&line, "%02x", remote->setup.key.bytes[i]);
	if (remote->shape->network)
		bytes_printf(&line, " %s", remote->shape->network);
	bytes_printf(&line, "\n");
	tell_all(line.data, line.size);
	bytes_free(&line);
}

static bool is_loopback(const char *host)
{
	union address address;

	return address_parse(&address, host, 0) && address_is_loopback(&address);
}

/* The address that ssh arrived at is right even if the host is one of its aliases. */
static const char *choose_address(struct remote *remote, unsigned int rank, char *const *fields)
{
	const struct host *host;
	union address numeric;

	if (remote->shape->network)
		return fields[ADDRESS];
	if (remote->shape->place == CLUSTER_SLURM)
		return node_name_valid(fields[HOST]) ? fields[HOST] : fields[NODE];
	host = &remote->shape->hosts->list[rank];
	if (host_is_this_machine(host))
		return "127.0.0.1";
	if (!address_parse(&numeric, fields[ADDRESS], 0))
		return host->address;
	if (address_parse(&numeric, fields[CALLER], 0) && !address_is_loopback(&numeric))
		text_copy(remote->own_address, sizeof(remote->own_address), fields[CALLER]);
	return fields[ADDRESS];
}

/* Lines without the mark come from shells' start-up files. */
static int take_line(struct remote *remote, unsigned int rank, char *line, struct reason *reason)
{
	const struct cluster_shape *shape = remote->shape;
	char *fields[FIELD_COUNT];
	struct config_node *node;

	for (int i = 0; i < FIELD_COUNT; i++)
		fields[i] = strsep(&line, " ");
	if (strcmp(fields[MARK], HELPER_MARK) != 0 || !fields[NODE])
		return 0;
	if (!fields[ADDRESS])
		return explain(reason, EIO, "the helper on %s has failed", fields[NODE]);
	if (shape->place == CLUSTER_SLURM &&
	    !text_to_number(fields[PLACE], 0, shape->nodes - 1, &rank))
		return explain(reason, EPROTO, "Slurm gave %s no place among the nodes",
			       fields[NODE]);
	node = &shape->config->nodes[rank];
	if (node->port || !node_name_valid(fields[NODE]) ||
	    !text_to_number(fields[PORT], 1, UINT16_MAX, &node->port))
		return explain(reason, EPROTO, "the helper on %s gave a malformed answer",
			       fields[NODE]);
	text_copy(node->name, sizeof(node->name), fields[NODE]);
	text_copy(node->host, sizeof(node->host), choose_address(remote, rank, fields));
	remote->introduced++;
	return 0;
}

static int explain_end(const struct cluster_shape *shape, unsigned int rank, struct reason *reason)
{
	if (shape->place == CLUSTER_SLURM)
		return explain(
			reason, EPIPE,
			"srun has ended; to use the installed cluster instead of the allocation, give --installed");
	return explain(
		reason, EPIPE,
		"no helper started on %s; it needs a login with no password, and snuclrun at the same path as here",
		shape->hosts->list[rank].address);
}

static int receive(struct remote *remote, unsigned int index, struct reason *reason)
{
	struct stream *stream = &streams[index];
	char chunk[4096];
	ssize_t size = recv(stream->socket, chunk, sizeof(chunk), MSG_DONTWAIT);
	int error = size > 0 ? 0 : explain_end(remote->shape, index, reason);

	for (ssize_t i = 0; !error && i < size; i++) {
		if (chunk[i] == '\n') {
			stream->line[stream->used] = '\0';
			stream->used = 0;
			error = take_line(remote, index, stream->line, reason);
		} else if (stream->used < sizeof(stream->line) - 1) {
			stream->line[stream->used++] = chunk[i];
		}
	}
	return error;
}

static int explain_silence(const struct cluster_shape *shape, struct reason *reason)
{
	unsigned int rank = 0;

	while (shape->config->nodes[rank].port)
		rank++;
	return explain(reason, ETIMEDOUT, "no helper answered from %s within %d s",
		       shape->hosts ? shape->hosts->list[rank].address :
				      "some nodes of the allocation",
		       START_TIMEOUT_S);
}

static int await_helpers(struct remote *remote, int cancel, struct reason *reason)
{
	unsigned int left_ms = START_TIMEOUT_S * 1000;
	struct pollfd waits[HOSTFILE_MAX_HOSTS + 1];
	int error = 0;

	for (unsigned int i = 0; i <= stream_count; i++)
		waits[i] =
			(struct pollfd){ i < stream_count ? streams[i].socket : cancel, POLLIN, 0 };
	while (!error && remote->introduced < remote->shape->nodes) {
		if (!left_ms)
			return explain_silence(remote->shape, reason);
		if (patient_poll(waits, stream_count + 1, &left_ms) <= 0)
			continue;
		if (waits[stream_count].revents)
			return explain(reason, ECANCELED, "%s", "");
		for (unsigned int i = 0; !error && i < stream_count; i++)
			if (waits[i].revents)
				error = receive(remote, i, reason);
	}
	return error;
}

static void send_settings(struct remote *remote)
{
	struct config *config = remote->shape->config;
	char *text;
	size_t size;
	FILE *file = must(open_memstream(&text, &size));

	config->node_count = remote->shape->nodes;
	for (unsigned int i = 0; remote->own_address[0] && i < config->node_count; i++)
		if (is_loopback(config->nodes[i].host))
			text_copy(config->nodes[i].host, CONFIG_HOST_SIZE, remote->own_address);
	config->rdma_port = config->port;
	config_print_cluster(config, file);
	fputs(HELPER_END "\n", file);
	fclose(file);
	tell_all(text, size);
	free(text);
}

static bool is_taken(const struct config *config, const char *name)
{
	for (unsigned int i = 0; i < config->node_count; i++)
		if (!strcmp(config->nodes[i].name, name))
			return true;
	return false;
}

/* Nobody dials the application's node, so it needs no listener and the helpers need not know it. */
static void add_own_node(struct config *config)
{
	struct config_node own = { .name = CLUSTER_OWN_NODE, .host = "127.0.0.1" };

	for (unsigned int suffix = 1; is_taken(config, own.name); suffix++)
		snprintf(own.name, sizeof(own.name), CLUSTER_OWN_NODE "-%u", suffix);
	config->rank = config->node_count++;
	config->nodes[config->rank] = own;
}

bool cluster_start_remote(const struct cluster_shape *shape, int cancel)
{
	struct remote remote = { .shape = shape };
	struct reason reason;
	bool failed = spawn_init(&reason) || launch_all(&remote, &reason);

	if (!failed) {
		send_key(&remote);
		failed = await_helpers(&remote, cancel, &reason);
	}
	if (failed) {
		if (reason.text[0])
			log_error("%s", reason.text);
		return false;
	}
	send_settings(&remote);
	add_own_node(shape->config);
	return private_start_last_node(shape->config, &remote.setup, cancel);
}

void cluster_stop_remote(void)
{
	for (unsigned int i = 0; i < stream_count; i++)
		shutdown(streams[i].socket, SHUT_WR);
}
