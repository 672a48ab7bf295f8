/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SNUCL_DEVICE_H
#define SNUCL_DEVICE_H

#include <linux/cdev.h>
#include <linux/device.h>

#include "uapi/snucl.h"

struct snucl_channel;

/* One /dev/snucl/N. Its open files and its channels keep it allocated after removal. */
struct snucl_device {
	struct device dev;
	struct cdev cdev;
	/* Constant, but for its transport. */
	struct snucl_device_desc desc;
	void *info;

	/* Written under devices_lock, and read field by field without it. */
	struct snucl_condition condition;

	/* Guards the next two. */
	spinlock_t lock;
	bool removed;
	struct list_head channels;

	atomic64_t jobs;
	atomic64_t commands;
	atomic64_t bytes_to_device;
	atomic64_t bytes_from_device;
	atomic64_t rdma_bytes;
	atomic64_t tcp_bytes;
};

static inline struct snucl_device *to_snucl_device(struct device *dev)
{
	return container_of(dev, struct snucl_device, dev);
}

static inline bool snucl_is_text(char c)
{
	return c >= ' ' && c <= '~';
}

int snucl_devices_init(void);
void snucl_devices_exit(void);

int snucl_device_add(const struct snucl_device_info __user *arg);
int snucl_device_remove(unsigned long minor);
void snucl_device_remove_all(void);
int snucl_device_set_condition(const struct snucl_condition __user *arg);

int snucl_device_attach(struct snucl_channel *channel, u32 minor);
void snucl_device_detach(struct snucl_channel *channel);

/* Of all devices that are not removed. @visit may not sleep. Returns how often it said true. */
unsigned int snucl_visit_channels(bool (*visit)(struct snucl_channel *, void *), void *context);

#endif
