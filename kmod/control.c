// SPDX-License-Identifier: GPL-2.0-only
/* /dev/snucl/control. No lock is held here: an ioctl that dials must not delay the others. */
#include <linux/capability.h>
#include <linux/miscdevice.h>
#include <linux/module.h>

#include "channel.h"
#include "control.h"
#include "device.h"
#include "event.h"
#include "rdma.h"
#include "request.h"

static unsigned long control_open;

static int snucl_control_open(struct inode *inode, struct file *file)
{
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (test_and_set_bit_lock(0, &control_open))
		return -EBUSY;
	snucl_events_clear();
	return stream_open(inode, file);
}

static int snucl_control_release(struct inode *inode, struct file *file)
{
	snucl_rdma_stop_listening();
	snucl_device_remove_all();
	clear_bit_unlock(0, &control_open);
	return 0;
}

static long snucl_control_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	void __user *pointer = (void __user *)arg;

	switch (cmd) {
	case SNUCL_IOC_VERSION:
		return SNUCL_ABI_VERSION;
	case SNUCL_CTL_ADD_DEVICE:
		return snucl_device_add(pointer);
	case SNUCL_CTL_REMOVE_DEVICE:
		return snucl_device_remove(arg);
	case SNUCL_CTL_SET_CONDITION:
		return snucl_device_set_condition(pointer);
	case SNUCL_CTL_CREATE_CHANNEL:
		return snucl_channel_create(pointer);
	case SNUCL_CTL_ANSWER:
		return snucl_request_answer(pointer);
	case SNUCL_CTL_LISTEN_RDMA:
		return snucl_rdma_listen(pointer);
	case SNUCL_CTL_PROBE_RDMA:
		return snucl_rdma_probe(pointer);
	case SNUCL_CTL_TAKE_EVENT:
		return snucl_event_take(pointer);
	case SNUCL_CTL_HANG_UP:
		return snucl_channel_hang_up(pointer);
	case SNUCL_CTL_COUNT_HELD:
		return snucl_request_count_held(pointer);
	default:
		return -ENOTTY;
	}
}

static __poll_t snucl_control_poll(struct file *file, poll_table *table)
{
	return snucl_request_poll(file, table) | snucl_event_poll(file, table);
}

static const struct file_operations snucl_control_fops = {
	.owner = THIS_MODULE,
	.open = snucl_control_open,
	.release = snucl_control_release,
	.read = snucl_request_read,
	.poll = snucl_control_poll,
	.unlocked_ioctl = snucl_control_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

/* Not of the devices' class, so that no udev rule for them can open it up. */
static struct miscdevice snucl_control = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "snucl-control",
	.nodename = "snucl/control",
	.mode = 0600,
	.fops = &snucl_control_fops,
};

int __init snucl_control_init(void)
{
	return misc_register(&snucl_control);
}

void snucl_control_exit(void)
{
	misc_deregister(&snucl_control);
}
