// SPDX-License-Identifier: MIT
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "daemon/jobs/application.h"
#include "daemon/loop.h"
#include "daemon/jobs/process.h"

/* One for each process, so the kernel's limits on those bound their number. */
struct application {
	struct list link;
	/* A pidfd: readable once the process has exited, and never another process's. */
	struct watch process;
	pid_t pid;
	uid_t uid;
	uint64_t job;
	uint64_t started_ns;
	/* By rank. */
	bool uses[CONFIG_MAX_NODES];
};

static struct list applications = LIST_INIT(applications);

static void forget(struct application *application)
{
	log_info("job %0*lx of user %u has ended after %lu s", JOB_TAG_DIGITS, application->job,
		 application->uid, (monotonic_ns() - application->started_ns) / 1000000000);
	list_remove(&application->link);
	watch_close(&application->process);
	free(application);
}

static void application_exited(struct watch *watch)
{
	forget(container_of(watch, struct application, process));
}

static bool send_signal(int process, int number)
{
	return !syscall(SYS_pidfd_send_signal, process, number, NULL, 0);
}

static struct application *find_or_create(const struct route *route, pid_t pid)
{
	struct application *application;
	struct usage usage = { 0 };
	int process;

	list_for_each(application, &applications, link) {
		if (application->pid != pid)
			continue;
		if (application->job == job_tag(route->job) && application->uid == route->uid)
			return application;
		/* It has called exec. */
		forget(application);
	}
	process = (int)syscall(SYS_pidfd_open, pid, 0);
	if (process < 0)
		return NULL;
	/* By now the pid may be another's, whom this user must not get to kill through us. */
	if (!process_belongs_to(pid, route->uid) || !send_signal(process, 0)) {
		close(process);
		return NULL;
	}
	application = must(malloc(sizeof(*application)));
	*application = (struct application){
		.pid = pid,
		.uid = route->uid,
		.job = job_tag(route->job),
		.started_ns = monotonic_ns(),
	};
	list_append(&applications, &application->link);
	watch_start(&application->process, process, application_exited);
	process_measure(&usage, pid, application->started_ns);
	log_info("job %0*lx of user %u has started: process %d, %s", JOB_TAG_DIGITS,
		 application->job, application->uid, pid, usage.command);
	return application;
}

void application_note(const struct route *route, pid_t pid, const struct node *node)
{
	struct application *application = find_or_create(route, pid);

	if (application && node)
		application->uses[node_rank(node)] = true;
}

bool applications_use(const struct node *node, uint64_t *job)
{
	struct application *application;

	list_for_each(application, &applications, link) {
		*job = application->job;
		if (application->uses[node_rank(node)])
			return true;
	}
	return false;
}

void applications_report(struct usage_sink *sink)
{
	struct application *application;

	list_for_each(application, &applications, link) {
		struct usage usage = {
			.kind = USAGE_APPLICATION,
			.uid = application->uid,
			.job = application->job,
		};

		process_measure(&usage, application->pid, application->started_ns);
		usage_put(sink, &usage);
	}
}

unsigned int applications_kill(uint64_t job, uid_t uid)
{
	struct application *application;
	unsigned int count = 0;

	list_for_each(application, &applications, link)
		if (application->job == job && application->uid == uid &&
		    process_belongs_to(application->pid, uid))
			count += send_signal(application->process.fd, SIGKILL);
	return count;
}
