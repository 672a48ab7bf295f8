/* SPDX-License-Identifier: MIT */
/* The daemons that one process runs for a private cluster, and their folder. */
#ifndef SNUCL_CLI_PRIVATE_H
#define SNUCL_CLI_PRIVATE_H

#include "daemon/daemon.h"

/* In the folder: the socket of the node that the application sits on. */
#define PRIVATE_SOCKET "snucld.sock"

/*
 * Blocks all signals and makes the folder, or logs why not and returns NULL. Unless it fails,
 * private_end() must follow.
 */
const char *private_begin(void);
/* Ends the daemons, waits for every child, and removes the folder. */
void private_end(void);

/* Fails if there are none. Even if not, @reason may name some that are missing. */
int private_find_devices(struct offers *offers, const struct config *config, int cancel,
			 struct reason *reason);

/*
 * Forks the daemon of @config's own node, which dies with the caller. @setup needs the key, the
 * offers and the listeners, which are closed here.
 */
int private_start_node(struct config *config, struct daemon_setup *setup, struct reason *reason);

/*
 * The same for the application's node, but waits until it has a link to every node. Returns false
 * if @cancel became readable, or the cause has been logged.
 */
bool private_start_last_node(struct config *config, struct daemon_setup *setup, int cancel);

#endif
