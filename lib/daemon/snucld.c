// SPDX-License-Identifier: MIT
/* snucld: turns a configuration file into a running node. */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <grp.h>
#include <libgen.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/daemon.h"
#include "daemon/files.h"
#include "daemon/module.h"
#include "daemon/peers/tls.h"
#include "daemon/jobs/quota.h"
#include "daemon/admin/reload.h"
#include "daemon/jobs/spawn.h"
#include "daemon/config/topology.h"

static const char usage[] =
	"Usage: snucld [--config FILE] [--check]\n"
	"\n"
	"Offers this node's devices to the cluster, and the cluster's to this node.\n"
	"Stays in the foreground and logs to standard error. SIGHUP reloads the nodes.\n"
	"\n"
	"  -c, --config FILE  read FILE instead of " CONFIG_DEFAULT_PATH "\n"
	"      --check        print the settings as understood, and exit\n"
	"  -h, --help         print this text\n"
	"      --version      print the version\n";

/* The lock on it keeps a second daemon away from our socket. */
static int claim_work_folder(const char *socket, const char *path)
{
	char *copy = must(strdup(socket));
	const char *parent = dirname(copy);
	int folder;

	if (!mkdir(parent, 0755))
		chmod(parent, 0755);
	free(copy);
	folder = folder_claim(path, 0711);
	if (folder < 0)
		log_fatal(
			"cannot use %s: %s; run as root, or set socket in [node] to a path of your own",
			path, strerror(-folder));
	if (flock(folder, LOCK_EX | LOCK_NB))
		log_fatal("another snucld serves %s; stop it first", socket);
	folder_empty(folder);
	return folder;
}

static void listen_rdma(const struct config *config, union address address)
{
	char text[ADDRESS_TEXT_SIZE];
	int error;

	if (!module_present() || config->transport == TRANSPORT_TCP ||
	    config->encrypt == ENCRYPT_ALWAYS)
		return;
	address_set_port(&address, config->rdma_port);
	error = module_listen_rdma(&address);
	/* One wildcard may cover both families. */
	if (error && !module_listens_rdma())
		log_info("no RDMA at %s: %s", address_format(&address, text), strerror(-error));
}

static void listen_all(struct daemon_setup *setup, struct config *config)
{
	bool everywhere = !config->listen_count;
	char text[ADDRESS_TEXT_SIZE];

	if (everywhere) {
		address_parse(&config->listen[0], "::", config->nodes[config->rank].port);
		address_parse(&config->listen[1], "0.0.0.0", config->nodes[config->rank].port);
		config->listen_count = 2;
	}
	for (unsigned int i = 0; i < config->listen_count; i++) {
		int fd = daemon_listen(&config->listen[i]);

		if (fd == -EAFNOSUPPORT && everywhere)
			continue;
		if (fd < 0)
			log_fatal(
				"cannot listen at %s: %s; change listen or port, or stop what uses it",
				address_format(&config->listen[i], text), strerror(-fd));
		setup->listeners[setup->listener_count++] = fd;
		listen_rdma(config, config->listen[i]);
	}
}

/*
 * Before the kernel kills a worker for lack of memory, it drops all code that is not locked. A
 * daemon that waits to read its own would miss heartbeats, and lose every job of its node.
 */
static void stay_in_memory(void)
{
	if (!geteuid() && mlockall(MCL_CURRENT))
		log_info("cannot lock snucld in memory, so a lack of it may stall this node: %s",
			 strerror(errno));
}

static void run(struct config *config)
{
	static struct daemon_setup setup = { .group = (gid_t)-1, .ready = -1 };
	char work[sizeof(config->socket) + sizeof(".work")];
	const struct group *group;
	static struct account account;
	struct reason reason;
	int error;

	setup.config = config;
	setup.unprivileged = &account;
	setup.signals = daemon_catch_signals();
	if (tls_check_policy(&reason) || key_load(&setup.key, config->key, &reason) ||
	    topology_fill_groups(config, &reason) || spawn_init(&reason) ||
	    (!geteuid() && account_init(config, &reason)) || account_find(&account, 0, &reason) ||
	    quota_init(config->memory_per_user, &reason))
		log_fatal("%s", reason.text);
	group = getgrnam(ACCESS_GROUP);
	if (group && !geteuid())
		setup.group = group->gr_gid;
	snprintf(work, sizeof(work), "%s.work", config->socket);
	setup.work = claim_work_folder(config->socket, work);

	error = module_open();
	if (error) {
		log_info("using the socket fabric (%s: %s)", MODULE_CONTROL, strerror(-error));
	} else {
		log_info("using snucl.ko");
		module_set_timeout(config->timeout);
	}
	listen_all(&setup, config);

	probe_devices(&setup.offers, config, &account, setup.work, setup.signals);
	stay_in_memory();
	if (!poll(&(struct pollfd){ setup.signals, POLLIN, 0 }, 1, 0))
		daemon_run(&setup);
	rmdir(work);
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "config", required_argument, NULL, 'c' },
		{ "check", no_argument, NULL, 'k' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'v' },
		{ 0 },
	};
	const char *path = CONFIG_DEFAULT_PATH;
	static struct config *config;
	char error[CONFIG_ERROR_SIZE];
	bool check = false;
	int option;

	while ((option = getopt_long(argc, argv, "c:h", options, NULL)) != -1) {
		switch (option) {
		case 'c':
			path = optarg;
			break;
		case 'k':
			check = true;
			break;
		case 'h':
			fputs(usage, stdout);
			return EXIT_SUCCESS;
		case 'v':
			puts("snucld " SNUCL_VERSION);
			return EXIT_SUCCESS;
		default:
			return 2;
		}
	}
	if (optind < argc) {
		log_error("unexpected argument \"%s\"; see snucld --help", argv[optind]);
		return 2;
	}
	standard_files_reserve();
	config = config_create();
	if (!config_load(config, path, error))
		log_fatal("%s", error);
	if (check) {
		config_print(config, stdout);
		return EXIT_SUCCESS;
	}
	reload_remember(config, path);
	run(config);
	return EXIT_SUCCESS;
}
