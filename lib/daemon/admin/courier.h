/* SPDX-License-Identifier: MIT */
/* Takes an order of this node's snuclctl to nodes, and brings their answers back. */
#ifndef SNUCL_DAEMON_COURIER_H
#define SNUCL_DAEMON_COURIER_H

#include "daemon/peers/node.h"

/* @file holds the entries, and is closed after the call. */
typedef void courier_done_fn(uint64_t cookie, int file);

/*
 * Checks that @caller may give @order, and sends it to the node @target, or with "" to all.
 * Unless it returns a negative errno it calls @done once, perhaps before it returns.
 */
int courier_start(const struct order *order, const char *target, uid_t caller,
		  courier_done_fn *done, uint64_t cookie, struct reason *reason);

/* A USAGE, a PEER or an OUTCOME has come from @node. */
void courier_answered(struct node *node, const struct wire_message *message);
void couriers_node_failed(struct node *node);

#endif
