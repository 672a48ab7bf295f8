// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <gnutls/gnutls.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/bytes.h"
#include "cli/helper.h"
#include "cli/hostfile.h"
#include "cli/network.h"
#include "cli/private.h"
#include "daemon/config/topology.h"

#define GREETING HELPER_MARK " " SNUCL_VERSION " "
#define MAX_SETTINGS_SIZE MiB
#define BIND_ATTEMPTS 16

struct helper {
	char name[SNUCL_NODE_SIZE];
	struct config *config;
	struct daemon_setup setup;
	unsigned int port;
	/* Empty unless a network was chosen. */
	char address[ADDRESS_TEXT_SIZE];
};

/* The launcher has gone, or has given up and said why. */
static int dismissed(struct reason *reason)
{
	return explain(reason, EPIPE, "%s", "");
}

static int receive_key(struct helper *helper, struct reason *reason)
{
	char line[sizeof(GREETING) + 2 * KEY_SIZE + 1 + NETWORK_SIZE] = "",
							network[NETWORK_SIZE] = "";
	gnutls_datum_t digits = { (uint8_t *)line + strlen(GREETING), 2 * KEY_SIZE };
	size_t size = KEY_SIZE;
	bool valid;

	/* A buffer would keep the key, and hide input from poll(). */
	setvbuf(stdin, NULL, _IONBF, 0);
	if (!fgets(line, sizeof(line), stdin))
		return dismissed(reason);
	valid = !strncmp(line, GREETING, strlen(GREETING)) &&
		!gnutls_hex_decode(&digits, &helper->setup.key, &size) && size == KEY_SIZE;
	if (valid)
		sscanf(line + strlen(GREETING) + 2 * KEY_SIZE, " %63s", network);
	explicit_bzero(line, sizeof(line));
	if (*network)
		return network_find_address(network, helper->address, reason);
	return valid ? 0 :
		       explain(reason, EPROTO,
			       "its snuclrun is " SNUCL_VERSION
			       ", and the caller is not; install one release on all nodes");
}

/* On one port for IPv4 and IPv6, as either may be how the others know this host. */
static int listen_everywhere(struct helper *helper, struct reason *reason)
{
	struct daemon_setup *setup = &helper->setup;
	int v4 = -EADDRINUSE, v6;

	for (int attempt = 0; attempt < BIND_ATTEMPTS; attempt++) {
		union address address;

		address_parse(&address, "0.0.0.0", 0);
		v4 = daemon_listen(&address);
		if (v4 < 0)
			break;
		helper->port = address_port(&address);
		address_parse(&address, "::", helper->port);
		v6 = daemon_listen(&address);
		if (v6 != -EADDRINUSE) {
			setup->listeners[setup->listener_count++] = v4;
			if (v6 >= 0)
				setup->listeners[setup->listener_count++] = v6;
			return 0;
		}
		close(v4);
		v4 = v6;
	}
	return explain(reason, -v4, "cannot listen: %s", strerror(-v4));
}

static void introduce(const struct helper *helper)
{
	char host[HOST_NAME_MAX + 1] = "-", caller[64] = "-", address[64] = "-";
	const char *place = getenv("SLURM_NODEID"), *connection = getenv("SSH_CONNECTION");

	gethostname(host, sizeof(host) - 1);
	if (connection)
		sscanf(connection, "%63s %*s %63s", caller, address);
	/* A shell's start-up files may have left a line unfinished. */
	dprintf(STDOUT_FILENO, "\n" HELPER_MARK " %s %.8s %u %s %s %s\n", helper->name,
		place ? place : "-", helper->port, host, caller,
		helper->address[0] ? helper->address : address);
}

static int receive_settings(struct helper *helper, struct reason *reason)
{
	char line[512] = "", error[CONFIG_ERROR_SIZE];
	struct bytes text = { 0 };
	bool valid;
	FILE *file;

	while (strcmp(line, HELPER_END "\n") != 0) {
		if (text.size > MAX_SETTINGS_SIZE || !fgets(line, sizeof(line), stdin)) {
			bytes_free(&text);
			return dismissed(reason);
		}
		bytes_printf(&text, "%s", line);
	}
	bytes_printf(&text, "[node]\nname = %s\n", helper->name);
	file = must(fmemopen(text.data, text.size, "r"));
	valid = config_parse(helper->config, file, "the node list", helper->name, error);
	fclose(file);
	bytes_free(&text);
	return valid ? 0 : explain(reason, EINVAL, "%s", error);
}

/* Returns the input. The daemon and its workers must neither hold it nor write to the output. */
static int leave_streams(void)
{
	int input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	int null = open("/dev/null", O_RDONLY | O_CLOEXEC);

	dup2(null, STDIN_FILENO);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	close(null);
	return input;
}

static void await_end(int input)
{
	static const int ends[] = { SIGCHLD, SIGHUP, SIGINT, SIGTERM };
	struct pollfd waits[] = { { input, POLLIN, 0 }, { -1, POLLIN, 0 } };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
		sigaddset(&set, ends[i]);
	waits[1].fd = signalfd(-1, &set, SFD_CLOEXEC);
	TEMP_FAILURE_RETRY(poll(waits, ARRAY_SIZE(waits), -1));
}

static int serve(struct helper *helper, struct reason *reason)
{
	int input;

	if (receive_key(helper, reason) || topology_fill_groups(helper->config, reason) ||
	    private_find_devices(&helper->setup.offers, helper->config, STDIN_FILENO, reason))
		return poll(&(struct pollfd){ STDIN_FILENO, POLLRDHUP, 0 }, 1, 0) ?
			       dismissed(reason) :
			       -1;
	if (reason->text[0])
		log_error("%s: %s", helper->name, reason->text);
	if (listen_everywhere(helper, reason))
		return -1;
	introduce(helper);
	if (receive_settings(helper, reason))
		return -1;

	/* Forget the probes' SIGCHLD, and do not take a stopped daemon for a dead one. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP },
		  NULL);
	input = leave_streams();
	if (private_start_node(helper->config, &helper->setup, reason))
		return -1;
	await_end(input);
	return 0;
}

int helper_run(const char *node)
{
	static struct helper helper;
	struct reason reason;
	int error;

	if (!strcmp(node, "-"))
		node = getenv("SLURMD_NODENAME");
	if (!node || !host_to_node_name(helper.name, node))
		log_fatal("a helper needs the name of its node; snuclrun starts helpers itself");
	signal(SIGCHLD, SIG_DFL);
	if (!private_begin())
		return EXIT_FAILURE;
	helper.config = config_create();
	error = serve(&helper, &reason);
	if (error && reason.text[0])
		log_error("%s: %s", helper.name, reason.text);
	private_end();
	return error && reason.text[0] ? EXIT_FAILURE : EXIT_SUCCESS;
}
