/* SPDX-License-Identifier: MIT */
/* Host memory for bytes on their way between the network and a driver. */
#ifndef SNUCL_WORKER_STAGING_H
#define SNUCL_WORKER_STAGING_H

#include "worker/worker.h"

struct staging {
	void *bytes;
	/* The driver's buffer behind pinned memory, which is kept for reuse. */
	cl_mem pinned;
};

bool staging_get(struct staging *staging, size_t size);
void staging_put(struct staging *staging);

#endif
