// SPDX-License-Identifier: MIT
/* The fabric over snucl.ko, where each call is one ioctl. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "fabric/bounce.h"
#include "fabric/internal.h"

#define DEVICE_DIR "/dev/snucl"

struct module_channel {
	struct fabric_channel channel;
	struct bounce *bounces;
};

static struct bounce **bounces_of(struct fabric_channel *channel)
{
	return &container_of(channel, struct module_channel, channel)->bounces;
}

static int module_exchange(struct fabric_channel *channel, struct snucl_exchange *exchange)
{
	if (channel->allows_faults)
		return bounce_exchange(bounces_of(channel), channel->fds[0], exchange);
	return ioctl(channel->fds[0], SNUCL_IOC_EXCHANGE, exchange) ? -errno : 0;
}

static void module_free(struct fabric_channel *channel)
{
	bounces_free(bounces_of(channel));
	free(channel);
}

static const struct channel_ops module_ops = {
	.exchange = module_exchange,
	.free = module_free,
};

struct fabric_channel *module_channel_create(int fd)
{
	struct module_channel *own = calloc(1, sizeof(*own));
	int err;

	if (!own)
		return NULL;
	own->channel = (struct fabric_channel){ .ops = &module_ops, .fds = { fd }, .fd_count = 1 };
	err = channel_map_shared(&own->channel, fd, SNUCL_SHARED_OFFSET);
	if (!err || err == -ENXIO)
		return &own->channel;
	free(own);
	return NULL;
}

/* A container may be given some devices without the control file, or see only the host's sysfs. */
bool module_present(void)
{
	return !access(DEVICE_DIR "/control", F_OK) ||
	       (!access(DEVICE_DIR, F_OK) && !access("/sys/class/snucl", F_OK));
}

/* Returns the open device. */
static int open_device(int minor, struct snucl_device_info *info)
{
	char path[32];
	int fd, version, err = 0;

	snprintf(path, sizeof(path), DEVICE_DIR "/%d", minor);
	fd = above_standard_streams(open(path, O_RDWR | O_CLOEXEC));
	if (fd < 0)
		return -errno;
	version = ioctl(fd, SNUCL_IOC_VERSION);
	if (version >= 0 && version != SNUCL_ABI_VERSION)
		err = -EPROTONOSUPPORT;
	else if (version < 0 || ioctl(fd, SNUCL_IOC_DESCRIBE, info))
		err = -errno;
	if (err)
		close(fd);
	return err ? err : fd;
}

/* Returns -1 for the other entries of the folder. */
static int parse_minor(const char *name)
{
	char *end;
	unsigned long minor = strtoul(name, &end, 10);

	return end == name || *end || minor >= SNUCL_MAX_DEVICES ? -1 : (int)minor;
}

int module_list(struct device_list *list, void *info, char reason[SNUCL_REASON_SIZE])
{
	DIR *dir = opendir(DEVICE_DIR);
	struct dirent *entry;
	bool denied = false;
	int err = 0;

	if (!dir)
		return -errno;
	while (!err && (entry = readdir(dir))) {
		struct snucl_device_info device = { .info = (uintptr_t)info };
		int minor = parse_minor(entry->d_name);
		int fd = minor < 0 ? -ENODEV : open_device(minor, &device);

		if (fd >= 0) {
			close(fd);
			err = device_list_add(list, &device.desc, info, minor);
		} else if (fd == -EACCES || fd == -EPERM) {
			denied = true;
		} else if (fd != -ENODEV && fd != -ENXIO && fd != -ENOENT) {
			err = fd;
		}
	}
	closedir(dir);

	if (err == -EPROTONOSUPPORT)
		return explain(
			reason, err,
			"snucl.ko is of another version than this library: install one version and reload it");
	if (err || list->count)
		return err;
	if (denied)
		return explain(reason, 0, "no permission for " DEVICE_DIR "/*: join group snucl");
	return explain(reason, 0, "snucl.ko is loaded but has no devices: run snuclctl to see why");
}

/* Returns -ENODEV if @minor is not @device's, and else the open device. */
static int open_if_same(const struct fabric_device *device, int minor)
{
	struct snucl_device_info now = { 0 };
	int fd = open_device(minor, &now);

	if (fd < 0)
		return fd == -ENOENT || fd == -ENXIO ? -ENODEV : fd;
	if (now.desc.index == device->desc.index && !strcmp(now.desc.node, device->desc.node) &&
	    !strcmp(now.desc.name, device->desc.name))
		return fd;
	close(fd);
	return -ENODEV;
}

/* A node that has left and joined again may have other minors than when it was listed. */
int module_open(const struct fabric_device *device)
{
	int fd = open_if_same(device, device->minor);
	DIR *dir = fd == -ENODEV ? opendir(DEVICE_DIR) : NULL;
	struct dirent *entry;

	while (dir && fd < 0 && (entry = readdir(dir))) {
		int minor = parse_minor(entry->d_name);
		int other = minor < 0 ? -ENODEV : open_if_same(device, minor);

		fd = other >= 0 ? other : fd;
	}
	if (dir)
		closedir(dir);
	return fd;
}

static int request_channel(int fd, unsigned long call, const uint8_t job[SNUCL_JOB_SIZE],
			   uint32_t worker, struct fabric_channel **channel,
			   char reason[SNUCL_REASON_SIZE])
{
	struct snucl_connect request = { .worker = worker };
	int result;

	memcpy(request.job, job, SNUCL_JOB_SIZE);
	result = above_standard_streams(ioctl(fd, call, &request));
	if (result < 0)
		return explain(reason, -errno, "%s", request.reason);
	*channel = module_channel_create(result);
	if (*channel)
		return 0;
	close(result);
	return -ENOMEM;
}

int module_connect(const struct fabric_device *device, const uint8_t job[SNUCL_JOB_SIZE],
		   uint32_t worker, struct fabric_channel **channel, char reason[SNUCL_REASON_SIZE])
{
	int fd = module_open(device);
	int err;

	if (fd < 0)
		return fd;
	err = request_channel(fd, SNUCL_IOC_CONNECT, job, worker, channel, reason);
	close(fd);
	return err;
}

int module_rejoin(struct fabric_channel *broken, const uint8_t job[SNUCL_JOB_SIZE], uint32_t worker,
		  struct fabric_channel **channel, char reason[SNUCL_REASON_SIZE])
{
	return request_channel(broken->fds[0], SNUCL_IOC_REJOIN, job, worker, channel, reason);
}
