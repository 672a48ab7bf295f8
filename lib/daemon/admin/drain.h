/* SPDX-License-Identifier: MIT */
/*
 * Whether this node takes new jobs, and the drains that it owes to nodes which were down when it
 * got the order. Files keep both across restarts.
 */
#ifndef SNUCL_DAEMON_DRAIN_H
#define SNUCL_DAEMON_DRAIN_H

#include "daemon/peers/node.h"

/* The order_id of an owed drain, which no courier has. */
#define DRAIN_OWED_ID 0

void drain_restore(void);
/* @who is for the log. */
int drain_begin(const char *why, const char *who, struct reason *reason);
int drain_end(const char *who, struct reason *reason);

int drain_owe(struct node *node, const char *why, struct reason *reason);
int drain_withdraw(struct node *node, struct reason *reason);
/* @node is up; and it has answered that with @outcome. */
void drain_deliver(struct node *node);
void drain_delivered(struct node *node, const struct wire_message *outcome);

#endif
