// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "daemon/daemon.h"
#include "daemon/admin/inquiry.h"

#define MAX_INQUIRIES_PER_USER 16

struct inquiry {
	struct list link;
	uint64_t id;
	uid_t caller;
	inquiry_done_fn *done;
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

static struct list inquiries = LIST_INIT(inquiries);

static void let_go(struct inquiry *inquiry)
{
	if (--inquiry->holds)
		return;
	list_remove(&inquiry->link);
	timer_stop(&inquiry->deadline);
	inquiry->done(inquiry->cookie, inquiry->file);
	close(inquiry->file);
	free(inquiry);
}

static void record(struct inquiry *inquiry, const struct node *node, struct order_entry *entry)
{
	text_copy(entry->node, sizeof(entry->node), node->config->name);
	if (write(inquiry->file, entry, sizeof(*entry)) != sizeof(*entry))
		log_error("an answer to snuclctl is cut short: %s", strerror(errno));
}

/* The caller holds @inquiry. */
static void conclude(struct inquiry *inquiry, const struct node *node, int error, const char *why)
{
	struct order_entry entry = { .error = error };

	text_copy(entry.reason.text, sizeof(entry.reason.text), why);
	record(inquiry, node, &entry);
	inquiry->nodes[node_rank(node)].awaited = false;
}

static void take_own_usage(struct usage_sink *sink, const struct usage *usage)
{
	record(sink->context, node_self(), &(struct order_entry){ .usage = *usage });
}

static void ask(struct inquiry *inquiry, struct node *node, const struct order *order)
{
	if (node == node_self()) {
		struct usage_sink sink = { .accept = take_own_usage, .context = inquiry };
		struct reason reason;
		int error = order_execute(order, &sink, &reason);

		conclude(inquiry, node, -error, reason.text);
	} else if (node->state == NODE_UP) {
		conn_send(node->link, &(struct wire_message){ .type = WIRE_ORDER,
							      .inquiry = inquiry->id,
							      .order = *order });
		inquiry->nodes[node_rank(node)].awaited = true;
		inquiry->holds++;
	} else {
		conclude(inquiry, node, EHOSTDOWN,
			 node->reason.text[0] ? node->reason.text : "there is no link to it yet");
	}
}

static void inquiry_expired(struct timer *timer)
{
	struct inquiry *inquiry = container_of(timer, struct inquiry, deadline);

	for (unsigned int rank = 0; node_at(rank); rank++)
		if (inquiry->nodes[rank].awaited)
			conclude(inquiry, node_at(rank), ETIMEDOUT, "no answer in time");
	inquiry->holds = 1;
	let_go(inquiry);
}

static int admit(const struct order *order, uid_t caller, struct reason *reason)
{
	bool administrator = !caller || caller == geteuid();
	struct inquiry *inquiry;
	unsigned int count = 0;

	if (order->verb < ORDER_REPORT || order->verb > ORDER_RELOAD)
		return explain(reason, EINVAL, "snucld does not know this order");
	if (order->verb == ORDER_KILL && !administrator && order->uid != caller)
		return explain(reason, EPERM, "only root may kill another user's job");
	if (order->verb > ORDER_KILL && !administrator)
		return explain(reason, EPERM, "only root may drain, resume or reload a node");
	list_for_each(inquiry, &inquiries, link)
		count += inquiry->caller == caller;
	if (count >= MAX_INQUIRIES_PER_USER)
		return explain(reason, EBUSY, "this user has %d orders under way already",
			       MAX_INQUIRIES_PER_USER);
	return 0;
}

int inquiry_start(const struct order *order, const char *target, uid_t caller,
		  inquiry_done_fn *done, uint64_t cookie, struct reason *reason)
{
	static uint64_t last_id;
	struct node *only = node_find(target), *node;
	int error = admit(order, caller, reason), file;
	struct inquiry *inquiry;

	if (error)
		return error;
	if (*target && !only)
		return explain(reason, ENXIO, "there is no node %s; snuclctl lists them", target);
	file = memfd_create("snucl-answer", MFD_CLOEXEC);
	if (file < 0)
		return explain(reason, errno, "snucld cannot answer: %s", strerror(errno));
	inquiry = must(malloc(sizeof(*inquiry)));
	*inquiry = (struct inquiry){
		.id = ++last_id,
		.caller = caller,
		.done = done,
		.cookie = cookie,
		.file = file,
		.holds = 1,
	};
	list_append(&inquiries, &inquiry->link);
	timer_init(&inquiry->deadline, inquiry_expired);
	timer_start(&inquiry->deadline, this_node->config->timeout * 1000);

	/* This node is first, since a reload changes which the others are. */
	if (!only || only == node_self())
		ask(inquiry, node_self(), order);
	for (unsigned int rank = 0; (node = node_at(rank)); rank++) {
		bool just_added = order->verb == ORDER_RELOAD && node->state == NODE_IDLE;

		if (node != node_self() && !node->removed && (only ? node == only : !just_added))
			ask(inquiry, node, order);
	}
	let_go(inquiry);
	return 0;
}

void inquiry_answered(struct node *node, const struct wire_message *message)
{
	unsigned int rank = node_rank(node);
	struct inquiry *inquiry;

	list_for_each(inquiry, &inquiries, link) {
		if (inquiry->id != message->inquiry || !inquiry->nodes[rank].awaited)
			continue;
		if (message->type == WIRE_OUTCOME) {
			conclude(inquiry, node, (int)message->error, message->reason.text);
			let_go(inquiry);
		} else if (inquiry->nodes[rank].usages < ORDER_MAX_USAGES) {
			inquiry->nodes[rank].usages++;
			record(inquiry, node, &(struct order_entry){ .usage = message->usage });
		}
		return;
	}
}

void inquiries_node_failed(struct node *node)
{
	struct inquiry *inquiry;

	list_for_each(inquiry, &inquiries, link) {
		if (!inquiry->nodes[node_rank(node)].awaited)
			continue;
		conclude(inquiry, node, EHOSTDOWN, node->reason.text);
		let_go(inquiry);
	}
}
