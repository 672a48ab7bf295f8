/* SPDX-License-Identifier: MIT */
/* The nodes of the configuration, our links to them, and the devices that they offer. */
#ifndef SNUCL_DAEMON_NODE_H
#define SNUCL_DAEMON_NODE_H

#include "daemon/config.h"
#include "daemon/status.h"
#include "daemon/terms.h"

struct device {
	struct snucl_device_desc desc;
	void *info;
	/* -1 on the socket fabric. */
	int minor;
};

/* Nodes last as long as the daemon; another node's devices only while it is up. */
struct node {
	const struct config_node *config;
	enum node_state state;
	/* Why it is not up, or why it lacks devices. */
	struct reason reason;
	struct device *devices;
	unsigned int device_count;

	struct conn *link;
	struct terms terms;
	union address address;
	/* While the link is being made. */
	struct survey *survey;
	bool welcomed;
	unsigned int devices_expected, devices_received;

	struct timer retry;
	unsigned int attempts, retry_ms;
	/* The task owns the two fields after it while @resolving. */
	bool resolving;
	struct task resolve;
	union address resolved;
	int resolve_error;
};

void nodes_start(void);

struct node *node_self(void);
/* These return NULL if there is no such thing now. */
struct node *node_at(unsigned int rank);
struct node *node_find(const char *name);
struct node *node_with_minor(int minor, unsigned int *index);
const struct device *node_device(const struct node *node, unsigned int index);

bool node_listed_at(const union address *address);

/* There is cause to think that it is reachable, or a need for it: try now. */
void node_hurry(struct node *node);

#endif
