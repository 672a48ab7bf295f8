// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "daemon/jobs/channel.h"
#include "daemon/daemon.h"
#include "daemon/module.h"
#include "daemon/jobs/dial.h"
#include "daemon/jobs/worker.h"
#include "fabric/fabric.h"

struct lease {
	struct list link;
	struct watch watch;
	struct channel_plan plan;
};

static struct list leases = LIST_INIT(leases);

static void lease_end(struct lease *lease)
{
	list_remove(&lease->link);
	watch_close(&lease->watch);
	free(lease);
}

static bool has_lease(const struct route *route, bool accepting)
{
	struct lease *lease;

	list_for_each(lease, &leases, link)
		if (lease->plan.accepting == accepting &&
		    routes_share_worker(&lease->plan.route, route))
			return true;
	return false;
}

bool channel_is_held(const struct route *route)
{
	if (dial_is_under_way(route))
		return true;
	return module_present() ? module_worker_is_held(route->job, route->worker) :
				  has_lease(route, false);
}

/* A worker is no use once it or its application has closed the last channel between them. */
static void lease_returned(struct watch *watch)
{
	struct lease *lease = container_of(watch, struct lease, watch);
	struct channel_plan plan = lease->plan;

	lease_end(lease);
	if (plan.route.from_worker || has_lease(&plan.route, plan.accepting))
		return;
	if (plan.accepting || plan.far_node == node_self())
		worker_release(&plan.route);
	else
		link_send_soon(plan.far_node->link,
			       &(struct wire_message){ .type = WIRE_RELEASE, .route = plan.route });
}

static int lease_create(const struct channel_plan *plan)
{
	struct lease *lease;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -errno;
	lease = must(malloc(sizeof(*lease)));
	lease->plan = *plan;
	list_append(&leases, &lease->link);
	watch_start(&lease->watch, ends[0], lease_returned);
	return ends[1];
}

void leases_abort(const void *anchor)
{
	struct lease *lease;

	list_for_each(lease, &leases, link)
		if (lease->plan.anchor == anchor)
			lease_end(lease);
}

unsigned int leases_count_jobs(const struct node *node, unsigned int index)
{
	unsigned int count = 0;
	struct lease *lease;

	list_for_each(lease, &leases, link) {
		const struct channel_plan *plan = &lease->plan;

		if (!plan->route.from_worker && plan->route.index == index)
			count += node == node_self() ? plan->accepting :
						       !plan->accepting && plan->far_node == node;
	}
	return count;
}

/* Chooses the device that the module counts the end under. */
static struct snucl_channel_setup module_setup(const struct channel_plan *plan)
{
	struct route route = plan->accepting ? route_reverse(&plan->route) : plan->route;
	struct snucl_channel_setup setup = { .timeout_ms = this_node->config->timeout * 1000 };
	const struct device *device =
		route.worker ? node_device(plan->far_node, route.index) : NULL;

	if (route.worker && route.from_worker)
		setup.flags |= SNUCL_CHANNEL_PEER;
	/* The far end is an application, or a worker on a device that we do not show. */
	if (!device && route.from_worker) {
		device = node_device(node_self(), route.from_index);
		setup.flags |= SNUCL_CHANNEL_SERVING;
		if (plan->far_node == node_self())
			setup.flags |= SNUCL_CHANNEL_UNCOUNTED;
	}
	setup.minor = device ? (uint32_t)device->minor : SNUCL_MAX_DEVICES;
	setup.name.link = plan->link;
	memcpy(setup.job, route.job, sizeof(setup.job));
	return setup;
}

struct snucl_channel_setup channel_rdma_setup(const struct channel_plan *plan,
					      const uint8_t token[SNUCL_TOKEN_SIZE])
{
	struct snucl_channel_setup setup = module_setup(plan);

	setup.transport = SNUCL_TRANSPORT_RDMA;
	if (plan->accepting)
		setup.flags |= SNUCL_CHANNEL_PASSIVE;
	memcpy(setup.token, token, sizeof(setup.token));
	memcpy(&setup.name.id, token, sizeof(setup.name.id));
	setup.name.id = le64toh(setup.name.id);
	return setup;
}

/*
 * A connection that is silent for half of the timeout breaks, which leaves the other half for a
 * new one. The other kernel answers the probes even if its process is stopped.
 */
static void watch_for_silence(int socket)
{
	unsigned int timeout = this_node->config->timeout;
	int interval = (int)max_u64(timeout / 10, 1), limit_ms = (int)timeout * 1000 / 2;

	setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &interval, sizeof(interval));
	setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &interval, sizeof(interval));
	setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &limit_ms, sizeof(limit_ms));
	setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){ 1 }, sizeof(int));
}

int channel_from_sockets(struct channel_end *end, const struct channel_plan *plan,
			 int sockets[WIRE_LEG_COUNT], int shared_memory)
{
	bool local = shared_memory >= 0;
	int fd;

	*end = (struct channel_end){ 0 };
	for (int leg = 0; !local && leg < WIRE_LEG_COUNT; leg++)
		watch_for_silence(sockets[leg]);
	if (module_present()) {
		struct snucl_channel_setup setup = module_setup(plan);

		setup.transport = local ? SNUCL_TRANSPORT_LOCAL : SNUCL_TRANSPORT_TCP;
		setup.flags |= local ? SNUCL_CHANNEL_SHARED : 0;
		setup.shared_memory = shared_memory;
		setup.command_socket = sockets[WIRE_LEG_COMMAND];
		setup.bulk_socket = sockets[WIRE_LEG_BULK];
		fd = module_create_channel(&setup);
	} else {
		fd = lease_create(plan);
		for (int leg = 0; fd >= 0 && leg < WIRE_LEG_COUNT; leg++) {
			end->fds[end->count++] = sockets[leg];
			sockets[leg] = -1;
		}
	}
	channel_close_sockets(sockets);
	if (fd < 0)
		return fd;
	end->fds[end->count++] = fd;
	if (!local || module_present())
		return 0;
	fd = fcntl(shared_memory, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return -errno;
	end->fds[end->count++] = fd;
	return 0;
}

/* Sealed, since an end that shrank it would crash the other. */
int channel_create_shared_memory(void)
{
	int error, fd;

	if (!file_may_reach(FABRIC_SHARED_SIZE))
		return -EFBIG;
	fd = memfd_create("snucl-shared", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (fd < 0)
		return -errno;
	if (!ftruncate(fd, FABRIC_SHARED_SIZE) &&
	    !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		return fd;
	error = -errno;
	close(fd);
	return error;
}

void channel_close_sockets(int sockets[WIRE_LEG_COUNT])
{
	for (int leg = 0; leg < WIRE_LEG_COUNT; leg++) {
		if (sockets[leg] >= 0)
			close(sockets[leg]);
		sockets[leg] = -1;
	}
}

void channel_end_close(struct channel_end *end)
{
	while (end->count)
		close(end->fds[--end->count]);
}

int channel_send(int socket, uint32_t worker, const struct channel_end *end, int error,
		 const char *reason)
{
	struct local_packet packet = { .message = { .op = LOCAL_CHANNEL, .worker = worker } };

	if (error) {
		packet.message.op = LOCAL_ERROR;
		packet.message.error = error;
		text_copy(packet.message.reason, sizeof(packet.message.reason), reason);
	} else {
		memcpy(packet.fds, end->fds, sizeof(packet.fds));
		packet.fd_count = end->count;
	}
	return local_send(socket, &packet);
}
