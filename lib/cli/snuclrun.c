// SPDX-License-Identifier: MIT
/* snuclrun: runs a command with only the SnuCL platform visible. */
#include <errno.h>
#include <getopt.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/keeper.h"
#include "cli/timeline.h"
#include "daemon/files.h"
#include "daemon/log.h"

/* As env(1) has them. */
#define EXIT_OWN_FAILURE 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

static const char usage[] =
	"Usage: snuclrun [-n NODES [--cores K] [--local]] [--trace FILE] [--stats]\n"
	"                [--] COMMAND [ARGUMENT...]\n"
	"\n"
	"Runs COMMAND with only the SnuCL platform visible: on the installed cluster,\n"
	"or with -n on a private one on this machine, which needs no root, module or\n"
	"configuration. Returns COMMAND's status.\n"
	"\n"
	"  -n, --nodes NODES  start 1 to 256 nodes, which share the cores and GPUs\n"
	"      --cores K      give each node K cores, overlapping if need be\n"
	"      --local        run COMMAND on node0, instead of reaching it over TCP\n"
	"      --trace FILE   write a timeline of kernels and transfers, for Perfetto\n"
	"      --stats        print each device's work and traffic at exit\n"
	"  -h, --help         print this text\n"
	"      --version      print the version\n";

static _Noreturn void misuse(const char *message)
{
	log_error("%s; see snuclrun --help", message);
	exit(EXIT_OWN_FAILURE);
}

/* Returns the command. */
static char **parse_options(struct cluster_shape *shape, const char **trace, int argc, char **argv)
{
	static const struct option options[] = {
		{ "nodes", required_argument, NULL, 'n' },
		{ "cores", required_argument, NULL, 'c' },
		{ "local", no_argument, NULL, 'l' },
		{ "trace", required_argument, NULL, 't' },
		{ "stats", no_argument, NULL, 's' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'v' },
		{ 0 },
	};
	int option;

	while ((option = getopt_long(argc, argv, "+n:h", options, NULL)) != -1) {
		switch (option) {
		case 'n':
			if (!text_to_number(optarg, 1, CLUSTER_MAX_NODES, &shape->nodes))
				misuse("-n takes a number from 1 to 256");
			break;
		case 'c':
			if (!text_to_number(optarg, 1, CPU_SETSIZE, &shape->cores))
				misuse("--cores takes a number from 1 to 1024");
			break;
		case 'l':
			shape->local = true;
			break;
		case 't':
			*trace = optarg;
			break;
		case 's':
			setenv("SNUCL_STATS", "1", 1);
			break;
		case 'h':
			fputs(usage, stdout);
			exit(EXIT_SUCCESS);
		case 'v':
			puts("snuclrun " SNUCL_VERSION);
			exit(EXIT_SUCCESS);
		default:
			exit(EXIT_OWN_FAILURE);
		}
	}
	if (!shape->nodes && (shape->cores || shape->local))
		misuse("--cores and --local need -n");
	if (optind == argc)
		misuse("no command given");
	return argv + optind;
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
	struct cluster_shape shape = { 0 };
	const char *trace = NULL;
	char **command = parse_options(&shape, &trace, argc, argv);
	int status = EXIT_OWN_FAILURE;
	bool interrupted = false;
	struct keeper keeper;

	standard_files_reserve();
	if (trace && !timeline_open(trace))
		return EXIT_OWN_FAILURE;
	signal(SIGCHLD, SIG_DFL);
	if (keeper_start(&keeper, &shape)) {
		/* The loader in NVIDIA's toolkit puts no slash before a file's name. */
		set_path("OCL_ICD_VENDORS", keeper.folder, KEEPER_VENDORS "/");
		/* The Khronos loader would add these to ours. */
		unsetenv("OCL_ICD_FILENAMES");
		if (shape.nodes)
			set_path("SNUCL_SOCKET", keeper.folder, CLUSTER_SOCKET);
		status = run_command(command, &interrupted);
	}
	keeper_stop(&keeper);
	if (trace && !timeline_close(trace) && !status)
		status = EXIT_OWN_FAILURE;
	if (interrupted)
		die_of_interrupt();
	return status;
}
