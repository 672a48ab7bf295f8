// SPDX-License-Identifier: MIT
/* A bundle, preprocessed in a folder of its own, must read as the program does in place. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/bench.h"

/* The words of clang's output, with one space after each. @driver_option stands for its macros. */
static const char *preprocess(const struct bundle *bundle, const char *driver_option)
{
	static struct bytes words;
	struct bytes text = {};
	char word[256], *shell[] = { "sh", "-c", NULL, NULL };
	FILE *output;
	int status;
	pid_t pid;

	put_file("remote/program.cl", bundle->source);
	for (unsigned int i = 0; i < bundle->file_count; i++) {
		assert_null(strchr(bundle->files[i].name, '/'));
		text.size = 0;
		bytes_printf(&text, "remote/%s", bundle->files[i].name);
		put_file(text.data, bundle->files[i].text);
	}
	text.size = 0;
	bytes_printf(&text, "cd remote && %s -E -P -cl-no-stdinc -I. %s %s program.cl >../out 2>&1",
		     CLANG_PATH, bundle->options, driver_option);
	shell[2] = text.data;
	assert_int_equal(posix_spawnp(&pid, "sh", NULL, NULL, shell, environ), 0);
	assert_int_equal(waitpid(pid, &status, 0), pid);
	output = fopen("out", "r");
	assert_non_null(output);
	for (words.size = 0; fscanf(output, "%255s", word) == 1;)
		bytes_printf(&words, "%s ", word);
	fclose(output);
	bytes_free(&text);
	return words.size ? words.data : "";
}

static struct bundle bundled(const char *source, const char *options)
{
	struct bundle bundle;

	assert_int_equal(bundle_create(&bundle, source, strlen(source), options, NULL, 0), 0);
	return bundle;
}

static void reads_as(const char *source, const char *options, const char *expected)
{
	struct bundle bundle = bundled(source, options);

	assert_string_equal(preprocess(&bundle, ""), expected);
	bundle_destroy(&bundle);
}

static void a_program_with_no_header_is_unchanged(void **state)
{
	static const char source[] = "/* #include \"a.h\" */ // x\\\n#include \"a.h\"\n"
				     "#include <the_drivers_own.h>\n";
	struct bundle bundle;

	put_file("a.h", "a");
	bundle = bundled(source, "-DA=\"b c\" -I \"some folder\" -w -Iother");
	assert_string_equal(bundle.source, source);
	assert_string_equal(bundle.options, "-DA=\"b c\" -w ");
	assert_int_equal(bundle.file_count, 0);
	bundle_destroy(&bundle);
}

static void headers_are_found_in_a_compilers_order(void **state)
{
	put_file("first/a.h", "first\n#include_next <a.h>\n#include \"deep/b.h\"\n");
	put_file("with space/a.h", "second\n");
	put_file("first/deep/b.h", "#include \"c.h\"\n#include <c.h>\n#include \"../../up.h\"\n");
	put_file("first/deep/c.h", "beside\n");
	put_file("first/c.h", "searched\n");
	put_file("up.h", "\xef\xbb\xbfup");
	reads_as("#include <a.h>\n  #  inc\\\nlude \"up.h\"\r\n", "-I first -I \"with space\"",
		 "first second beside searched up up ");
}

static void lines_and_names_stay(void **state)
{
	put_file("folder/a.h", "\n__FILE__ __LINE__\n");
	reads_as("#include \\\n\"folder/a.h\"\n__LINE__", "", "\"folder/a.h\" 2 3 ");
}

static void cycles_end_and_a_file_is_one_file(void **state)
{
	put_file("a.h", "#pragma once\na\n#include \"b.h\"\n");
	put_file("b.h", "#ifndef B\n#define B\nb\n#include \"./a.h\"\n#include \"b.h\"\n#endif\n");
	assert_int_equal(symlink("a.h", "link.h"), 0);
	reads_as("#include \"a.h\"\n#include \"link.h\"\n"
		 "#if __has_include(\"b.h\") && !__has_include(\"c.h\")\nhas\n#endif\n",
		 "", "a b has ");
}

static void the_driver_chooses_among_computed_names(void **state)
{
	struct bundle bundle;

	put_file("inc/cpu.h", "for_cpu\n");
	put_file("inc/gpu.h", "for_gpu\n");
	bundle = bundled("#ifdef __GPU__\n#define KIND gpu\n#else\n#define KIND cpu\n#endif\n"
			 "#define TEXT(x) #x\n#define PATH(x, y) TEXT(x/y.h)\n"
			 "#include PATH(FOLDER, KIND)\n"
			 "#undef KIND\n#define KIND cpu\n#include PATH(FOLDER, KIND)\n__LINE__\n",
			 "-D FOLDER=inc");
	assert_string_equal(preprocess(&bundle, ""), "for_cpu for_cpu 12 ");
	assert_string_equal(preprocess(&bundle, "-D__GPU__"), "for_gpu for_cpu 12 ");
	bundle_destroy(&bundle);
}

static void a_computed_has_include_finds_its_header(void **state)
{
	put_file("inc/a.h", "");
	reads_as("#define A \"a.h\"\n#define HAVE(x) __has_include(x)\n#define HAVE_B HAVE(<b.h>)\n"
		 "#if __has_include(A) // why\n1\n#endif\n"
		 "#if defined(HAVE) && !HAVE_B && HAVE(<a.h>)\n2\n#endif\n"
		 "#undef A\n#define A <b.h>\n#if 0\n#elif __has_include(A)\n3\n#endif\n"
		 "#if HAVE(OPTION) /*\n*/ + 1 == 2\n__LINE__\n#endif\n",
		 "-I inc -DOPTION='<a.h>'", "1 2 18 ");
}

static void a_header_includes_itself_by_its_own_name(void **state)
{
	put_file("inc/a.h",
		 "#ifndef AGAIN\n#define AGAIN\n#include __FILE__\n#else\nagain\n#endif");
	reads_as("#include <a.h>", "-I inc", "again ");
}

static void odd_folders_are_searched(void **state)
{
	static const char source[] = "#include <a.h>\n#include <b.h>\n#include <c.h>\n";
	struct bundle bundle;

	put_file("o'neil/a.h", "a");
	put_file("d'arcy/b.h", "b");
	put_file("caf\xe9/c.h", "c");
	reads_as(source, "-Werror -I o'neil -Id'arcy -I caf\xe9", "a b c ");
	bundle = bundled(source, "-DWHO=it's -I o'neil");
	assert_string_equal(bundle.options, "-DWHO=it's ");
	assert_int_equal(bundle.file_count, 1);
	bundle_destroy(&bundle);
}

static void embedded_headers_come_first(void **state)
{
	static const char source[] = "#include \"lib/a.h\"\n";
	const struct bundle_file embedded[] = { { "lib/a.h", "#include \"../b.h\"", 17 },
						{ "b.h", "embedded", 8 } };
	struct bundle bundle;

	put_file("lib/a.h", "file");
	assert_int_equal(bundle_create(&bundle, source, strlen(source), "", embedded, 2), 0);
	assert_string_equal(preprocess(&bundle, ""), "embedded ");
	bundle_destroy(&bundle);
}

static void a_changed_header_changes_the_source(void **state)
{
	struct bundle before, after;

	put_file("a.h", "1");
	before = bundled("#include \"a.h\"", "");
	put_file("a.h", "2");
	after = bundled("#include \"a.h\"", "");
	assert_string_not_equal(before.source, after.source);
	bundle_destroy(&before);
	bundle_destroy(&after);
}

static void only_regular_files_within_the_limits_are_read(void **state)
{
	static const char huge[] = "#include \"huge.h\"", many[] = "#include \"0.h\"";
	char name[32], text[64];
	struct bundle bundle;

	assert_int_equal(mkfifo("fifo.h", 0600) || mkdir("folder.h", 0700), 0);
	bundle =
		bundled("#include \"fifo.h\"\n#include \"folder.h\"\n#include \"/dev/zero\"\n", "");
	assert_int_equal(bundle.file_count, 0);
	bundle_destroy(&bundle);

	put_file("huge.h", "");
	assert_int_equal(truncate("huge.h", BUNDLE_MAX_BYTES), 0);
	assert_int_equal(bundle_create(&bundle, huge, strlen(huge), "", NULL, 0), -E2BIG);
	for (int i = 0; i <= BUNDLE_MAX_FILES; i++) {
		snprintf(name, sizeof(name), "%d.h", i);
		snprintf(text, sizeof(text), "#include \"%d.h\"", i + 1);
		put_file(name, text);
	}
	assert_int_equal(bundle_create(&bundle, many, strlen(many), "", NULL, 0), -E2BIG);
	bundle = bundled("#include \"1.h\"", "");
	assert_int_equal(bundle.file_count, BUNDLE_MAX_FILES);
	bundle_destroy(&bundle);
}

static void random_directives_keep_their_lines(void **state)
{
	static const char *const pieces[] = {
		"\n#include ", "\n#define ", "\n#undef ",
		"\n#if ",      "\"a.h\"",    "<a.h>",
		"A",	       "B",	     "B(",
		"(",	       ")",	     ",",
		"#",	       "##",	     "...",
		" ",	       "/*",	     "*/",
		"\\\n",	       "\"",	     "__has_include(",
	};
	unsigned int rewritten = 0;
	uint64_t random = 1;

	put_file("a.h", "#define B(A) #A\n");
	for (int round = 0; round < 5000; round++) {
		struct bytes source = {};
		struct bundle bundle;
		int lines = 0;

		for (int i = 0; i < 40; i++)
			bytes_printf(&source, "%s",
				     pieces[random_below(&random, ARRAY_SIZE(pieces))]);
		bundle = bundled(source.data, "-DA=a.h");
		for (const char *c = source.data; *c; c++)
			lines += *c == '\n';
		for (const char *c = bundle.source; *c; c++)
			lines -= *c == '\n';
		assert_int_equal(lines, 0);
		rewritten += bundle.file_count > 0;
		bundle_destroy(&bundle);
		bytes_free(&source);
	}
	assert_true(rewritten > 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		bench_test(a_program_with_no_header_is_unchanged),
		bench_test(headers_are_found_in_a_compilers_order),
		bench_test(lines_and_names_stay),
		bench_test(cycles_end_and_a_file_is_one_file),
		bench_test(the_driver_chooses_among_computed_names),
		bench_test(a_computed_has_include_finds_its_header),
		bench_test(a_header_includes_itself_by_its_own_name),
		bench_test(odd_folders_are_searched),
		bench_test(embedded_headers_come_first),
		bench_test(a_changed_header_changes_the_source),
		bench_test(only_regular_files_within_the_limits_are_read),
		bench_test(random_directives_keep_their_lines),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
