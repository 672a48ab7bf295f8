/* SPDX-License-Identifier: MIT */
/* Whether this node takes new jobs. A file keeps the answer across restarts. */
#ifndef SNUCL_DAEMON_DRAIN_H
#define SNUCL_DAEMON_DRAIN_H

#include "daemon/log.h"

void drain_restore(void);
int drain_begin(const char *why, struct reason *reason);
int drain_end(struct reason *reason);

#endif
