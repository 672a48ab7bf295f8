/* SPDX-License-Identifier: MIT */
/* The part of the statistics that goes by kernel. Kernels of one name count as one. */
#ifndef SNUCL_RUNTIME_REMOTE_STATS_KERNELS_H
#define SNUCL_RUNTIME_REMOTE_STATS_KERNELS_H

#include "runtime/graph/command.h"

/* Of all launches that have ended. */
struct kernel_totals {
	uint64_t launches;
	/* The workers' time: in all, in split launches, and in those that are worth splitting. */
	uint64_t busy_ns, split_ns, promising_ns;
};

/* A task of @command's has run its kernel. */
void kernel_stats_add_time(const struct command *command, uint32_t worker_id, uint64_t ns);
void kernel_stats_add_launch(const struct command *command);
const struct kernel_totals *kernel_stats_totals(void);
void kernel_stats_print(void);
void kernel_stats_clear(void);

#endif
