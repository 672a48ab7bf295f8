/* SPDX-License-Identifier: MIT */
/* What changes about a node while it is up. It tells its visitors of each change. */
#ifndef SNUCL_DAEMON_CONDITION_H
#define SNUCL_DAEMON_CONDITION_H

#include "daemon/admin/order.h"

#define CONDITION_MAX_READINGS 64
#define READING_FLAGS (SNUCL_CONDITION_ALL & ~SNUCL_CONDITION_DRAINING)
#define READING_MAX_LOAD 100
#define READING_MAX_TEMPERATURE 255

/* A GPU's sensors, as in struct snucl_condition. */
struct reading {
	uint32_t index;
	uint32_t flags;
	uint32_t load;
	uint32_t temperature;
	uint64_t memory_used;
};

struct condition {
	uint32_t draining;
	char why[ORDER_TEXT_SIZE];
	/* Of any other device nothing is known. */
	uint32_t reading_count;
	struct reading readings[CONDITION_MAX_READINGS];
};

#endif
