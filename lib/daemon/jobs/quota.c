// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/files.h"
#include "daemon/jobs/quota.h"

#define CGROUPS "/sys/fs/cgroup"
#define OWN_LEAF "snucld"

static uint64_t limit;
static int parent = -1;

static int put(int cgroup, const char *name, const char *text)
{
	int file = openat(cgroup, name, O_WRONLY | O_CLOEXEC);
	int error = file < 0 || write(file, text, strlen(text)) < 0 ? -errno : 0;

	if (file >= 0)
		close(file);
	return error;
}

static int make_cgroup(const char *name)
{
	return mkdirat(parent, name, 0755) && errno != EEXIST ? -errno : 0;
}

/* A cgroup that hands out memory may hold no process itself, so we move into a leaf. */
static int take_over(const char *path)
{
	int error;

	parent = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (parent < 0 || faccessat(parent, "cgroup.controllers", F_OK, 0))
		return -errno;
	error = make_cgroup(OWN_LEAF);
	if (!error)
		error = put(parent, OWN_LEAF "/cgroup.procs", "0");
	return error ? error : put(parent, "cgroup.subtree_control", "+memory");
}

int quota_init(uint64_t bytes, struct reason *reason)
{
	char own[PATH_MAX], path[sizeof(CGROUPS) + PATH_MAX];
	int error = -ENOTSUP;

	if (!bytes)
		return 0;
	limit = bytes;
	if (file_read("/proc/self/cgroup", own, sizeof(own)) && !strncmp(own, "0::", 3)) {
		own[strcspn(own, "\n")] = '\0';
		snprintf(path, sizeof(path), CGROUPS "%s", own + 3);
		error = take_over(path);
	}
	if (!error)
		return 0;
	return explain(
		reason, -error,
		"memory_per_user needs a cgroup v2 of snucld's own with the memory controller (%s); start it as snucld.service, or remove the setting",
		strerror(-error));
}

static void name_cgroup(char name[32], uid_t uid)
{
	snprintf(name, 32, "user-%u", uid);
}

static int limit_cgroup(int cgroup)
{
	char bytes[24];
	int error;

	snprintf(bytes, sizeof(bytes), "%lu", limit);
	error = put(cgroup, "memory.max", bytes);
	/* Absent where the kernel has no swap. */
	put(cgroup, "memory.swap.max", "0");
	return error;
}

int quota_open(uid_t uid, int *members)
{
	char name[32];
	int cgroup, error;

	*members = -1;
	if (!limit)
		return 0;
	name_cgroup(name, uid);
	error = make_cgroup(name);
	if (error)
		return error;
	cgroup = openat(parent, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (cgroup < 0)
		return -errno;
	error = limit_cgroup(cgroup);
	if (!error) {
		*members = openat(cgroup, "cgroup.procs", O_WRONLY | O_CLOEXEC);
		error = *members < 0 ? -errno : 0;
	}
	close(cgroup);
	return error;
}

void quota_close(uid_t uid)
{
	char name[32];

	name_cgroup(name, uid);
	if (limit)
		unlinkat(parent, name, AT_REMOVEDIR);
}
