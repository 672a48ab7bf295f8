/* SPDX-License-Identifier: MIT */
/* Starting the programs that load vendors' code: snucl-worker and snucl-sensors. */
#ifndef SNUCL_DAEMON_SPAWN_H
#define SNUCL_DAEMON_SPAWN_H

#include "daemon/jobs/account.h"

#define SPAWN_WORKER "snucl-worker"

struct spawn {
	/* In the folder of this program. */
	const char *program;
	const char *option;
	const char *argument;
	const struct account *account;
	/* NULL for the daemon's own. */
	const cpu_set_t *cores;
	/* Its working directory, or -1 for the root. */
	int folder;
	int output;
	int errors;
	/* Becomes LOCAL_WORKER_FD, unless negative. */
	int socket;
	/* The cgroup.procs that it joins, unless negative. */
	int cgroup;
};

/* Finds the worker beside this program, and raises our own limit on open files. */
int spawn_init(struct reason *reason);

/*
 * Returns the pid, which is also its process group, or a negative errno. It dies with the
 * calling thread. A failure after the fork is a line on @errors and the status 127.
 */
pid_t spawn_program(const struct spawn *spawn);

/* Makes a folder that only @account may enter, and opens it. Returns a negative errno. */
int spawn_make_folder(int parent, const char *name, const struct account *account);

#endif
