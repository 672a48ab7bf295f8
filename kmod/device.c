// SPDX-License-Identifier: GPL-2.0-only
/* The cluster's devices, and their files. */
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/xarray.h>

#include "channel.h"
#include "compat.h"
#include "device.h"
#include "pages.h"
#include "request.h"
#include "sysfs.h"
#include "trace.h"

static dev_t first_devt;

/* Held from a minor's allocation until its device is whole, and throughout a removal. */
static DEFINE_MUTEX(devices_lock);
static DEFINE_XARRAY_ALLOC(devices);

static char *snucl_devnode(DEVNODE_CONST struct device *dev, umode_t *mode)
{
	return kasprintf(GFP_KERNEL, "snucl/%u", MINOR(dev->devt));
}

static struct class snucl_class = {
	.name = "snucl",
	.class_groups = snucl_class_groups,
	.dev_groups = snucl_device_groups,
	.devnode = snucl_devnode,
};

static int describe(struct snucl_device *device, struct snucl_device_info __user *arg)
{
	u64 info;

	if (READ_ONCE(device->removed))
		return -ENODEV;
	if (copy_from_user(&info, &arg->info, sizeof(info)))
		return -EFAULT;
	if (info && READ_ONCE(device->condition.flags) & SNUCL_CONDITION_DRAINING)
		return -ENODEV;
	if (copy_to_user(&arg->desc, &device->desc, sizeof(device->desc)))
		return -EFAULT;
	if (info && copy_to_user(u64_to_user_ptr(info), device->info, device->desc.info_size))
		return -EFAULT;
	return 0;
}

static long snucl_device_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct snucl_device *device =
		container_of(file_inode(file)->i_cdev, struct snucl_device, cdev);

	switch (cmd) {
	case SNUCL_IOC_VERSION:
		return SNUCL_ABI_VERSION;
	case SNUCL_IOC_DESCRIBE:
		return describe(device, (void __user *)arg);
	case SNUCL_IOC_CONNECT:
		/* Leave to read, by mode or by device cgroup, is not leave to run code. */
		if (!(file->f_mode & FMODE_WRITE))
			return -EBADF;
		return snucl_request_connect(device, (void __user *)arg);
	default:
		return snucl_pages_ioctl(file, cmd, (void __user *)arg);
	}
}

/* An open file holds the cdev, and the cdev its parent, the device. */
static const struct file_operations snucl_device_fops = {
	.owner = THIS_MODULE,
	.open = nonseekable_open,
	.release = snucl_pages_release,
	.mmap = snucl_pages_mmap,
	.unlocked_ioctl = snucl_device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static void snucl_device_release(struct device *dev)
{
	struct snucl_device *device = to_snucl_device(dev);

	kvfree(device->info);
	kfree(device);
}

static bool is_plain_text(const char *text, size_t size)
{
	size_t i;

	for (i = 0; i < size && text[i]; i++) {
		if (!snucl_is_text(text[i]))
			return false;
	}
	return i < size;
}

/* udev makes a folder of it. */
static bool is_node_name(const char *name)
{
	static const char allowed[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";

	return is_plain_text(name, SNUCL_NODE_SIZE) && !name[strspn(name, allowed)] &&
	       name[strspn(name, ".")];
}

static bool is_valid(const struct snucl_device_desc *desc)
{
	return is_node_name(desc->node) && is_plain_text(desc->name, sizeof(desc->name)) &&
	       is_plain_text(desc->vendor, sizeof(desc->vendor)) &&
	       desc->type >= SNUCL_DEVICE_CPU && desc->type <= SNUCL_DEVICE_ACCELERATOR &&
	       desc->transport >= SNUCL_TRANSPORT_LOCAL &&
	       desc->transport <= SNUCL_TRANSPORT_RDMA && desc->info_size <= SNUCL_MAX_INFO_SIZE &&
	       !desc->reserved;
}

/* What follows a string is snucld's memory, and not for other users to read. */
static void clear_tail(char *text, size_t size)
{
	size_t length = strlen(text);

	memset(text + length, 0, size - length);
}

static int publish(struct snucl_device *device)
{
	u32 minor;
	int err;

	lockdep_assert_held(&devices_lock);
	err = xa_alloc(&devices, &minor, device, XA_LIMIT(0, SNUCL_MAX_DEVICES - 1), GFP_KERNEL);
	if (err)
		return err == -EBUSY ? -ENOSPC : err;
	device->dev.devt = first_devt + minor;
	err = dev_set_name(&device->dev, "snucl%u", minor);
	if (!err)
		err = cdev_device_add(&device->cdev, &device->dev);
	if (err) {
		xa_erase(&devices, minor);
		return err;
	}
	trace_snucl_device_add(device);
	return minor;
}

int snucl_device_add(const struct snucl_device_info __user *arg)
{
	struct snucl_device_info given;
	struct snucl_device *device;
	void *info;
	int ret;

	if (copy_from_user(&given, arg, sizeof(given)))
		return -EFAULT;
	if (!is_valid(&given.desc))
		return -EINVAL;
	clear_tail(given.desc.node, sizeof(given.desc.node));
	clear_tail(given.desc.name, sizeof(given.desc.name));
	clear_tail(given.desc.vendor, sizeof(given.desc.vendor));

	info = vmemdup_user(u64_to_user_ptr(given.info), given.desc.info_size);
	if (IS_ERR(info))
		return PTR_ERR(info);
	device = kzalloc(sizeof(*device), GFP_KERNEL);
	if (!device) {
		kvfree(info);
		return -ENOMEM;
	}
	device->desc = given.desc;
	device->info = info;
	spin_lock_init(&device->lock);
	INIT_LIST_HEAD(&device->channels);
	device_initialize(&device->dev);
	device->dev.class = &snucl_class;
	device->dev.release = snucl_device_release;
	cdev_init(&device->cdev, &snucl_device_fops);
	device->cdev.owner = THIS_MODULE;

	mutex_lock(&devices_lock);
	ret = publish(device);
	mutex_unlock(&devices_lock);
	if (ret < 0)
		put_device(&device->dev);
	return ret;
}

static void withdraw(struct snucl_device *device)
{
	struct snucl_channel *channel;

	lockdep_assert_held(&devices_lock);
	trace_snucl_device_remove(device);
	spin_lock(&device->lock);
	WRITE_ONCE(device->removed, true);
	list_for_each_entry(channel, &device->channels, device_link)
		snucl_channel_fail(channel, -ECONNABORTED);
	spin_unlock(&device->lock);
	snucl_request_cancel(device);

	cdev_device_del(&device->cdev, &device->dev);
	xa_erase(&devices, MINOR(device->dev.devt));
	put_device(&device->dev);
}

int snucl_device_remove(unsigned long minor)
{
	struct snucl_device *device;

	mutex_lock(&devices_lock);
	device = xa_load(&devices, minor);
	if (device)
		withdraw(device);
	mutex_unlock(&devices_lock);
	return device ? 0 : -ENODEV;
}

void snucl_device_remove_all(void)
{
	struct snucl_device *device;
	unsigned long minor;

	mutex_lock(&devices_lock);
	xa_for_each(&devices, minor, device)
		withdraw(device);
	mutex_unlock(&devices_lock);
}

static int set_condition(struct snucl_device *device, const struct snucl_condition *now)
{
	u32 changed = device->condition.flags ^ now->flags;

	lockdep_assert_held(&devices_lock);
	if (now->transport)
		WRITE_ONCE(device->desc.transport, now->transport);
	WRITE_ONCE(device->condition.load, now->load);
	WRITE_ONCE(device->condition.temperature, now->temperature);
	WRITE_ONCE(device->condition.memory_used, now->memory_used);
	WRITE_ONCE(device->condition.flags, now->flags);
	if (changed & ~SNUCL_CONDITION_DRAINING)
		return sysfs_update_group(&device->dev.kobj, &snucl_readings_group);
	return 0;
}

int snucl_device_set_condition(const struct snucl_condition __user *arg)
{
	struct snucl_condition now;
	struct snucl_device *device;
	int err;

	if (copy_from_user(&now, arg, sizeof(now)))
		return -EFAULT;
	if (now.flags & ~SNUCL_CONDITION_ALL || now.load > 100 || now.temperature > 255 ||
	    now.transport > SNUCL_TRANSPORT_RDMA || now.reserved)
		return -EINVAL;
	mutex_lock(&devices_lock);
	device = xa_load(&devices, now.minor);
	err = device ? set_condition(device, &now) : -ENODEV;
	mutex_unlock(&devices_lock);
	return err;
}

unsigned int snucl_visit_channels(bool (*visit)(struct snucl_channel *, void *), void *context)
{
	struct snucl_channel *channel;
	struct snucl_device *device;
	unsigned int count = 0;
	unsigned long minor;

	mutex_lock(&devices_lock);
	xa_for_each(&devices, minor, device) {
		spin_lock(&device->lock);
		list_for_each_entry(channel, &device->channels, device_link)
			count += visit(channel, context);
		spin_unlock(&device->lock);
	}
	mutex_unlock(&devices_lock);
	return count;
}

static bool is_job(const struct snucl_channel *channel)
{
	return !(channel->flags & (SNUCL_CHANNEL_PEER | SNUCL_CHANNEL_UNCOUNTED));
}

/* From now on the device's removal fails the channel. */
int snucl_device_attach(struct snucl_channel *channel, u32 minor)
{
	struct snucl_device *device;

	mutex_lock(&devices_lock);
	device = xa_load(&devices, minor);
	if (device) {
		get_device(&device->dev);
		channel->device = device;
		trace_snucl_channel_open(channel);
		atomic64_add(is_job(channel), &device->jobs);
		spin_lock(&device->lock);
		list_add(&channel->device_link, &device->channels);
		spin_unlock(&device->lock);
	}
	mutex_unlock(&devices_lock);
	return device ? 0 : -ENODEV;
}

void snucl_device_detach(struct snucl_channel *channel)
{
	struct snucl_device *device = channel->device;

	trace_snucl_channel_close(channel);
	spin_lock(&device->lock);
	list_del(&channel->device_link);
	spin_unlock(&device->lock);
	atomic64_sub(is_job(channel), &device->jobs);
	put_device(&device->dev);
}

int __init snucl_devices_init(void)
{
	int err = alloc_chrdev_region(&first_devt, 0, SNUCL_MAX_DEVICES, "snucl");

	if (err)
		return err;
	err = class_register(&snucl_class);
	if (err)
		unregister_chrdev_region(first_devt, SNUCL_MAX_DEVICES);
	return err;
}

void snucl_devices_exit(void)
{
	WARN_ON(!xa_empty(&devices) || !snucl_census_is_zero());
	class_unregister(&snucl_class);
	unregister_chrdev_region(first_devt, SNUCL_MAX_DEVICES);
}
