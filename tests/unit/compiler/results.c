// SPDX-License-Identifier: MIT
/* How results reach the library: running snuclc, the cache, and reading untrusted bytes. */
#include <errno.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/sha256.h"
#include "support/bench.h"

static const char source[] = "kernel void k(global int *a, int n) {\n"
			     "	for (int k = 0; k < n; k++)\n"
			     "		if (k != 3) a[min(k, 9) / 2] += a[get_global_id(0) << 1];\n"
			     "	a[n * get_group_id(0) + get_local_id(0)] = 0;\n"
			     "}\n";

static void use_script(const char *commands)
{
	struct bytes text = {};

	bytes_printf(&text, "#!/bin/sh\nsnuclc='%s'\n%s\n", snuclc_path, commands);
	put_file("script", text.data);
	assert_int_equal(chmod("script", 0700), 0);
	setenv("SNUCL_COMPILER", "./script", true);
	bytes_free(&text);
}

static void count_runs(void)
{
	use_script("printf . >>runs; exec \"$snuclc\" \"$@\"");
}

static off_t runs_after(const struct analysis_target *target, const char *text, const char *options)
{
	struct analysis *analysis = analyze_for(target, text, options);
	struct stat status;

	assert_non_null(analysis_kernel(analysis, "k", 2));
	analysis_free(analysis);
	assert_int_equal(stat("runs", &status), 0);
	return status.st_size;
}

static void the_cache_key_covers_every_input(void **state)
{
	static const char includer[] = "#include \"k.h\"\n";
	struct analysis_target other = usual_target;

	count_runs();
	put_file("k.h", source);
	assert_int_equal(runs_after(&usual_target, includer, ""), 1);
	assert_int_equal(runs_after(&usual_target, includer, ""), 1);
	assert_int_equal(runs_after(&usual_target, includer, "-DX"), 2);
	other.extensions = "";
	assert_int_equal(runs_after(&other, includer, ""), 3);
	put_file("k.h", "kernel void k(global int *a, int n) {}");
	assert_int_equal(runs_after(&usual_target, includer, ""), 4);
	use_script("printf . >>runs; exec \"$snuclc\" \"$@\" # a later release");
	assert_int_equal(runs_after(&usual_target, includer, ""), 5);
}

static void a_torn_or_foreign_entry_is_a_miss(void **state)
{
	glob_t entries;

	count_runs();
	assert_int_equal(runs_after(&usual_target, source, ""), 1);
	assert_int_equal(glob("cache/*/*", 0, NULL, &entries), 0);
	assert_int_equal(truncate(entries.gl_pathv[0], 100), 0);
	assert_int_equal(runs_after(&usual_target, source, ""), 2);
	assert_int_equal(runs_after(&usual_target, source, ""), 2);
	assert_int_equal(chmod(entries.gl_pathv[0], 0666), 0);
	assert_int_equal(runs_after(&usual_target, source, ""), 3);
	globfree(&entries);
	setenv("SNUCL_CACHE_DIR", "runs/no-folder", true);
	assert_int_equal(runs_after(&usual_target, source, ""), 4);
}

static void a_broken_compiler_means_nothing_is_known(void **state)
{
	static const char *const faults[] = {
		"exit 1",
		"kill -KILL $$",
		"exit 0",
		"echo nonsense",
		"\"$snuclc\" \"$@\" | head -c 60",
		"\"$snuclc\" \"$@\"; exit 1",
	};
	struct footprint footprint;

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		use_script(faults[i]);
		assert_null(analyze(source, ""));
	}
	use_script("exec sleep 1000");
	setenv("SNUCL_COMPILER_TIMEOUT_MS", "50", true);
	assert_null(analyze(source, ""));
	setenv("SNUCL_COMPILER", "missing", true);
	assert_null(analyze(source, ""));

	analysis_footprint(NULL, 0, NULL, NULL, 100, &footprint);
	assert_true(footprint.read.count == 1 && box_size(footprint.read.boxes) == 100);
	assert_true(footprint.write.count == 1 && box_size(footprint.write.boxes) == 100);
	assert_int_equal(footprint.overwritten.count, 0);
}

static volatile sig_atomic_t child_signals;

static void count_signal(int number)
{
	child_signals++;
}

static void the_application_sees_no_child(void **state)
{
	signal(SIGCHLD, count_signal);
	count_runs();
	assert_int_equal(runs_after(&usual_target, source, ""), 1);
	assert_int_equal(child_signals, 0);
	assert_true(wait(NULL) < 0 && errno == ECHILD);
	signal(SIGCHLD, SIG_IGN);
	assert_int_equal(runs_after(&usual_target, source, "-DX"), 2);
	signal(SIGCHLD, SIG_DFL);
}

static void reseal(uint8_t *bytes, size_t size)
{
	struct sha256 hash;

	sha256_init(&hash);
	sha256_add(&hash, bytes, size - SHA256_SIZE);
	sha256_finish(&hash, bytes + size - SHA256_SIZE);
}

/* Returns whether the bytes were accepted. */
static bool stays_in_its_buffer(const uint8_t *bytes, size_t size)
{
	static const int32_t n = 12;
	static const struct launch_argument arguments[] = { {}, { &n, .size = sizeof(n) } };
	struct analysis *analysis = analysis_load(bytes, size);
	struct footprint footprint;

	analysis_footprint(
		analysis_kernel(analysis, "k", 2), 0,
		&(struct launch_geometry){ 1, .global = { 24, 1, 1 }, .local = { 12, 1, 1 } },
		arguments, 1000, &footprint);
	for (unsigned int i = 0; i < footprint.read.count; i++)
		assert_true(box_fits(&footprint.read.boxes[i], 1000));
	for (unsigned int i = 0; i < footprint.write.count; i++)
		assert_true(box_fits(&footprint.write.boxes[i], 1000));
	analysis_free(analysis);
	return analysis != NULL;
}

static void changed_bytes_are_refused_or_harmless(void **state)
{
	struct analysis *analysis = analyze(source, "");
	size_t size, accepted = 0;
	const uint8_t *sound = analysis_bytes(analysis, &size);
	uint64_t random = 1;

	assert_true(stays_in_its_buffer(sound, size));
	for (size_t cut = 0; cut < size; cut++)
		assert_null(analysis_load(sound, cut));
	for (int round = 0; round < 20000; round++) {
		uint8_t *bytes = must_copy(sound, size);

		bytes[random_below(&random, size)] ^= 1 + random_below(&random, round % 255 + 1);
		assert_null(analysis_load(bytes, size));
		/* Anyone can make the digest fit. */
		reseal(bytes, size);
		accepted += stays_in_its_buffer(bytes, size);
		free(bytes);
	}
	assert_in_range(accepted, 1000, 19000);
	assert_null(analysis_kernel(analysis, "k", 3));
	analysis_free(analysis);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		bench_test(the_cache_key_covers_every_input),
		bench_test(a_torn_or_foreign_entry_is_a_miss),
		bench_test(a_broken_compiler_means_nothing_is_known),
		bench_test(the_application_sees_no_child),
		bench_test(changed_bytes_are_refused_or_harmless),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
