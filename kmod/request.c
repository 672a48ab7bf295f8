// SPDX-License-Identifier: GPL-2.0-only
/* An application's wait for snucld to bring it a channel. */
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

#include "channel.h"
#include "jobs.h"
#include "request.h"
#include "trace.h"

static unsigned short connect_timeout = 120;
module_param(connect_timeout, ushort, 0644);
MODULE_PARM_DESC(connect_timeout, "Seconds that an application waits for snucld's answer");

/* On its caller's stack, so their number is bounded by that of threads. */
struct waiter {
	/* On "unread", then on "unanswered". Empty once it has its result. */
	struct list_head link;
	struct completion done;
	struct snucl_device *device;
	struct snucl_connect *connect;
	u64 id;
	kuid_t uid;
	struct pid *pid;
	/* A channel or an ERR_PTR. */
	struct file *result;
};

/* Guards both lists, last_id, and the waiters on them. */
static DEFINE_SPINLOCK(requests_lock);
static LIST_HEAD(unread);
static LIST_HEAD(unanswered);
static u64 last_id;
static DECLARE_WAIT_QUEUE_HEAD(readers);

static void finish(struct waiter *waiter, struct file *result)
{
	lockdep_assert_held(&requests_lock);
	if (!IS_ERR(result)) {
		struct snucl_channel *channel = result->private_data;

		WRITE_ONCE(channel->worker, waiter->connect->worker);
	}
	waiter->result = result;
	list_del_init(&waiter->link);
	complete(&waiter->done);
}

static struct file *await_channel(struct snucl_device *device, struct snucl_connect *connect,
				  u64 kind)
{
	struct waiter waiter = {
		.done = COMPLETION_INITIALIZER_ONSTACK(waiter.done),
		.device = device,
		.connect = connect,
		.uid = current_euid(),
		.pid = task_tgid(current),
	};
	long left;

	spin_lock(&requests_lock);
	if (READ_ONCE(device->removed)) {
		spin_unlock(&requests_lock);
		return ERR_PTR(-ENODEV);
	}
	waiter.id = ++last_id | kind;
	list_add_tail(&waiter.link, &unread);
	spin_unlock(&requests_lock);
	wake_up_interruptible_poll(&readers, EPOLLIN | EPOLLRDNORM);

	left = wait_for_completion_killable_timeout(&waiter.done, READ_ONCE(connect_timeout) * HZ);

	spin_lock(&requests_lock);
	if (!list_empty(&waiter.link))
		finish(&waiter, ERR_PTR(left ? -EINTR : -ETIMEDOUT));
	spin_unlock(&requests_lock);
	return waiter.result;
}

static bool leads_to(const struct snucl_channel *channel, const u8 *job, u32 worker)
{
	return READ_ONCE(channel->worker) == worker && channel->job == snucl_job_tag(job);
}

/* @broken is NULL for a first channel. */
static int request_channel(struct snucl_device *device, const struct snucl_channel *broken,
			   struct snucl_connect __user *arg)
{
	struct snucl_connect connect = {};
	struct file *channel;
	int fd;

	if (copy_from_user(&connect, arg, offsetof(struct snucl_connect, reason)) ||
	    clear_user(arg->reason, sizeof(arg->reason)))
		return -EFAULT;
	if (!connect.worker || connect.reserved ||
	    (broken && !leads_to(broken, connect.job, connect.worker)))
		return -EINVAL;
	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		return fd;

	channel = await_channel(device, &connect, broken ? SNUCL_REQUEST_REJOIN : 0);
	trace_snucl_connect(device, &connect, PTR_ERR_OR_ZERO(channel));
	if (!IS_ERR(channel)) {
		fd_install(fd, channel);
		return fd;
	}
	put_unused_fd(fd);
	if (copy_to_user(arg->reason, connect.reason, sizeof(connect.reason)))
		return -EFAULT;
	return PTR_ERR(channel);
}

int snucl_request_connect(struct snucl_device *device, struct snucl_connect __user *arg)
{
	return request_channel(device, NULL, arg);
}

int snucl_request_rejoin(struct snucl_channel *broken, struct snucl_connect __user *arg)
{
	return request_channel(broken->device, broken, arg);
}

static bool is_held(struct snucl_channel *channel, void *context)
{
	const struct snucl_worker_name *name = context;

	return leads_to(channel, name->job, name->worker) &&
	       READ_ONCE(channel->error) != -ECONNABORTED;
}

int snucl_request_count_held(const struct snucl_worker_name __user *arg)
{
	struct snucl_worker_name name;

	if (copy_from_user(&name, arg, sizeof(name)))
		return -EFAULT;
	return name.worker && !name.reserved ? snucl_visit_channels(is_held, &name) : -EINVAL;
}

static bool take_unread(struct snucl_request *request)
{
	struct waiter *waiter;

	spin_lock(&requests_lock);
	waiter = list_first_entry_or_null(&unread, struct waiter, link);
	if (waiter) {
		request->id = waiter->id;
		memcpy(request->job, waiter->connect->job, sizeof(request->job));
		request->worker = waiter->connect->worker;
		request->minor = MINOR(waiter->device->dev.devt);
		request->uid = from_kuid_munged(current_user_ns(), waiter->uid);
		request->pid = pid_vnr(waiter->pid);
		list_move_tail(&waiter->link, &unanswered);
	}
	spin_unlock(&requests_lock);
	return waiter;
}

ssize_t snucl_request_read(struct file *file, char __user *buf, size_t size, loff_t *pos)
{
	struct snucl_request request = {};

	if (size < sizeof(request))
		return -EINVAL;
	while (!take_unread(&request)) {
		if (file->f_flags & O_NONBLOCK)
			return -EAGAIN;
		if (wait_event_interruptible(readers, !list_empty(&unread)))
			return -ERESTARTSYS;
	}
	return copy_to_user(buf, &request, sizeof(request)) ? -EFAULT : sizeof(request);
}

__poll_t snucl_request_poll(struct file *file, poll_table *table)
{
	bool empty;

	poll_wait(file, &readers, table);
	spin_lock(&requests_lock);
	empty = list_empty(&unread);
	spin_unlock(&requests_lock);
	return empty ? 0 : EPOLLIN | EPOLLRDNORM;
}

/* A reason may come from a peer, and ends up on a terminal. @to is zeroed. */
static void copy_reason(char *to, const char *from)
{
	size_t i;

	for (i = 0; i < SNUCL_REASON_SIZE - 1 && from[i]; i++)
		to[i] = snucl_is_text(from[i]) ? from[i] : '?';
}

int snucl_request_answer(const struct snucl_answer __user *arg)
{
	struct snucl_answer answer;
	struct waiter *waiter;
	struct file *result;

	if (copy_from_user(&answer, arg, sizeof(answer)))
		return -EFAULT;
	/* The codes from there on would restart the caller's system call. */
	if (answer.error >= ERESTARTSYS)
		return -EINVAL;
	if (answer.error) {
		result = ERR_PTR(-(long)answer.error);
	} else {
		result = snucl_channel_get_file(answer.channel);
		if (IS_ERR(result))
			return PTR_ERR(result);
	}

	spin_lock(&requests_lock);
	list_for_each_entry(waiter, &unanswered, link) {
		if (waiter->id == answer.id) {
			if (answer.error)
				copy_reason(waiter->connect->reason, answer.reason);
			finish(waiter, result);
			spin_unlock(&requests_lock);
			return 0;
		}
	}
	spin_unlock(&requests_lock);
	if (!IS_ERR(result))
		fput(result);
	return -ENOENT;
}

static void cancel_on(struct list_head *list, struct snucl_device *device)
{
	struct waiter *waiter, *next;

	list_for_each_entry_safe(waiter, next, list, link) {
		if (waiter->device == device)
			finish(waiter, ERR_PTR(-ENODEV));
	}
}

void snucl_request_cancel(struct snucl_device *device)
{
	spin_lock(&requests_lock);
	cancel_on(&unread, device);
	cancel_on(&unanswered, device);
	spin_unlock(&requests_lock);
}
