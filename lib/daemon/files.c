// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/files.h"
#include "daemon/log.h"

#define MAX_DEPTH 128
#define OPEN_FOLDER (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

void standard_files_reserve(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
			log_fatal("cannot open /dev/null: %s", strerror(errno));
}

void program_folder(char path[PATH_MAX])
{
	char program[PATH_MAX] = "";

	if (readlink("/proc/self/exe", program, sizeof(program) - 1) <= 0)
		log_fatal("cannot read /proc/self/exe: %s; mount /proc", strerror(errno));
	text_copy(path, PATH_MAX, dirname(program));
}

bool file_read(const char *path, char *text, size_t size)
{
	int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	ssize_t length = file < 0 ? -1 : read(file, text, size - 1);

	if (file >= 0)
		close(file);
	text[length < 0 ? 0 : length] = '\0';
	return length >= 0;
}

int folder_claim(const char *path, mode_t mode)
{
	struct stat status;
	int folder;

	if (!mkdir(path, mode))
		chmod(path, mode);
	else if (errno != EEXIST)
		return -errno;
	folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder < 0)
		return -errno;
	if (fstat(folder, &status) || status.st_uid != geteuid() || (status.st_mode & S_IWOTH)) {
		close(folder);
		return -EPERM;
	}
	return folder;
}

/* Removes what it can of @folder's entries. Returns the first that is a full folder, opened. */
static int clear_to_subfolder(int folder)
{
	DIR *entries = fdopendir(openat(folder, ".", OPEN_FOLDER));
	const struct dirent *entry;
	int subfolder = -1;

	if (!entries)
		return -1;
	while (subfolder < 0 && (entry = readdir(entries))) {
		const char *name = entry->d_name;

		if (!strcmp(name, ".") || !strcmp(name, "..") || !unlinkat(folder, name, 0) ||
		    !unlinkat(folder, name, AT_REMOVEDIR) || errno != ENOTEMPTY)
			continue;
		subfolder = openat(folder, name, OPEN_FOLDER);
	}
	closedir(entries);
	return subfolder;
}

void folder_empty(int folder)
{
	int path[MAX_DEPTH] = { folder }, depth = 0;

	/* The bound ends the walk where something cannot be removed. */
	for (int steps = 0; depth >= 0 && steps < 65536; steps++) {
		int subfolder = clear_to_subfolder(path[depth]);

		if (subfolder < 0) {
			if (depth)
				close(path[depth]);
			depth--;
		} else if (depth + 1 < MAX_DEPTH) {
			fchmod(subfolder, 0700);
			path[++depth] = subfolder;
		} else {
			close(subfolder);
			break;
		}
	}
	while (depth > 0)
		close(path[depth--]);
}

void tree_remove(int parent, const char *name)
{
	int folder = openat(parent, name, OPEN_FOLDER);

	if (folder < 0)
		return;
	folder_empty(folder);
	close(folder);
	unlinkat(parent, name, AT_REMOVEDIR);
}
