// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "daemon/files.h"
#include "daemon/jobs/spawn.h"
#include "fabric/local.h"

/* When memory runs out, the kernel should take a worker and not the node's daemon. */
#define OOM_SCORE "500"

/* Through this the worker runs even if its user cannot reach the folder by its path. */
static int programs;

int spawn_init(struct reason *reason)
{
	char path[PATH_MAX];
	struct rlimit files;

	program_folder(path);
	programs = open(path, O_PATH | O_CLOEXEC);
	if (programs < 0 || faccessat(programs, SPAWN_WORKER, X_OK, 0))
		return explain(reason, errno, "cannot run %s/%s: %s; build or install it there",
			       path, SPAWN_WORKER, strerror(errno));
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	return 0;
}

int spawn_make_folder(int parent, const char *name, const struct account *account)
{
	int folder;

	if (mkdirat(parent, name, 0700) ||
	    (account->switches &&
	     fchownat(parent, name, account->uid, account->gid, AT_SYMLINK_NOFOLLOW)))
		return -errno;
	folder = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	return folder < 0 ? -errno : folder;
}

static const char *const identity_variables[] = { "HOME=", "XDG_CACHE_HOME=", "USER=", "LOGNAME=" };

static bool is_identity(const char *variable)
{
	for (size_t i = 0; i < ARRAY_SIZE(identity_variables); i++)
		if (!strncmp(variable, identity_variables[i], strlen(identity_variables[i])))
			return true;
	return false;
}

/* The first ARRAY_SIZE(identity_variables) entries are allocated. */
static char **make_environment(const struct account *account)
{
	const char *values[] = { account->home, account->home, account->name, account->name };
	size_t count = 0;
	char **variables;

	while (environ[count])
		count++;
	variables = must(calloc(count + ARRAY_SIZE(values) + 1, sizeof(*variables)));
	for (count = 0; count < ARRAY_SIZE(values); count++)
		if (asprintf(&variables[count], "%s%s", identity_variables[count], values[count]) <
		    0)
			log_fatal("out of memory");
	for (char **variable = environ; *variable; variable++)
		if (!is_identity(*variable))
			variables[count++] = *variable;
	return variables;
}

/* Set only in a child. */
static const char *child_name;

/* Another thread may have held stdio's lock at the fork. */
static _Noreturn void child_failed(const char *step)
{
	const char *cause = strerrordesc_np(errno);
	const char *parts[] = {
		child_name, ": cannot ", step, ": ", cause ? cause : "failed", "\n"
	};
	struct iovec line[ARRAY_SIZE(parts)];

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		line[i] = (struct iovec){ (char *)parts[i], strlen(parts[i]) };
	TEMP_FAILURE_RETRY(writev(STDERR_FILENO, line, ARRAY_SIZE(line)));
	_exit(127);
}

static void become(const struct account *account)
{
	/* No new privileges: else sg(1) would give the group snucl back. */
	if (setgroups(account->group_count, account->groups) ||
	    setresgid(account->gid, account->gid, account->gid) ||
	    setresuid(account->uid, account->uid, account->uid) ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		child_failed("change user");
}

static void limit_memory(int cgroup)
{
	int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	/* This fails only where the score is higher already, or cannot be set at all. */
	if (score >= 0)
		TEMP_FAILURE_RETRY(write(score, OOM_SCORE, strlen(OOM_SCORE)));
	if (cgroup >= 0 && write(cgroup, "0", 1) != 1)
		child_failed("join its cgroup");
}

static _Noreturn void run_child(const struct spawn *spawn, char **environment, pid_t parent)
{
	const char *arguments[] = { spawn->program, spawn->option, spawn->argument, NULL };
	int folder = fcntl(programs, F_DUPFD_CLOEXEC, LOCAL_WORKER_FD + 1);
	int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
	sigset_t none;

	child_name = spawn->program;
	setpgid(0, 0);
	limit_memory(spawn->cgroup);
	if ((spawn->folder < 0 ? chdir("/") : fchdir(spawn->folder)) ||
	    dup2(null, STDIN_FILENO) < 0 || dup2(spawn->output, STDOUT_FILENO) < 0 ||
	    dup2(spawn->errors, STDERR_FILENO) < 0)
		child_failed("set up its files");
	close_range(LOCAL_WORKER_FD, ~0U, CLOSE_RANGE_CLOEXEC);
	if (spawn->socket >= 0 &&
	    (dup2(spawn->socket, LOCAL_WORKER_FD) < 0 || fcntl(LOCAL_WORKER_FD, F_SETFD, 0)))
		child_failed("set up its socket");
	if (spawn->cores && sched_setaffinity(0, sizeof(*spawn->cores), spawn->cores))
		child_failed("move to its cores");
	if (spawn->account->switches)
		become(spawn->account);
	/* A change of user clears this, so it comes after. */
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		_exit(127);

	/* It is in the background of our terminal, if any, and must not stop on writing there. */
	signal(SIGTTOU, SIG_IGN);
	signal(SIGPIPE, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	execveat(folder, spawn->program, (char **)arguments, environment, 0);
	child_failed("start");
}

pid_t spawn_program(const struct spawn *spawn)
{
	char **environment = spawn->account->switches ? make_environment(spawn->account) : NULL;
	pid_t parent = getpid(), pid = fork();

	if (!pid)
		run_child(spawn, environment ? environment : environ, parent);
	/* Both sides do this, so that the group exists before either goes on. */
	if (pid > 0)
		setpgid(pid, pid);
	else
		pid = -errno;
	for (size_t i = 0; environment && i < ARRAY_SIZE(identity_variables); i++)
		free(environment[i]);
	free(environment);
	return pid;
}
