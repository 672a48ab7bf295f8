/* SPDX-License-Identifier: MIT */
/* The nodes of the configuration, our links to them, and the devices that they offer. */
#ifndef SNUCL_DAEMON_NODE_H
#define SNUCL_DAEMON_NODE_H

#include "daemon/config/config.h"
#include "daemon/admin/status.h"
#include "daemon/peers/terms.h"

struct device {
	struct snucl_device_desc desc;
	void *info;
	/* -1 on the socket fabric. */
	int minor;
	struct reading reading;
};

/* Nodes last as long as the daemon; another node's devices only while it is up. */
struct node {
	struct config_node *config;
	/* A reload has taken it off the list. It keeps its rank, in case it returns. */
	bool removed;
	bool draining;
	char why_draining[ORDER_TEXT_SIZE];
	/* It has yet to hear that it is draining. */
	bool drain_owed;
	enum node_state state;
	/* Why it is not up, or why it lacks devices. */
	struct reason reason;
	struct device *devices;
	unsigned int device_count;
	/* Its own word on missing devices; and for those that our module refused, the next try. */
	struct reason note;
	struct timer republish;

	/* From WELCOME on. It may be between two connections, while the node stays up. */
	struct link *link;
	struct terms terms;
	/* Ours towards it, and the appraisal that will renew them. */
	uint32_t abilities;
	struct appraisal *reappraisal;
	/* Why RDMA is not tried, or empty; and when it will be again. */
	struct reason rdma_problem;
	struct timer rdma_retry;
	unsigned int rdma_retry_s;
	union address address;
	/* While the link is being made. */
	struct conn *conn;
	struct appraisal *appraisal;
	bool has_condition;
	unsigned int devices_expected, devices_received;

	struct timer retry;
	unsigned int attempts, retry_ms;
	/* The errand owns the three fields after it while @resolving. */
	bool resolving;
	struct errand resolve;
	struct config_node sought;
	union address resolved;
	int resolve_error;
};

void nodes_start(void);
/* Adds and removes nodes to match @config's list, and takes over changed addresses. */
int nodes_update(const struct config *config, struct reason *reason);

struct node *node_self(void);
unsigned int node_rank(const struct node *node);
/* These return NULL if there is no such thing now. */
struct node *node_at(unsigned int rank);
struct node *node_find(const char *name);
struct node *node_with_minor(int minor, unsigned int *index);
const struct device *node_device(const struct node *node, unsigned int index);

/* What new channels to it use. */
enum snucl_transport node_transport(const struct node *node);
/* An RDMA device has come or gone. */
void nodes_reappraise(void);
/* RDMA to @node has failed for @cause where TCP has worked; and it has worked. */
void node_rdma_failed(struct node *node, const char *cause);
void node_rdma_worked(struct node *node);

void node_get_condition(const struct node *node, struct condition *condition);
/* Shows it in sysfs, and if the node is this one, to its visitors. */
void node_set_condition(struct node *node, const struct condition *condition);

bool node_listed_at(const union address *address);

/* There is cause to think that it is reachable, or a need for it: try now. */
void node_hurry(struct node *node);

#endif
