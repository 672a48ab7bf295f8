/* SPDX-License-Identifier: MIT */
/* Reading snucl.conf again, for its node list. */
#ifndef SNUCL_DAEMON_RELOAD_H
#define SNUCL_DAEMON_RELOAD_H

#include "daemon/config/config.h"

/* @config is as read from @path; it is copied, before starting up fills in more of it. */
void reload_remember(const struct config *config, const char *path);

/*
 * Changes nothing if it fails, as it does without @force where it would cut off a job. If it
 * succeeds, @reason says what has changed and what needs a restart. @who is for the log.
 */
int reload(bool force, const char *who, struct reason *reason);

#endif
