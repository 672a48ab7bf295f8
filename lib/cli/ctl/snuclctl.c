// SPDX-License-Identifier: MIT
/* snuclctl: the administrator's view of a cluster. */
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/ctl/ctl.h"
#include "daemon/config/key.h"
#include "fabric/local.h"

static const char usage[] =
	"Usage: snuclctl [COMMAND] [OPTION]...\n"
	"\n"
	"  status             show the nodes and their devices (the default)\n"
	"  jobs               list the cluster's jobs\n"
	"  top                show live use by device, job and user\n"
	"  metrics            print the same for Prometheus\n"
	"  kill JOB...        end jobs, with their applications\n"
	"  drain NODE...      let nodes finish their jobs and take no new ones\n"
	"  resume NODE...     undo that\n"
	"  reload [NODE]...   make this node, or those, read the node list again\n"
	"  ping NODE          measure latency and bandwidth to a node\n"
	"  doctor             check this node and the cluster, and say what to fix\n"
	"  keygen [FILE]      write a new cluster key to FILE or " KEY_DEFAULT_PATH "\n"
	"\n"
	"  --json             status, jobs, top, ping, doctor: print JSON\n"
	"  --user USER        jobs, top, kill: only this user's; with no JOB, kill all of them\n"
	"  --interval SECONDS top: between updates (2)\n"
	"  --count N          top: updates (1 unless on a terminal); ping: round trips (200)\n"
	"  --size MIB         ping: how much to move each way (64)\n"
	"  --reason TEXT      drain: shown by status\n"
	"  --wait             drain: return once no job or program is on the nodes\n"
	"  --all              reload: every node\n"
	"  --force            reload: remove nodes even if jobs use them\n"
	"  --config FILE      doctor: the file that snucld was given\n"
	"  -h, --help         print this text\n"
	"  --version          print the version\n"
	"\n"
	"It asks the snucld at $SNUCL_SOCKET, or else at " LOCAL_SOCKET ".\n";

static const struct option options[] = {
	{ "json", no_argument, NULL, 'j' },
	{ "user", required_argument, NULL, 'u' },
	{ "interval", required_argument, NULL, 'i' },
	{ "count", required_argument, NULL, 'n' },
	{ "size", required_argument, NULL, 's' },
	{ "reason", required_argument, NULL, 'r' },
	{ "wait", no_argument, NULL, 'w' },
	{ "all", no_argument, NULL, 'a' },
	{ "config", required_argument, NULL, 'c' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'v' },
	{ "force", no_argument, NULL, 'f' },
	{ 0 },
};

static int run_keygen(const struct invocation *invocation)
{
	const char *path = invocation->words[0];
	struct reason reason;

	if (!path)
		mkdir("/etc/snucl", 0755);
	if (key_create_file(path ? path : KEY_DEFAULT_PATH, &reason))
		log_fatal("%s", reason.text);
	return EXIT_SUCCESS;
}

/* The first is the default. */
static const struct command {
	const char *name;
	int (*run)(const struct invocation *invocation);
	/* The letters of those that it takes. */
	const char *options;
	int min_words, max_words;
} commands[] = {
	{ "status", run_status, "j", 0, 0 },	  { "jobs", run_jobs, "ju", 0, 0 },
	{ "top", run_top, "juin", 0, 0 },	  { "metrics", run_metrics, "", 0, 0 },
	{ "kill", run_kill, "u", 0, INT_MAX },	  { "drain", run_drain, "rw", 1, INT_MAX },
	{ "resume", run_resume, "", 1, INT_MAX }, { "reload", run_reload, "af", 0, INT_MAX },
	{ "ping", run_ping, "jns", 1, 1 },	  { "doctor", run_doctor, "jc", 0, 0 },
	{ "keygen", run_keygen, "", 0, 1 },
};

void misuse(const char *what, const char *word)
{
	log_error("%s \"%s\"; see snuclctl --help", what, word);
	exit(EXIT_MISUSE);
}

static void take_option(struct invocation *invocation, int letter)
{
	switch (letter) {
	case 'j':
		invocation->json = true;
		break;
	case 'u':
		invocation->user = optarg;
		break;
	case 'i':
		if (!text_to_number(optarg, 1, 3600, &invocation->interval_s))
			misuse("--interval takes 1 to 3600, not", optarg);
		break;
	case 'n':
		if (!text_to_number(optarg, 1, 1000000, &invocation->count))
			misuse("--count takes 1 to 1000000, not", optarg);
		break;
	case 's':
		if (!text_to_number(optarg, 1, 1024, &invocation->size_mib))
			misuse("--size takes 1 to 1024, not", optarg);
		break;
	case 'r':
		invocation->reason = optarg;
		break;
	case 'w':
		invocation->wait = true;
		break;
	case 'a':
		invocation->all = true;
		break;
	case 'f':
		invocation->force = true;
		break;
	case 'c':
		invocation->config = optarg;
		break;
	case 'h':
		fputs(usage, stdout);
		exit(EXIT_SUCCESS);
	case 'v':
		puts("snuclctl " SNUCL_VERSION);
		exit(EXIT_SUCCESS);
	default:
		exit(EXIT_MISUSE);
	}
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(name, commands[i].name))
			return &commands[i];
	misuse("unknown command", name);
}

int main(int argc, char **argv)
{
	bool given[ARRAY_SIZE(options)] = { false };
	const struct command *command = commands;
	struct invocation invocation = { 0 };
	int letter, index = 0, status;

	while ((letter = getopt_long(argc, argv, "h", options, &index)) != -1) {
		take_option(&invocation, letter);
		given[index] = true;
	}
	if (optind < argc)
		command = find_command(argv[optind++]);
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (given[i] && !strchr(command->options, options[i].val))
			misuse("this command does not take the option", options[i].name);
	if (argc - optind > command->max_words)
		misuse("unexpected argument", argv[argc - 1]);
	if (argc - optind < command->min_words)
		misuse("a node must follow", command->name);
	invocation.words = argv + optind;

	status = command->run(&invocation);
	if (fflush(stdout) || ferror(stdout))
		log_fatal("cannot write the output: %s", strerror(errno));
	return status;
}
