/* SPDX-License-Identifier: MIT */
/*
 * Channels and regions for user space, over snucl.ko or over plain sockets.
 * The rules are those of struct snucl_exchange in either case.
 *
 * Functions that can fail return a negative errno. None is interrupted by a
 * signal or raises SIGPIPE, and every descriptor is close-on-exec. The caller
 * serialises all calls on one fabric and its channels, except where noted.
 */
#ifndef SNUCL_FABRIC_H
#define SNUCL_FABRIC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "uapi/snucl.h"

/* All channels of one process, to be waited on together. */
struct fabric;
struct fabric_channel;

struct fabric_device {
	struct snucl_device_desc desc;
	void *info;
	/* The N of /dev/snucl/N, or -1 on the socket fabric. */
	int minor;
	/* On the socket fabric, how long to wait for snucld to start a worker; 0 is for ever. */
	unsigned int patience_s;
};

/*
 * The devices that the caller may use, ordered by rank and index; returns
 * their number. Reads only this node's state: from the snucld at $SNUCL_SOCKET
 * if that is set, else from the module, else from the snucld at LOCAL_SOCKET.
 * With no devices, @reason says why and what to do.
 */
int fabric_list_devices(struct fabric_device **devices, char reason[SNUCL_REASON_SIZE]);
void fabric_free_devices(struct fabric_device *devices, int count);

int fabric_create(struct fabric **fabric);
/* Its channels must be closed already. */
void fabric_destroy(struct fabric *fabric);
/*
 * In the child of a fork: closes the child's copy of every descriptor of the
 * fabric and its channels, which must not be used again. The parent's are
 * undisturbed.
 */
void fabric_abandon(struct fabric *fabric);

/*
 * Starts a worker and blocks until there is a channel to it. Touches no
 * fabric, so it needs no lock.
 */
int fabric_connect(const struct fabric_device *device, const uint8_t job[SNUCL_JOB_SIZE],
		   uint32_t worker, struct fabric_channel **channel,
		   char reason[SNUCL_REASON_SIZE]);

/*
 * Blocks until there is a new channel to the worker that @broken led to, which snucld keeps for as
 * long as @broken is open. Gives -ESRCH if that worker is gone. Needs no lock.
 */
int fabric_rejoin(struct fabric_channel *broken, const struct fabric_device *device,
		  const uint8_t job[SNUCL_JOB_SIZE], uint32_t worker,
		  struct fabric_channel **channel, char reason[SNUCL_REASON_SIZE]);

/* From now on fabric_wait() reports the channel by @key. */
int fabric_attach(struct fabric *fabric, struct fabric_channel *channel, uint32_t key);
/* So that it can be attached to another. */
void fabric_detach(struct fabric_channel *channel);
void fabric_close(struct fabric_channel *channel);

/*
 * From now on a transfer may name any memory that the process can use, though only
 * with a signal handler's help. fabric_exchange() then faults as the process would.
 */
void fabric_allow_faults(struct fabric_channel *channel);

/*
 * Never blocks. Stream bytes are received only if there is room for them, so
 * a call that only sends costs one system call. It may run beside calls on
 * the fabric's other channels.
 */
int fabric_exchange(struct fabric_channel *channel, struct snucl_exchange *exchange);

/*
 * Waits up to @timeout_ms (-1: for ever) until fabric_exchange() would get
 * further on some channels, and returns how many keys it wrote; a key may
 * repeat, or belong to a channel that was just closed. Returns 0 after
 * fabric_wake(), a signal or the timeout.
 *
 * One thread at a time may be in here without holding the caller's lock.
 */
int fabric_wait(struct fabric *fabric, int timeout_ms, uint32_t *keys, int max_keys);

/*
 * Looking at one channel finds its stream's bytes sooner than fabric_wait() does, but nothing else.
 * fabric_stream_of() gives -1 if the channel waits for more than those. fabric_glance() needs no
 * lock, and is only a hint: the channel may have been closed since.
 */
int fabric_stream_of(const struct fabric_channel *channel);
bool fabric_glance(int stream);

/* Sleeps for less than a second. Returns true as soon as fabric_wait() has something to report. */
bool fabric_doze(struct fabric *fabric, long nanoseconds);

/* Ends the current or the next fabric_wait(). Any thread may call it. */
void fabric_wake(struct fabric *fabric);

/* Zeroed pages for regions, which a child does not inherit, or NULL. */
void *fabric_map_private(size_t size);
void fabric_unmap_region(void *address, size_t size);

#define FABRIC_SHARED_SIZE (8UL << 20)

/* Within one node, memory that both ends see, until the channel is closed. Otherwise NULL. */
char *fabric_shared_memory(const struct fabric_channel *channel);

/*
 * The worker's side. snucld gives a worker all its channels: first the one to
 * its application, as peer 0, then those to other workers of the job.
 */

struct fabric_arrival {
	uint32_t peer;
	/* NULL if fabric_dial() failed, and then @reason says why. */
	struct fabric_channel *channel;
	char reason[SNUCL_REASON_SIZE];
};

/* Takes over the socket to snucld. fabric_wait() reports arrivals by @key. */
int fabric_serve(struct fabric *fabric, int daemon_socket, uint32_t key);

/* Asks for a channel to worker @peer, on device @index of @node; both get an arrival. */
int fabric_dial(struct fabric *fabric, const char *node, uint32_t index, uint32_t peer);
/* The same, in place of one that has broken. */
int fabric_redial(struct fabric *fabric, const char *node, uint32_t index, uint32_t peer);

/*
 * The application's channel has broken. Another arrives if the application asks for it, and snucld
 * hangs up if it has gone. Until then the broken one must stay open.
 */
int fabric_report_break(struct fabric *fabric);

/* Returns -EAGAIN if nothing has arrived, and -EPIPE once snucld is gone. */
int fabric_accept(struct fabric *fabric, struct fabric_arrival *arrival);

#endif
