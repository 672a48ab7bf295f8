/* SPDX-License-Identifier: GPL-2.0-only */
/* What two modules send each other on a reliable connection. Both must agree on all of it. */
#ifndef SNUCL_RDMA_WIRE_H
#define SNUCL_RDMA_WIRE_H

#include "frame.h"
#include "uapi/snucl.h"

#define SNUCL_RDMA_MAGIC 0x4c434e53
#define SNUCL_RDMA_VERSION 1

/* The private data of a connection request. */
struct snucl_rdma_hello {
	__le32 magic;
	__le32 version;
	u8 token[SNUCL_TOKEN_SIZE];
};

#define SNUCL_RDMA_MESSAGE_SIZE 4096
/* Stream messages that may be sent and not yet credited. */
#define SNUCL_RDMA_CREDITS 8
/* Offers that may be sent and not yet acknowledged. */
#define SNUCL_RDMA_WINDOWS 4

/*
 * A bare message acknowledges an offer or returns half of the credits, so even
 * a process that never runs has a buffer for all that may be sent to it.
 */
#define SNUCL_RDMA_BUFFERS (SNUCL_RDMA_CREDITS + 2 * SNUCL_RDMA_WINDOWS + 2)

enum snucl_rdma_type {
	/* Nothing follows the header. */
	SNUCL_RDMA_BARE = 1,
	/* Stream bytes follow, at least one. */
	SNUCL_RDMA_STREAM = 2,
	/* A struct snucl_rdma_offer follows. */
	SNUCL_RDMA_OFFER = 3,
};

struct snucl_rdma_header {
	__le32 type;
	/* Stream messages read since the last header. */
	__le16 credits;
	/* Offers read or dropped since the last header, in their order. */
	__le16 acks;
};

/* One window of a put, for the receiver to read. */
struct snucl_rdma_offer {
	struct snucl_frame frame;
	__le64 address;
	__le32 key;
	__le32 reserved;
};

#endif
