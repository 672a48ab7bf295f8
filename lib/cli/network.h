/* SPDX-License-Identifier: MIT */
/* Which of its networks a private node is reached on: an interface's name or pattern, or a subnet. */
#ifndef SNUCL_CLI_NETWORK_H
#define SNUCL_CLI_NETWORK_H

#include "daemon/address.h"
#include "daemon/log.h"

#define NETWORK_SIZE 64

/* Such a text has no blank, and fits NETWORK_SIZE. */
bool network_valid(const char *network);

/* This machine's first address there; of IPv4 if there is one. */
int network_find_address(const char *network, char text[ADDRESS_TEXT_SIZE], struct reason *reason);

#endif
