/* SPDX-License-Identifier: MIT */
/* The ends of channels, as they are handed to applications and workers. */
#ifndef SNUCL_DAEMON_CHANNEL_H
#define SNUCL_DAEMON_CHANNEL_H

#include "daemon/peers/node.h"
#include "fabric/local.h"

/* The module's one descriptor, or the socket fabric's three or four. */
struct channel_end {
	int fds[LOCAL_MAX_FDS];
	unsigned int count;
};

/* Who will hold an end. */
struct channel_plan {
	struct route route;
	/* The end is that of route.worker, and not of route.from_worker. */
	bool accepting;
	/* Where the other end is, or NULL if that node is not in our list. */
	struct node *far_node;
	/* The node or visitor whose loss aborts the channel. */
	const void *anchor;
	/* The name of that one's link, or 0. */
	uint64_t link;
};

/*
 * Takes over @sockets, even if it fails. @shared_memory is -1 for TCP, and
 * stays the caller's. Returns 0 or a negative errno.
 */
int channel_from_sockets(struct channel_end *end, const struct channel_plan *plan,
			 int sockets[WIRE_LEG_COUNT], int shared_memory);
/* For both ends of a channel within this node. Returns it, or a negative errno. */
int channel_create_shared_memory(void);

/* What module_create_channel() needs, but for the address of an active end. */
struct snucl_channel_setup channel_rdma_setup(const struct channel_plan *plan,
					      const uint8_t token[SNUCL_TOKEN_SIZE]);

void channel_end_close(struct channel_end *end);
void channel_close_sockets(int sockets[WIRE_LEG_COUNT]);

/* Sends LOCAL_CHANNEL with @end, which stays the caller's, or else LOCAL_ERROR. */
int channel_send(int socket, uint32_t worker, const struct channel_end *end, int error,
		 const char *reason);

/* Whether an application of this node has a channel by @route, be it broken, or is getting one. */
bool channel_is_held(const struct route *route);

/* The socket fabric's leases. The module does both of these itself. */
void leases_abort(const void *anchor);
unsigned int leases_count_jobs(const struct node *node, unsigned int index);

#endif
