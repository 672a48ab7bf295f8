/* SPDX-License-Identifier: MIT */
/* snucl.conf, as Documentation/configuration.md describes it. */
#ifndef SNUCL_DAEMON_CONFIG_H
#define SNUCL_DAEMON_CONFIG_H

#include <limits.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/un.h>

#include "daemon/address.h"
#include "daemon/log.h"

#define CONFIG_DEFAULT_PATH "/etc/snucl/snucl.conf"
#define CONFIG_MAX_LINE 65536
#define CONFIG_MAX_LINES 16384
#define CONFIG_MAX_NODES 1024
#define CONFIG_MAX_ENTRY 1024
#define CONFIG_MAX_LISTEN 8
#define CONFIG_MAX_GROUPS 256
#define CONFIG_MAX_GPUS 64
#define CONFIG_MAX_TIMEOUT 3600
#define CONFIG_MAX_WORKERS 8192
#define CONFIG_MIN_MEMORY (64 * MiB)
#define CONFIG_HOST_SIZE 256
#define CONFIG_ERROR_SIZE 1024

enum config_encrypt {
	ENCRYPT_AUTO,
	ENCRYPT_ALWAYS,
	ENCRYPT_NEVER
};
enum config_transport {
	TRANSPORT_AUTO,
	TRANSPORT_TCP
};
enum config_cpus {
	CPUS_MACHINE,
	CPUS_NUMA,
	CPUS_NONE,
	CPUS_LISTED
};

struct config_node {
	char name[SNUCL_NODE_SIZE];
	char host[CONFIG_HOST_SIZE];
	unsigned int port;
};

struct config {
	char key[PATH_MAX];
	unsigned int port;
	unsigned int rdma_port;
	enum config_encrypt encrypt;
	enum config_transport transport;
	unsigned int timeout;
	unsigned int node_count;
	struct config_node nodes[CONFIG_MAX_NODES];

	/* This node's place in @nodes. */
	unsigned int rank;
	/* None means every address. */
	unsigned int listen_count;
	union address listen[CONFIG_MAX_LISTEN];
	enum config_cpus cpus;
	unsigned int group_count;
	cpu_set_t groups[CONFIG_MAX_GROUPS];
	/* One bit for each GPU to offer. */
	uint64_t gpus;
	char socket[sizeof(((struct sockaddr_un *)0)->sun_path)];
	char cache[PATH_MAX];
	/* Empty for the default. */
	char account[LOGIN_NAME_MAX];
	/* Empty on a private node. */
	char drain_file[PATH_MAX];
	unsigned int workers_per_user;
	/* In bytes, or 0 for no limit. */
	uint64_t memory_per_user;
};

/* The defaults, with no nodes. The caller frees it. */
struct config *config_create(void);

/* @path is for messages and relative paths. On failure, @error gives file, line and cause. */
bool config_parse(struct config *config, FILE *file, const char *path, const char *host_name,
		  char error[CONFIG_ERROR_SIZE]);

/* The same for the file at @path, on this host. */
bool config_load(struct config *config, const char *path, char error[CONFIG_ERROR_SIZE]);

/* Writes every setting, in a form that config_parse() reads back. */
void config_print(const struct config *config, FILE *file);
void config_print_cluster(const struct config *config, FILE *file);

/* Returns false for a word that the setting does not take. */
bool config_set_encrypt(struct config *config, const char *word);

/* Such a name is safe in a path, a log and a udev rule. */
bool node_name_valid(const char *name);

/* Writes "PATH:LINE: CAUSE" in CONFIG_ERROR_SIZE bytes. Line 0 stands for the whole file. */
PRINTF_LIKE(4, 0)
void config_describe_error(char *error, const char *path, unsigned int line, const char *format,
			   va_list arguments);

#endif
