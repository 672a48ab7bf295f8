/* SPDX-License-Identifier: MIT */
/* Accepts connections, and rests when descriptors run out instead of spinning. */
#ifndef SNUCL_DAEMON_LISTENER_H
#define SNUCL_DAEMON_LISTENER_H

#include "daemon/loop.h"

struct listener {
	struct watch watch;
	struct timer rest;
	/* Takes over @socket, which does not block. */
	void (*accepted)(int socket);
};

void listener_start(struct listener *listener, int socket, void (*accepted)(int socket));

#endif
