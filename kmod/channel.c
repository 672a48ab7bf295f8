// SPDX-License-Identifier: GPL-2.0-only
/* Channel files: what does not depend on the transport. */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "channel.h"
#include "device.h"
#include "jobs.h"
#include "pages.h"
#include "request.h"
#include "sysfs.h"
#include "trace.h"

#define KNOWN_FLAGS                                                             \
	(SNUCL_CHANNEL_SERVING | SNUCL_CHANNEL_UNCOUNTED | SNUCL_CHANNEL_PEER | \
	 SNUCL_CHANNEL_PASSIVE | SNUCL_CHANNEL_SHARED)

/* Stream bytes that one exchange moves each way. */
#define MAX_STREAM_SIZE SZ_1G

void snucl_channel_wake(struct snucl_channel *channel)
{
	/* Pairs with the smp_store_mb() that begins an exchange. */
	smp_store_release(&channel->woken, true);
	wake_up_poll(&channel->wait, EPOLLIN | EPOLLRDNORM);
}

/*
 * Every error ends up here. The transport is stopped by a work item, so that a
 * suspended owner keeps neither its peer waiting nor an RDMA device in use.
 */
void snucl_channel_fail(struct snucl_channel *channel, int err)
{
	if (cmpxchg(&channel->error, 0, err == -ECONNRESET ? -EPIPE : err))
		return;
	trace_snucl_channel_fail(channel);
	queue_work(system_unbound_wq, &channel->stop_work);
	snucl_channel_wake(channel);
}

void snucl_channel_hung_up(struct snucl_channel *channel, int err)
{
	WRITE_ONCE(channel->hung_up, true);
	snucl_channel_fail(channel, err);
}

static bool hang_up(struct snucl_channel *channel, void *context)
{
	const struct snucl_channel_name *name = context;

	if (channel->name.link != name->link || (name->id && channel->name.id != name->id))
		return false;
	snucl_channel_hung_up(channel, name->id ? -EPIPE : -ECONNABORTED);
	return true;
}

int snucl_channel_hang_up(const struct snucl_channel_name __user *arg)
{
	struct snucl_channel_name name;

	if (copy_from_user(&name, arg, sizeof(name)))
		return -EFAULT;
	return name.link ? snucl_visit_channels(hang_up, &name) : -EINVAL;
}

static void stop(struct snucl_channel *channel)
{
	lockdep_assert_held(&channel->lock);
	if (!channel->stopped) {
		channel->stopped = true;
		channel->ops->stop(channel);
	}
}

static void stop_work(struct work_struct *work)
{
	struct snucl_channel *channel = container_of(work, struct snucl_channel, stop_work);

	mutex_lock(&channel->lock);
	stop(channel);
	mutex_unlock(&channel->lock);
}

void snucl_channel_count(struct snucl_channel *channel, u32 sent, u32 received)
{
	struct snucl_device *device = channel->device;

	if (!(sent | received))
		return;
	atomic64_add(sent, &channel->sent);
	atomic64_add(received, &channel->received);
	if (channel->flags & SNUCL_CHANNEL_UNCOUNTED)
		return;
	if (channel->flags & SNUCL_CHANNEL_SERVING)
		swap(sent, received);
	if (sent)
		atomic64_add(sent, &device->bytes_to_device);
	if (received)
		atomic64_add(received, &device->bytes_from_device);
	if (channel->transport == SNUCL_TRANSPORT_RDMA)
		atomic64_add((u64)sent + received, &device->rdma_bytes);
	else if (channel->transport == SNUCL_TRANSPORT_TCP)
		atomic64_add((u64)sent + received, &device->tcp_bytes);
}

static bool is_ready(struct snucl_channel *channel)
{
	return READ_ONCE(channel->woken) || READ_ONCE(channel->error) ||
	       (channel->ops->is_ready && channel->ops->is_ready(channel));
}

/* The half of an exchange that a failed channel skips. */
static int submit(struct snucl_channel *channel, const struct snucl_exchange *in,
		  struct snucl_exchange *out)
{
	int ret;

	ret = snucl_ledger_take(&channel->ledger, u64_to_user_ptr(in->transfers),
				in->transfer_count);
	if (ret < 0)
		return ret;
	out->transfer_count = ret;

	ret = channel->ops->send(channel, u64_to_user_ptr(in->send),
				 out->transfer_count == in->transfer_count ? in->send_size : 0);
	if (ret < 0)
		return ret;
	out->send_size = ret;

	return channel->ops->advance(channel);
}

static int deliver(struct snucl_channel *channel, const struct snucl_exchange *in,
		   struct snucl_exchange *out)
{
	int received = 0, collected;

	if (in->receive_size)
		received = channel->ops->receive(channel, u64_to_user_ptr(in->receive),
						 in->receive_size);
	collected = snucl_ledger_collect(&channel->ledger, u64_to_user_ptr(in->completions),
					 in->completion_count);
	out->receive_size = max(received, 0);
	out->completion_count = max(collected, 0);
	return min3(received, collected, 0);
}

static int exchange(struct snucl_channel *channel, const struct snucl_exchange *in,
		    struct snucl_exchange *out)
{
	int err;

	lockdep_assert_held(&channel->lock);
	/* Whatever happens after this either is seen below or wakes us again. */
	smp_store_mb(channel->woken, false);

	err = READ_ONCE(channel->error) ?: submit(channel, in, out);
	if (err)
		snucl_channel_fail(channel, err);
	if (READ_ONCE(channel->error))
		stop(channel);

	err = deliver(channel, in, out);
	if (err) {
		snucl_channel_fail(channel, err);
		stop(channel);
	}
	trace_snucl_exchange(channel, out);
	snucl_channel_count(channel, out->send_size, out->receive_size);
	snucl_channel_count(channel, in->shared_sent, in->shared_received);
	if (in->commands && !(channel->flags & SNUCL_CHANNEL_UNCOUNTED))
		atomic64_add(in->commands, &channel->device->commands);

	if (channel->stopped && !out->receive_size && !out->completion_count &&
	    (err || !channel->ops->has_unread(channel)))
		return channel->error;
	if (snucl_ledger_has_news(&channel->ledger))
		snucl_channel_wake(channel);
	else if (is_ready(channel))
		wake_up_poll(&channel->wait, EPOLLIN | EPOLLRDNORM);
	return 0;
}

static int ioctl_exchange(struct snucl_channel *channel, struct snucl_exchange __user *arg)
{
	struct snucl_exchange in, out;
	struct snucl_no_wait no_wait;
	int err;

	if (copy_from_user(&in, arg, sizeof(in)))
		return -EFAULT;
	if (in.reserved)
		return -EINVAL;
	in.send_size = min_t(u32, in.send_size, MAX_STREAM_SIZE);
	in.receive_size = min_t(u32, in.receive_size, MAX_STREAM_SIZE);
	if (!access_ok(u64_to_user_ptr(in.send), in.send_size) ||
	    !access_ok(u64_to_user_ptr(in.receive), in.receive_size))
		return -EFAULT;
	out = in;
	out.transfer_count = 0;
	out.send_size = 0;

	if (mutex_lock_killable(&channel->lock))
		return -EINTR;
	if (!channel->mm) {
		mmgrab(current->mm);
		channel->mm = current->mm;
		WRITE_ONCE(channel->owner, task_tgid_nr(current));
	}
	/* A withheld page's bytes may have to come over this very channel. */
	snucl_no_wait_begin(&no_wait);
	/* The ledger's addresses mean something else in any other address space. */
	err = channel->mm == current->mm ? exchange(channel, &in, &out) : -EPERM;
	snucl_no_wait_end(&no_wait);
	mutex_unlock(&channel->lock);

	if (err != -EPERM && copy_to_user(arg, &out, sizeof(out))) {
		err = -EFAULT;
		snucl_channel_fail(channel, err);
	}
	return err;
}

static long snucl_channel_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	switch (cmd) {
	case SNUCL_IOC_VERSION:
		return SNUCL_ABI_VERSION;
	case SNUCL_IOC_EXCHANGE:
		return ioctl_exchange(file->private_data, (void __user *)arg);
	case SNUCL_IOC_REJOIN:
		return snucl_request_rejoin(file->private_data, (void __user *)arg);
	default:
		return -ENOTTY;
	}
}

static __poll_t snucl_channel_poll(struct file *file, poll_table *table)
{
	struct snucl_channel *channel = file->private_data;

	poll_wait(file, &channel->wait, table);
	return is_ready(channel) ? EPOLLIN | EPOLLRDNORM : 0;
}

static void destroy(struct snucl_channel *channel)
{
	/* Before the worker hears of the end, and has snucld ask whether it is still held. */
	WRITE_ONCE(channel->worker, 0);
	mutex_lock(&channel->lock);
	if (channel->ops->linger && !READ_ONCE(channel->error))
		channel->ops->linger(channel);
	stop(channel);
	channel->ops->destroy(channel);
	mutex_unlock(&channel->lock);
	snucl_device_detach(channel);

	/* Neither the transport nor the device can queue it any more. */
	cancel_work_sync(&channel->stop_work);
	snucl_ledger_destroy(&channel->ledger);
	if (channel->shared)
		fput(channel->shared);
	if (channel->mm)
		mmdrop(channel->mm);
	mutex_destroy(&channel->lock);
	kfree(channel);
	atomic_long_dec(&snucl_census.channels);
}

static int snucl_channel_release(struct inode *inode, struct file *file)
{
	destroy(file->private_data);
	return 0;
}

static const struct file_operations snucl_channel_fops = {
	.owner = THIS_MODULE,
	.release = snucl_channel_release,
	.poll = snucl_channel_poll,
	.mmap = snucl_memory_mmap,
	.unlocked_ioctl = snucl_channel_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

struct file *snucl_channel_get_file(int fd)
{
	struct file *file = fget(fd);

	if (!file)
		return ERR_PTR(-EBADF);
	if (file->f_op == &snucl_channel_fops)
		return file;
	fput(file);
	return ERR_PTR(-EINVAL);
}

static const struct snucl_transport_ops *choose_ops(const struct snucl_channel_setup *setup)
{
	if (setup->flags & ~KNOWN_FLAGS || setup->reserved)
		return NULL;
	switch (setup->transport) {
	case SNUCL_TRANSPORT_LOCAL:
	case SNUCL_TRANSPORT_TCP:
		return setup->flags & SNUCL_CHANNEL_PASSIVE ? NULL : &snucl_tcp_ops;
	case SNUCL_TRANSPORT_RDMA:
		return &snucl_rdma_ops;
	default:
		return NULL;
	}
}

static struct snucl_channel *start(const struct snucl_channel_setup *setup)
{
	const struct snucl_transport_ops *ops = choose_ops(setup);
	static atomic64_t last_id;
	struct snucl_channel *channel;
	int err;

	if (!ops)
		return ERR_PTR(-EINVAL);
	channel = kzalloc(ops->size, GFP_KERNEL_ACCOUNT);
	if (!channel)
		return ERR_PTR(-ENOMEM);
	channel->ops = ops;
	channel->transport = setup->transport;
	channel->flags = setup->flags;
	channel->name = setup->name;
	channel->id = atomic64_inc_return(&last_id);
	channel->job = snucl_job_tag(setup->job);
	init_waitqueue_head(&channel->wait);
	INIT_WORK(&channel->stop_work, stop_work);
	mutex_init(&channel->lock);
	snucl_ledger_init(&channel->ledger);

	/* The lock keeps an abort from stopping a transport that has not started. */
	mutex_lock(&channel->lock);
	err = snucl_device_attach(channel, setup->minor);
	if (err) {
		mutex_unlock(&channel->lock);
		kfree(channel);
		return ERR_PTR(err);
	}
	atomic_long_inc(&snucl_census.channels);
	err = ops->start(channel, setup);
	mutex_unlock(&channel->lock);
	if (!err && setup->flags & SNUCL_CHANNEL_SHARED)
		err = snucl_memory_share(channel, setup->shared_memory);
	if (err) {
		destroy(channel);
		return ERR_PTR(err);
	}
	return channel;
}

int snucl_channel_create(const struct snucl_channel_setup __user *arg)
{
	struct snucl_channel_setup setup;
	struct snucl_channel *channel;
	int fd;

	if (copy_from_user(&setup, arg, sizeof(setup)))
		return -EFAULT;
	channel = start(&setup);
	memzero_explicit(setup.token, sizeof(setup.token));
	if (IS_ERR(channel))
		return PTR_ERR(channel);
	fd = anon_inode_getfd("[snucl-channel]", &snucl_channel_fops, channel, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		destroy(channel);
	return fd;
}
