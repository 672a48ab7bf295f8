/* SPDX-License-Identifier: MIT */
/* The processes of this node that have started workers, so that they can be named and killed. */
#ifndef SNUCL_DAEMON_APPLICATION_H
#define SNUCL_DAEMON_APPLICATION_H

#include "daemon/peers/node.h"

/* @pid asks for a worker by @route on @node, which may be NULL. It is remembered until it exits. */
void application_note(const struct route *route, pid_t pid, const struct node *node);

/* Whether one has asked for a worker on @node. If so, @job is its tag. */
bool applications_use(const struct node *node, uint64_t *job);

void applications_report(struct usage_sink *sink);
/* Returns how many it killed. */
unsigned int applications_kill(uint64_t job, uid_t uid);

#endif
