/* SPDX-License-Identifier: MIT */
/* What /proc tells of a process. */
#ifndef SNUCL_DAEMON_PROCESS_H
#define SNUCL_DAEMON_PROCESS_H

#include <sys/types.h>

#include "daemon/admin/order.h"

/* Fills in pid, age_ms, and as far as it can cpu_ms, memory and command. */
void process_measure(struct usage *usage, pid_t pid, uint64_t started_ns);

/* By its real uid, which is what lets a user signal it. */
bool process_belongs_to(pid_t pid, uid_t uid);

#endif
