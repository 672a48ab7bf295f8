/* SPDX-License-Identifier: MIT */
/* One node's daemon: snucld runs one, and snuclrun forks one for each private node. */
#ifndef SNUCL_DAEMON_DAEMON_H
#define SNUCL_DAEMON_DAEMON_H

#include <signal.h>

#include "daemon/config/key.h"
#include "daemon/config/probe.h"

struct daemon_setup {
	const struct config *config;
	struct key key;
	struct offers offers;
	/* Runs what belongs to no job. */
	const struct account *unprivileged;
	/* From daemon_listen(). */
	int listeners[CONFIG_MAX_LISTEN];
	unsigned int listener_count;
	/* An empty folder for the workers' scratch folders. */
	int work;
	/* From daemon_catch_signals(). */
	int signals;
	/* The group that may use the socket besides our user, or -1. */
	gid_t group;
	/* Links to a node only once a worker needs it, which spares N nodes N * N links. */
	bool links_on_demand;
	/* Unless negative, gets one byte and is closed once every node is up. */
	int ready;
};

/* What daemon_run() was given. */
extern const struct daemon_setup *this_node;

/* Blocks SIGHUP and the signals that end a daemon. Returns a descriptor for the latter. */
int daemon_catch_signals(void);

/* Returns a listening socket or a negative errno. Fills in a port of 0. */
int daemon_listen(union address *address);

/* Returns after a signal, when the workers are gone. */
void daemon_run(const struct daemon_setup *setup);

static inline const char *own_name(void)
{
	return this_node->config->nodes[this_node->config->rank].name;
}

#endif
