/* SPDX-License-Identifier: MIT */
/* Whom a worker runs as. */
#ifndef SNUCL_DAEMON_ACCOUNT_H
#define SNUCL_DAEMON_ACCOUNT_H

#include <sys/types.h>

#include "daemon/config/config.h"

#define ACCOUNT_MAX_GROUPS 1024
#define ACCESS_GROUP "snucl"

struct account {
	/* False if the worker keeps the daemon's identity, and then the rest is unset. */
	bool switches;
	uid_t uid;
	gid_t gid;
	int group_count;
	gid_t groups[ACCOUNT_MAX_GROUPS];
	char name[LOGIN_NAME_MAX];
	char home[PATH_MAX + 16];
};

/* Makes workers run as their callers. Until it is called they run as the daemon. */
int account_init(const struct config *config, struct reason *reason);

/* Makes the account's home if need be. May block on the name service; any thread may call it. */
int account_find(struct account *account, uid_t caller, struct reason *reason);

#endif
