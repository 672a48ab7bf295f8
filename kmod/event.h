/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SNUCL_EVENT_H
#define SNUCL_EVENT_H

#include <linux/poll.h>

#include "uapi/snucl.h"

/* A channel's hang-up. It is allocated with the channel, so that no end goes untold. */
struct snucl_farewell {
	struct list_head link;
	struct snucl_channel_name name;
};

/* Takes over @farewell. */
void snucl_event_hang_up(struct snucl_farewell *farewell);
void snucl_event_adapters_changed(void);

/* snucld's side. */
int snucl_event_take(struct snucl_event __user *arg);
__poll_t snucl_event_poll(struct file *file, poll_table *table);
void snucl_events_clear(void);

#endif
