/* SPDX-License-Identifier: MIT */
/* The cores that this process may use. A core here is what the kernel calls a CPU. */
#ifndef SNUCL_DAEMON_TOPOLOGY_H
#define SNUCL_DAEMON_TOPOLOGY_H

#include "daemon/config/config.h"

/* Turns machine, numa or none into @config's groups, and checks listed ones. */
int topology_fill_groups(struct config *config, struct reason *reason);

/* Lists the cores so that those that share a cache are neighbours. Returns their number. */
int topology_list_cores(unsigned int cores[CPU_SETSIZE], struct reason *reason);

#endif
