/* SPDX-License-Identifier: MIT */
/*
 * The process that owns a run's folder and its private cluster. It has a session of its own, so
 * it outlives whatever ends snuclrun, and then cleans up.
 */
#ifndef SNUCL_CLI_KEEPER_H
#define SNUCL_CLI_KEEPER_H

#include <limits.h>
#include <sys/types.h>

#include "cli/cluster.h"

/* In the run's folder: what OCL_ICD_VENDORS should name. */
#define KEEPER_VENDORS "vendors"

struct keeper {
	pid_t pid;
	/* The keeper cleans up when this closes. */
	int socket;
	char folder[PATH_MAX];
};

/* Returns once all is ready, or false after the cause has been logged. */
bool keeper_start(struct keeper *keeper, const struct cluster_shape *shape);

/* Returns once the processes and files of the run are gone. */
void keeper_stop(struct keeper *keeper);

#endif
