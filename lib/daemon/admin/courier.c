// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "daemon/daemon.h"
#include "daemon/admin/courier.h"
#include "daemon/admin/drain.h"

#define MAX_COURIERS_PER_USER 16

struct courier {
	struct list link;
	uint64_t id;
	uid_t caller;
	struct order order;
	courier_done_fn *done;
	uint64_t cookie;
	struct timer deadline;
	int file;
	/* The nodes yet to answer, and one more while orders are being sent. */
	unsigned int holds;
	struct {
		bool awaited;
		unsigned int usages;
	} nodes[CONFIG_MAX_NODES];
};

static struct list couriers = LIST_INIT(couriers);

static void let_go(struct courier *courier)
{
	if (--courier->holds)
		return;
	list_remove(&courier->link);
	timer_stop(&courier->deadline);
	courier->done(courier->cookie, courier->file);
	close(courier->file);
	free(courier);
}

static void record(struct courier *courier, const struct node *node, struct order_entry *entry)
{
	text_copy(entry->node, sizeof(entry->node), node->config->name);
	if (write(courier->file, entry, sizeof(*entry)) != sizeof(*entry))
		log_error("an answer to snuclctl is cut short: %s", strerror(errno));
}

/* The caller holds @courier. */
static void conclude(struct courier *courier, const struct node *node, int error, const char *why)
{
	struct order_entry entry = { .error = error };

	text_copy(entry.reason.text, sizeof(entry.reason.text), why);
	record(courier, node, &entry);
	courier->nodes[node_rank(node)].awaited = false;
}

static void take_own_usage(struct usage_sink *sink, struct order_entry *entry)
{
	record(sink->context, node_self(), entry);
}

static void conclude_absent(struct courier *courier, struct node *node)
{
	struct reason reason;
	int error =
		explain(&reason, EHOSTDOWN, "%s",
			node->reason.text[0] ? node->reason.text : "there is no link to it yet");

	if (courier->order.verb == ORDER_DRAIN && !node->removed)
		error = drain_owe(node, courier->order.text, &reason);
	else if (courier->order.verb == ORDER_RESUME && node->drain_owed)
		error = drain_withdraw(node, &reason);
	conclude(courier, node, -error, reason.text);
}

static void ask(struct courier *courier, struct node *node, const struct order *order)
{
	struct reason reason;

	if (node == node_self()) {
		struct usage_sink sink = { .accept = take_own_usage, .context = courier };
		int error = order_execute(order, courier->caller, own_name(), &sink, &reason);

		conclude(courier, node, -error, reason.text);
	} else if (node->state == NODE_UP) {
		if (order->verb == ORDER_RESUME && node->drain_owed)
			drain_withdraw(node, &reason);
		link_send(node->link, &(struct wire_message){ .type = WIRE_ORDER,
							      .order_id = courier->id,
							      .giver = courier->caller,
							      .order = *order });
		courier->nodes[node_rank(node)].awaited = true;
		courier->holds++;
	} else {
		conclude_absent(courier, node);
	}
}

static void courier_expired(struct timer *timer)
{
	struct courier *courier = container_of(timer, struct courier, deadline);

	for (unsigned int rank = 0; node_at(rank); rank++)
		if (courier->nodes[rank].awaited)
			conclude(courier, node_at(rank), ETIMEDOUT, "no answer in time");
	courier->holds = 1;
	let_go(courier);
}

static int admit(const struct order *order, uid_t caller, struct reason *reason)
{
	bool administrator = !caller || caller == geteuid();
	struct courier *courier;
	unsigned int count = 0;

	if (order->verb < ORDER_REPORT || order->verb > ORDER_SURVEY)
		return explain(reason, EINVAL, "snucld does not know this order");
	if (order->verb == ORDER_KILL && !administrator && order->uid != caller)
		return explain(reason, EPERM, "only root may kill another user's job");
	if (order->verb > ORDER_KILL && order->verb != ORDER_SURVEY && !administrator)
		return explain(reason, EPERM, "only root may drain, resume or reload a node");
	list_for_each(courier, &couriers, link)
		count += courier->caller == caller;
	if (count >= MAX_COURIERS_PER_USER)
		return explain(reason, EBUSY, "this user has %d orders under way already",
			       MAX_COURIERS_PER_USER);
	return 0;
}

int courier_start(const struct order *order, const char *target, uid_t caller,
		  courier_done_fn *done, uint64_t cookie, struct reason *reason)
{
	static uint64_t last_id;
	struct node *only = node_find(target), *node;
	int error = admit(order, caller, reason), file;
	struct courier *courier;

	if (error)
		return error;
	if (*target && !only)
		return explain(reason, ENXIO, "there is no node %s; snuclctl lists them", target);
	file = memfd_create("snucl-answer", MFD_CLOEXEC);
	if (file < 0)
		return explain(reason, errno, "snucld cannot answer: %s", strerror(errno));
	courier = must(malloc(sizeof(*courier)));
	*courier = (struct courier){
		.id = ++last_id,
		.caller = caller,
		.order = *order,
		.done = done,
		.cookie = cookie,
		.file = file,
		.holds = 1,
	};
	list_append(&couriers, &courier->link);
	timer_init(&courier->deadline, courier_expired);
	timer_start_deadline(&courier->deadline, this_node->config->timeout * 1000);

	/* This node is first, since a reload changes which the others are. */
	if (!only || only == node_self())
		ask(courier, node_self(), order);
	for (unsigned int rank = 0; (node = node_at(rank)); rank++) {
		bool just_added = order->verb == ORDER_RELOAD && node->state == NODE_IDLE;

		if (node != node_self() && !node->removed && (only ? node == only : !just_added))
			ask(courier, node, order);
	}
	let_go(courier);
	return 0;
}

void courier_answered(struct node *node, const struct wire_message *message)
{
	unsigned int rank = node_rank(node);
	struct courier *courier;

	if (message->type == WIRE_OUTCOME && message->order_id == DRAIN_OWED_ID)
		drain_delivered(node, message);
	list_for_each(courier, &couriers, link) {
		if (courier->id != message->order_id || !courier->nodes[rank].awaited)
			continue;
		if (message->type == WIRE_OUTCOME) {
			conclude(courier, node, (int)message->error, message->reason.text);
			let_go(courier);
		} else if (courier->nodes[rank].usages < ORDER_MAX_USAGES) {
			struct order_entry entry = { .reason = message->reason };

			if (message->type == WIRE_PEER)
				entry.peer = message->peer;
			else
				entry.usage = message->usage;
			courier->nodes[rank].usages++;
			record(courier, node, &entry);
		}
		return;
	}
}

void couriers_node_failed(struct node *node)
{
	struct courier *courier;

	list_for_each(courier, &couriers, link) {
		if (!courier->nodes[node_rank(node)].awaited)
			continue;
		conclude_absent(courier, node);
		let_go(courier);
	}
}
