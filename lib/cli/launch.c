// SPDX-License-Identifier: MIT
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/bytes.h"
#include "cli/helper.h"
#include "cli/launch.h"
#include "daemon/files.h"

/* $SNUCL_SSH is a command line, as GIT_SSH_COMMAND is. All else reaches it as arguments. */
#define RUN_SSH "eval \"exec ${SNUCL_SSH:-ssh}\" '\"$@\"'"
/* srun goes on when one helper fails, so the failure must show in the output. */
#define RUN_HELPER "\"$0\" " HELPER_OPTION " - || echo " HELPER_MARK " \"$SLURMD_NODENAME\" failed"

/*
 * salloc, sbatch and an outer srun leave these behind. They would narrow our step to one task's
 * share, or contradict its one task on each node, which srun dies of.
 */
static const char *const step_variables[] = {
	"SLURM_CPU_BIND",	"SLURM_CPU_BIND_LIST",	 "SLURM_CPU_BIND_TYPE",
	"SLURM_CPUS_PER_TASK",	"SRUN_CPUS_PER_TASK",	 "SLURM_EXACT",
	"SLURM_LABELIO",	"SLURM_GPU_BIND",	 "SLURM_GPUS_PER_TASK",
	"SLURM_TRES_PER_TASK",	"SLURM_TRES_BIND",	 "SLURM_CPUS_PER_GPU",
	"SLURM_NTASKS_PER_GPU", "SLURM_NTASKS_PER_TRES",
};

static const char *own_path(void)
{
	static char path[PATH_MAX + 16];
	char folder[PATH_MAX];

	program_folder(folder);
	snprintf(path, sizeof(path), "%s/snuclrun", folder);
	return path;
}

static _Noreturn void execute(const char *const *words, int socket, pid_t parent)
{
	sigset_t none;

	if (prctl(PR_SET_PDEATHSIG, SIGTERM) || getppid() != parent ||
	    dup2(socket, STDIN_FILENO) < 0 || dup2(socket, STDOUT_FILENO) < 0)
		_exit(EXIT_FAILURE);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	execvp(words[0], (char *const *)words);
	log_error("cannot run %s: %s", words[0], strerror(errno));
	_exit(EXIT_FAILURE);
}

static int start(const char *const *words)
{
	pid_t parent = getpid(), pid;
	int ends[2], error;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -errno;
	pid = fork();
	if (!pid)
		execute(words, ends[1], parent);
	error = errno;
	close(ends[1]);
	if (pid > 0)
		return ends[0];
	close(ends[0]);
	return -error;
}

bool host_is_this_machine(const struct host *host)
{
	char own[HOST_NAME_MAX + 1] = "";

	gethostname(own, sizeof(own) - 1);
	if (!strchr(host->address, '.'))
		own[strcspn(own, ".")] = '\0';
	return !host->user[0] &&
	       (!strcasecmp(host->address, "localhost") || !strcasecmp(host->address, own));
}

/* For the shell at the other end of ssh. */
static void quote(struct bytes *line, const char *word)
{
	bytes_printf(line, "'");
	for (; *word; word++)
		bytes_printf(line, *word == '\'' ? "'\\'%c" : "%c", *word);
	bytes_printf(line, "'");
}

int launch_on_host(const struct host *host)
{
	char target[sizeof(host->user) + sizeof(host->address)];
	struct bytes line = { 0 };
	int socket;

	if (host_is_this_machine(host))
		return start((const char *[]){ own_path(), HELPER_OPTION, host->node, NULL });
	snprintf(target, sizeof(target), "%s%s%s", host->user, host->user[0] ? "@" : "",
		 host->address);
	quote(&line, own_path());
	bytes_printf(&line, " " HELPER_OPTION " %s", host->node);
	/* There is no terminal to ask for a password on. */
	socket = start((const char *[]){ "sh", "-c", RUN_SSH, "ssh", "-T", "-oBatchMode=yes", "--",
					 target, line.data, NULL });
	bytes_free(&line);
	return socket;
}

int launch_in_slurm(unsigned int nodes)
{
	char node_count[32], helper_count[32];

	for (size_t i = 0; i < ARRAY_SIZE(step_variables); i++)
		unsetenv(step_variables[i]);
	snprintf(node_count, sizeof(node_count), "--nodes=%u", nodes);
	snprintf(helper_count, sizeof(helper_count), "--ntasks=%u", nodes);
	/* Each helper gets all that the job has on its node, even if the command is a step too. */
	return start((const char *[]){ "srun", node_count, helper_count, "--ntasks-per-node=1",
				       "--whole", "--overlap", "--job-name=snucl", "--mpi=none",
				       "--export=ALL", "--input=all", "--kill-on-bad-exit=0",
				       "--wait=0", "--no-kill", "--quiet", "sh", "-c", RUN_HELPER,
				       own_path(), NULL });
}
