// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cli/cluster.h"
#include "daemon/daemon.h"
#include "daemon/files.h"
#include "daemon/spawn.h"
#include "daemon/topology.h"

_Static_assert(CLUSTER_MAX_NODES <= CONFIG_MAX_GROUPS, "each node's cores are one group");

struct cluster {
	const struct cluster_shape *shape;
	const char *folder;
	/* Each daemon fills in the rest of its own copy of these two. */
	struct config *config;
	struct daemon_setup setup;
	/* The devices of all nodes, probed once. */
	struct offers offers;
	int listeners[CLUSTER_MAX_NODES + 1];
	unsigned int application_rank;
};

static const struct account caller = { .switches = false };
static pid_t daemons[CLUSTER_MAX_NODES + 1];
static unsigned int daemon_count;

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

static int find_devices(struct cluster *cluster, int cancel, struct reason *reason)
{
	int folder = folder_claim(cluster->folder, 0711);

	if (folder < 0)
		return explain(reason, -folder, "cannot use %s: %s", cluster->folder,
			       strerror(-folder));
	probe_devices(&cluster->offers, cluster->config, &caller, folder, cancel);
	close(folder);
	*reason = cluster->offers.note;
	return cluster->offers.count ? 0 : -ENODEV;
}

/* Every port is bound before any daemon starts, so none is lost and no dial comes too early. */
static int list_nodes(struct cluster *cluster, struct reason *reason)
{
	const struct cluster_shape *shape = cluster->shape;
	struct config *config = cluster->config;

	config->node_count = shape->nodes + !shape->local;
	cluster->application_rank = shape->local ? 0 : shape->nodes;
	for (unsigned int rank = 0; rank < config->node_count; rank++) {
		struct config_node *node = &config->nodes[rank];
		union address address;

		if (rank < shape->nodes)
			snprintf(node->name, sizeof(node->name), "node%u", rank);
		else
			text_copy(node->name, sizeof(node->name), "host");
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
static void take_offers(struct cluster *cluster, unsigned int rank)
{
	struct offers *own = &cluster->setup.offers;
	unsigned int gpus = 0;

	own->list = must(calloc(cluster->offers.count, sizeof(*own->list)));
	for (unsigned int i = 0; rank < cluster->shape->nodes && i < cluster->offers.count; i++) {
		const struct offer *offer = &cluster->offers.list[i];

		if (CPU_COUNT(&offer->cores) ?
			    !own->count &&
				    CPU_EQUAL(&offer->cores, &cluster->config->groups[rank]) :
			    gpus++ % cluster->shape->nodes == rank)
			own->list[own->count++] = *offer;
	}
}

static _Noreturn void run_daemon(struct cluster *cluster, unsigned int rank, int ready)
{
	bool hosts_application = rank == cluster->application_rank;
	struct daemon_setup *setup = &cluster->setup;
	struct config *config = cluster->config;
	const char *name = config->nodes[rank].name;
	char work[PATH_MAX];

	prctl(PR_SET_NAME, "snucld");
	log_quiet = true;
	for (unsigned int other = rank + 1; other < config->node_count; other++)
		close(cluster->listeners[other]);
	if (!hosts_application)
		close(ready);

	config->rank = rank;
	if ((size_t)snprintf(config->socket, sizeof(config->socket), "%s/%s%s", cluster->folder,
			     hosts_application ? CLUSTER_SOCKET : name,
			     hosts_application ? "" : ".sock") >= sizeof(config->socket))
		log_fatal("the path %s is too long for a socket", cluster->folder);
	snprintf(work, sizeof(work), "%s/%s.work", cluster->folder, name);
	setup->work = folder_claim(work, 0700);
	if (setup->work < 0)
		log_fatal("cannot make %s: %s", work, strerror(-setup->work));
	take_offers(cluster, rank);
	config->drain_file[0] = '\0';
	setup->config = config;
	setup->unprivileged = &caller;
	setup->listeners[setup->listener_count++] = cluster->listeners[rank];
	setup->signals = daemon_catch_signals();
	setup->group = (gid_t)-1;
	setup->links_on_demand = !hosts_application;
	setup->ready = hosts_application ? ready : -1;
	daemon_run(setup);
	_exit(EXIT_SUCCESS);
}

/* Returns a pipe that gets a byte once the cluster is ready, or a negative errno. */
static int fork_daemons(struct cluster *cluster, int cancel, struct reason *reason)
{
	pid_t parent = getpid();
	int ready[2];

	if (pipe2(ready, O_CLOEXEC))
		return explain(reason, errno, "cannot make a pipe: %s", strerror(errno));
	for (unsigned int rank = 0; rank < cluster->config->node_count; rank++) {
		pid_t pid = fork();

		if (pid < 0)
			return explain(reason, errno, "cannot start a node: %s", strerror(errno));
		if (!pid) {
			if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
				_exit(EXIT_FAILURE);
			close(cancel);
			close(ready[0]);
			run_daemon(cluster, rank, ready[1]);
		}
		daemons[daemon_count++] = pid;
		close(cluster->listeners[rank]);
	}
	close(ready[1]);
	return ready[0];
}

bool cluster_start(const struct cluster_shape *shape, const char *folder, int cancel)
{
	static struct cluster cluster;
	struct pollfd waits[] = { { cancel, POLLIN, 0 }, { -1, POLLIN, 0 } };
	struct reason reason;
	bool failed;
	char byte;

	cluster = (struct cluster){ .shape = shape, .folder = folder, .config = config_create() };
	random_fill(&cluster.setup.key, sizeof(cluster.setup.key));
	failed = spawn_init(&reason) || share_cores(&cluster, &reason) ||
		 find_devices(&cluster, cancel, &reason) || list_nodes(&cluster, &reason);
	if (poll(waits, 1, 0))
		return false;
	if (!failed)
		waits[1].fd = fork_daemons(&cluster, cancel, &reason);
	if (reason.text[0])
		log_error("%s", reason.text);
	return waits[1].fd >= 0 && TEMP_FAILURE_RETRY(poll(waits, 2, -1)) > 0 &&
	       !waits[0].revents && read(waits[1].fd, &byte, 1) == 1;
}

void cluster_stop(void)
{
	for (unsigned int i = 0; i < daemon_count; i++) {
		kill(daemons[i], SIGTERM);
		kill(daemons[i], SIGCONT);
	}
}
