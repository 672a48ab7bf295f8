// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "daemon/jobs/client.h"
#include "daemon/daemon.h"
#include "daemon/admin/drain.h"
#include "daemon/module.h"
#include "daemon/peers/node.h"
#include "daemon/admin/reload.h"
#include "daemon/admin/sensors.h"
#include "daemon/peers/visitor.h"
#include "daemon/jobs/worker.h"

const struct daemon_setup *this_node;

static int catch_signals(const sigset_t *set)
{
	int fd = signalfd(-1, set, SFD_NONBLOCK | SFD_CLOEXEC);

	if (fd < 0 || sigprocmask(SIG_BLOCK, set, NULL))
		log_fatal("cannot catch signals: %s", strerror(errno));
	return fd;
}

int daemon_catch_signals(void)
{
	sigset_t set;

	signal(SIGPIPE, SIG_IGN);
	/* If this were inherited as ignored, children would leave no status. */
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, SIGHUP);
	sigprocmask(SIG_BLOCK, &set, NULL);
	sigemptyset(&set);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGINT);
	return catch_signals(&set);
}

int daemon_listen(union address *address)
{
	int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	socklen_t size = address_size(address);
	int on = 1, error;

	if (fd < 0)
		return -errno;
	if (address_port(address))
		setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
	if (address->any.sa_family == AF_INET6)
		setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof(on));
	if (!bind(fd, &address->any, size) && !listen(fd, SOMAXCONN) &&
	    !getsockname(fd, &address->any, &size))
		return fd;
	error = -errno;
	close(fd);
	return error;
}

static void stop(struct watch *watch)
{
	(void)watch;
	loop_stop();
}

static void signalled(struct watch *watch)
{
	struct signalfd_siginfo info;
	struct reason reason;

	if (read(watch->fd, &info, sizeof(info)) != sizeof(info))
		return;
	if (info.ssi_signo == SIGHUP)
		reload(false, "SIGHUP", &reason);
	else
		workers_reap();
}

void daemon_run(const struct daemon_setup *setup)
{
	struct watch ends, others;
	sigset_t set;

	this_node = setup;
	loop_init();
	tls_init(&setup->key);
	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGHUP);
	watch_start(&others, catch_signals(&set), signalled);
	watch_start(&ends, setup->signals, stop);

	visitors_start();
	clients_start();
	nodes_start();
	drain_restore();
	sensors_start();
	loop_run();

	links_close("its snucld was stopped");
	clients_stop();
	module_close();
	workers_stop();
}
