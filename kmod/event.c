// SPDX-License-Identifier: GPL-2.0-only
/* What the module tells snucld unasked. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "event.h"

/* Guards both kinds. There are no more farewells than channels that snucld has made. */
static DEFINE_SPINLOCK(events_lock);
static LIST_HEAD(farewells);
static bool adapters_changed;
static DECLARE_WAIT_QUEUE_HEAD(takers);

void snucl_event_hang_up(struct snucl_farewell *farewell)
{
	spin_lock(&events_lock);
	list_add_tail(&farewell->link, &farewells);
	spin_unlock(&events_lock);
	wake_up_interruptible_poll(&takers, EPOLLPRI);
}

void snucl_event_adapters_changed(void)
{
	spin_lock(&events_lock);
	adapters_changed = true;
	spin_unlock(&events_lock);
	wake_up_interruptible_poll(&takers, EPOLLPRI);
}

static bool take(struct snucl_event *event)
{
	struct snucl_farewell *farewell;

	memset(event, 0, sizeof(*event));
	spin_lock(&events_lock);
	farewell = list_first_entry_or_null(&farewells, struct snucl_farewell, link);
	if (adapters_changed) {
		event->type = SNUCL_EVENT_ADAPTERS;
		adapters_changed = false;
	} else if (farewell) {
		event->type = SNUCL_EVENT_HANG_UP;
		event->name = farewell->name;
		list_del(&farewell->link);
		kfree(farewell);
	}
	spin_unlock(&events_lock);
	return event->type;
}

int snucl_event_take(struct snucl_event __user *arg)
{
	struct snucl_event event;

	if (!take(&event))
		return -EAGAIN;
	return copy_to_user(arg, &event, sizeof(event)) ? -EFAULT : 0;
}

__poll_t snucl_event_poll(struct file *file, poll_table *table)
{
	bool any;

	poll_wait(file, &takers, table);
	spin_lock(&events_lock);
	any = adapters_changed || !list_empty(&farewells);
	spin_unlock(&events_lock);
	return any ? EPOLLPRI : 0;
}

void snucl_events_clear(void)
{
	struct snucl_event event;

	while (take(&event))
		;
}
