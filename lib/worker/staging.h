/* SPDX-License-Identifier: MIT */
/* Host memory for bytes on their way between the network and a driver. */
#ifndef SNUCL_WORKER_STAGING_H
#define SNUCL_WORKER_STAGING_H

#include "worker/worker.h"

struct staging {
	void *bytes;
	/* Where pinned memory goes back to. Without it, @bytes are from malloc(). */
	struct pinned_pool *pool;
};

bool staging_get(struct staging *staging, size_t size);
/* Moves bytes from malloc() into pinned memory, if that is to be had. */
void staging_pin(struct staging *staging, size_t size);
void staging_put(struct staging *staging);

#endif
