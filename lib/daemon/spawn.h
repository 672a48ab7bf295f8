/* SPDX-License-Identifier: MIT */
/* Starting snucl-worker, to probe or to serve. */
#ifndef SNUCL_DAEMON_SPAWN_H
#define SNUCL_DAEMON_SPAWN_H

#include "daemon/account.h"

struct spawn {
	const char *option;
	const char *argument;
	const struct account *account;
	/* NULL for the daemon's own. */
	const cpu_set_t *cores;
	/* Its working directory. */
	int folder;
	int output;
	int errors;
	/* Becomes LOCAL_WORKER_FD, unless negative. */
	int socket;
};

/* Finds the worker beside this program, and raises our own limit on open files. */
int spawn_init(struct reason *reason);

/*
 * Returns the pid, which is also its process group, or a negative errno. It dies with the
 * calling thread. A failure after the fork is a line on @errors and the status 127.
 */
pid_t spawn_worker(const struct spawn *spawn);

/* Makes a folder that only @account may enter, and opens it. Returns a negative errno. */
int spawn_make_folder(int parent, const char *name, const struct account *account);

#endif
