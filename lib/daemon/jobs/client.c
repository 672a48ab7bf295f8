// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/jobs/application.h"
#include "daemon/jobs/client.h"
#include "daemon/daemon.h"
#include "daemon/jobs/dial.h"
#include "daemon/peers/events.h"
#include "daemon/admin/courier.h"
#include "daemon/listener.h"
#include "daemon/module.h"

#define MAX_CLIENTS_PER_USER 1024
#define USE_THE_MODULE "this node uses snucl.ko; unset SNUCL_SOCKET, and join the group snucl"

/* It has one request at a time. */
struct client {
	struct list link;
	uint64_t id;
	uid_t uid;
	pid_t pid;
	struct watch socket;
	struct timer idle;
	/* The request being answered, or 0. */
	enum local_op op;
	/* How far a listing has got: step 0 is the node itself, and then come its devices. */
	unsigned int rank, step;
};

static struct listener listener;
static struct watch module_requests;
static struct list clients = LIST_INIT(clients);

static void drop(struct client *client)
{
	list_remove(&client->link);
	watch_close(&client->socket);
	timer_stop(&client->idle);
	free(client);
}

static void client_idle(struct timer *timer)
{
	drop(container_of(timer, struct client, idle));
}

static void await_request(struct client *client)
{
	client->op = 0;
	watch_change(&client->socket, EPOLLIN);
}

static int send_node(const struct client *client, const struct node *node)
{
	const struct config_node *config = node->config;
	bool v6 = strchr(config->host, ':');
	struct status_node status = {
		.state = node->state,
		.is_self = node == node_self(),
		.encrypted = node->state == NODE_UP && node->terms.encrypt &&
			     node_transport(node) == SNUCL_TRANSPORT_TCP,
		.draining = node->draining,
		.uses_module = module_present(),
		.timeout = this_node->config->timeout,
	};
	struct local_packet packet = {
		.message.op = LOCAL_STATUS,
		.payload = &status,
		.payload_size = sizeof(status),
	};

	snprintf(status.address, sizeof(status.address), "%s%s%s:%u", v6 ? "[" : "", config->host,
		 v6 ? "]" : "", config->port);
	status.rdma_problem = node->rdma_problem;
	text_copy(status.why_draining, sizeof(status.why_draining), node->why_draining);
	text_copy(packet.message.desc.node, SNUCL_NODE_SIZE, config->name);
	text_copy(packet.message.reason, SNUCL_REASON_SIZE, node->reason.text);
	return local_send(client->socket.fd, &packet);
}

static int send_device(const struct client *client, const struct node *node,
		       const struct device *device)
{
	struct status_device status = { .minor = device->minor, .reading = device->reading };
	struct local_packet packet = {
		.message = { .op = LOCAL_DEVICE, .desc = device->desc },
		.payload = device->info,
		.payload_size = device->desc.info_size,
	};

	if (client->op == LOCAL_STATUS) {
		status.jobs = leases_count_jobs(node, device->desc.index);
		packet.payload = &status;
		packet.payload_size = sizeof(status);
	}
	return local_send(client->socket.fd, &packet);
}

static void explain_no_devices(struct reason *reason)
{
	const struct node *node;

	if (module_present()) {
		explain(reason, 0, USE_THE_MODULE);
		return;
	}
	explain(reason, 0, "no node offers a device; run snuclctl to see their state");
	for (unsigned int rank = CONFIG_MAX_NODES; rank--;) {
		node = node_at(rank);
		if (!node)
			continue;
		if (node->device_count && !node->draining) {
			reason->text[0] = '\0';
			return;
		}
		if (node->draining)
			explain(reason, 0, "%s is draining", node->config->name);
		else if (node->reason.text[0])
			explain(reason, 0, "%s: %s", node->config->name, node->reason.text);
	}
}

static int send_end(const struct client *client)
{
	struct local_packet packet = {
		.message = { .op = LOCAL_END, .timeout_s = this_node->config->timeout },
	};
	struct reason reason;

	explain_no_devices(&reason);
	text_copy(packet.message.reason, SNUCL_REASON_SIZE, reason.text);
	return local_send(client->socket.fd, &packet);
}

static int send_listing(struct client *client)
{
	const struct node *node;

	if (client->op == LOCAL_LIST && module_present())
		return send_end(client);
	for (; (node = node_at(client->rank)); client->rank++, client->step = 0) {
		if (node->removed || (client->op == LOCAL_LIST && node->draining))
			continue;
		for (; client->step <= node->device_count; client->step++) {
			int error = 0;

			if (client->step)
				error = send_device(client, node, &node->devices[client->step - 1]);
			else if (client->op == LOCAL_STATUS)
				error = send_node(client, node);
			if (error)
				return error;
		}
	}
	return send_end(client);
}

static void continue_listing(struct client *client)
{
	int error = send_listing(client);

	if (error == -EAGAIN)
		watch_change(&client->socket, EPOLLOUT);
	else if (error)
		drop(client);
	else
		await_request(client);
}

/* Returns NULL if it has left. */
static struct client *find_client(uint64_t id)
{
	struct client *client;

	list_for_each(client, &clients, link)
		if (client->id == id)
			return client;
	return NULL;
}

static void answered(struct client *client, int error)
{
	if (error)
		drop(client);
	else
		await_request(client);
}

static void answer_client(const struct dial_answer *answer)
{
	struct client *client = find_client(answer->cookie);

	if (client)
		answered(client, channel_send(client->socket.fd, answer->route->worker, answer->end,
					      answer->error, answer->reason));
}

static void answer_order(uint64_t id, int file)
{
	struct local_packet packet = { .message.op = LOCAL_END, .fds = { file }, .fd_count = 1 };
	struct client *client = find_client(id);

	if (client)
		answered(client, local_send(client->socket.fd, &packet));
}

static void refuse(struct client *client, uint32_t worker, int error, const char *reason)
{
	channel_send(client->socket.fd, worker, NULL, error, reason);
	drop(client);
}

static void connect_client(struct client *client, const struct local_message *message)
{
	struct route route = {
		.uid = client->uid,
		.worker = message->worker,
		.index = message->desc.index,
		.rejoins = message->op == LOCAL_REJOIN,
	};

	if (module_present()) {
		refuse(client, route.worker, EPERM, USE_THE_MODULE);
		return;
	}
	memcpy(route.job, message->job, sizeof(route.job));
	application_note(&route, client->pid, node_find(message->desc.node));
	dial(message->desc.node, &route, answer_client, client->id);
}

static void give_order(struct client *client, const char *target, struct order *order)
{
	struct reason reason;
	int error;

	order->text[sizeof(order->text) - 1] = '\0';
	text_make_plain(order->text);
	error = courier_start(order, target, client->uid, answer_order, client->id, &reason);
	if (error)
		refuse(client, 0, -error, reason.text);
}

static void take_request(struct client *client)
{
	struct order order = { 0 };
	struct local_packet packet = { .payload = &order, .payload_size = sizeof(order) };
	int error = local_receive(client->socket.fd, &packet);

	if (error == -EAGAIN)
		return;
	while (packet.fd_count)
		close(packet.fds[--packet.fd_count]);
	if (error == -EPROTONOSUPPORT) {
		refuse(client, 0, -error, "snucld is of another release; restart it");
		return;
	}
	if (error || client->op) {
		drop(client);
		return;
	}
	/* From here on it is not timed, as its process may be suspended. */
	timer_stop(&client->idle);
	client->op = packet.message.op;
	client->rank = client->step = 0;
	if (client->op == LOCAL_LIST || client->op == LOCAL_STATUS)
		continue_listing(client);
	else if (client->op == LOCAL_CONNECT || client->op == LOCAL_REJOIN)
		connect_client(client, &packet.message);
	else if (client->op == LOCAL_ORDER)
		give_order(client, packet.message.desc.node, &order);
	else
		refuse(client, 0, EOPNOTSUPP, "snucld does not know this request");
}

static void client_ready(struct watch *watch)
{
	struct client *client = container_of(watch, struct client, socket);

	if (client->op == LOCAL_LIST || client->op == LOCAL_STATUS)
		continue_listing(client);
	else
		take_request(client);
}

static void accepted(int socket)
{
	static uint64_t last_id;
	struct ucred caller;
	socklen_t size = sizeof(caller);
	struct client *client;
	unsigned int count = 0;

	if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &caller, &size)) {
		close(socket);
		return;
	}
	list_for_each(client, &clients, link)
		count += client->uid == caller.uid;
	if (count >= MAX_CLIENTS_PER_USER) {
		channel_send(socket, 0, NULL, EUSERS,
			     "this user has too many connections to snucld");
		close(socket);
		return;
	}
	client = must(malloc(sizeof(*client)));
	*client = (struct client){ .id = ++last_id, .uid = caller.uid, .pid = caller.pid };
	list_append(&clients, &client->link);
	watch_start(&client->socket, socket, client_ready);
	timer_init(&client->idle, client_idle);
	timer_start_deadline(&client->idle, this_node->config->timeout * 1000);
}

static void answer_module(const struct dial_answer *answer)
{
	module_answer(answer->cookie, answer->error ? -1 : answer->end->fds[0], answer->error,
		      answer->reason);
}

static void module_asked(struct watch *watch)
{
	struct snucl_request request;
	struct route route = { 0 };
	const struct node *node;

	events_take();
	if (read(watch->fd, &request, sizeof(request)) != sizeof(request))
		return;
	node = node_with_minor((int)request.minor, &route.index);
	if (!node) {
		module_answer(request.id, -1, ENODEV, "the device's node has just left");
		return;
	}
	memcpy(route.job, request.job, sizeof(route.job));
	route.uid = request.uid;
	route.worker = request.worker;
	route.rejoins = !!(request.id & SNUCL_REQUEST_REJOIN);
	application_note(&route, (pid_t)request.pid, node);
	dial(node->config->name, &route, answer_module, request.id);
}

static int bind_socket(int fd, const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	bool shared = this_node->group != (gid_t)-1;
	struct stat status;

	text_copy(address.sun_path, sizeof(address.sun_path), path);
	if (!lstat(path, &status) && S_ISSOCK(status.st_mode))
		unlink(path);
	/* Nobody can connect until listen(), and by then the mode is right. */
	return bind(fd, (struct sockaddr *)&address, sizeof(address)) ||
	       (shared && chown(path, (uid_t)-1, this_node->group)) ||
	       chmod(path, shared ? 0660 : 0600) || listen(fd, SOMAXCONN);
}

void clients_start(void)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	const char *path = this_node->config->socket;

	if (fd < 0 || bind_socket(fd, path))
		log_fatal("cannot listen at %s: %s; set socket in [node] to another path", path,
			  strerror(errno));
	listener_start(&listener, fd, accepted);
	if (module_present()) {
		watch_start(&module_requests, module_control(), module_asked);
		watch_change(&module_requests, EPOLLIN | EPOLLPRI);
	}
}

void clients_stop(void)
{
	unlink(this_node->config->socket);
}
