/* SPDX-License-Identifier: MIT */
/*
 * The answer to LOCAL_STATUS: for each node a LOCAL_STATUS with desc.node, a reason and a
 * struct status_node, then a LOCAL_DEVICE with a struct status_device for each of its devices.
 * LOCAL_END follows the last.
 */
#ifndef SNUCL_DAEMON_STATUS_H
#define SNUCL_DAEMON_STATUS_H

#include "daemon/peers/condition.h"

enum node_state {
	NODE_IDLE,
	NODE_CONNECTING,
	NODE_UP,
	NODE_DOWN,
	NODE_REFUSED,
};

struct status_node {
	uint32_t state;
	uint32_t is_self;
	uint32_t encrypted;
	uint32_t draining;
	/* Of the daemon that answers. */
	uint32_t uses_module;
	uint32_t timeout;
	char address[276];
	char why_draining[ORDER_TEXT_SIZE];
	/* Why channels to it go by TCP although both nodes have RDMA, or empty. */
	struct reason rdma_problem;
};

struct status_device {
	/* The N of /dev/snucl/N, or -1 on the socket fabric. */
	int32_t minor;
	/* Socket fabric: the channels that this node's applications have to it. */
	uint32_t jobs;
	struct reading reading;
};

#endif
