/* SPDX-License-Identifier: MIT */
/*
 * The footprints of one kernel's recent launches. Working one out can take
 * longer than the kernel runs, and most programs repeat their launches.
 */
#ifndef SNUCL_PROGRAM_ANALYSIS_MEMO_H
#define SNUCL_PROGRAM_ANALYSIS_MEMO_H

#include "program/analysis/analysis.h"

struct footprint_memo;

/*
 * One footprint for each of the @count arguments, valid until the next call.
 * @buffer_sizes has 0 for those that are no buffer. *@place starts as NULL.
 */
const struct footprint *analysis_footprints(struct footprint_memo **place,
					    const struct kernel_analysis *kernel,
					    const struct launch_geometry *geometry,
					    const struct launch_argument *arguments,
					    const uint64_t *buffer_sizes, size_t count);
void footprint_memo_free(struct footprint_memo *memo);

#endif
