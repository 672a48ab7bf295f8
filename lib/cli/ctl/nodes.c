// SPDX-License-Identifier: MIT
/* snuclctl drain, resume and reload. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/ctl/ctl.h"
#include "cli/ctl/view.h"

/* Prints what the nodes have to say. Returns whether all succeeded. */
static bool order_node(const struct view *view, const char *target, struct order order,
		       unsigned int *workers)
{
	struct order_entries entries = view_give_order(view, target, order);
	const struct order_entry *entry;
	bool whole = true;

	vector_for_each(entry, &entries) {
		if (entry->reason.text[0])
			log_error("%s: %s", entry->node, entry->reason.text);
		whole &= !entry->error;
		*workers += entry->usage.kind == USAGE_WORKER;
	}
	vector_free(&entries);
	return whole;
}

/* With no @names, orders this node, or with @all every one. */
static bool order_nodes(char **names, bool all, struct order order, unsigned int *workers)
{
	struct view view;
	bool whole = true;

	view_open(&view);
	/* One mistyped name changes no node. */
	for (char **name = names; *name; name++)
		view_need_node(&view, *name);
	*workers = 0;
	for (char **name = names; *name; name++)
		whole &= order_node(&view, view_need_node(&view, *name)->name, order, workers);
	if (!*names)
		whole = order_node(&view, all ? "" : view_self(&view)->name, order, workers);
	view_close(&view);
	return whole;
}

static int give(const struct invocation *invocation, struct order order)
{
	unsigned int workers;

	return order_nodes(invocation->words, invocation->all, order, &workers) ? EXIT_SUCCESS :
										  EXIT_FAILURE;
}

int run_drain(const struct invocation *invocation)
{
	struct order order = { .verb = ORDER_DRAIN }, report = { .verb = ORDER_REPORT };
	unsigned int workers;

	if (invocation->reason && strlen(invocation->reason) >= sizeof(order.text))
		misuse("a reason has at most 127 bytes, unlike", invocation->reason);
	text_copy(order.text, sizeof(order.text), invocation->reason ? invocation->reason : "");
	if (give(invocation, order))
		return EXIT_FAILURE;
	while (invocation->wait) {
		if (!order_nodes(invocation->words, false, report, &workers))
			return EXIT_FAILURE;
		if (!workers)
			break;
		sleep(1);
	}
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
	return give(invocation, (struct order){ .verb = ORDER_RELOAD });
}
