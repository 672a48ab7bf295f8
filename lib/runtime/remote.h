/* SPDX-License-Identifier: MIT */
/* A worker, as the library sees it. */
#ifndef SNUCL_RUNTIME_REMOTE_H
#define SNUCL_RUNTIME_REMOTE_H

#include "protocol/link.h"

struct remote {
	struct link link;
	uint32_t id;
	unsigned int references;
	const struct fabric_device *device;
	/* Such as "node1/gpu0". */
	char name[SNUCL_NODE_SIZE + 32];
	bool lost;

	/* Tasks and requests that it has yet to answer. */
	struct table tasks, requests;
	/* The remotes that it was introduced to. */
	struct table peers;
	struct list unflushed;

	/* Add to its clock to get ours; when that was last estimated. */
	int64_t clock_offset;
	uint64_t clock_read_at;

	/* Its copies of memory, the longest unused first, and their sizes' sum. */
	struct list replicas;
	uint64_t memory_used;
	/* Payload that it has finished moving. */
	uint64_t bytes_sent, bytes_received;
};

const char *device_type_name(uint32_t type);

/*
 * Starts a worker on @units of the device's compute units, or on all if that
 * is 0. Drops the lock meanwhile. On failure, gives NULL and @reason.
 */
struct remote *remote_connect(const struct fabric_device *device, uint32_t first_unit,
			      uint32_t units, char reason[SNUCL_REASON_SIZE]);
struct remote *remote_get(struct remote *remote);
void remote_put(struct remote *remote);

/* The link, to add to its batch. The batch leaves when the worker is heard from, or when due. */
struct link *remote_batch(struct remote *remote);
/* Makes sure that the two workers get a channel to each other. */
void remotes_introduce(struct remote *a, struct remote *b);

void remotes_flush(void);
/* These have one batch, or all, sent before the lock is next released. */
void remote_flush_soon(struct remote *remote);
void remotes_flush_soon(void);
void remotes_flush_if_due(void);
/* Some batch is due, though no call has asked for all of them. */
bool remotes_flush_could_wait(void);

/* Tasks, requests and transfers that have not ended. */
size_t remotes_in_flight(void);
void remotes_count_in_flight(int change);

/* Returns whether anything happened. */
bool remote_poll(uint32_t id);
/* The id of the job's only worker, or 0. */
uint32_t remotes_sole(void);
/* Some worker has tasks, and each that has is on a GPU. */
bool remotes_only_gpus_work(void);
void remotes_after_fork(void);

/* request.c: the only things that cost a round trip, apart from waiting for commands. */

struct request {
	uint64_t id;
	bool answered;
	cl_int status;
	struct bytes reply;
};

/* Put the rest of the message into the array returned, then call request_send(). */
struct bytes *request_begin(struct request *request, struct remote *remote, enum message_op op);
void request_send(struct request *request, struct remote *remote);
/* Drops the lock while it waits. The caller frees the reply. */
cl_int request_wait(struct request *request);
bool request_on_reply(struct link *link, struct reader *body);
void requests_fail_all(struct remote *remote);

#endif
