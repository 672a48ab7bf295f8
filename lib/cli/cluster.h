/* SPDX-License-Identifier: MIT */
/* A private cluster on this machine: one forked daemon for each node, joined over loopback. */
#ifndef SNUCL_CLI_CLUSTER_H
#define SNUCL_CLI_CLUSTER_H

#include <stdbool.h>

#define CLUSTER_MAX_NODES 256
/* In the run's folder: the socket of the node that the application sits on. */
#define CLUSTER_SOCKET "snucld.sock"

struct cluster_shape {
	/* 0 for no private cluster. */
	unsigned int nodes;
	/* For each node, or 0 for an equal share. */
	unsigned int cores;
	/* The application sits on node0, and not on a node of its own. */
	bool local;
};

/*
 * Returns once every device can be used, or false if @cancel became readable or the cause has
 * been logged. The daemons die with the caller.
 */
bool cluster_start(const struct cluster_shape *shape, const char *folder, int cancel);

/* Tells the daemons to end their workers and exit. The caller reaps them. */
void cluster_stop(void);

#endif
