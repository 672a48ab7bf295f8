/* SPDX-License-Identifier: MIT */
/* A host file as MPI's launchers and batch systems have it. */
#ifndef SNUCL_CLI_HOSTFILE_H
#define SNUCL_CLI_HOSTFILE_H

#include "daemon/config/config.h"

/* The application's own node is one more. */
#define HOSTFILE_MAX_HOSTS (CONFIG_MAX_NODES - 1)
#define HOSTFILE_MAX_LINE 4096
#define HOSTFILE_MAX_LINES 262144

struct host {
	/* Neither can be taken for an option. @user may be empty. */
	char user[64];
	char address[CONFIG_HOST_SIZE];
	char node[SNUCL_NODE_SIZE];
};

struct hosts {
	unsigned int count;
	struct host list[HOSTFILE_MAX_HOSTS];
};

/* On failure, @error gives @path, line and cause. */
bool hostfile_parse(struct hosts *hosts, FILE *file, const char *path,
		    char error[CONFIG_ERROR_SIZE]);

/* The node's name for a host's name or address. Returns false if there can be none. */
bool host_to_node_name(char name[SNUCL_NODE_SIZE], const char *host);

#endif
