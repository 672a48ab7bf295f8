/* SPDX-License-Identifier: MIT */
/* What the compiler's tests share: a folder to work in, and the snuclc of this build. */
#ifndef SNUCL_TESTS_COMPILER_BENCH_H
#define SNUCL_TESTS_COMPILER_BENCH_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/bytes.h"
#include "program/analysis/analysis.h"

extern const struct analysis_target usual_target;
extern char snuclc_path[];

/* A cmocka fixture: makes an empty folder the current one, with the cache in "cache". */
int bench_open(void **state);
int bench_close(void **state);
#define bench_test(function) cmocka_unit_test_setup_teardown(function, bench_open, bench_close)

/* Makes the file's folders too. */
void put_file(const char *path, const char *text);
/* @report stands for a driver's answer to the survey. */
struct analysis *analyze_reported(const struct analysis_target *target, const char *source,
				  const char *options, const char *report);
#define analyze_for(target, source, options) analyze_reported(target, source, options, "")
#define analyze(source, options) analyze_for(&usual_target, source, options)

/* From 0 to @count - 1. */
uint64_t random_below(uint64_t *state, uint64_t count);

#endif
