// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>

#include "daemon/jobs/application.h"
#include "daemon/admin/drain.h"
#include "daemon/files.h"
#include "daemon/admin/order.h"
#include "daemon/admin/reload.h"
#include "daemon/jobs/worker.h"

static uint64_t read_counter(int minor, const char *name)
{
	char path[80], text[32];

	snprintf(path, sizeof(path), "/sys/class/snucl/snucl%d/%s", minor, name);
	return file_read(path, text, sizeof(text)) ? strtoull(text, NULL, 10) : 0;
}

static void report_devices(struct usage_sink *sink)
{
	const struct device *device;

	for (unsigned int index = 0; (device = node_device(node_self(), index)); index++) {
		struct usage usage = { .kind = USAGE_DEVICE, .index = index };

		if (device->minor < 0)
			continue;
		usage.bytes_to_device = read_counter(device->minor, "bytes_to_device");
		usage.bytes_from_device = read_counter(device->minor, "bytes_from_device");
		usage_put(sink, &usage);
	}
}

static void survey(struct usage_sink *sink)
{
	struct node *node;

	for (unsigned int rank = 0; (node = node_at(rank)); rank++) {
		struct order_entry entry = { .peer = { .kind = USAGE_PEER, .state = node->state } };

		if (node->removed)
			continue;
		/* A private node dials only on demand, and will know when it is asked again. */
		if (node->state == NODE_IDLE)
			node_hurry(node);
		text_copy(entry.peer.name, sizeof(entry.peer.name), node->config->name);
		entry.reason = node->state == NODE_UP ? node->rdma_problem : node->reason;
		sink->accept(sink, &entry);
	}
}

int order_execute(const struct order *order, uint32_t giver, const char *from,
		  struct usage_sink *sink, struct reason *reason)
{
	char who[SNUCL_NODE_SIZE + 32];

	snprintf(who, sizeof(who), "user %u on %s", giver, from);
	*reason = (struct reason){ "" };
	switch (order->verb) {
	case ORDER_REPORT:
		report_devices(sink);
		workers_report(sink);
		applications_report(sink);
		if (sink->count <= ORDER_MAX_USAGES)
			return 0;
		return explain(reason, E2BIG, "only %d of its processes are shown",
			       ORDER_MAX_USAGES);
	case ORDER_KILL:
		if (applications_kill(order->job, order->uid) +
		    workers_kill(order->job, order->uid))
			log_info("job %0*lx of user %u is killed by order of %s", JOB_TAG_DIGITS,
				 order->job, order->uid, who);
		return 0;
	case ORDER_DRAIN:
		return drain_begin(order->text, who, reason);
	case ORDER_RESUME:
		return drain_end(who, reason);
	case ORDER_SURVEY:
		survey(sink);
		return 0;
	default:
		return reload(order->force, who, reason);
	}
}
