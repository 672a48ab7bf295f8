/* SPDX-License-Identifier: MIT */
/* Runs snuclc from inside an application that must not notice. */
#ifndef SNUCL_RUNTIME_ANALYSIS_PROCESS_H
#define SNUCL_RUNTIME_ANALYSIS_PROCESS_H

#include "runtime/analysis_format.h"

/* Takes over @fd. An application that has closed its stdout may still write to number 1. */
int above_standard_streams(int fd);

/* Blocks. The calling thread must be ours, with every signal blocked. */
struct analysis *analysis_run_compiler(const char *compiler, struct slice request,
				       unsigned int limit_ms);

#endif
