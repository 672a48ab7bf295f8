/* SPDX-License-Identifier: MIT */
/*
 * Starting helpers. Each call returns a socket that is the standard input and output of what it
 * started, or a negative errno. The child dies with the caller.
 */
#ifndef SNUCL_CLI_LAUNCH_H
#define SNUCL_CLI_LAUNCH_H

#include "cli/hostfile.h"

/* Such a host needs no ssh. */
bool host_is_this_machine(const struct host *host);

int launch_on_host(const struct host *host);
/* One on each of the first @nodes nodes of the allocation. */
int launch_in_slurm(unsigned int nodes);

#endif
