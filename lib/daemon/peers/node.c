// SPDX-License-Identifier: MIT
#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon/jobs/channel.h"
#include "daemon/daemon.h"
#include "daemon/jobs/dial.h"
#include "daemon/admin/courier.h"
#include "daemon/admin/drain.h"
#include "daemon/module.h"
#include "daemon/peers/node.h"
#include "daemon/peers/visitor.h"

#define FIRST_RETRY_MS 50
#define LONGEST_RETRY_MS 2000
#define REPUBLISH_MS 2000
#define FIRST_RDMA_RETRY_S 60
#define LONGEST_RDMA_RETRY_S 3600

static struct node nodes[CONFIG_MAX_NODES], *nodes_end = nodes;
static bool readiness_reported;

struct node *node_at(unsigned int rank)
{
	return rank < nodes_end - nodes ? &nodes[rank] : NULL;
}

unsigned int node_rank(const struct node *node)
{
	return node - nodes;
}

struct node *node_self(void)
{
	return &nodes[this_node->config->rank];
}

static struct node *find_even_removed(const char *name)
{
	for (struct node *node = nodes; node < nodes_end; node++)
		if (!strcmp(node->config->name, name))
			return node;
	return NULL;
}

struct node *node_find(const char *name)
{
	struct node *node = find_even_removed(name);

	return node && !node->removed ? node : NULL;
}

struct node *node_with_minor(int minor, unsigned int *index)
{
	for (struct node *node = nodes; node < nodes_end; node++)
		for (*index = 0; *index < node->device_count; (*index)++)
			if (node->devices[*index].minor == minor)
				return node;
	return NULL;
}

const struct device *node_device(const struct node *node, unsigned int index)
{
	return node && index < node->device_count ? &node->devices[index] : NULL;
}

bool node_listed_at(const union address *address)
{
	for (struct node *node = nodes; node < nodes_end; node++)
		if (address_same_host(&node->address, address))
			return true;
	return false;
}

enum snucl_transport node_transport(const struct node *node)
{
	if (node == node_self())
		return SNUCL_TRANSPORT_LOCAL;
	if (node->abilities & WIRE_HAS_RDMA && node->terms.rdma_port && !node->rdma_problem.text[0])
		return SNUCL_TRANSPORT_RDMA;
	return SNUCL_TRANSPORT_TCP;
}

/* Only a private cluster reports readiness, and there a node that fails will not come back. */
static void report_readiness(void)
{
	if (this_node->ready < 0 || readiness_reported)
		return;
	for (struct node *node = nodes; node < nodes_end; node++)
		if (node->state == NODE_DOWN || node->state == NODE_REFUSED)
			log_fatal("cannot reach %s: %s", node->config->name, node->reason.text);
	for (struct node *node = nodes; node < nodes_end; node++)
		if (node->state != NODE_UP)
			return;
	readiness_reported = true;
	if (write(this_node->ready, "", 1) != 1)
		loop_stop();
	close(this_node->ready);
}

static void expect_devices(struct node *node, unsigned int count)
{
	node->devices = must(reallocarray(node->devices, count + 1, sizeof(*node->devices)));
	while (node->devices_expected < count)
		node->devices[node->devices_expected++] = (struct device){ 0 };
}

static void add_device(struct node *node, const struct snucl_device_desc *from, const void *info)
{
	struct device *device = &node->devices[node->devices_received];
	struct snucl_device_desc *desc = &device->desc;

	text_copy(desc->node, sizeof(desc->node), node->config->name);
	text_copy(desc->name, sizeof(desc->name), from->name);
	text_copy(desc->vendor, sizeof(desc->vendor), from->vendor);
	desc->memory = from->memory;
	desc->rank = node - nodes;
	desc->index = node->devices_received++;
	desc->type = from->type;
	for (unsigned int i = 0; i < desc->index; i++)
		desc->ordinal += node->devices[i].desc.type == desc->type;
	desc->transport = node_transport(node);
	desc->compute_units = from->compute_units;
	desc->info_size = from->info_size;
	device->info = memcpy(must(malloc(desc->info_size + 1)), info, desc->info_size);
	device->minor = -1;
}

static void show_condition(const struct node *node, const struct device *device)
{
	if (device->minor >= 0)
		module_set_condition(&(struct snucl_condition){
			.minor = device->minor,
			.flags = device->reading.flags |
				 (node->draining ? SNUCL_CONDITION_DRAINING : 0),
			.load = device->reading.load,
			.temperature = device->reading.temperature,
			.memory_used = device->reading.memory_used,
			.transport = device->desc.transport,
		});
}

void node_get_condition(const struct node *node, struct condition *condition)
{
	*condition = (struct condition){ .draining = node->draining };
	text_copy(condition->why, sizeof(condition->why), node->why_draining);
	for (unsigned int i = 0; i < node->device_count; i++)
		if (node->devices[i].reading.flags &&
		    condition->reading_count < CONDITION_MAX_READINGS)
			condition->readings[condition->reading_count++] = node->devices[i].reading;
}

void node_set_condition(struct node *node, const struct condition *condition)
{
	if (!node->drain_owed) {
		node->draining = condition->draining;
		text_copy(node->why_draining, sizeof(node->why_draining), condition->why);
	}
	for (unsigned int i = 0; i < node->devices_expected; i++)
		node->devices[i].reading = (struct reading){ 0 };
	for (unsigned int i = 0; i < condition->reading_count; i++)
		if (condition->readings[i].index < node->devices_expected)
			node->devices[condition->readings[i].index].reading =
				condition->readings[i];
	for (unsigned int i = 0; i < node->device_count; i++)
		show_condition(node, &node->devices[i]);
	if (node == node_self())
		visitors_update();
}

static void publish_devices(struct node *node)
{
	node->reason = node->note;
	for (; node->device_count < node->devices_received; node->device_count++) {
		struct device *device = &node->devices[node->device_count];

		if (!module_present())
			continue;
		device->minor = module_add_device(&device->desc, device->info);
		if (device->minor < 0) {
			explain(&node->reason, 0,
				"snucl.ko refused its device %u: %s; trying again",
				node->device_count, strerror(-device->minor));
			timer_start(&node->republish, REPUBLISH_MS);
			return;
		}
		show_condition(node, device);
	}
}

static void republish(struct timer *timer)
{
	struct node *node = container_of(timer, struct node, republish);
	unsigned int before = node->device_count;

	publish_devices(node);
	if (node->device_count == before)
		return;
	log_info("snucl.ko has now taken %u of the %u devices of %s", node->device_count,
		 node->devices_received, node->config->name);
	if (node == node_self())
		visitors_update();
}

static void remove_devices(struct node *node)
{
	timer_stop(&node->republish);
	for (unsigned int i = 0; i < node->devices_received; i++) {
		if (node->devices[i].minor >= 0)
			module_remove_device(node->devices[i].minor);
		free(node->devices[i].info);
	}
	free(node->devices);
	node->devices = NULL;
	node->device_count = node->devices_received = node->devices_expected = 0;
	node->draining = node->drain_owed;
}

static const char *way_to(const struct node *node)
{
	if (node == node_self())
		return "here";
	if (node_transport(node) == SNUCL_TRANSPORT_RDMA)
		return "over RDMA";
	return node->terms.encrypt ? "over encrypted TCP" : "over TCP";
}

/* Channels that are open stay as they are. */
static void show_transport(struct node *node, enum snucl_transport before)
{
	if (node_transport(node) == before)
		return;
	if (node->state == NODE_UP)
		log_info("new channels to %s go %s%s%s", node->config->name, way_to(node),
			 node->rdma_problem.text[0] ? ": " : "", node->rdma_problem.text);
	for (unsigned int i = 0; i < node->devices_received; i++) {
		node->devices[i].desc.transport = node_transport(node);
		show_condition(node, &node->devices[i]);
	}
}

/* Whatever kept RDMA from working may have changed too. */
static void update_transport(struct node *node, uint32_t abilities, uint32_t rdma_port)
{
	enum snucl_transport before = node_transport(node);

	node->abilities = abilities;
	node->terms.rdma_port = rdma_port;
	node->rdma_problem.text[0] = '\0';
	timer_stop(&node->rdma_retry);
	show_transport(node, before);
}

static void retry_rdma(struct timer *timer)
{
	struct node *node = container_of(timer, struct node, rdma_retry);

	update_transport(node, node->abilities, node->terms.rdma_port);
}

/* Each try may cost a job half of the timeout, so they grow rare. */
void node_rdma_failed(struct node *node, const char *cause)
{
	if (node_transport(node) != SNUCL_TRANSPORT_RDMA)
		return;
	explain(&node->rdma_problem, 0,
		"RDMA does not connect (%.120s), so TCP stands in; check it with rping, and then run snuclctl reload",
		cause);
	node->rdma_retry_s =
		min_u64(node->rdma_retry_s * 2 ?: FIRST_RDMA_RETRY_S, LONGEST_RDMA_RETRY_S);
	timer_start(&node->rdma_retry, node->rdma_retry_s * 1000);
	show_transport(node, SNUCL_TRANSPORT_RDMA);
}

void node_rdma_worked(struct node *node)
{
	node->rdma_retry_s = 0;
}

static void reappraised(void *owner, uint32_t abilities)
{
	struct node *node = owner;

	node->reappraisal = NULL;
	update_transport(node, abilities, node->terms.rdma_port);
}

void nodes_reappraise(void)
{
	for (struct node *node = nodes; node < nodes_end; node++)
		if ((node->link || (node->conn && node->conn->state == CONN_OPEN)) &&
		    !node->appraisal && !node->reappraisal)
			node->reappraisal = appraisal_start(&node->address, node, reappraised);
}

static void node_joined(struct node *node)
{
	publish_devices(node);
	node->state = NODE_UP;
	node->retry_ms = FIRST_RETRY_MS;
	log_info("%s is up with %u device%s %s%s%s", node->config->name, node->device_count,
		 node->device_count == 1 ? "" : "s", way_to(node), node->reason.text[0] ? ": " : "",
		 node->reason.text);
	drain_deliver(node);
	dial_node_joined(node);
	report_readiness();
}

static void forget_link(struct node *node, enum node_state state, const char *cause)
{
	node->state = state;
	explain(&node->reason, 0, "%s", cause);
	appraisal_cancel(node->appraisal);
	appraisal_cancel(node->reappraisal);
	node->appraisal = node->reappraisal = NULL;
	node->conn = NULL;
	node->link = NULL;
	node->has_condition = false;
	node->rdma_problem.text[0] = '\0';
	timer_stop(&node->rdma_retry);

	dial_node_failed(node);
	couriers_node_failed(node);
	leases_abort(node);
	/* Some are counted under devices that stay. */
	module_hang_up(node->terms.link, 0);
	remove_devices(node);
}

/* Every failure of a link ends here. A cause is logged once, however often it recurs. */
static void node_failed(struct node *node, enum node_state state, const char *cause)
{
	bool was_up = node->state == NODE_UP;

	if (state != node->state ||
	    (state == NODE_REFUSED && strcmp(cause, node->reason.text) != 0))
		log_info("%s is %s: %s", node->config->name,
			 was_up		       ? "lost" :
			 state == NODE_REFUSED ? "refused" :
						 "down",
			 cause);
	forget_link(node, state, cause);
	report_readiness();

	timer_start(&node->retry, node->retry_ms);
	node->retry_ms = min_u64((uint64_t)node->retry_ms * 2, LONGEST_RETRY_MS);
}

static void link_failed(void *node, bool refused, const char *reason)
{
	node_failed(node, refused ? NODE_REFUSED : NODE_DOWN, reason);
}

static void take_listing(struct node *node, const struct wire_message *message)
{
	if (message->type == WIRE_CONDITION) {
		node->has_condition = true;
		node->note = message->reason;
		node_set_condition(node, &message->condition);
	} else {
		if (node->devices_received == node->devices_expected)
			expect_devices(node, node->devices_expected + 1);
		add_device(node, &message->device.desc, message->device.info);
	}
	if (node->state == NODE_UP)
		publish_devices(node);
	else if (node->has_condition && node->devices_received == node->devices_expected)
		node_joined(node);
}

static void link_message(void *owner, const struct wire_message *message)
{
	enum wire_type type = message->type;
	struct node *node = owner;
	bool up = node->state == NODE_UP;

	if (type == WIRE_CONDITION ||
	    (type == WIRE_DEVICE && node->devices_received < WIRE_MAX_DEVICES)) {
		take_listing(node, message);
	} else if (type == WIRE_HANG_UP) {
		module_hang_up(node->terms.link, message->channel);
	} else if (type == WIRE_INQUIRE) {
		if (!channel_is_held(&message->route))
			link_send(node->link, &(struct wire_message){ .type = WIRE_RELEASE,
								      .route = message->route });
	} else if (type == WIRE_RDMA_PORT) {
		update_transport(node, node->abilities, message->rdma_port);
	} else if (up && type == WIRE_CALL_BACK) {
		dial_call_back(node, &message->route);
	} else if (up && (type == WIRE_USAGE || type == WIRE_PEER || type == WIRE_OUTCOME)) {
		courier_answered(node, message);
	} else {
		link_close(node->link, "this node sent a message out of turn");
		node_failed(node, NODE_REFUSED, "it sent a message out of turn");
	}
}

static const struct link_ops link_ops = { .message = link_message, .failed = link_failed };

static void send_hello(void *owner, uint32_t abilities)
{
	struct wire_message message = { .type = WIRE_HELLO };
	struct node *node = owner;

	node->appraisal = NULL;
	node->abilities = abilities;
	text_copy(message.hello.from, sizeof(message.hello.from), own_name());
	text_copy(message.hello.to, sizeof(message.hello.to), node->config->name);
	message.hello.abilities = abilities | terms_wish(node->conn);
	message.hello.timeout = this_node->config->timeout;
	conn_send(node->conn, &message);
}

static void call_secured(struct conn *conn)
{
	struct node *node = conn->owner;

	node->appraisal = appraisal_start(&node->address, node, send_hello);
}

static void call_answered(struct conn *conn, const struct wire_message *message)
{
	struct node *node = conn->owner;

	if (message->type != WIRE_WELCOME || node->appraisal) {
		conn_close(conn);
		node_failed(node, NODE_REFUSED, "it sent a message out of turn");
		return;
	}
	node->terms = message->welcome.terms;
	expect_devices(node, message->welcome.device_count);
	node->conn = NULL;
	node->link = link_create(conn, &(struct link_setup){
					       .id = node->terms.link,
					       .dialled = node->config->name,
					       .peer_timeout = message->welcome.timeout,
					       .ops = &link_ops,
					       .owner = node,
				       });
}

static void call_failed(struct conn *conn, int error, const char *reason)
{
	link_failed(conn->owner, conn->refused, reason);
}

static const struct conn_ops call_ops = {
	.secured = call_secured,
	.message = call_answered,
	.failed = call_failed,
};

static void dial_link(struct node *node)
{
	node->conn = conn_dial(&node->address, this_node->config->timeout, &call_ops, node);
}

static void resolve_work(struct errand *errand)
{
	struct node *node = container_of(errand, struct node, resolve);

	node->resolve_error = address_resolve(&node->resolved, node->sought.host, node->sought.port,
					      node->attempts++);
}

static void resolve_done(struct errand *errand)
{
	struct node *node = container_of(errand, struct node, resolve);
	struct reason reason;

	node->resolving = false;
	if (node->removed)
		return;
	if (node->resolve_error) {
		explain(&reason, 0, "cannot look up %s: %s; list the node as NAME=ADDRESS",
			node->config->host, gai_strerror(node->resolve_error));
		node_failed(node, NODE_DOWN, reason.text);
		return;
	}
	node->address = node->resolved;
	dial_link(node);
}

static void attempt(struct timer *timer)
{
	struct node *node = container_of(timer, struct node, retry);

	if (node->state == NODE_IDLE)
		node->state = NODE_CONNECTING;
	node->resolving = !address_parse(&node->address, node->config->host, node->config->port);
	node->sought = *node->config;
	if (node->resolving)
		errand_start(&node->resolve, resolve_work, resolve_done);
	else
		dial_link(node);
}

void node_hurry(struct node *node)
{
	if (node == node_self() || node->resolving || node->removed)
		return;
	node->retry_ms = FIRST_RETRY_MS;
	if (node->link) {
		link_prod(node->link);
		return;
	}
	/* A dial to a node that was off may be deep in TCP's back-off. */
	if (node->conn && node->conn->state == CONN_CONNECTING) {
		conn_close(node->conn);
		node->conn = NULL;
	}
	if (!node->conn)
		timer_start(&node->retry, 0);
}

static struct node *append_node(const struct config_node *config)
{
	struct node *node = nodes_end++;

	node->config = memcpy(must(malloc(sizeof(*config))), config, sizeof(*config));
	timer_init(&node->retry, attempt);
	timer_init(&node->rdma_retry, retry_rdma);
	timer_init(&node->republish, republish);
	return node;
}

static void remove_node(struct node *node)
{
	log_info("%s is removed", node->config->name);
	node->removed = true;
	timer_stop(&node->retry);
	if (node->conn)
		conn_close(node->conn);
	if (node->link)
		link_close(node->link, "it no longer lists this node");
	forget_link(node, NODE_IDLE, "it was removed from snucl.conf");
	node->reason.text[0] = '\0';
}

int nodes_update(const struct config *config, struct reason *reason)
{
	bool listed[CONFIG_MAX_NODES] = { false };
	unsigned int count = nodes_end - nodes;
	struct node *node;

	for (unsigned int i = 0; i < config->node_count; i++)
		count += !find_even_removed(config->nodes[i].name);
	if (count > CONFIG_MAX_NODES)
		return explain(
			reason, E2BIG,
			"more than %d nodes, counting those removed since snucld started; restart it",
			CONFIG_MAX_NODES);
	for (unsigned int i = 0; i < config->node_count; i++) {
		node = find_even_removed(config->nodes[i].name);
		if (!node)
			node = append_node(&config->nodes[i]);
		/* A link that is up stays; the next dial uses the new address. */
		*node->config = config->nodes[i];
		node->removed = false;
		listed[node_rank(node)] = true;
		retry_rdma(&node->rdma_retry);
		node_hurry(node);
	}
	for (node = nodes; node < nodes_end; node++)
		if (!listed[node_rank(node)] && !node->removed)
			remove_node(node);
	return 0;
}

void nodes_start(void)
{
	const struct offers *offers = &this_node->offers;
	struct node *self;

	for (unsigned int rank = 0; rank < this_node->config->node_count; rank++) {
		struct node *node = append_node(&this_node->config->nodes[rank]);

		if (!this_node->links_on_demand)
			node_hurry(node);
	}

	self = node_self();
	self->note = offers->note;
	expect_devices(self, offers->count);
	for (unsigned int i = 0; i < offers->count; i++)
		add_device(self, &offers->list[i].record.desc, offers->list[i].info);
	node_joined(self);
}
