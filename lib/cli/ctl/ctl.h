/* SPDX-License-Identifier: MIT */
/* snuclctl's commands. Each returns the exit status, or exits with a message. */
#ifndef SNUCL_CLI_CTL_H
#define SNUCL_CLI_CTL_H

#include <stdbool.h>

#define EXIT_MISUSE 2

/* The command line. */
struct invocation {
	/* What follows the command's name. Ends in NULL. */
	char **words;
	bool json;
	bool all;
	bool wait;
	bool force;
	/* These are NULL or 0 unless given. */
	const char *user;
	const char *reason;
	const char *config;
	unsigned int interval_s;
	unsigned int count;
	unsigned int size_mib;
};

int run_status(const struct invocation *invocation);
int run_jobs(const struct invocation *invocation);
int run_top(const struct invocation *invocation);
int run_metrics(const struct invocation *invocation);
int run_kill(const struct invocation *invocation);
int run_drain(const struct invocation *invocation);
int run_resume(const struct invocation *invocation);
int run_reload(const struct invocation *invocation);
int run_ping(const struct invocation *invocation);
int run_doctor(const struct invocation *invocation);

_Noreturn void misuse(const char *what, const char *word);

#endif
