// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/ctl/view.h"
#include "daemon/files.h"
#include "fabric/local.h"

/* On top of the time that snucld gives other nodes. */
#define TIMEOUT_S 10

#define WORD(words, value) ((value) < ARRAY_SIZE(words) ? (words)[value] : "?")

const char *node_state_word(const struct view_node *node)
{
	static const char *const states[] = { "idle", "connecting", "up", "down", "refused" };

	return node->status.draining && node->status.state == NODE_UP ?
		       "draining" :
		       WORD(states, node->status.state);
}

const char *device_type_word(const struct view_device *device)
{
	static const char *const types[] = { "?", "cpu", "gpu", "accelerator" };

	return WORD(types, device->desc.type);
}

const char *device_transport_word(const struct view_device *device)
{
	static const char *const transports[] = { "?", "local", "tcp", "rdma" };

	return WORD(transports, device->desc.transport);
}

const char *view_socket(void)
{
	const char *path = getenv("SNUCL_SOCKET");

	return path && *path ? path : LOCAL_SOCKET;
}

static int explain_failure(struct reason *reason, int error)
{
	if (error == -EPROTONOSUPPORT)
		return explain(reason, -error,
			       "snucld is of another release; restart it, or use its snuclctl");
	return explain(reason, -error, "snucld at %s did not answer: %s; restart it", view_socket(),
		       strerror(error == -EAGAIN ? ETIMEDOUT : -error));
}

/* Returns the socket that the answer comes on. */
static int ask(struct local_packet *request, unsigned int timeout_s, struct reason *reason)
{
	struct timeval timeout = { .tv_sec = timeout_s };
	int socket = local_connect(view_socket());

	if (socket == -EACCES)
		return explain(reason, EACCES, "no permission for %s; join the group snucl",
			       view_socket());
	if (socket < 0)
		return explain(
			reason, -socket,
			"no snucld answers at %s: %s; start it, or wait while it looks for devices",
			view_socket(), strerror(-socket));
	setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	/* If this fails, so does the receive, with more to say. */
	local_send(socket, request);
	return socket;
}

static struct view_node *add_node(struct view *view, const struct local_message *message,
				  const struct status_node *status)
{
	struct view_node node = { .status = *status };

	text_copy(node.name, sizeof(node.name), message->desc.node);
	text_copy(node.status.address, sizeof(status->address), status->address);
	text_copy(node.status.why_draining, sizeof(status->why_draining), status->why_draining);
	explain(&node.status.rdma_problem, 0, "%.255s", status->rdma_problem.text);
	explain(&node.problem, 0, "%s", message->reason);
	return vector_push(&view->nodes, node);
}

static void add_device(struct view_node *node, const struct snucl_device_desc *desc,
		       const struct status_device *status)
{
	struct view_device device = { .desc = *desc, .status = *status };
	char path[64], count[16];

	snprintf(device.label, sizeof(device.label), "%s%u", device_type_word(&device),
		 desc->ordinal);
	snprintf(path, sizeof(path), "/sys/class/snucl/snucl%d/jobs", status->minor);
	if (status->minor >= 0 && file_read(path, count, sizeof(count)))
		device.status.jobs = strtoul(count, NULL, 10);
	vector_push(&node->devices, device);
}

static int receive_nodes(struct view *view, int socket, struct reason *reason)
{
	struct view_node *node = NULL;

	for (;;) {
		union {
			struct status_node node;
			struct status_device device;
		} payload = { 0 };
		struct local_packet packet = { .payload = &payload,
					       .payload_size = sizeof(payload) };
		int error = local_receive(socket, &packet);

		if (error)
			return explain_failure(reason, error);
		if (packet.message.op == LOCAL_STATUS)
			node = add_node(view, &packet.message, &payload.node);
		else if (packet.message.op == LOCAL_DEVICE && node)
			add_device(node, &packet.message.desc, &payload.device);
		else if (packet.message.op == LOCAL_END)
			return view_self(view) ? 0 : explain_failure(reason, -EPROTO);
		else
			return explain(reason, EIO, "%s", packet.message.reason);
	}
}

int view_try_open(struct view *view, struct reason *reason)
{
	int socket = ask(&(struct local_packet){ .message.op = LOCAL_STATUS }, TIMEOUT_S, reason);
	int error;

	*view = (struct view){ 0 };
	if (socket < 0)
		return socket;
	error = receive_nodes(view, socket, reason);
	close(socket);
	if (error)
		view_close(view);
	return error;
}

void view_open(struct view *view)
{
	struct reason reason;

	if (view_try_open(view, &reason))
		log_fatal("%s", reason.text);
}

void view_close(struct view *view)
{
	struct view_node *node;

	vector_for_each(node, &view->nodes)
		vector_free(&node->devices);
	vector_free(&view->nodes);
	vector_free(&view->entries);
}

static struct order_entries read_entries(int file)
{
	struct order_entries entries = { 0 };
	struct order_entry entry;

	while (pread(file, &entry, sizeof(entry), (off_t)(entries.count * sizeof(entry))) ==
	       sizeof(entry))
		vector_push(&entries, entry);
	close(file);
	return entries;
}

struct order_entries view_give_order(const struct view *view, const char *target,
				     struct order order)
{
	struct local_packet packet = {
		.message.op = LOCAL_ORDER,
		.payload = &order,
		.payload_size = sizeof(order),
	};
	struct reason reason;
	int socket, error;

	text_copy(packet.message.desc.node, SNUCL_NODE_SIZE, target);
	socket = ask(&packet, view_self(view)->status.timeout + TIMEOUT_S, &reason);
	if (socket < 0)
		log_fatal("%s", reason.text);
	error = local_receive(socket, &packet);
	close(socket);
	if (error && explain_failure(&reason, error))
		log_fatal("%s", reason.text);
	if (packet.message.op != LOCAL_END || packet.fd_count != 1)
		log_fatal("%s", packet.message.reason);
	return read_entries(packet.fds[0]);
}

static int compare_entries(const void *left, const void *right)
{
	const struct order_entry *a = left, *b = right;
	const uint64_t keys[][2] = {
		{ a->usage.uid, b->usage.uid },
		{ a->usage.job, b->usage.job },
		{ a->usage.kind, b->usage.kind },
		{ strverscmp(a->node, b->node) > 0, strverscmp(a->node, b->node) < 0 },
		{ a->usage.index, b->usage.index },
		{ a->usage.pid, b->usage.pid },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (keys[i][0] != keys[i][1])
			return keys[i][0] < keys[i][1] ? -1 : 1;
	return 0;
}

void view_ask_usage(struct view *view)
{
	vector_free(&view->entries);
	view->asked_ns = monotonic_ns();
	view->entries = view_give_order(view, "", (struct order){ .verb = ORDER_REPORT });
	if (view->entries.count)
		qsort(view->entries.items, view->entries.count, sizeof(struct order_entry),
		      compare_entries);
}

const struct order_entry *view_find_entry(const struct view *view, const struct order_entry *like)
{
	if (!view->entries.count)
		return NULL;
	return bsearch(like, view->entries.items, view->entries.count, sizeof(*like),
		       compare_entries);
}

const struct view_node *view_self(const struct view *view)
{
	const struct view_node *node;

	vector_for_each(node, &view->nodes)
		if (node->status.is_self)
			return node;
	return NULL;
}

const struct view_node *view_find_node(const struct view *view, const char *name)
{
	const struct view_node *node;

	vector_for_each(node, &view->nodes)
		if (!strcasecmp(node->name, name))
			return node;
	return NULL;
}

const struct view_node *view_need_node(const struct view *view, const char *name)
{
	const struct view_node *node = view_find_node(view, name);

	if (!node)
		log_fatal("there is no node %s; snuclctl lists them", name);
	return node;
}

const struct view_device *view_device_of(const struct view *view, const struct order_entry *entry)
{
	const struct view_node *node = view_find_node(view, entry->node);

	if (!node || entry->usage.index >= node->devices.count)
		return NULL;
	return &node->devices.items[entry->usage.index];
}
