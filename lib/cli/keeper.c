// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/keeper.h"
#include "cli/private.h"
#include "daemon/files.h"
#include "daemon/log.h"

/* Other users can read this, as the command may change user; the rest of the folder is closed. */
static bool write_icd(const char *folder)
{
	char programs[PATH_MAX], path[PATH_MAX + 32], library[PATH_MAX];
	mode_t mask = umask(022);
	FILE *file = NULL;

	program_folder(programs);
	snprintf(path, sizeof(path), "%s/" LIBRARY_PATH, programs);
	if (!realpath(path, library)) {
		log_error("cannot find %s: %s; build or install it there", path, strerror(errno));
		return false;
	}
	snprintf(path, sizeof(path), "%s/" KEEPER_VENDORS, folder);
	if (!chmod(folder, 0711) && !mkdir(path, 0755)) {
		snprintf(path, sizeof(path), "%s/" KEEPER_VENDORS "/snucl.icd", folder);
		file = fopen(path, "wxe");
	}
	umask(mask);
	if (file)
		fprintf(file, "%s\n", library);
	if (file && !fclose(file))
		return true;
	log_error("cannot write %s: %s", path, strerror(errno));
	return false;
}

/* Leaves the caller's files alone: a pipe that we held open would never reach its end. */
static void detach(int socket)
{
	setsid();
	prctl(PR_SET_NAME, "snucl-keeper");
	close(STDIN_FILENO);
	standard_files_reserve();
	close_range(STDERR_FILENO + 1, socket - 1, 0);
	close_range(socket + 1, ~0U, 0);
}

static bool start_cluster(const struct cluster_shape *shape, int cancel)
{
	if (shape->place == CLUSTER_HERE)
		return cluster_start_here(shape, cancel);
	return shape->place == CLUSTER_INSTALLED || cluster_start_remote(shape, cancel);
}

static _Noreturn void keep(int socket, const struct cluster_shape *shape)
{
	const char *folder = private_begin();
	char byte;

	if (!folder)
		_exit(EXIT_FAILURE);
	detach(socket);
	send(socket, folder, strlen(folder) + 1, MSG_NOSIGNAL);
	if (write_icd(folder) && start_cluster(shape, socket) &&
	    send(socket, "", 1, MSG_NOSIGNAL) == 1)
		TEMP_FAILURE_RETRY(recv(socket, &byte, 1, 0));
	cluster_stop_remote();
	private_end();
	_exit(EXIT_SUCCESS);
}

bool keeper_start(struct keeper *keeper, const struct cluster_shape *shape)
{
	int ends[2];
	char byte;

	*keeper = (struct keeper){ .pid = -1, .socket = -1 };
	if (!socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		keeper->pid = fork();
	if (keeper->pid < 0) {
		log_error("cannot start a process: %s", strerror(errno));
		return false;
	}
	if (!keeper->pid) {
		close(ends[0]);
		keep(ends[1], shape);
	}
	close(ends[1]);
	keeper->socket = ends[0];
	return TEMP_FAILURE_RETRY(recv(ends[0], keeper->folder, PATH_MAX - 1, 0)) > 0 &&
	       TEMP_FAILURE_RETRY(recv(ends[0], &byte, 1, 0)) == 1;
}

void keeper_stop(struct keeper *keeper)
{
	int status = 0;

	if (keeper->pid < 0)
		return;
	close(keeper->socket);
	TEMP_FAILURE_RETRY(waitpid(keeper->pid, &status, 0));
	/* It did not get as far as cleaning up. */
	if (status && keeper->folder[0])
		tree_remove(AT_FDCWD, keeper->folder);
}
