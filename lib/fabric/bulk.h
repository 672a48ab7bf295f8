/* SPDX-License-Identifier: MIT */
/* The socket fabric's regions and puts, and their way over the bulk connection. */
#ifndef SNUCL_FABRIC_BULK_H
#define SNUCL_FABRIC_BULK_H

#include <errno.h>

#include "base/list.h"
#include "frame.h"
#include "uapi/snucl.h"

#define BULK_BUCKETS 64
/* The most that a call receives. With the 1 MiB that it may send, loopback is a fifth slower. */
#define BULK_RECEIVE_BUDGET (128 * KiB)

struct bulk_transfer;

struct bulk {
	struct list regions[BULK_BUCKETS];
	struct list puts;
	struct list completed;
	/* Both include those that are completed but not collected. */
	unsigned int region_count;
	unsigned int put_count;

	struct snucl_frame_cursor out;
	struct snucl_frame_cursor in;
	/* The region of the frame that is coming in, or NULL to drop it. */
	struct bulk_transfer *target;
	char *landing;
};

void bulk_init(struct bulk *bulk);
void bulk_destroy(struct bulk *bulk);

bool bulk_has_room(const struct bulk *bulk, uint32_t op);
/* An error from one of these three is the end of the channel. */
int bulk_take(struct bulk *bulk, const struct snucl_transfer *given);
int bulk_send(struct bulk *bulk, int socket, bool allows_faults);
int bulk_receive(struct bulk *bulk, int socket, bool allows_faults);
uint32_t bulk_collect(struct bulk *bulk, struct snucl_completion *completions, uint32_t room);

#endif
