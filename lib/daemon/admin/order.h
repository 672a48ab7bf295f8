/* SPDX-License-Identifier: MIT */
/*
 * What snuclctl asks of nodes. It sends LOCAL_ORDER with a struct order as the payload, and in
 * desc.node one node or nothing for all. Its daemon passes the order on over its links, and
 * answers with LOCAL_END and a file of struct order_entry, or with LOCAL_ERROR.
 */
#ifndef SNUCL_DAEMON_ORDER_H
#define SNUCL_DAEMON_ORDER_H

#include "daemon/log.h"

#define ORDER_TEXT_SIZE 128
/* In one node's report. */
#define ORDER_MAX_USAGES 16384
#define JOB_TAG_DIGITS (2 * SNUCL_JOB_TAG_SIZE)

enum order_verb {
	ORDER_REPORT = 1,
	ORDER_KILL = 2,
	ORDER_DRAIN = 3,
	ORDER_RESUME = 4,
	ORDER_RELOAD = 5,
	/* Lists the nodes as that node sees them. */
	ORDER_SURVEY = 6,
};

struct order {
	uint32_t verb;
	/* KILL: the job's owner and tag. A user chooses tags, so a tag alone may be another's. */
	uint32_t uid;
	union {
		uint64_t job;
		/* RELOAD: remove nodes even if jobs use them. */
		uint64_t force;
	};
	/* DRAIN: why. */
	char text[ORDER_TEXT_SIZE];
};

enum usage_kind {
	USAGE_APPLICATION = 1,
	USAGE_WORKER = 2,
	USAGE_DEVICE = 3,
	USAGE_PEER = 4,
};

/* One line of a node's report: a process, or with the module a device. */
struct usage {
	uint32_t kind;
	/* Of the device, unless this is an application. */
	uint32_t index;
	uint32_t uid;
	uint32_t pid;
	uint64_t job;
	uint64_t age_ms;
	uint64_t cpu_ms;
	uint64_t memory;
	uint64_t device_memory;
	uint64_t bytes_to_device;
	uint64_t bytes_from_device;
	char command[16];
};

/* One line of a survey. Its entry's reason says what is wrong on the way to that node. */
struct peer {
	/* USAGE_PEER */
	uint32_t kind;
	/* An enum node_state. */
	uint32_t state;
	char name[SNUCL_NODE_SIZE];
};

/* Each node that was asked gives its usages, and then one outcome, whose usage.kind is 0. */
struct order_entry {
	char node[SNUCL_NODE_SIZE];
	union {
		struct usage usage;
		struct peer peer;
	};
	uint32_t error;
	struct reason reason;
};

/* The rest of a job's id never leaves the job and the daemons. */
static inline uint64_t job_tag(const uint8_t job[SNUCL_JOB_SIZE])
{
	uint64_t tag = 0;

	for (int i = 0; i < SNUCL_JOB_TAG_SIZE; i++)
		tag = tag << 8 | job[i];
	return tag;
}

/* What a report is written to. */
struct usage_sink {
	void (*accept)(struct usage_sink *sink, struct order_entry *entry);
	void *context;
	unsigned int count;
};

static inline void usage_put(struct usage_sink *sink, const struct usage *usage)
{
	if (sink->count++ < ORDER_MAX_USAGES)
		sink->accept(sink, &(struct order_entry){ .usage = *usage });
}

/*
 * Carries it out on this node, for the user @giver on the node @from. @reason may hold a remark
 * even if it succeeds.
 */
int order_execute(const struct order *order, uint32_t giver, const char *from,
		  struct usage_sink *sink, struct reason *reason);

#endif
