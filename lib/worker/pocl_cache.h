/* SPDX-License-Identifier: MIT */
/* Workers that share PoCL's cache build the same program at the same time, which it cannot bear. */
#ifndef SNUCL_WORKER_POCL_CACHE_H
#define SNUCL_WORKER_POCL_CACHE_H

/* Call it before the driver is loaded. */
void pocl_cache_prepare(void);

#endif
