/* SPDX-License-Identifier: MIT */
/*
 * What daemons say to each other inside TLS. A frame is a header, then the fields of its type
 * in the order given here. Numbers are little-endian and 32 bits wide unless stated; text and
 * other bytes follow their length.
 *
 * The header is the body's size (32 bits), the version (16) and the type (16). It is the same
 * in all versions, so that any two can tell that they differ.
 *
 * A connection is either a link or one leg of a channel. A node keeps a link to each node whose
 * devices it shows, so between two nodes there is usually one each way:
 *
 *	HELLO ->, <- WELCOME, <- CONDITION, <- DEVICE..., then HEARTBEAT both ways
 *
 * CONDITION comes again at each change, and DEVICE for one that the module took late. For
 * snuclctl there is ORDER ->, <- USAGE... or PEER..., <- OUTCOME.
 *
 * A link's later connections start with RESUME ->, <- RESUME; see link.h.
 *
 * A leg is OPEN ->, <- ACCEPT, and then leaves the daemons. For RDMA, which may yet fail, the
 * dialler then connects, and ACCEPT ->, <- ACCEPT follow. ERROR may replace any answer.
 */
#ifndef SNUCL_DAEMON_WIRE_H
#define SNUCL_DAEMON_WIRE_H

#include "daemon/peers/condition.h"

#define WIRE_VERSION 2
#define WIRE_HEADER_SIZE 8
#define WIRE_MAX_BODY_SIZE (SNUCL_MAX_INFO_SIZE + 1024)
#define WIRE_MAX_DEVICES 320

enum wire_type {
	WIRE_ERROR = 1,
	WIRE_HELLO = 2,
	WIRE_WELCOME = 3,
	WIRE_DEVICE = 4,
	WIRE_HEARTBEAT = 5,
	WIRE_OPEN = 6,
	WIRE_ACCEPT = 7,
	/* On a link, from its dialler: the application has let go of a worker. */
	WIRE_RELEASE = 8,
	/* On a link, to its dialler: I cannot reach you, so open this channel from your side. */
	WIRE_CALL_BACK = 9,
	WIRE_CALL_FAILED = 10,
	WIRE_CONDITION = 11,
	WIRE_ORDER = 12,
	WIRE_USAGE = 13,
	WIRE_OUTCOME = 14,
	/* On a link, either way: one of its RDMA channels has ended here. */
	WIRE_HANG_UP = 15,
	/* On a link, to its dialler: the terms' rdma_port has changed. */
	WIRE_RDMA_PORT = 16,
	WIRE_PEER = 17,
	WIRE_RESUME = 18,
	/* On a link, to its dialler: send RELEASE unless the application still holds this worker. */
	WIRE_INQUIRE = 19,
};

/* What a node brings to the choice of a transport. */
#define WIRE_WANTS_ENCRYPTION (1U << 0)
#define WIRE_HAS_KERNEL_TLS (1U << 1)
#define WIRE_HAS_RDMA (1U << 2)
/* Its kernel has TLS, but not with our cipher. */
#define WIRE_LACKS_CIPHER (1U << 3)

enum wire_leg {
	WIRE_LEG_COMMAND,
	WIRE_LEG_BULK,
	WIRE_LEG_COUNT
};

/* The two ends of a channel: a worker, and an application (@from_worker 0) or another worker. */
struct route {
	uint8_t job[SNUCL_JOB_SIZE];
	uint32_t uid;
	uint32_t worker;
	uint32_t index;
	uint32_t from_worker;
	uint32_t from_index;
	/* The channel replaces one that has broken, so it starts no worker. */
	uint32_t rejoins;
};

/* How the channels that belong to a link are made. */
struct terms {
	/* 64 bits; names the link in each OPEN. */
	uint64_t link;
	/* For those over TCP. */
	uint32_t encrypt;
	/* Where the dialler may use RDMA if it can, or 0. */
	uint32_t rdma_port;
};

struct wire_hello {
	char from[SNUCL_NODE_SIZE];
	char to[SNUCL_NODE_SIZE];
	uint32_t abilities;
	uint32_t timeout;
};

struct wire_welcome {
	struct terms terms;
	uint32_t timeout;
	uint32_t device_count;
};

/* Of @desc only name, vendor, memory (64 bits), type, compute_units and info_size travel. */
struct wire_device {
	struct snucl_device_desc desc;
	/* After wire_decode(), points into the body. */
	const void *info;
};

/* The token pairs the legs of a TCP channel, and is the secret of an RDMA one. */
struct wire_open {
	uint64_t link;
	uint8_t token[SNUCL_TOKEN_SIZE];
	uint32_t leg;
	/* The channel is to go over RDMA, and this is its only leg. */
	uint32_t rdma;
};

/* Both have 64 bits. */
struct wire_resume {
	uint64_t link;
	/* How many messages have come since WELCOME, but for HEARTBEAT and RESUME. */
	uint64_t received;
};

struct wire_message {
	enum wire_type type;
	/* ORDER, USAGE, PEER, OUTCOME: 64 bits, chosen by the sender of the order. */
	uint64_t order_id;
	/* ORDER: the uid of who gave it. */
	uint32_t giver;
	union {
		struct wire_hello hello;
		struct wire_welcome welcome;
		struct wire_device device;
		struct wire_open open;
		/* Also HEARTBEAT. */
		struct wire_resume resume;
		struct condition condition;
		struct order order;
		struct usage usage;
		struct peer peer;
		/* HANG_UP: 64 bits, the first of the channel's token. */
		uint64_t channel;
		uint32_t rdma_port;
	};
	/* OPEN, RELEASE, INQUIRE, CALL_BACK, CALL_FAILED */
	struct route route;
	/* ERROR, CALL_FAILED; and OUTCOME, where the error may be 0 */
	uint32_t error;
	/* With the error; for PEER; and for CONDITION, why devices are missing. */
	struct reason reason;
};

struct wire_header {
	uint32_t size;
	uint16_t version;
	uint16_t type;
};

/* Returns the frame's size. With a NULL @frame it only measures. */
size_t wire_encode(const struct wire_message *message, uint8_t *frame);

/* Returns 0, -EPROTONOSUPPORT or -EMSGSIZE, and fills in @header in any case. */
int wire_decode_header(struct wire_header *header, const uint8_t bytes[WIRE_HEADER_SIZE]);

/* Checks every field's range, and makes text plain. */
bool wire_decode(struct wire_message *message, const struct wire_header *header,
		 const uint8_t *body);

static inline bool route_starts_worker(const struct route *route)
{
	return !route->from_worker && !route->rejoins;
}

/* Whether both join one application to one worker. */
bool routes_share_worker(const struct route *a, const struct route *b);
/* The same channel, seen from its other end. */
struct route route_reverse(const struct route *route);

#endif
