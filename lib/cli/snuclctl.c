// SPDX-License-Identifier: MIT
/* snuclctl: the administrator's view of a cluster. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/status.h"
#include "daemon/key.h"
#include "fabric/local.h"

struct command {
	const char *name;
	const char *arguments;
	const char *summary;
	int max_arguments;
	/* @arguments ends in NULL. Exits on failure. */
	void (*run)(char **arguments);
};

static void run_status(char **arguments)
{
	const char *path = getenv("SNUCL_SOCKET");

	(void)arguments;
	status_print(path && *path ? path : LOCAL_SOCKET);
}

static void run_keygen(char **arguments)
{
	struct reason reason;

	if (!arguments[0])
		mkdir("/etc/snucl", 0755);
	if (key_create_file(arguments[0] ? arguments[0] : KEY_DEFAULT_PATH, &reason))
		log_fatal("%s", reason.text);
}

/* The first is the default. */
static const struct command commands[] = {
	{ "status", "", "show the nodes and their devices (the default)", 0, run_status },
	{ "keygen", "[FILE]", "write a new cluster key to FILE or " KEY_DEFAULT_PATH, 1,
	  run_keygen },
};

static void print_help(void)
{
	puts("Usage: snuclctl [COMMAND]\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf("  %s %-7s %s\n", commands[i].name, commands[i].arguments,
		       commands[i].summary);
	puts("  -h, --help     print this text\n"
	     "  --version      print the version\n\n"
	     "It asks the snucld at $SNUCL_SOCKET, or else at " LOCAL_SOCKET ".");
}

static _Noreturn void misuse(const char *what, const char *word)
{
	log_error("%s \"%s\"; see snuclctl --help", what, word);
	exit(2);
}

static void dispatch(int count, char **words)
{
	const struct command *command = count ? NULL : commands;

	for (int i = 0; i < count; i++) {
		if (!strcmp(words[i], "-h") || !strcmp(words[i], "--help")) {
			print_help();
			return;
		}
		if (!strcmp(words[i], "--version")) {
			puts("snuclctl " SNUCL_VERSION);
			return;
		}
		if (words[i][0] == '-')
			misuse("unknown option", words[i]);
	}
	for (size_t i = 0; count && i < ARRAY_SIZE(commands); i++)
		if (!strcmp(words[0], commands[i].name))
			command = &commands[i];
	if (!command)
		misuse("unknown command", words[0]);
	if (count - 1 > command->max_arguments)
		misuse("unexpected argument", words[count - 1]);
	command->run(count ? words + 1 : words);
}

int main(int argc, char **argv)
{
	dispatch(argc - 1, argv + 1);
	if (fflush(stdout))
		log_fatal("cannot write the output: %s", strerror(errno));
	return EXIT_SUCCESS;
}
