// SPDX-License-Identifier: MIT
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cli/network.h"
#include "cli/options.h"

static const char usage[] =
	"Usage: snuclrun [OPTION]... [N] [--] COMMAND [ARGUMENT...]\n"
	"\n"
	"Runs COMMAND with only the SnuCL platform visible, and returns its status.\n"
	"With -n, with a host file or in a Slurm allocation, it makes a private cluster\n"
	"for the run, which needs no root, module or configuration. Otherwise it uses\n"
	"the installed cluster. N takes the first N hosts or allocated nodes, or with\n"
	"neither means -n N.\n"
	"\n"
	"  -n, --nodes NODES    start 1 to 256 nodes here, which share the cores and GPUs\n"
	"      --cores K        give each of them K cores, overlapping if need be\n"
	"      --local          run COMMAND on node0, instead of reaching it over TCP\n"
	"      --hostfile FILE  start a node on each host in FILE, through ssh\n"
	"      --network NET    reach hosts on an interface (ib0) or subnet (10.1.0.0/16)\n"
	"      --installed      use the installed cluster, even in an allocation\n"
	"      --encrypt WHEN   auto (between hosts), always or never\n"
	"      --timeout S      lose a private node after S seconds of silence (10)\n"
	"      --as-one         show one device, which shares each launch among them all\n"
	"      --trace FILE     write a timeline of kernels and transfers, for Perfetto\n"
	"      --stats          print at exit what each device and each kernel did\n"
	"  -h, --help           print this text\n"
	"      --version        print the version\n";

static const struct option known[] = {
	{ "nodes", required_argument, NULL, 'n' },   { "cores", required_argument, NULL, 'c' },
	{ "local", no_argument, NULL, 'l' },	     { "hostfile", required_argument, NULL, 'f' },
	{ "network", required_argument, NULL, 'N' }, { "installed", no_argument, NULL, 'i' },
	{ "encrypt", required_argument, NULL, 'e' }, { "timeout", required_argument, NULL, 'w' },
	{ "trace", required_argument, NULL, 't' },   { "stats", no_argument, NULL, 's' },
	{ "help", no_argument, NULL, 'h' },	     { "version", no_argument, NULL, 'v' },
	{ "as-one", no_argument, NULL, 'a' },	     { 0 },
};

/* What decides the place, besides the environment. */
struct wishes {
	const char *hostfile;
	bool here, installed, has_settings;
};

static _Noreturn void misuse(const char *message)
{
	log_error("%s; see snuclrun --help", message);
	exit(EXIT_OWN_FAILURE);
}

static void take_count(struct cluster_shape *shape, const char *text)
{
	if (shape->nodes)
		misuse("the number of nodes is given twice");
	if (!text_to_number(text, 1, HOSTFILE_MAX_HOSTS, &shape->nodes))
		misuse("the number of nodes is 1 to 256 on this machine, and up to 1023 elsewhere");
}

static void take_option(struct options *options, struct wishes *wishes, int letter)
{
	struct cluster_shape *shape = &options->shape;

	wishes->has_settings |= letter == 'e' || letter == 'w';
	switch (letter) {
	case 'n':
		take_count(shape, optarg);
		wishes->here = true;
		break;
	case 'c':
		if (!text_to_number(optarg, 1, CPU_SETSIZE, &shape->cores))
			misuse("--cores takes a number from 1 to 1024");
		break;
	case 'l':
		shape->local = true;
		break;
	case 'f':
		wishes->hostfile = optarg;
		break;
	case 'N':
		shape->network = optarg;
		break;
	case 'i':
		wishes->installed = true;
		break;
	case 'e':
		if (!config_set_encrypt(shape->config, optarg))
			misuse("--encrypt takes auto, always or never");
		break;
	case 'w':
		if (!text_to_number(optarg, 1, CONFIG_MAX_TIMEOUT, &shape->config->timeout))
			misuse("--timeout takes a number from 1 to 3600");
		break;
	case 'a':
		setenv("SNUCL_AS_ONE", "1", 1);
		break;
	case 't':
		options->trace = optarg;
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

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

static void take_first(struct cluster_shape *shape, unsigned int available, const char *source)
{
	if (shape->nodes > available) {
		log_error("%u nodes are wanted, but %s has %u", shape->nodes, source, available);
		exit(EXIT_OWN_FAILURE);
	}
	if (!shape->nodes)
		shape->nodes = available;
}

static void use_hostfile(struct cluster_shape *shape, const char *path)
{
	static struct hosts hosts;
	char error[CONFIG_ERROR_SIZE];
	FILE *file = fopen(path, "re");

	if (!file)
		snprintf(error, sizeof(error), "cannot read %s: %s", path, strerror(errno));
	if (!file || !hostfile_parse(&hosts, file, path, error)) {
		log_error("%s", error);
		exit(EXIT_OWN_FAILURE);
	}
	fclose(file);
	shape->place = CLUSTER_SSH;
	shape->hosts = &hosts;
	take_first(shape, hosts.count, path);
}

static void use_slurm(struct cluster_shape *shape)
{
	const char *text = variable("SLURM_JOB_NUM_NODES");
	unsigned int count;

	if (!text || !text_to_number(text, 1, INT_MAX, &count))
		misuse("SLURM_JOB_ID is set, but SLURM_JOB_NUM_NODES is no number; use salloc or sbatch, or give --installed");
	shape->place = CLUSTER_SLURM;
	take_first(shape, count, "the allocation");
	if (shape->nodes > HOSTFILE_MAX_HOSTS)
		misuse("a run has at most 1023 nodes; say how many of the allocation's to use");
}

static void choose_place(struct cluster_shape *shape, const struct wishes *wishes)
{
	/* A snuclrun within a run joins it. */
	bool chosen =
		wishes->here || wishes->installed || (variable("SNUCL_SOCKET") && !shape->nodes);

	if (wishes->installed && (wishes->hostfile || shape->nodes))
		misuse("--installed takes neither a host file nor a number of nodes");
	if (wishes->hostfile)
		use_hostfile(shape, wishes->hostfile);
	else if (!chosen && variable("SLURM_JOB_ID"))
		use_slurm(shape);
	else if (!chosen && variable("SNUCL_HOSTFILE"))
		use_hostfile(shape, variable("SNUCL_HOSTFILE"));
	else if (shape->nodes)
		shape->place = CLUSTER_HERE;

	if (shape->place == CLUSTER_HERE && shape->nodes > CLUSTER_MAX_NODES)
		misuse("this machine takes 1 to 256 nodes");
	if (shape->place != CLUSTER_HERE && (shape->cores || shape->local))
		misuse("--cores and --local need -n, and no host file");
	if (shape->place == CLUSTER_INSTALLED && wishes->has_settings)
		misuse("--encrypt and --timeout are for a private cluster; snucl.conf sets the installed one's");
}

static void choose_network(struct cluster_shape *shape)
{
	bool remote = shape->place == CLUSTER_SSH || shape->place == CLUSTER_SLURM;

	if (shape->network && !remote)
		misuse("--network needs a host file or an allocation; snucl.conf has the installed cluster's addresses");
	if (!shape->network && remote)
		shape->network = variable("SNUCL_NETWORK");
	if (shape->network && !network_valid(shape->network))
		misuse("a network is an interface such as ib0 or 'ib*', or a subnet such as 10.1.0.0/16, in up to 63 characters");
}

static bool is_number(const char *word)
{
	return *word && !word[strspn(word, "0123456789")];
}

void options_parse(struct options *options, int argc, char **argv)
{
	struct wishes wishes = { 0 };

	*options = (struct options){ .shape.config = config_create() };
	for (;;) {
		int before = optind, letter = getopt_long(argc, argv, "+n:h", known, NULL);

		if (letter != -1)
			take_option(options, &wishes, letter);
		else if (optind == before && optind < argc && is_number(argv[optind]))
			take_count(&options->shape, argv[optind++]);
		else
			break;
	}
	if (optind == argc)
		misuse("no command given");
	options->command = argv + optind;
	choose_place(&options->shape, &wishes);
	choose_network(&options->shape);
}
