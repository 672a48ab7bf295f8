// SPDX-License-Identifier: MIT
/* snuclctl drain, resume and reload. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/ctl/ctl.h"
#include "cli/ctl/output.h"
#include "cli/ctl/view.h"

/* Prints what the nodes have to say. Returns whether all succeeded. */
static bool order_node(const struct view *view, const char *target, struct order order)
{
	struct order_entries entries = view_give_order(view, target, order);
	const struct order_entry *entry;
	bool whole = true;

	vector_for_each(entry, &entries) {
		if (entry->reason.text[0])
			log_error("%s: %s", entry->node, entry->reason.text);
		whole &= !entry->error;
	}
	vector_free(&entries);
	return whole;
}

/* With no names, orders this node, or with --all every one. */
static int give(const struct invocation *invocation, struct order order)
{
	char **names = invocation->words;
	struct view view;
	bool whole = true;

	view_open(&view);
	/* One mistyped name changes no node. */
	for (char **name = names; *name; name++)
		view_need_node(&view, *name);
	for (char **name = names; *name; name++)
		whole &= order_node(&view, view_need_node(&view, *name)->name, order);
	if (!*names)
		whole = order_node(&view, invocation->all ? "" : view_self(&view)->name, order);
	view_close(&view);
	return whole ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* No job uses a node that all others have lost. */
static void require_lost(const struct view *view, const struct view_node *absent)
{
	const struct order_entry *entry;
	const struct view_node *node;

	vector_for_each(node, &view->nodes) {
		struct order_entries peers =
			view_give_order(view, node->name, (struct order){ .verb = ORDER_SURVEY });

		vector_for_each(entry, &peers)
			if (entry->peer.kind == USAGE_PEER && entry->peer.state == NODE_UP &&
			    !strcmp(entry->peer.name, absent->name))
				log_fatal("only other nodes reach %s; drain it from %s",
					  absent->name, node->name);
		vector_free(&peers);
	}
}

/* A program there counts even if all its workers are elsewhere, since they end with its snucld. */
static bool is_busy(const struct view *view, const struct view_node *node, bool tell)
{
	const struct order_entry *entry;
	struct order_entries entries;
	bool busy = false;

	if (node->status.state == NODE_DOWN) {
		require_lost(view, node);
		return false;
	}
	entries = view_give_order(view, node->name, (struct order){ .verb = ORDER_REPORT });
	vector_for_each(entry, &entries) {
		const struct usage *usage = &entry->usage;

		if (entry->error && !busy)
			log_fatal("cannot tell whether %s has jobs: %s", node->name,
				  entry->reason.text);
		if (usage->kind != USAGE_WORKER && usage->kind != USAGE_APPLICATION)
			continue;
		busy = true;
		if (tell)
			log_error("%s: waiting for job %s of %s: process %u, %s", node->name,
				  job_word(usage->job).text, user_word(usage->uid).text, usage->pid,
				  usage->command);
	}
	vector_free(&entries);
	return busy;
}

static void await_idle(char **names)
{
	for (bool first = true;; first = false) {
		struct view view;
		bool busy = false;

		view_open(&view);
		for (char **name = names; *name; name++)
			busy |= is_busy(&view, view_need_node(&view, *name), first);
		view_close(&view);
		if (!busy)
			return;
		sleep(1);
	}
}

int run_drain(const struct invocation *invocation)
{
	struct order order = { .verb = ORDER_DRAIN };

	if (invocation->reason && strlen(invocation->reason) >= sizeof(order.text))
		misuse("a reason has at most 127 bytes, unlike", invocation->reason);
	text_copy(order.text, sizeof(order.text), invocation->reason ? invocation->reason : "");
	if (give(invocation, order))
		return EXIT_FAILURE;
	if (invocation->wait)
		await_idle(invocation->words);
	return EXIT_SUCCESS;
}

int run_resume(const struct invocation *invocation)
{
	return give(invocation, (struct order){ .verb = ORDER_RESUME });
}

int run_reload(const struct invocation *invocation)
{
	if (invocation->all && invocation->words[0])
		misuse("--all takes no node, such as", invocation->words[0]);
	return give(invocation, (struct order){ .verb = ORDER_RELOAD, .force = invocation->force });
}
