// SPDX-License-Identifier: MIT
/* snuclrun: runs a command with only the SnuCL platform visible. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/helper.h"
#include "cli/keeper.h"
#include "cli/options.h"
#include "cli/private.h"
#include "cli/timeline.h"
#include "daemon/files.h"
#include "daemon/log.h"

/* What a run's command finds in OCL_ICD_VENDORS, so that a later change can be told. */
#define OUR_VENDORS "SNUCL_RUN_VENDORS"

/* The variables that name the drivers, and where a run keeps them. */
static const char *const driver_variables[][2] = {
	{ "OCL_ICD_VENDORS", "SNUCL_OUTER_VENDORS" },
	{ "OCL_ICD_FILENAMES", "SNUCL_OUTER_FILENAMES" },
};

static void copy_variable(const char *to, const char *from)
{
	const char *value = getenv(from);

	if (value ? setenv(to, value, 1) : unsetenv(to))
		log_fatal("out of memory");
}

/* Within another run only our platform is visible, and our nodes need the real drivers. */
static void find_drivers(void)
{
	const char *ours = getenv(OUR_VENDORS), *vendors = getenv("OCL_ICD_VENDORS");
	bool nested = ours && vendors && !strcmp(ours, vendors);

	for (size_t i = 0; i < ARRAY_SIZE(driver_variables); i++)
		copy_variable(driver_variables[i][!nested], driver_variables[i][nested]);
}

static void set_path(const char *variable, const char *folder, const char *name)
{
	char path[PATH_MAX + 32];

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	if (setenv(variable, path, 1))
		log_fatal("out of memory");
}

static _Noreturn void exec_command(char **command, const sigset_t *mask, pid_t parent)
{
	int error;

	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		_exit(EXIT_OWN_FAILURE);
	sigprocmask(SIG_SETMASK, mask, NULL);
	execvp(command[0], command);
	error = errno;
	log_error("cannot run %s: %s", command[0], strerror(error));
	_exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

/*
 * The command shares our process group, so the terminal interrupts, stops and continues both.
 * Sets @interrupted if Ctrl-C ended it.
 */
static int run_command(char **command, bool *interrupted)
{
	static const int caught[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2 };
	pid_t parent = getpid(), pid;
	sigset_t set, original;
	int status = 0;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		sigaddset(&set, caught[i]);
	sigprocmask(SIG_BLOCK, &set, &original);
	pid = fork();
	if (pid < 0) {
		log_error("cannot start a process: %s", strerror(errno));
		return EXIT_OWN_FAILURE;
	}
	if (!pid)
		exec_command(command, &original, parent);

	while (!waitpid(pid, &status, WNOHANG)) {
		siginfo_t info;
		int number = sigwaitinfo(&set, &info);

		if (number < 0 || number == SIGCHLD)
			continue;
		*interrupted |= number == SIGINT;
		/* A key reaches the whole group, but a hang-up only the session's leader. */
		if (info.si_code != SI_KERNEL || number == SIGHUP)
			kill(pid, number);
	}
	*interrupted &= WIFSIGNALED(status) && WTERMSIG(status) == SIGINT;
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* A shell's loop goes on unless its child dies of the interrupt. */
static void die_of_interrupt(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	signal(SIGINT, SIG_DFL);
	raise(SIGINT);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
}

int main(int argc, char **argv)
{
	static struct options options;
	int status = EXIT_OWN_FAILURE;
	bool interrupted = false;
	struct keeper keeper;

	standard_files_reserve();
	if (argc == 3 && !strcmp(argv[1], HELPER_OPTION))
		return helper_run(argv[2]);
	options_parse(&options, argc, argv);
	if (options.trace && !timeline_open(options.trace))
		return EXIT_OWN_FAILURE;
	signal(SIGCHLD, SIG_DFL);
	find_drivers();
	if (keeper_start(&keeper, &options.shape) &&
	    (!options.trace || timeline_seal(keeper.folder))) {
		/* The loader in NVIDIA's toolkit puts no slash before a file's name. */
		set_path("OCL_ICD_VENDORS", keeper.folder, KEEPER_VENDORS "/");
		copy_variable(OUR_VENDORS, "OCL_ICD_VENDORS");
		/* The Khronos loader would add these to ours. */
		unsetenv("OCL_ICD_FILENAMES");
		if (options.shape.place != CLUSTER_INSTALLED)
			set_path("SNUCL_SOCKET", keeper.folder, PRIVATE_SOCKET);
		status = run_command(options.command, &interrupted);
		if (options.trace && !timeline_is_whole(options.trace) && !status)
			status = EXIT_OWN_FAILURE;
	}
	keeper_stop(&keeper);
	if (options.trace && !timeline_close(options.trace) && !status)
		status = EXIT_OWN_FAILURE;
	if (interrupted)
		die_of_interrupt();
	return status;
}
