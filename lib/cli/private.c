// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/cluster.h"
#include "cli/private.h"
#include "daemon/files.h"
#include "daemon/jobs/spawn.h"
#include "daemon/peers/tls.h"

#define TEMPLATE "/snuclrun-XXXXXX"
#define MAX_SOCKET_PATH sizeof(((struct sockaddr_un *)0)->sun_path)
#define EXIT_WAIT_S 10

static const struct account caller = { .switches = false };
static char folder[PATH_MAX];
static pid_t daemons[CLUSTER_MAX_NODES + 1];
static unsigned int daemon_count;

const char *private_begin(void)
{
	const char *parent = getenv("TMPDIR");
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	/* The workers of a daemon that was killed become ours to wait for. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);

	/* A batch system's TMPDIR can be too long to hold a socket. */
	if (!parent || parent[0] != '/' ||
	    strlen(parent) + strlen(TEMPLATE "/" PRIVATE_SOCKET) >= MAX_SOCKET_PATH)
		parent = "/tmp";
	snprintf(folder, PATH_MAX, "%s" TEMPLATE, parent);
	if (mkdtemp(folder))
		return folder;
	log_error("cannot make a folder in %s: %s; set TMPDIR to another", parent, strerror(errno));
	return NULL;
}

void private_end(void)
{
	struct timespec limit = { .tv_sec = EXIT_WAIT_S };
	sigset_t children;
	pid_t reaped;

	for (unsigned int i = 0; i < daemon_count; i++) {
		kill(daemons[i], SIGTERM);
		kill(daemons[i], SIGCONT);
	}
	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	do
		reaped = waitpid(-1, NULL, WNOHANG);
	while (reaped > 0 || (!reaped && sigtimedwait(&children, NULL, &limit) > 0));
	tree_remove(AT_FDCWD, folder);
}

int private_find_devices(struct offers *offers, const struct config *config, int cancel,
			 struct reason *reason)
{
	int work = tls_check_policy(reason) ?: spawn_init(reason);

	if (work)
		return work;
	work = folder_claim(folder, 0711);
	if (work < 0)
		return explain(reason, -work, "cannot use %s: %s", folder, strerror(-work));
	probe_devices(offers, config, &caller, work, cancel);
	close(work);
	*reason = offers->note;
	return offers->count ? 0 : -ENODEV;
}

/* Other nodes' listeners, and the pipes whose end tells a process to stop, must not stay open. */
static void close_other_files(const struct daemon_setup *setup)
{
	int highest = setup->ready > STDERR_FILENO ? setup->ready : STDERR_FILENO;

	for (unsigned int i = 0; i < setup->listener_count; i++)
		highest = setup->listeners[i] > highest ? setup->listeners[i] : highest;
	close_range(highest + 1, ~0U, 0);
	for (int fd = STDERR_FILENO + 1; fd < highest; fd++) {
		bool needed = fd == setup->ready;

		for (unsigned int i = 0; i < setup->listener_count; i++)
			needed |= fd == setup->listeners[i];
		if (!needed)
			close(fd);
	}
}

static _Noreturn void run_daemon(struct config *config, struct daemon_setup *setup)
{
	bool hosts_application = setup->ready >= 0;
	char work[PATH_MAX + 16];
	struct reason reason;

	prctl(PR_SET_NAME, "snucld");
	log_quiet = true;
	close_other_files(setup);
	if (spawn_init(&reason))
		log_fatal("%s", reason.text);
	snprintf(work, sizeof(work), "%s/%u.sock", folder, config->rank);
	if (hosts_application)
		snprintf(work, sizeof(work), "%s/" PRIVATE_SOCKET, folder);
	text_copy(config->socket, sizeof(config->socket), work);
	config->drain_file[0] = '\0';

	snprintf(work, sizeof(work), "%s/%u.work", folder, config->rank);
	setup->work = folder_claim(work, 0700);
	if (setup->work < 0)
		log_fatal("cannot make %s: %s", work, strerror(-setup->work));
	setup->config = config;
	setup->unprivileged = &caller;
	setup->signals = daemon_catch_signals();
	setup->group = (gid_t)-1;
	setup->links_on_demand = !hosts_application;
	daemon_run(setup);
	_exit(EXIT_SUCCESS);
}

static int fork_daemon(struct config *config, struct daemon_setup *setup, int ready,
		       struct reason *reason)
{
	pid_t parent = getpid(), pid = fork();

	if (pid < 0)
		return explain(reason, errno, "cannot start a node: %s", strerror(errno));
	if (!pid) {
		if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
			_exit(EXIT_FAILURE);
		setup->ready = ready;
		run_daemon(config, setup);
	}
	daemons[daemon_count++] = pid;
	while (setup->listener_count)
		close(setup->listeners[--setup->listener_count]);
	return 0;
}

int private_start_node(struct config *config, struct daemon_setup *setup, struct reason *reason)
{
	return fork_daemon(config, setup, -1, reason);
}

bool private_start_last_node(struct config *config, struct daemon_setup *setup, int cancel)
{
	struct pollfd waits[] = { { cancel, POLLIN, 0 }, { -1, POLLIN, 0 } };
	struct reason reason;
	int ready[2];
	char byte;

	if (pipe2(ready, O_CLOEXEC) ?
		    explain(&reason, errno, "cannot make a pipe: %s", strerror(errno)) :
		    fork_daemon(config, setup, ready[1], &reason)) {
		log_error("%s", reason.text);
		return false;
	}
	close(ready[1]);
	waits[1].fd = ready[0];
	return TEMP_FAILURE_RETRY(poll(waits, 2, -1)) > 0 && !waits[0].revents &&
	       read(ready[0], &byte, 1) == 1;
}
