/* SPDX-License-Identifier: MIT */
/* What the fabric's files share among themselves. */
#ifndef SNUCL_FABRIC_INTERNAL_H
#define SNUCL_FABRIC_INTERNAL_H

#include <stdatomic.h>

#include "base/list.h"
#include "fabric/fabric.h"
#include "fabric/local.h"

/*
 * What fabric_wait() knows of a channel. That call holds no lock, so a watch
 * outlives its channel and is reused; what it says is only ever a hint.
 */
struct watch {
	struct list unused;
	_Atomic uint32_t key;
	/* WATCH_IN and WATCH_OUT bits since the last exchange. */
	_Atomic uint32_t ready;
};

#define WATCH_IN(slot) (1U << 2 * (slot))
#define WATCH_OUT(slot) (2U << 2 * (slot))

struct fabric {
	int epoll;
	int wake;
	/* The socket to snucld in a worker, else -1. */
	int daemon;
	struct watch wake_watch;
	struct watch daemon_watch;
	struct list channels;
	struct list unused_watches;
};

struct channel_ops {
	int (*exchange)(struct fabric_channel *channel, struct snucl_exchange *exchange);
	void (*free)(struct fabric_channel *channel);
};

struct fabric_channel {
	const struct channel_ops *ops;
	int fds[LOCAL_SOCKET_FDS];
	unsigned int fd_count;
	/* Bit n: room to write on fds[n] ends a wait too. */
	unsigned int writers;
	char *shared;
	bool allows_faults;
	/* These three are set by fabric_attach(). */
	struct fabric *fabric;
	struct watch *watch;
	struct list link;
};

/* fabric.c */
int fabric_watch(struct fabric *fabric, int op, int fd, struct watch *watch, unsigned int slot,
		 bool writer);
int channel_set_writers(struct fabric_channel *channel, unsigned int writers);
int channel_map_shared(struct fabric_channel *channel, int fd, uint64_t offset);
/* Takes over the packet's descriptors, also when it fails. */
int channel_from_packet(struct local_packet *packet, struct fabric_channel **channel);

/* devices.c */
struct device_list {
	struct fabric_device *devices;
	int count;
};

int device_list_add(struct device_list *list, const struct snucl_device_desc *desc,
		    const void *info, int minor);
/* Writes the reason, and returns @err. */
PRINTF_LIKE(3, 4) int explain(char reason[SNUCL_REASON_SIZE], int err, const char *format, ...);

/* module.c */
bool module_present(void);
int module_list(struct device_list *list, void *info, char reason[SNUCL_REASON_SIZE]);
/* Returns the open file of @device. */
int module_open(const struct fabric_device *device);
int module_connect(const struct fabric_device *device, const uint8_t job[SNUCL_JOB_SIZE],
		   uint32_t worker, struct fabric_channel **channel,
		   char reason[SNUCL_REASON_SIZE]);
int module_rejoin(struct fabric_channel *broken, const uint8_t job[SNUCL_JOB_SIZE], uint32_t worker,
		  struct fabric_channel **channel, char reason[SNUCL_REASON_SIZE]);
/* NULL without memory, and then the descriptor stays the caller's. */
struct fabric_channel *module_channel_create(int fd);

/* client.c */
int client_list(struct device_list *list, void *info, char reason[SNUCL_REASON_SIZE]);
int client_connect(enum local_op op, const struct fabric_device *device,
		   const uint8_t job[SNUCL_JOB_SIZE], uint32_t worker,
		   struct fabric_channel **channel, char reason[SNUCL_REASON_SIZE]);

/* socket.c: as module_channel_create(). */
struct fabric_channel *socket_channel_create(const int fds[LOCAL_SOCKET_FDS]);

#endif
