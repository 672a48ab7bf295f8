// SPDX-License-Identifier: MIT
/* Every kernel of a decoy leaves before its first instruction. api/tuning.c asks a real driver. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "worker/decoy.h"

static const char ptx[] =
	"// .entry add(\n"
	".file 1 \"my .entry add.cl\"\n"
	".func helper()\n{\nhelp;\n}\n"
	".entry add_all(\n.param .u64 a\n)\n{\nfirst;\n}\n"
	".visible .entry\tadd(\n.param .u64 a\n)\n.maxntid 512, 1, 1\n{\nsecond;\n}\n";

static void the_kernel_is_guarded_and_the_others_are_emptied(void **state)
{
	struct bytes decoy = {};

	assert_true(decoy_from_ptx(ptx, "add", &decoy));
	assert_non_null(strstr(decoy.data, "()\n{\nhelp;"));
	assert_non_null(strstr(decoy.data, ")\n{\nret;\n\nfirst;"));
	assert_non_null(strstr(decoy.data, "512, 1, 1\n{\n{ .reg"));
	assert_non_null(strstr(decoy.data, "ret; }\n\nsecond;\n}\n"));
	bytes_free(&decoy);
}

static void there_is_none_without_the_kernel(void **state)
{
	const char *const texts[] = { ptx, "", "\177ELF", ".entry ad", ".entry ad()" };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		struct bytes decoy = {};

		assert_false(decoy_from_ptx(texts[i], "ad", &decoy));
		bytes_free(&decoy);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_kernel_is_guarded_and_the_others_are_emptied),
		cmocka_unit_test(there_is_none_without_the_kernel),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
