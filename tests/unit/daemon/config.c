// SPDX-License-Identifier: MIT
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <cmocka.h>

#include "daemon/config/config.h"

static char error[CONFIG_ERROR_SIZE];

/* Returns the settings as snucld --check prints them, or NULL. The next call frees them. */
static const char *parse_bytes(const char *bytes, size_t size)
{
	FILE *in = fmemopen((void *)bytes, size, "r"), *out;
	struct config *config = config_create();
	static char *printed;
	size_t length;

	free(printed);
	printed = NULL;
	if (config_parse(config, in, "/etc/x/snucl.conf", "Alpha.example.org", error)) {
		out = open_memstream(&printed, &length);
		config_print(config, out);
		fclose(out);
	}
	fclose(in);
	free(config);
	return printed;
}

static const char *parse(const char *text)
{
	return parse_bytes(text, strlen(text));
}

static void expect_lines(const char *text, const char *lines)
{
	const char *printed = parse(text);

	if (!printed || !strstr(printed, lines))
		fail_msg("%s\ngave\n%s\nwithout\n%s", text, printed ? printed : error, lines);
}

static void expect_error(const char *text, const char *part)
{
	if (parse(text) || !strstr(error, part))
		fail_msg("%.200s\ngave \"%s\" and not \"%s\"", text, error, part);
}

static const char canonical[] = "[cluster]\n"
				"key = /etc/x/k\n"
				"port = 7000\n"
				"rdma_port = 7001\n"
				"encrypt = never\n"
				"transport = tcp\n"
				"timeout = 3\n"
				"nodes = alpha=alpha:7000\n"
				"nodes = b=10.0.0.2:7000\n"
				"nodes = c=[fd00::3]:7471\n"
				"\n"
				"[node]\n"
				"name = alpha\n"
				"listen = 0.0.0.0:7000\n"
				"cpus = 0-3,8 4\n"
				"gpus = 0 2 3\n"
				"socket = /run/s\n"
				"cache = /var/cache/snucl\n"
				"drain_file = /var/lib/snucl/draining\n"
				"workers_per_user = 1024\n"
				"memory_per_user = 16384M\n";

static void printed_settings_read_back(void **state)
{
	(void)state;
	expect_lines(canonical, canonical);
}

static void as_people_type(void **state)
{
	(void)state;
	expect_lines("\xEF\xBB\xBF# ours\r\n"
		     "[ Cluster ] ; all nodes\r\n"
		     "\tKEY\t=\t\"k\"\r\n"
		     "\tPort: 7000  # not the default\r\n"
		     "\tport = 7000\r\n"
		     "\tnodes = Alpha,\r\n"
		     "\t\t; b is new\r\n"
		     "\r\n"
		     "\t\tb=10.0.0.2 alpha ; twice\r\n"
		     "\t\tencrypt = Never\r\n"
		     "\ttransport=TCP\r\n"
		     "\ttimeout = 03 \r\n"
		     "nodes =\r\n"
		     "  c=[fd00::3]:7471\r\n"
		     "  [NODE]\r\n"
		     "listen = 0.0.0.0\r\n"
		     "cpus = 8,0-3 4-4\r\n"
		     "gpus = 0, 2-3\r\n"
		     "memory_per_user = 16 GB\r\n"
		     "socket = /run/s",
		     canonical);
}

static void defaults(void **state)
{
	(void)state;
	expect_lines("\n", "key = /etc/snucl/cluster.key\nport = 7470\nrdma_port = 7471\n"
			   "encrypt = auto\ntransport = auto\ntimeout = 10\n"
			   "nodes = alpha.example.org=alpha.example.org:7470\n");
	expect_lines("\n", "cpus = machine\ngpus = all\nsocket = /run/snucl/snucld.sock\n");
}

static void addresses(void **state)
{
	(void)state;
	expect_lines("[cluster]\nnodes = alpha=fd00::1 b=[::1] c=c.lan:9\nport = 8\n",
		     "alpha=[fd00::1]:8\nnodes = b=[::1]:8\nnodes = c=c.lan:9\n");
	expect_lines("[cluster]\nnodes = alpha=a:9\n[node]\nlisten = :: 127.0.0.1:5\n",
		     "listen = [::]:9\nlisten = 127.0.0.1:5\n");
	expect_lines("[node]\nlisten = 127.0.0.1:5\n\t[::1]:6\n", "listen = [::1]:6\n");
}

static void nothing_is_dropped_or_misread(void **state)
{
	expect_lines("[cluster] nodes = alpha b\n  c\n[node]# ours\n", "b=b:7470\nnodes = c=");
	expect_lines("[node]\nlisten = 127.000.000.010\n", "listen = 127.0.0.10:7470\n");
	expect_lines("[node]\nlisten = 010.008.0.1\n", "listen = 10.8.0.1:7470\n");
	expect_lines("[node]\ncache = \"/a #b ;c\" # \"d\"\n", "cache = \"/a #b ;c\"\n");
	expect_lines("[node]\ncache = '/a \"b\" #c';d\n", "cache = '/a \"b\" #c'\n");
	expect_lines("[node]\ncache = /a#b's #c\n", "cache = /a#b's\n");
	expect_error("[cluster] of ours\n", ":1: expected [section]");
	expect_error("[node]\ncache = \"/a #b\n", ":2: the value of cache starts with a quote");
	expect_error("[cluster]\nnodes = alpha=10.0.3\n", ":2: \"10.0.3\" is not an address");
	expect_error("[cluster]\nnodes = alpha=0x7f.1\n", ":2: \"0x7f.1\" is not an address");
}

static void ranges(void **state)
{
	expect_lines("[cluster]\nnodes = n[9-10,3],alpha\n",
		     "n9=n9:7470\nnodes = n10=n10:7470\nnodes = n3=n3:7470\nnodes = alpha=");
	expect_lines("[cluster]\nnodes = alpha r[1-2]n[09-10]=10.0.0.[1-4]:9\n",
		     "r1n09=10.0.0.1:9\nnodes = r1n10=10.0.0.2:9\n"
		     "nodes = r2n09=10.0.0.3:9\nnodes = r2n10=10.0.0.4:9\n");
	expect_lines("[cluster]\nnodes = alpha n[0-1]=[fd00::[7-8]]:5\n",
		     "n0=[fd00::7]:5\nnodes = n1=[fd00::8]:5\n");
	expect_lines("[cluster]\nnodes = alpha n[1-1023]=n[1-1023]-ib\n", "n1023=n1023-ib:7470\n");
	expect_error("[cluster]\nnodes = alpha n[0-1023]\n", ":2: more than 1024 nodes");
	expect_error("[cluster]\nnodes = n[0-999999999][0-999999999][0-999999999]\n", "more than");
	expect_error("[cluster]\nnodes = n[0-3]=10.0.0.1\n", ":2: n[0-3] and 10.0.0.1 differ");
	expect_error("[cluster]\nnodes = n[3-0]\n", ":2: nodes cannot be \"n[3-0]\"; use rising");
	expect_error("[cluster]\nnodes = n[0,]\n", "use rising");
	expect_error("[cluster]\nnodes = n[0-1-2]\n", "use rising");
	expect_error("[cluster]\nnodes = n[0-3\n", "is not a node name");
}

static void errors_give_line_and_cause(void **state)
{
	static const char *const cases[][2] = {
		{ "[cluster]\n\ntiemout = 3\n",
		  "/etc/x/snucl.conf:3: unknown setting \"tiemout\" in [cluster]; use one of key," },
		{ "[cluster]\ncpus = numa\n", ":2: cpus belongs in [node]" },
		{ "port = 1\n", ":1: port belongs in [cluster]" },
		{ "[nodes]\na = b\n", ":2: unknown setting \"a\" outside" },
		{ "[cluster\n", ":1: expected [section]" },
		{ "[cluster]\nnodes = alpha\nb\n",
		  ":3: expected [section] or name = value; indent" },
		{ "[cluster]\nport = 1\nport = 2\n", ":3: port has another value on line 2" },
		{ "[cluster]\nport = 65536\n", ":2: \"65536\" is not a port" },
		{ "[cluster]\nport = 7,470\n", "is not a port" },
		{ "[cluster]\nport =\n", ":2: port has no value" },
		{ "[cluster]\nkey =\xC2\xA0/k\n", ":2: the value of key holds a no-break space" },
		{ "[cluster]\ntimeout = 0\n", "from 1 to 3600" },
		{ "[cluster]\nencrypt = yes\n", "use auto, always or never" },
		{ "[cluster]\ntransport = rdma\n", "transport cannot be" },
		{ "[cluster]\nnodes = a=1.1.1.1 A=1.1.1.2\n", ":2: a is listed already" },
		{ "[cluster]\nnodes = a = 1.1.1.1\n", "without spaces" },
		{ "[cluster]\nnodes = ../a\n", "is not a node name" },
		{ "[cluster]\nnodes = a\x1b[2J\n", "\"a?[2J\" is not a node name" },
		{ "[cluster]\nnodes = a=10.0.0.256\n", "is not an address" },
		{ "[cluster]\nnodes = a=[::1\n", "is not an address" },
		{ "[cluster]\nnodes = a=\n", "is not an address" },
		{ "[cluster]\nnodes = a b\n", "conf: this node, Alpha.example.org, is not among" },
		{ "[cluster]\nnodes = a\n[node]\nname = b\n", ":4: this node, b, is not among" },
		{ "[node]\nlisten = example.org\n", "a numeric address" },
		{ "[node]\ncpus = 0-3, 4-7\n", "commas within a group" },
		{ "[node]\ncpus = 3-0\n", "cpus cannot be" },
		{ "[node]\ncpus = 1024\n", "below 1024" },
		{ "[node]\ncpus = numa 0\n", "cpus mixes" },
		{ "[node]\ngpus = 64\n", "below 64" },
		{ "[node]\ngpus = none\ngpus = 1\n", ":3: gpus mixes" },
		{ "# a\r[node]\rcpus = none\r", ":1: not plain text" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_error(cases[i][0], cases[i][1]);
	assert_null(parse_bytes("\xFF\xFE[\0n\0", 6));
	assert_non_null(strstr(error, "save the file as UTF-8"));
}

static void limits(void **state)
{
	static char text[2 * CONFIG_MAX_LINE];
	char *end = stpcpy(text, "[cluster]\nnodes = alpha");

	(void)state;
	for (int i = 1; i < CONFIG_MAX_NODES; i++)
		end += sprintf(end, " n%d=10.0.%d.%d", i, i / 256, i % 256);
	expect_lines(text, "n1023=10.0.3.255:7470\n");
	stpcpy(end, " extra");
	expect_error(text, ":2: more than 1024 nodes");
	memset(end, ' ', CONFIG_MAX_LINE);
	expect_error(text, ":2: the line is longer than 65536 bytes");
	sprintf(text, "[node]\nsocket = /%0107d\n", 0);
	expect_error(text, ":2: the path is longer than 107 bytes");
	expect_error("[node]\nworkers_per_user = 8193", ":2: workers_per_user cannot be");
	expect_error("[node]\nmemory_per_user = 63M", ":2: memory_per_user cannot be");
	expect_error("[node]\nmemory_per_user = 4096", ":2: memory_per_user cannot be");
	expect_error("[node]\nmemory_per_user = 99999999T", ":2: memory_per_user cannot be");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(printed_settings_read_back),
		cmocka_unit_test(as_people_type),
		cmocka_unit_test(defaults),
		cmocka_unit_test(addresses),
		cmocka_unit_test(nothing_is_dropped_or_misread),
		cmocka_unit_test(ranges),
		cmocka_unit_test(errors_give_line_and_cause),
		cmocka_unit_test(limits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
