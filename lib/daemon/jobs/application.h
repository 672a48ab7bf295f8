/* SPDX-License-Identifier: MIT */
/* The processes of this node that have started workers, so that they can be named and killed. */
#ifndef SNUCL_DAEMON_APPLICATION_H
#define SNUCL_DAEMON_APPLICATION_H

#include "daemon/peers/wire.h"

/* @pid asks for a worker by @route. It is remembered until it exits. */
void application_note(const struct route *route, pid_t pid);

void applications_report(struct usage_sink *sink);
/* Returns how many it killed. */
unsigned int applications_kill(uint64_t job, uid_t uid);

#endif
