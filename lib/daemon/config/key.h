/* SPDX-License-Identifier: MIT */
/* The cluster key. Its file is one line: 32 bytes in base64. */
#ifndef SNUCL_DAEMON_KEY_H
#define SNUCL_DAEMON_KEY_H

#include "daemon/log.h"

#define KEY_DEFAULT_PATH "/etc/snucl/cluster.key"
#define KEY_SIZE 32

struct key {
	uint8_t bytes[KEY_SIZE];
};

void random_fill(void *bytes, size_t size);

/* Refuses a file that another user could read. */
int key_load(struct key *key, const char *path, struct reason *reason);
/* Never overwrites. */
int key_create_file(const char *path, struct reason *reason);

#endif
