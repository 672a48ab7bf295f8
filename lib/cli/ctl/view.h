/* SPDX-License-Identifier: MIT */
/* The cluster as snucld tells it. */
#ifndef SNUCL_CLI_CTL_VIEW_H
#define SNUCL_CLI_CTL_VIEW_H

#include "base/vector.h"
#include "daemon/admin/status.h"

struct view_device {
	struct snucl_device_desc desc;
	struct status_device status;
	/* Such as "gpu0". */
	char label[24];
};

struct view_node {
	char name[SNUCL_NODE_SIZE];
	struct status_node status;
	struct reason problem;
	/* By index. */
	vector(struct view_device) devices;
};

DEFINE_VECTOR(order_entries, struct order_entry);

struct view {
	vector(struct view_node) nodes;
	/* After view_ask_usage(): with each job's together. */
	struct order_entries entries;
	uint64_t asked_ns;
};

const char *view_socket(void);

int view_try_open(struct view *view, struct reason *reason);
/* These two exit if snucld fails or refuses. */
void view_open(struct view *view);
void view_ask_usage(struct view *view);
void view_close(struct view *view);

/* Returns the entries of the node @target, or with "" of all. Exits if snucld refuses. */
struct order_entries view_give_order(const struct view *view, const char *target,
				     struct order order);

const struct view_node *view_self(const struct view *view);
/* Both ignore case. If there is none, the first returns NULL and the second exits. */
const struct view_node *view_find_node(const struct view *view, const char *name);
const struct view_node *view_need_node(const struct view *view, const char *name);
/* NULL if it has come or gone since the view was opened. */
const struct view_device *view_device_of(const struct view *view, const struct order_entry *entry);
/* The entry of the same process or device in @view, or NULL. */
const struct order_entry *view_find_entry(const struct view *view, const struct order_entry *like);

const char *node_state_word(const struct view_node *node);
const char *device_type_word(const struct view_device *device);
const char *device_transport_word(const struct view_device *device);

#endif
