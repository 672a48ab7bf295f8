/* SPDX-License-Identifier: MIT */
/*
 * What snucld and the other processes of its node say to each other, in host
 * byte order, one message to a SOCK_SEQPACKET packet.
 */
#ifndef SNUCL_FABRIC_LOCAL_H
#define SNUCL_FABRIC_LOCAL_H

#include <stddef.h>
#include <stdint.h>

#include "uapi/snucl.h"

#define LOCAL_VERSION 1
#define LOCAL_SOCKET "/run/snucl/snucld.sock"

/* Where a worker finds its own socket to snucld. */
#define LOCAL_WORKER_FD 3

/*
 * A channel is passed as one descriptor (the module's), or as three: the
 * command socket, the bulk socket and a lease. The lease is one end of a
 * socket pair that carries nothing. snucld closes its end to abort the
 * channel, and sees the channel's end when the holder's closes. Within one
 * node, a sealed memfd follows the three.
 */
#define LOCAL_SOCKET_FDS 3
#define LOCAL_MAX_FDS 4

enum local_op {
	/* Client: answered by a LOCAL_DEVICE for each device, then LOCAL_END. */
	LOCAL_LIST = 1,
	/* snucld: @desc, and its info_size bytes as the payload. */
	LOCAL_DEVICE = 2,
	/* snucld: no more follow; @reason explains an empty list. @timeout_s is the node's. */
	LOCAL_END = 3,
	/* Client: start @worker of @job on @desc.node, @desc.index. */
	LOCAL_CONNECT = 4,
	/* Worker: join me to @worker of my job, on @desc.node, @desc.index. */
	LOCAL_DIAL = 5,
	/* snucld: a channel to @worker, which is 0 for the application. */
	LOCAL_CHANNEL = 6,
	/* snucld: the request about @worker failed with @error, for @reason. */
	LOCAL_ERROR = 7,
	/* Client: the state of nodes and devices, for snuclctl. */
	LOCAL_STATUS = 8,
	/* Client: an order for nodes, from snuclctl. */
	LOCAL_ORDER = 9,
	/* As LOCAL_CONNECT or LOCAL_DIAL, in place of a channel that has broken. */
	LOCAL_REJOIN = 10,
	/* Worker: my application's channel has broken. */
	LOCAL_BROKEN = 11,
};

struct local_message {
	uint32_t version;
	uint32_t op;
	union {
		uint32_t worker;
		uint32_t timeout_s;
	};
	uint32_t error;
	uint8_t job[SNUCL_JOB_SIZE];
	struct snucl_device_desc desc;
	char reason[SNUCL_REASON_SIZE];
};

/* A message with all that travels beside it. */
struct local_packet {
	struct local_message message;
	void *payload;
	size_t payload_size;
	int fds[LOCAL_MAX_FDS];
	unsigned int fd_count;
};

/*
 * `snucl-worker --probe cpu|gpu` writes one of these to its standard output
 * for each device, followed by desc.info_size bytes. It fills in name, vendor,
 * memory, type and compute_units; "cpu" gives one device made of the cores
 * that the probe is pinned to, and "gpu" every device that is not a CPU.
 * `snucl-worker --serve SELECTOR` then serves that device.
 */
struct local_probe_record {
	struct snucl_device_desc desc;
	char selector[512];
};

/* Returns a socket connected to the snucld at @path, or a negative errno. */
int local_connect(const char *path);

/* Sets the version. The descriptors stay the caller's. Returns 0 or a negative errno. */
int local_send(int socket, struct local_packet *packet);

/*
 * @packet->payload and payload_size give the room for a payload. Strings come
 * back terminated. Returns 0, -EPIPE at the end of the stream,
 * -EPROTONOSUPPORT for another version, or another negative errno.
 */
int local_receive(int socket, struct local_packet *packet);

#endif
