/* SPDX-License-Identifier: MIT */
/* Reading snucl.conf again, for its node list. */
#ifndef SNUCL_DAEMON_RELOAD_H
#define SNUCL_DAEMON_RELOAD_H

#include "daemon/config/config.h"

/* @config is as read from @path; it is copied, before starting up fills in more of it. */
void reload_remember(const struct config *config, const char *path);

/* Changes nothing if it fails. If it succeeds, @reason names what needs a restart. */
int reload(struct reason *reason);

#endif
