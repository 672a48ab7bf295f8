/* SPDX-License-Identifier: MIT */
/* The requests of this node's applications: on the unix socket, and from the module. */
#ifndef SNUCL_DAEMON_CLIENT_H
#define SNUCL_DAEMON_CLIENT_H

void clients_start(void);
void clients_stop(void);

#endif
