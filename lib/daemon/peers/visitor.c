// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon/daemon.h"
#include "daemon/jobs/dial.h"
#include "daemon/listener.h"
#include "daemon/module.h"
#include "daemon/jobs/serve.h"
#include "daemon/peers/visitor.h"
#include "daemon/jobs/worker.h"

#define MAX_STRANGERS 512
#define MAX_VISITORS (4 * CONFIG_MAX_NODES)
#define MAX_COMPLAINTS 64

struct stranger {
	struct list link;
	struct conn *conn;
	/* How many strangers came from its address, itself included. */
	unsigned int crowd;
};

struct answer {
	struct link *link;
	uint64_t order_id;
};

static struct listener listeners[CONFIG_MAX_LISTEN];
/* Oldest first. */
static struct list strangers = LIST_INIT(strangers);
static struct list visitors = LIST_INIT(visitors);
static unsigned int stranger_count, visitor_count;

static void visitor_left(struct visitor *visitor)
{
	appraisal_cancel(visitor->appraisal);
	appraisal_cancel(visitor->reappraisal);
	serve_abort(visitor);
	workers_abort(visitor);
	leases_abort(visitor);
	module_hang_up(visitor->terms.link, 0);
	list_remove(&visitor->entry);
	visitor_count--;
	free(visitor);
}

static void caller_message(struct conn *conn, const struct wire_message *message)
{
	visitor_left(conn->owner);
	conn_close(conn);
}

static void caller_failed(struct conn *conn, int error, const char *reason)
{
	visitor_left(conn->owner);
}

/* Between HELLO and WELCOME. */
static const struct conn_ops caller_ops = { .message = caller_message, .failed = caller_failed };

static void visitor_failed(void *visitor, bool refused, const char *reason)
{
	visitor_left(visitor);
}

static void send_usage(struct usage_sink *sink, struct order_entry *entry)
{
	struct answer *answer = sink->context;
	struct wire_message message = { .order_id = answer->order_id, .reason = entry->reason };

	message.type = entry->usage.kind == USAGE_PEER ? WIRE_PEER : WIRE_USAGE;
	if (message.type == WIRE_PEER)
		message.peer = entry->peer;
	else
		message.usage = entry->usage;
	link_send(answer->link, &message);
}

/* The visitor's daemon has checked that its user may give this order. */
static void obey(struct visitor *visitor, const struct wire_message *message)
{
	struct wire_message outcome = { .type = WIRE_OUTCOME, .order_id = message->order_id };
	struct usage_sink sink = { send_usage, &(struct answer){ visitor->link, message->order_id },
				   0 };

	outcome.error = -order_execute(&message->order, message->giver, visitor->hello.from, &sink,
				       &outcome.reason);
	link_send(visitor->link, &outcome);
}

static void visitor_message(void *owner, const struct wire_message *message)
{
	struct visitor *visitor = owner;

	if (message->type == WIRE_RELEASE) {
		worker_release(&message->route);
	} else if (message->type == WIRE_ORDER) {
		obey(visitor, message);
	} else if (message->type == WIRE_HANG_UP) {
		module_hang_up(visitor->terms.link, message->channel);
	} else if (message->type == WIRE_CALL_FAILED) {
		dial_called_back(&message->route, (int)message->error, message->reason.text);
	} else {
		link_close(visitor->link, "this node sent a message out of turn");
		visitor_left(visitor);
	}
}

static const struct link_ops visitor_ops = { .message = visitor_message, .failed = visitor_failed };

static void send_condition(struct visitor *visitor)
{
	struct wire_message message = { .type = WIRE_CONDITION, .reason = node_self()->reason };

	node_get_condition(node_self(), &message.condition);
	link_send(visitor->link, &message);
}

/* Those that it has not been told of. */
static void send_devices(struct visitor *visitor)
{
	const struct device *device;

	for (; (device = node_device(node_self(), visitor->devices_sent)); visitor->devices_sent++)
		link_send(visitor->link,
			  &(struct wire_message){ .type = WIRE_DEVICE,
						  .device = { device->desc, device->info } });
}

static void send_welcome(struct visitor *visitor)
{
	struct wire_message message = {
		.type = WIRE_WELCOME,
		.welcome = { .terms = visitor->terms,
			     .timeout = this_node->config->timeout,
			     .device_count = node_self()->device_count },
	};

	conn_send(visitor->conn, &message);
	visitor->link = link_create(visitor->conn,
				    &(struct link_setup){ .id = visitor->terms.link,
							  .peer_timeout = visitor->hello.timeout,
							  .ops = &visitor_ops,
							  .owner = visitor });
	visitor->conn = NULL;
	send_condition(visitor);
	send_devices(visitor);
}

static void welcome(void *owner, uint32_t abilities)
{
	struct visitor *visitor = owner;
	struct conn *conn = visitor->conn;
	struct node *node = node_find(visitor->hello.from);
	struct reason reason;
	int error = terms_decide(&visitor->terms, abilities | terms_wish(conn), &visitor->hello,
				 &reason);

	visitor->appraisal = NULL;
	if (error) {
		conn_refuse(conn, -error, &reason);
		visitor_left(visitor);
		return;
	}
	send_welcome(visitor);
	if (node && !this_node->links_on_demand)
		node_hurry(node);
}

static void greet(struct conn *conn, const struct wire_hello *hello)
{
	struct visitor *visitor;
	struct reason reason;
	int error = 0;

	if (strcmp(hello->to, own_name()) != 0)
		error = explain(
			&reason, ENXIO,
			"the node at its address is %s; correct the address in nodes, or the name there",
			own_name());
	else if (visitor_count == MAX_VISITORS)
		error = explain(&reason, EUSERS, "it has links from %d nodes already",
				MAX_VISITORS);
	if (error) {
		conn_refuse(conn, -error, &reason);
		return;
	}
	visitor = must(malloc(sizeof(*visitor)));
	*visitor = (struct visitor){ .address = conn->peer, .conn = conn, .hello = *hello };
	list_append(&visitors, &visitor->entry);
	visitor_count++;
	conn->ops = &caller_ops;
	conn->owner = visitor;
	visitor->appraisal = appraisal_start(&visitor->address, visitor, welcome);
}

static struct visitor *find_visitor(uint64_t link)
{
	struct visitor *visitor;

	list_for_each(visitor, &visitors, entry)
		if (!visitor->appraisal && visitor->terms.link == link)
			return visitor;
	return NULL;
}

static void reappraised(void *owner, uint32_t abilities)
{
	struct visitor *visitor = owner;

	visitor->reappraisal = NULL;
	visitor->terms.rdma_port = terms_rdma_port(abilities);
	link_send(visitor->link, &(struct wire_message){ .type = WIRE_RDMA_PORT,
							 .rdma_port = visitor->terms.rdma_port });
}

void visitors_reappraise(void)
{
	struct visitor *visitor;

	list_for_each(visitor, &visitors, entry)
		if (!visitor->appraisal && !visitor->reappraisal)
			visitor->reappraisal =
				appraisal_start(&visitor->address, visitor, reappraised);
}

static void open_leg(struct conn *conn, const struct wire_message *message)
{
	struct visitor *visitor = find_visitor(message->open.link);
	struct reason reason;

	if (visitor) {
		serve_leg(visitor, conn, message);
		return;
	}
	explain(&reason, 0, "it has just lost its link from this node; try again");
	conn_refuse(conn, ENOLINK, &reason);
}

void visitors_update(void)
{
	struct visitor *visitor;

	list_for_each(visitor, &visitors, entry) {
		if (visitor->appraisal)
			continue;
		send_devices(visitor);
		send_condition(visitor);
	}
}

bool visitor_ask_call_back(const char *name, const struct route *route)
{
	struct visitor *visitor, *newest = NULL;

	list_for_each(visitor, &visitors, entry)
		if (!visitor->appraisal && !strcmp(visitor->hello.from, name))
			newest = visitor;
	if (newest)
		link_send(newest->link,
			  &(struct wire_message){ .type = WIRE_CALL_BACK, .route = *route });
	return newest;
}

static void forget_stranger(struct stranger *stranger)
{
	struct stranger *other;

	list_remove(&stranger->link);
	stranger_count--;
	list_for_each(other, &strangers, link)
		other->crowd -= address_same_host(&other->conn->peer, &stranger->conn->peer);
	free(stranger);
}

static void stranger_message(struct conn *conn, const struct wire_message *message)
{
	forget_stranger(conn->owner);
	if (message->type == WIRE_HELLO)
		greet(conn, &message->hello);
	else if (message->type == WIRE_OPEN)
		open_leg(conn, message);
	else if (message->type == WIRE_RESUME)
		link_accept_resume(conn, &message->resume);
	else
		conn_close(conn);
}

/* Once for each address. For a listed node, our own link to it tells the same. */
static void complain(const union address *peer, const char *reason)
{
	static union address known[MAX_COMPLAINTS];
	static unsigned int count;
	char text[ADDRESS_TEXT_SIZE];

	if (count == MAX_COMPLAINTS || node_listed_at(peer))
		return;
	for (unsigned int i = 0; i < count; i++)
		if (address_same_host(&known[i], peer))
			return;
	known[count] = *peer;
	address_set_port(&known[count], 0);
	log_info("the caller at %s is refused: %s", address_format(&known[count++], text), reason);
}

static void stranger_failed(struct conn *conn, int error, const char *reason)
{
	forget_stranger(conn->owner);
	if (error == EKEYREJECTED || error == EPROTONOSUPPORT)
		complain(&conn->peer, reason);
}

static const struct conn_ops stranger_ops = {
	.message = stranger_message,
	.failed = stranger_failed,
};

/* The oldest from the most crowded address goes, so a flood displaces only itself. */
static void evict_stranger(void)
{
	struct stranger *stranger, *victim = list_first(&strangers, struct stranger, link);
	struct conn *conn;

	list_for_each(stranger, &strangers, link)
		if (stranger->crowd > victim->crowd)
			victim = stranger;
	conn = victim->conn;
	forget_stranger(victim);
	conn_close(conn);
}

static void accepted(int socket)
{
	struct stranger *stranger, *other;
	union address peer = { 0 };
	socklen_t size = sizeof(peer);

	if (getpeername(socket, &peer.any, &size)) {
		close(socket);
		return;
	}
	if (stranger_count == MAX_STRANGERS)
		evict_stranger();
	stranger = must(malloc(sizeof(*stranger)));
	stranger->crowd = 1;
	stranger->conn =
		conn_accept(socket, &peer, this_node->config->timeout, &stranger_ops, stranger);
	list_for_each(other, &strangers, link) {
		if (address_same_host(&other->conn->peer, &peer)) {
			other->crowd++;
			stranger->crowd++;
		}
	}
	list_append(&strangers, &stranger->link);
	stranger_count++;
}

void visitors_start(void)
{
	for (unsigned int i = 0; i < this_node->listener_count; i++)
		listener_start(&listeners[i], this_node->listeners[i], accepted);
}
