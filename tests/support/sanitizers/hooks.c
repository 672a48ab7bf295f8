// SPDX-License-Identifier: MIT
/*
 * Linked into sanitized builds only. Workers and private nodes end with _exit(), which looks for
 * no leaks; snucld kills a worker that is slow to end; and some tests crash a kernel on purpose.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <sanitizer/lsan_interface.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#pragma weak __lsan_do_leak_check

/* The name of a process meanwhile. */
#define CHECKING "leak-check"

#define KERNEL_PREFIX "_pocl_kernel_"

static struct sigaction sanitizers_action;

static void *program_counter(const ucontext_t *context)
{
#ifdef __x86_64__
	return (void *)context->uc_mcontext.gregs[REG_RIP];
#else
	return (void *)context->uc_mcontext.pc;
#endif
}

/* On return the fault comes again. ThreadSanitizer cannot unwind a kernel, to tell it from us. */
static void on_fault(int number, siginfo_t *info, void *context)
{
	Dl_info place;
	bool in_kernel = dladdr(program_counter(context), &place) && place.dli_sname &&
			 !strncmp(place.dli_sname, KERNEL_PREFIX, strlen(KERNEL_PREFIX));

	__sanitizer_report_error_summary(in_kernel ? "SUMMARY: a kernel crashed" :
						     "SUMMARY: SIGSEGV");
	sigaction(number, in_kernel ? &(struct sigaction){} : &sanitizers_action, NULL);
}

__attribute__((constructor)) static void watch_faults(void)
{
	sigaction(SIGSEGV,
		  &(struct sigaction){ .sa_sigaction = on_fault,
				       .sa_flags = SA_SIGINFO | SA_ONSTACK },
		  &sanitizers_action);
}

/* NOLINTBEGIN(bugprone-reserved-identifier) */

_Noreturn void __real__exit(int status);
int __real_kill(pid_t pid, int number);

_Noreturn void __wrap__exit(int status)
{
	/* Beyond 1 it is a child that could not exec, and has lost its parent's other threads. */
	if (__lsan_do_leak_check && status <= 1) {
		prctl(PR_SET_NAME, CHECKING);
		__lsan_do_leak_check();
	}
	__real__exit(status);
}

static bool is_checking(pid_t pid)
{
	char path[64], name[16] = "";
	int file;

	snprintf(path, sizeof(path), "/proc/%d/comm", pid);
	file = open(path, O_RDONLY | O_CLOEXEC);
	if (file < 0)
		return false;
	read(file, name, sizeof(name) - 1);
	close(file);
	return !strcmp(name, CHECKING "\n");
}

int __wrap_kill(pid_t pid, int number)
{
	siginfo_t info;

	if (number == SIGKILL && pid < 0 && is_checking(-pid))
		waitid(P_PID, -pid, &info, WEXITED | WNOWAIT);
	return __real_kill(pid, number);
}

/* NOLINTEND(bugprone-reserved-identifier) */
