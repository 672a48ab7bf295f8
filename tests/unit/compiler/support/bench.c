// SPDX-License-Identifier: MIT
#include "bench.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../../../support/random.h"

const struct analysis_target usual_target = {
	.version = "OpenCL 3.0",
	.c_version = "OpenCL C 1.2",
	.extensions = "cl_khr_fp64 cl_khr_global_int32_base_atomics cl_khr_int64_base_atomics",
	.features = "__opencl_c_fp64 __opencl_c_int64 __opencl_c_images",
	.address_bits = 64,
	.little_endian = true,
	.images = true,
};

char snuclc_path[2 * PATH_MAX];
static char *folder;

int bench_open(void **state)
{
	char program[PATH_MAX];

	assert_non_null(realpath("/proc/self/exe", program));
	*strrchr(program, '/') = '\0';
	snprintf(snuclc_path, sizeof(snuclc_path), "%s/../../../bin/snuclc", program);
	assert_true(asprintf(&folder, "%s/snuclc-test.XXXXXX", getenv("TMPDIR") ?: "/tmp") > 0);
	assert_non_null(mkdtemp(folder));
	setenv("SNUCL_COMPILER", snuclc_path, true);
	setenv("SNUCL_COMPILER_TIMEOUT_MS", "250000", true);
	setenv("SNUCL_CACHE_DIR", "cache", true);
	return chdir(folder);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	return remove(path);
}

int bench_close(void **state)
{
	int failed = chdir("/") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);

	free(folder);
	return failed;
}

void put_file(const char *path, const char *text)
{
	char parent[PATH_MAX];
	FILE *file;

	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		snprintf(parent, sizeof(parent), "%.*s", (int)(slash - path), path);
		mkdir(parent, 0700);
	}
	file = fopen(path, "w");
	assert_non_null(file);
	fputs(text, file);
	assert_int_equal(fclose(file), 0);
}

struct analysis *analyze_reported(const struct analysis_target *target, const char *source,
				  const char *options, const char *report)
{
	struct analysis_input input = {};
	struct analysis *analysis;
	struct bundle bundle;

	assert_int_equal(bundle_create(&bundle, source, strlen(source), options, NULL, 0), 0);
	analysis_input_add(&input, &bundle, target, report);
	bundle_destroy(&bundle);
	analysis = analysis_finish(analysis_start(&input), &input);
	analysis_input_free(&input);
	return analysis;
}

uint64_t random_below(uint64_t *state, uint64_t count)
{
	return next_random(state) % count;
}
