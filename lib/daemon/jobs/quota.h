/* SPDX-License-Identifier: MIT */
/* memory_per_user: a cgroup for each user's workers, below the one that snucld started in. */
#ifndef SNUCL_DAEMON_QUOTA_H
#define SNUCL_DAEMON_QUOTA_H

#include <sys/types.h>

#include "daemon/log.h"

/* Does nothing if @bytes is 0. Must precede any child. */
int quota_init(uint64_t bytes, struct reason *reason);

/* Sets @members to the file that a worker joins by, or with no quota to -1. */
int quota_open(uid_t uid, int *members);

/* The user's last worker is gone. */
void quota_close(uid_t uid);

#endif
