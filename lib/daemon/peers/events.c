// SPDX-License-Identifier: MIT
#include "daemon/peers/events.h"
#include "daemon/module.h"
#include "daemon/peers/node.h"
#include "daemon/peers/visitor.h"

/* If the link is gone, the other node ends all its channels by itself. */
static void pass_on_hang_up(const struct snucl_channel_name *name)
{
	struct link *link = link_find(name->link);

	if (link)
		link_send_soon(link,
			       &(struct wire_message){ .type = WIRE_HANG_UP, .channel = name->id });
}

static void adapters_changed(void)
{
	module_listen_again();
	appraisals_outdate();
	nodes_reappraise();
	visitors_reappraise();
}

void events_take(void)
{
	struct snucl_event event;

	while (module_take_event(&event)) {
		if (event.type == SNUCL_EVENT_HANG_UP)
			pass_on_hang_up(&event.name);
		else if (event.type == SNUCL_EVENT_ADAPTERS)
			adapters_changed();
	}
}
