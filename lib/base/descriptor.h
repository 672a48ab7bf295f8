/* SPDX-License-Identifier: MIT */
/* Files in a process that is not ours. */
#ifndef SNUCL_BASE_DESCRIPTOR_H
#define SNUCL_BASE_DESCRIPTOR_H

#include <fcntl.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <unistd.h>

/*
 * Takes over @fd, which may be negative. A program without standard streams
 * may write to their numbers, or reopen them, at any time.
 */
static inline int above_standard_streams(int fd)
{
	int moved;

	if (fd < 0 || fd > STDERR_FILENO)
		return fd;
	moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	close(fd);
	return moved;
}

/* Growing a file beyond `ulimit -f`, one in memory too, kills the process. */
static inline bool file_may_reach(rlim_t size)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_FSIZE, &limit) || size <= limit.rlim_cur;
}

#endif
