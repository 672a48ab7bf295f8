// SPDX-License-Identifier: MIT
/*
 * A child that calls exec always sends SIGCHLD, and any wait() can reap it. So
 * snuclc is the child of a keeper that never calls exec: made with no exit
 * signal, the keeper is invisible to the application's handlers and waits. It
 * shares our memory, which spares a fork's copying and its atfork handlers, and
 * borrows this thread's TLS while CLONE_VFORK holds the thread still.
 */
#include "program/compiler_process.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define STACK_SIZE (128 * KiB)
#define MAX_LOG_BYTES MiB
#define APPLICATION_GONE SIGUSR1

/* clone() under the name that thread sanitizers leave alone: they take it for a fork. */
int clone_directly(int (*run)(void *), void *stack, int flags, void *argument,
		   ...) __asm__("__clone");

struct keeper {
	const char *compiler;
	/* The standard streams of snuclc. */
	int files[3];
	unsigned int limit_ms;
	pid_t application;
	char *stacks;
};

/* The children use bare system calls: a preloaded wrapper would take their files for ours. */
static int execute_compiler(void *argument)
{
	const struct keeper *keeper = argument;
	const char *words[] = { keeper->compiler, COMPILER_INQUIRY_OPTION, NULL },
		   *no_environment[] = { NULL };

	syscall(SYS_setpgid, 0, 0);
	syscall(SYS_execve, keeper->compiler, words, no_environment);
	return 127;
}

static bool keep_only_our_files(const struct keeper *keeper)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (syscall(SYS_dup3, keeper->files[fd], fd, 0) < 0)
			return false;
	if (syscall(SYS_close_range, STDERR_FILENO + 1, ~0u, 0))
		for (long fd = sysconf(_SC_OPEN_MAX); fd > STDERR_FILENO; fd--)
			syscall(SYS_close, fd);
	return true;
}

static int keep(void *argument)
{
	const struct keeper *keeper = argument;
	uint64_t deadline = monotonic_ns() + keeper->limit_ms * 1000000ull;
	const uint64_t default_action[8] = { 0 };
	int status = -1;
	sigset_t ends;
	pid_t child;

	syscall(SYS_setpgid, 0, 0);
	syscall(SYS_prctl, PR_SET_PDEATHSIG, APPLICATION_GONE, 0, 0, 0);
	syscall(SYS_rt_sigaction, SIGCHLD, default_action, NULL, _NSIG / 8);
	if (getppid() != keeper->application || !keep_only_our_files(keeper))
		return 1;
	child = clone_directly(execute_compiler, keeper->stacks + STACK_SIZE,
			       CLONE_VM | CLONE_VFORK | SIGCHLD, argument);
	if (child < 0)
		return 1;
	sigemptyset(&ends);
	sigaddset(&ends, SIGCHLD);
	sigaddset(&ends, APPLICATION_GONE);
	for (uint64_t now; (now = monotonic_ns()) < deadline;) {
		struct timespec left = { (time_t)((deadline - now) / 1000000000),
					 (long)((deadline - now) % 1000000000) };

		if (syscall(SYS_rt_sigtimedwait, &ends, NULL, &left, _NSIG / 8) == APPLICATION_GONE)
			break;
		if (syscall(SYS_wait4, child, &status, WNOHANG, NULL) == child)
			return status != 0;
	}
	syscall(SYS_kill, -child, SIGKILL);
	syscall(SYS_wait4, child, &status, 0, NULL);
	return 1;
}

static bool run_keeper(struct keeper *keeper)
{
	int status = -1;
	pid_t pid;

	keeper->stacks = mmap(NULL, 2 * STACK_SIZE, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
	if (keeper->stacks == MAP_FAILED)
		return false;
	pid = clone_directly(keep, keeper->stacks + 2 * STACK_SIZE, CLONE_VM | CLONE_VFORK, keeper);
	if (pid > 0)
		waitpid(pid, &status, __WCLONE);
	munmap(keeper->stacks, 2 * STACK_SIZE);
	return status == 0;
}

bool read_whole_file(int fd, size_t limit, struct bytes *contents)
{
	struct stat status;

	if (fstat(fd, &status) || (uint64_t)status.st_size > limit ||
	    pread(fd, bytes_reserve(contents, status.st_size + 1), status.st_size, 0) !=
		    status.st_size)
		return false;
	contents->size += status.st_size;
	contents->data[contents->size] = '\0';
	return true;
}

struct compiler_answer compiler_execute(const char *compiler, const struct bytes *inquiry,
					unsigned int limit_ms)
{
	struct keeper keeper = { .compiler = compiler,
				 .limit_ms = limit_ms,
				 .application = getpid() };
	struct compiler_answer answer = {};
	int *files = keeper.files;

	/* Files, not pipes: nobody waits for an end that a forked child could hold open. */
	for (size_t i = 0; i < ARRAY_SIZE(keeper.files); i++)
		files[i] = above_standard_streams(memfd_create("snuclc", MFD_CLOEXEC));
	if (pwrite(files[STDIN_FILENO], inquiry->data, inquiry->size, 0) ==
		    (ssize_t)inquiry->size &&
	    run_keeper(&keeper))
		read_whole_file(files[STDOUT_FILENO], COMPILER_MAX_BYTES, &answer.output);
	else
		read_whole_file(files[STDERR_FILENO], MAX_LOG_BYTES, &answer.log);
	for (size_t i = 0; i < ARRAY_SIZE(keeper.files); i++)
		if (files[i] >= 0)
			close(files[i]);
	return answer;
}
