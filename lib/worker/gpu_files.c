// SPDX-License-Identifier: MIT
#include "worker/gpu_files.h"

#include <errno.h>
#include <glob.h>
#include <grp.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_closed(const char *path, struct closed_file *closed)
{
	const struct group *group;
	struct stat status;

	if (!access(path, R_OK | W_OK) || errno != EACCES || stat(path, &status))
		return false;
	snprintf(closed->path, sizeof(closed->path), "%s", path);
	closed->gid = status.st_gid;
	group = getgrgid(status.st_gid);
	if (group)
		snprintf(closed->group, sizeof(closed->group), "%s", group->gr_name);
	else
		snprintf(closed->group, sizeof(closed->group), "%u", status.st_gid);
	return true;
}

bool gpu_files_find_closed(struct closed_file *closed)
{
	bool found = false;
	glob_t files;

	if (glob("/dev/{kfd,dri/renderD*}", GLOB_BRACE, NULL, &files))
		return false;
	for (size_t i = 0; !found && i < files.gl_pathc; i++)
		found = is_closed(files.gl_pathv[i], closed);
	globfree(&files);
	return found;
}
