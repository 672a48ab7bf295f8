// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/keeper.h"
#include "daemon/files.h"
#include "daemon/log.h"

#define TEMPLATE "/snuclrun-XXXXXX"
#define MAX_SOCKET_PATH sizeof(((struct sockaddr_un *)0)->sun_path)
#define EXIT_WAIT_S 10

static bool make_folder(char folder[PATH_MAX])
{
	const char *parent = getenv("TMPDIR");

	/* A batch system's TMPDIR can be too long to hold a socket. */
	if (!parent || parent[0] != '/' ||
	    strlen(parent) + strlen(TEMPLATE "/node255.sock") >= MAX_SOCKET_PATH)
		parent = "/tmp";
	snprintf(folder, PATH_MAX, "%s" TEMPLATE, parent);
	if (mkdtemp(folder))
		return true;
	log_error("cannot make a folder in %s: %s; set TMPDIR to another", parent, strerror(errno));
	return false;
}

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

static char run_folder[PATH_MAX];

static void clean_up(void)
{
	struct timespec limit = { .tv_sec = EXIT_WAIT_S };
	sigset_t children;
	pid_t reaped;

	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	cluster_stop();
	do
		reaped = waitpid(-1, NULL, WNOHANG);
	while (reaped > 0 || (!reaped && sigtimedwait(&children, NULL, &limit) > 0));
	tree_remove(AT_FDCWD, run_folder);
}

/* Leaves the caller's files alone: a pipe that we held open would never reach its end. */
static void detach(int socket)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "snucl-keeper");
	/* The workers of a daemon that was killed become ours to wait for. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	close(STDIN_FILENO);
	standard_files_reserve();
	close_range(STDERR_FILENO + 1, socket - 1, 0);
	close_range(socket + 1, ~0U, 0);
}

static _Noreturn void keep(int socket, const struct cluster_shape *shape)
{
	char byte;

	detach(socket);
	if (!make_folder(run_folder))
		_exit(EXIT_FAILURE);
	send(socket, run_folder, strlen(run_folder) + 1, MSG_NOSIGNAL);
	if (write_icd(run_folder) && (!shape->nodes || cluster_start(shape, run_folder, socket)) &&
	    send(socket, "", 1, MSG_NOSIGNAL) == 1)
		TEMP_FAILURE_RETRY(recv(socket, &byte, 1, 0));
	clean_up();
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
