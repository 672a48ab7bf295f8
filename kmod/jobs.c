// SPDX-License-Identifier: GPL-2.0-only
/* The operator's view of jobs, which needs no snucld: a list of channels, and an abort. */
#include <linux/debugfs.h>
#include <linux/seq_file.h>

#include "channel.h"
#include "device.h"
#include "jobs.h"
#include "sysfs.h"

static struct dentry *folder;

static const char *role(const struct snucl_channel *channel)
{
	if (channel->flags & SNUCL_CHANNEL_PEER)
		return "peer";
	return channel->flags & SNUCL_CHANNEL_SERVING ? "worker" : "application";
}

static bool show_channel(struct snucl_channel *channel, void *file)
{
	seq_printf(file, "%llu %012llx %u %s %s %s %d %lld %lld %d\n", channel->id, channel->job,
		   MINOR(channel->device->dev.devt), channel->device->desc.node, role(channel),
		   snucl_transport_names[channel->transport], READ_ONCE(channel->owner),
		   atomic64_read(&channel->sent), atomic64_read(&channel->received),
		   READ_ONCE(channel->error));
	return true;
}

static int channels_show(struct seq_file *file, void *unused)
{
	seq_puts(file, "channel job device node role transport pid sent received error\n");
	snucl_visit_channels(show_channel, file);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(channels);

static bool abort_channel(struct snucl_channel *channel, void *tag)
{
	if (channel->job != *(u64 *)tag)
		return false;
	snucl_channel_fail(channel, -ECONNABORTED);
	return true;
}

int snucl_job_abort(const char *text)
{
	u64 tag;

	if (kstrtou64(text, 16, &tag) || tag >> (8 * SNUCL_JOB_TAG_SIZE))
		return -EINVAL;
	return snucl_visit_channels(abort_channel, &tag) ? 0 : -ESRCH;
}

void __init snucl_jobs_init(void)
{
	folder = debugfs_create_dir("snucl", NULL);
	debugfs_create_file("channels", 0400, folder, NULL, &channels_fops);
}

void snucl_jobs_exit(void)
{
	debugfs_remove(folder);
}
