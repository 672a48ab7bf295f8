// SPDX-License-Identifier: MIT
/* A private cluster on this machine: one forked daemon for each node, joined over loopback. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cluster.h"
#include "cli/private.h"
#include "daemon/config/topology.h"

_Static_assert(CLUSTER_MAX_NODES <= CONFIG_MAX_GROUPS, "each node's cores are one group");

struct cluster {
	const struct cluster_shape *shape;
	/* These two are changed for each daemon, just before it is forked. */
	struct config *config;
	struct daemon_setup setup;
	/* The devices of all nodes, probed once. */
	struct offers offers;
	int listeners[CLUSTER_MAX_NODES + 1];
};

static int share_cores(struct cluster *cluster, struct reason *reason)
{
	unsigned int cores[CPU_SETSIZE], nodes = cluster->shape->nodes, share;
	int count = topology_list_cores(cores, reason);
	struct config *config = cluster->config;

	if (count <= 0)
		return count;
	share = cluster->shape->cores ? cluster->shape->cores : max_u64(count / nodes, 1);
	if (share > (unsigned int)count)
		return explain(reason, EINVAL, "--cores %u is more than the %d available here",
			       share, count);
	config->group_count = nodes;
	for (unsigned int i = 0; i < nodes * share; i++)
		CPU_SET(cores[i % count], &config->groups[i / share]);
	return 0;
}

/* Every port is bound before any daemon starts, so none is lost and no dial comes too early. */
static int list_nodes(struct cluster *cluster, struct reason *reason)
{
	const struct cluster_shape *shape = cluster->shape;
	struct config *config = cluster->config;

	config->node_count = shape->nodes + !shape->local;
	for (unsigned int rank = 0; rank < config->node_count; rank++) {
		struct config_node *node = &config->nodes[rank];
		union address address;

		if (rank < shape->nodes)
			snprintf(node->name, sizeof(node->name), "node%u", rank);
		else
			text_copy(node->name, sizeof(node->name), CLUSTER_OWN_NODE);
		text_copy(node->host, sizeof(node->host), "127.0.0.1");
		address_parse(&address, node->host, 0);
		cluster->listeners[rank] = daemon_listen(&address);
		if (cluster->listeners[rank] < 0)
			return explain(reason, EIO, "cannot listen on 127.0.0.1: %s",
				       strerror(-cluster->listeners[rank]));
		node->port = address_port(&address);
	}
	return 0;
}

/* A node gets the CPU device of its own cores, and every Nth GPU. */
static void turn_to(struct cluster *cluster, unsigned int rank)
{
	struct offers *own = &cluster->setup.offers;
	unsigned int gpus = 0;

	cluster->config->rank = rank;
	cluster->setup.listeners[cluster->setup.listener_count++] = cluster->listeners[rank];
	own->list = must(reallocarray(own->list, cluster->offers.count, sizeof(*own->list)));
	own->count = 0;
	for (unsigned int i = 0; rank < cluster->shape->nodes && i < cluster->offers.count; i++) {
		const struct offer *offer = &cluster->offers.list[i];

		if (CPU_COUNT(&offer->cores) ?
			    !own->count &&
				    CPU_EQUAL(&offer->cores, &cluster->config->groups[rank]) :
			    gpus++ % cluster->shape->nodes == rank)
			own->list[own->count++] = *offer;
	}
}

bool cluster_start_here(const struct cluster_shape *shape, int cancel)
{
	static struct cluster cluster;
	unsigned int own_rank = shape->local ? 0 : shape->nodes;
	struct reason reason;
	bool failed;

	cluster = (struct cluster){ .shape = shape, .config = shape->config };
	random_fill(&cluster.setup.key, sizeof(cluster.setup.key));
	failed = share_cores(&cluster, &reason) ||
		 private_find_devices(&cluster.offers, cluster.config, cancel, &reason) ||
		 list_nodes(&cluster, &reason);
	if (poll(&(struct pollfd){ cancel, POLLIN, 0 }, 1, 0))
		return false;
	for (unsigned int rank = 0; !failed && rank < cluster.config->node_count; rank++) {
		if (rank == own_rank)
			continue;
		turn_to(&cluster, rank);
		failed = private_start_node(cluster.config, &cluster.setup, &reason);
	}
	if (reason.text[0])
		log_error("%s", reason.text);
	if (failed)
		return false;
	turn_to(&cluster, own_rank);
	return private_start_last_node(cluster.config, &cluster.setup, cancel);
}
