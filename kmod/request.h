/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SNUCL_REQUEST_H
#define SNUCL_REQUEST_H

#include <linux/poll.h>

#include "device.h"

struct snucl_channel;

/* The application's side. */
int snucl_request_connect(struct snucl_device *device, struct snucl_connect __user *arg);
int snucl_request_rejoin(struct snucl_channel *broken, struct snucl_connect __user *arg);

/* snucld's side. */
int snucl_request_count_held(const struct snucl_worker_name __user *arg);
ssize_t snucl_request_read(struct file *file, char __user *buf, size_t size, loff_t *pos);
__poll_t snucl_request_poll(struct file *file, poll_table *table);
int snucl_request_answer(const struct snucl_answer __user *arg);

/* Ends the requests for a device that is marked as removed. */
void snucl_request_cancel(struct snucl_device *device);

#endif
