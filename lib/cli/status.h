/* SPDX-License-Identifier: MIT */
/* The table of nodes and devices. */
#ifndef SNUCL_CLI_STATUS_H
#define SNUCL_CLI_STATUS_H

/* Asks the snucld at @socket_path, and exits if that fails. */
void status_print(const char *socket_path);

#endif
