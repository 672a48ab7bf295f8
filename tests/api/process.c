// SPDX-License-Identifier: MIT
/* What programs do to their own process, with work in flight. */
#include <dlfcn.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/child.h"

#define CHAIN_LENGTH 100

static cl_mem start_work(void)
{
	cl_mem buffer = counting_buffer(MiB, 0);

	for (int i = 0; i < 30; i++)
		launch(rig.queues[0], "add", buffer, .count = MiB, .value = 1);
	return buffer;
}

static void finish_work(cl_mem buffer)
{
	assert_int_equal(word_at(rig.queues[0], buffer, MiB - 1), MiB + 29);
	ok(clReleaseMemObject(buffer));
}

static void work_as_a_new_job(void)
{
	refused(CL_OUT_OF_RESOURCES, clEnqueueBarrier(rig.queues[0]));
	rig_open(NULL);
	finish_work(start_work());
}

static void a_child_gets_errors_and_can_start_afresh(void **state)
{
	cl_mem buffer = start_work();

	assert_succeeds(start_child(work_as_a_new_job));
	finish_work(buffer);
}

static void spin_for_ever(void)
{
	rig_open(NULL);
	start_work();
	launch(rig.queues[1], "await", .from = counting_buffer(1, 0), .count = 1);
	ok(clFlush(rig.queues[1]));
}

static void spin_and_exec(void)
{
	spin_for_ever();
	execl("/bin/sh", "sh", "-c", "! ls -l /proc/$$/fd | grep -E 'socket:|snucl|anon_inode'",
	      NULL);
	abort();
}

static void exit_and_exec_do_not_wait(void **state)
{
	assert_succeeds(start_child(spin_for_ever));
	assert_succeeds(start_child(spin_and_exec));
}

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
	signals++;
}

static void signals_interrupt_no_call(void **state)
{
	struct itimerval often = { { 0, 2000 }, { 0, 2000 } };

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = count_signal }, NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	while (signals < 100) {
		ok(clReleaseProgram(build("kernel void nothing(void) {}", NULL)));
		finish_work(start_work());
	}
	setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
}

static void dlclose_leaves_the_threads_their_code(void **state)
{
	void *library = dlopen("libsnucl.so.1", RTLD_NOW | RTLD_NOLOAD);
	cl_mem buffer = start_work();

	assert_non_null(library);
	/* Ours, and the loader's. */
	assert_int_equal(dlclose(library), 0);
	dlclose(library);
	finish_work(buffer);
}

static pid_t parent_of(pid_t process, char name[16])
{
	char path[64], line[256] = "", *end;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/stat", process);
	file = fopen(path, "re");
	if (!file)
		return 0;
	end = fgets(line, sizeof(line), file) ? strrchr(line, ')') : NULL;
	fclose(file);
	if (!end)
		return 0;
	*end = '\0';
	snprintf(name, 16, "%s", strchr(line, '(') + 1);
	return (pid_t)strtol(end + strlen(") S "), NULL, 10);
}

/* Those of the snuclrun that started us. */
static int count_workers(void)
{
	glob_t processes;
	int count = 0;

	assert_int_equal(glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &processes), 0);
	for (size_t i = 0; i < processes.gl_pathc; i++) {
		char name[16] = "", other[16];
		pid_t ancestor =
			parent_of((pid_t)strtol(basename(processes.gl_pathv[i]), NULL, 10), name);

		while (ancestor > 1 && ancestor != getppid())
			ancestor = parent_of(ancestor, other);
		count += ancestor == getppid() && !strcmp(name, "snucl-worker");
	}
	globfree(&processes);
	return count;
}

/* The end of the chain crashes the third worker, which can be seen from outside. */
static void run_chain_while_stopped(void)
{
	cl_event events[CHAIN_LENGTH];
	cl_mem buffer;

	rig_open(NULL);
	buffer = counting_buffer(64 * KiB, 0);
	launch(rig.queues[0], "add", buffer, .count = 64 * KiB);
	finish_all();
	raise(SIGSTOP);
	for (int i = 0; i < CHAIN_LENGTH; i++)
		launch(rig.queues[i % 2], "add", buffer, .count = 64 * KiB, .value = 1,
		       .wait_count = i > 0, .wait_list = i ? &events[i - 1] : NULL,
		       .event = &events[i]);
	launch(rig.queues[2], "crash", buffer_of(4), .count = 1, .wait_count = 1,
	       .wait_list = &events[CHAIN_LENGTH - 1]);
	for (int i = 0; i < 3; i++)
		ok(clFlush(rig.queues[i]));
	raise(SIGSTOP);
	assert_int_equal(word_at(rig.queues[1], buffer, 5), CHAIN_LENGTH + 5);
}

static void wait_until_stopped(pid_t child)
{
	int status;

	assert_int_equal(waitpid(child, &status, WUNTRACED), child);
	assert_true(WIFSTOPPED(status));
}

static void a_chain_completes_while_the_application_is_stopped(void **state)
{
	pid_t child = start_child(run_chain_while_stopped);

	wait_until_stopped(child);
	assert_int_equal(count_workers(), 2 * rig.count);
	kill(child, SIGCONT);
	wait_until_stopped(child);
	while (count_workers() == 2 * (int)rig.count)
		usleep(10000);
	kill(child, SIGCONT);
	assert_succeeds(child);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_chain_completes_while_the_application_is_stopped),
		cmocka_unit_test(a_child_gets_errors_and_can_start_afresh),
		cmocka_unit_test(exit_and_exec_do_not_wait),
		cmocka_unit_test(signals_interrupt_no_call),
		cmocka_unit_test(dlclose_leaves_the_threads_their_code),
	};

	return cmocka_run_group_tests(tests, rig_open, rig_close);
}
