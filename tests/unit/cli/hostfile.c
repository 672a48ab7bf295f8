// SPDX-License-Identifier: MIT
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <cmocka.h>

#include "base/bytes.h"
#include "cli/hostfile.h"

static struct hosts hosts;
static char error[CONFIG_ERROR_SIZE];

static bool parse_bytes(const char *bytes, size_t size)
{
	FILE *file = fmemopen((void *)bytes, size, "r");
	bool valid = hostfile_parse(&hosts, file, "hosts", error);

	fclose(file);
	return valid;
}

/* @expected has "USER@ADDRESS=NODE " for each host. */
static void expect_hosts(const char *text, const char *expected)
{
	struct bytes found = { 0 };

	if (!parse_bytes(text, strlen(text)))
		fail_msg("%s", error);
	for (unsigned int i = 0; i < hosts.count; i++)
		bytes_printf(&found, "%s@%s=%s ", hosts.list[i].user, hosts.list[i].address,
			     hosts.list[i].node);
	assert_string_equal(found.data, expected);
	bytes_free(&found);
}

static void expect_error(const char *text, const char *part)
{
	if (parse_bytes(text, strlen(text)) || !strstr(error, part))
		fail_msg("%.200s\ngave \"%s\" and not \"%s\"", text, error, part);
}

static void as_people_write(void **state)
{
	expect_hosts(
		"\xEF\xBB\xBF# our nodes\r\n\r\n"
		"Node1 slots=1\r\n"
		"\tnode2\tSLOTS = 4 max_slots=8  # the new one\r\n"
		"node1\r\n"
		"me@node3.example:16\r\n"
		"10.0.0.4#no blank\r\n"
		"fd00::5 max-slots=2",
		"@Node1=node1 @node2=node2 me@node3.example=node3.example @10.0.0.4=10.0.0.4 @fd00::5=ip-fd00--5 ");
	expect_hosts("010.0.0.010\n", "@10.0.0.10=010.0.0.010 ");
}

static void errors_give_line_and_cause(void **state)
{
	expect_error("# none\n", "hosts: it names no host");
	expect_error("a\nb c\n", "hosts:2: unexpected \"c\"");
	expect_error("a slots=\n", "hosts:1: \"\" is not a number of slots");
	expect_error("a:0\n", "hosts:1: \"0\" is not a number of slots");
	expect_error("a\nme@A\n", "hosts:2: a is listed already with another user");
	expect_error("::1\nip---1\n", "hosts:2: this host and ::1 would both be");
	expect_error("\nnode[1-4]\n", "hosts:2: \"node[1-4]\" is not a host");
	expect_error("10.0.3\n", "hosts:1: \"10.0.3\" is not a host");
	expect_error("a\rb\r", "hosts:1: not plain text");
	assert_false(parse_bytes("\xFF\xFEn\0\n\0", 6));
	assert_non_null(strstr(error, "hosts:1: not plain text"));
}

static void nothing_can_pass_for_an_option_or_a_command(void **state)
{
	expect_error("-v\n", "is not a host");
	expect_error("-l@a\n", "is not a user name");
	expect_error("a;b\n", "is not a host");
	expect_error("$(b)\n", "is not a host");
	expect_error("a\033b\n", "\"a?b\" is not a host");
}

static void limits(void **state)
{
	struct bytes text = { 0 };

	for (int i = 0; i < HOSTFILE_MAX_HOSTS; i++)
		bytes_printf(&text, "n%d\nn%d\n", i, i);
	assert_true(parse_bytes(text.data, text.size));
	assert_int_equal(hosts.count, HOSTFILE_MAX_HOSTS);
	bytes_printf(&text, "extra\n");
	expect_error(text.data, "hosts:2047: more than 1023 hosts");

	text.size = 0;
	bytes_printf(&text, "a%*s", HOSTFILE_MAX_LINE, "");
	expect_error(text.data, "hosts:1: the line is longer than 4096 bytes");
	text.size = 0;
	memset(bytes_grow(&text, HOSTFILE_MAX_LINES + 1), '\n', HOSTFILE_MAX_LINES + 1);
	assert_false(parse_bytes(text.data, text.size));
	assert_non_null(strstr(error, "more than 262144 lines"));

	text.size = 0;
	bytes_printf(&text, "a.%0100d", 0);
	assert_true(parse_bytes(text.data, text.size));
	assert_string_equal(hosts.list[0].node, "a");
	bytes_free(&text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(as_people_write),
		cmocka_unit_test(errors_give_line_and_cause),
		cmocka_unit_test(nothing_can_pass_for_an_option_or_a_command),
		cmocka_unit_test(limits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
