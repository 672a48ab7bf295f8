/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SNUCL_CHANNEL_H
#define SNUCL_CHANNEL_H

#include <linux/mutex.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "ledger.h"

struct file;
struct vm_area_struct;

/* Each transport's own structure starts with this. It lives as long as its file. */
struct snucl_channel {
	const struct snucl_transport_ops *ops;
	u32 transport;
	u32 flags;
	struct snucl_device *device;
	struct list_head device_link;
	/* The memory that both ends may map, or NULL. */
	struct file *shared;
	struct snucl_channel_name name;
	/* While an application has it: the number of the worker at the other end. Else 0. */
	u32 worker;

	/* For operators: a serial number, the job's tag, the pid behind @mm, and payload. */
	u64 id;
	u64 job;
	pid_t owner;
	atomic64_t sent;
	atomic64_t received;

	/* The first cause of failure. Only snucl_channel_fail() sets it. */
	int error;
	/* The other end is known to be gone, and needs no farewell. */
	bool hung_up;
	/* Set by snucl_channel_wake(), and cleared as an exchange begins. */
	bool woken;
	wait_queue_head_t wait;
	struct work_struct stop_work;

	/*
	 * Guards the rest and the transport's state. It is held across page
	 * faults, so neither poll() nor snucld ever waits for it.
	 */
	struct mutex lock;
	bool stopped;
	/* The only address space that may exchange: that of the first to try. */
	struct mm_struct *mm;
	struct snucl_ledger ledger;
};

/**
 * struct snucl_transport_ops - how a channel's bytes travel
 * @size: of the structure that starts with the channel, which comes zeroed
 * @start: connects. @stop and @destroy follow even if it fails.
 * @send: returns how many stream bytes it took. Called also with none.
 * @advance: moves a bounded amount of bulk data
 * @receive: returns how many stream bytes it gave. Called also after @stop.
 * @has_unread: after @stop, whether @receive has more to give
 * @is_ready: optional; whether an exchange would get further although the
 *            transport has not called snucl_channel_wake(). Takes no lock.
 * @linger: optional; gives stream bytes time to leave before an orderly close
 * @stop: tells the other end, and makes sure that no user memory is touched again
 * @destroy: frees the rest
 *
 * All but @is_ready run under the channel's lock. Any error fails the channel.
 */
struct snucl_transport_ops {
	size_t size;
	int (*start)(struct snucl_channel *channel, const struct snucl_channel_setup *setup);
	int (*send)(struct snucl_channel *channel, void __user *data, u32 size);
	int (*advance)(struct snucl_channel *channel);
	int (*receive)(struct snucl_channel *channel, void __user *room, u32 size);
	bool (*has_unread)(struct snucl_channel *channel);
	bool (*is_ready)(struct snucl_channel *channel);
	void (*linger)(struct snucl_channel *channel);
	void (*stop)(struct snucl_channel *channel);
	void (*destroy)(struct snucl_channel *channel);
};

extern const struct snucl_transport_ops snucl_tcp_ops;
extern const struct snucl_transport_ops snucl_rdma_ops;

int snucl_channel_create(const struct snucl_channel_setup __user *arg);
struct file *snucl_channel_get_file(int fd);
int snucl_channel_hang_up(const struct snucl_channel_name __user *arg);

/* These three may be called from any context. */
void snucl_channel_fail(struct snucl_channel *channel, int err);
void snucl_channel_hung_up(struct snucl_channel *channel, int err);
void snucl_channel_wake(struct snucl_channel *channel);

void snucl_channel_count(struct snucl_channel *channel, u32 sent, u32 received);

/* memory.c */
int snucl_memory_share(struct snucl_channel *channel, int fd);
int snucl_memory_mmap(struct file *file, struct vm_area_struct *vma);

#endif
