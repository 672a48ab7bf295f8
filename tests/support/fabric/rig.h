/* SPDX-License-Identifier: MIT */
/* Plays snucld's part in making channels. Anything that goes wrong fails the test. */
#ifndef SNUCL_TESTS_RIG_H
#define SNUCL_TESTS_RIG_H

#include <setjmp.h>
#include <stdarg.h>

#include "base/base.h"
#include "fabric/internal.h"

#include <cmocka.h>

/* Only turns a hang into a failure. */
#define PATIENCE_MS 60000
#define RDMA_PORT 7471
/* Of the device that rig_minor() adds. */
#define RIG_INDEX 3

#define TEST(name) static void name(void **state __attribute__((unused)))

enum wire {
	WIRE_UNIX,
	WIRE_TCP,
	WIRE_TLS,
	WIRE_RDMA
};

struct kind {
	const char *name;
	enum wire wire;
	bool module[2];
};

struct pair {
	struct fabric_channel *ends[2];
	/* snucld's end of each lease, or -1. */
	int leases[2];
};

const struct kind *kind_named(const char *name);

/* The control file, and a device on it, both made at first use. */
int rig_control(void);
int rig_minor(void);
int rig_add_device(const char *node, uint32_t rank, uint32_t index);
/* What a listing would give for the device of node "rig" with that index. */
struct fabric_device rig_device(int its_minor, uint32_t index);
/* Closes the control file. Has the form of a cmocka teardown. */
int rig_reset(void **state);

/* Port RDMA_PORT of @host, or with NULL of this guest. */
struct snucl_address rig_address(const char *host);
void rig_listen(void);
void rig_sockets(enum wire wire, int fds[2]);
void rig_start_tls(int fd);
/* Makes TCP connections with another guest, which does the same from the other side. */
void rig_meet(bool listens, const struct snucl_address *address, int *fds, unsigned int count);
/* Returns what the ioctl does, or a negative errno. */
int rig_ioctl(int fd, unsigned long request, void *argument);

struct fabric_channel *rig_module_end(struct snucl_channel_setup *setup);
/* Takes over both sockets. */
struct fabric_channel *rig_socket_end(bool module, enum wire wire, uint32_t flags, int command,
				      int bulk, int *lease);
/* The second end of a module's pair is uncounted. */
struct pair rig_pair(const struct kind *kind);
void rig_close(struct pair *pair);

/* Numbers from /sys/class/snucl/@name, and from the folder of the rig's device. */
long class_value(const char *name);
long device_value(const char *name);
void await_class_value(const char *name, long value);

/* One call each, which must succeed and take everything. */
void submit(struct fabric_channel *channel, struct snucl_transfer transfer);
void expose(struct fabric_channel *channel, uint64_t id, void *address, size_t size);
void put(struct fabric_channel *channel, uint64_t region, uint64_t offset, const void *address,
	 size_t size);

/* Exchanges on whichever channels are ready, until @count completions have come. */
void await_completions(struct fabric *fabric, struct fabric_channel **by_key, int count);
/* Drains an unattached channel until it fails, closes it, and returns the cause. */
int await_failure(struct fabric_channel *channel);

#endif
