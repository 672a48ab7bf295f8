// SPDX-License-Identifier: MIT
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <cmocka.h>

#include "daemon/config/key.h"

#define BYTES "0123456789abcdefghijklmnopqrstuv"
#define ENCODED "MDEyMzQ1Njc4OWFiY2RlZmdoaWprbG1ub3BxcnN0dXY="

static struct reason reason;
static struct key key;

static int load(const char *text, mode_t mode)
{
	char path[] = "/tmp/snucl-key-XXXXXX";
	int fd = mkstemp(path), error;

	assert_int_equal(write(fd, text, strlen(text)), strlen(text));
	fchmod(fd, mode);
	close(fd);
	memset(&key, 0, sizeof(key));
	error = key_load(&key, path, &reason);
	unlink(path);
	return error;
}

static void line_ends_do_not_matter(void **state)
{
	static const char *const forms[] = { ENCODED, (ENCODED "\n"), (ENCODED "\r\n"),
					     (" " ENCODED " \n\n"), ("\xEF\xBB\xBF" ENCODED "\n") };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		assert_int_equal(load(forms[i], 0600), 0);
		assert_memory_equal(key.bytes, BYTES, KEY_SIZE);
	}
}

static void other_text_is_no_key(void **state)
{
	static const char *const forms[] = { "", "\n", "password\n", BYTES,
					     (ENCODED "\n" ENCODED "\n") };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		assert_int_equal(load(forms[i], 0600), -EINVAL);
		assert_non_null(strstr(reason.text, "snuclctl keygen"));
	}
}

static void a_shared_key_is_refused(void **state)
{
	(void)state;
	assert_int_equal(load(ENCODED, 0640), -EPERM);
	assert_non_null(strstr(reason.text, "chmod 600"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(line_ends_do_not_matter),
		cmocka_unit_test(other_text_is_no_key),
		cmocka_unit_test(a_shared_key_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
