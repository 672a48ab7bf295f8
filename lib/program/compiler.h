/* SPDX-License-Identifier: MIT */
/*
 * Asks snuclc, or the cache of its answers. No lock is needed. An inquiry is
 * one for an analysis (analysis/format.h), or for a translation:
 *
 *   TRANSLATION_MAGIC; strings of the target and the options; a u64 that is 1 if code
 *   for parts is wanted too; a blob for each SPIR-V module
 *
 * to which the answer is a program file (program/binary.h).
 */
#ifndef SNUCL_PROGRAM_COMPILER_H
#define SNUCL_PROGRAM_COMPILER_H

#include "base/bytes.h"

#define COMPILER_INQUIRY_OPTION "--request"
#define TRANSLATION_MAGIC "SnuCLtr2"
/* Of an inquiry, and of an answer. */
#define COMPILER_MAX_BYTES (512 * MiB)

struct compiler_run;

struct compiler_answer {
	/* Empty if snuclc failed, and then the log says why. */
	struct bytes output;
	struct bytes log;
};

/* Takes over @inquiry, and returns without waiting. The environment may change the limit. */
struct compiler_run *compiler_start(struct bytes inquiry, unsigned int limit_ms);
/* Waits, and frees the run. */
struct compiler_answer compiler_finish(struct compiler_run *run);
void compiler_answer_free(struct compiler_answer *answer);

bool compiler_is_installed(void);
/* Whether snuclc and the tools that it needs for this are installed. */
bool compiler_reads_spirv(void);
bool compiler_writes_ptx(void);

#endif
