/* SPDX-License-Identifier: MIT */
/* The private cluster of one run: on this machine, or on others through helpers. */
#ifndef SNUCL_CLI_CLUSTER_H
#define SNUCL_CLI_CLUSTER_H

#include "cli/hostfile.h"

/* On this machine. */
#define CLUSTER_MAX_NODES 256
/* The node without devices that the application sits on. */
#define CLUSTER_OWN_NODE "host"

enum cluster_place {
	CLUSTER_INSTALLED,
	CLUSTER_HERE,
	CLUSTER_SSH,
	CLUSTER_SLURM,
};

struct cluster_shape {
	enum cluster_place place;
	unsigned int nodes;
	/* The defaults, with the options' encrypt and timeout. The nodes are yet to be filled in. */
	struct config *config;

	/* HERE: for each node, or 0 for an equal share. */
	unsigned int cores;
	/* HERE: the application sits on node0, and not on a node of its own. */
	bool local;
	/* SSH: the first @nodes of them are used. */
	const struct hosts *hosts;
	/* SSH, SLURM: as in network.h, or NULL for the one that the launcher uses. */
	const char *network;
};

/*
 * Both come between private_begin() and private_end(), and return once every device can be used;
 * or false if @cancel became readable or the cause has been logged.
 */
bool cluster_start_here(const struct cluster_shape *shape, int cancel);
bool cluster_start_remote(const struct cluster_shape *shape, int cancel);

/* Tells the helpers to end. */
void cluster_stop_remote(void);

#endif
