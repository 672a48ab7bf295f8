/* SPDX-License-Identifier: MIT */
/*
 * The footprints of one kernel's recent launches. Working one out can take
 * longer than the kernel runs, and most programs repeat their launches.
 */
#ifndef SNUCL_PROGRAM_ANALYSIS_MEMO_H
#define SNUCL_PROGRAM_ANALYSIS_MEMO_H

#include "base/byte_set.h"
#include "program/analysis/analysis.h"

struct footprint_memo;

struct touch {
	uint32_t argument;
	/* ACCESS_WRITE alone promises that every byte is written; a write that is not certain has both. */
	uint8_t mode;
	/* The write is assumed, because nothing is known of the pointer's use. */
	bool assumed;
	/* Within the argument's buffer. It satisfies box_fits(). */
	struct box box;
};

/*
 * What a launch does to the buffers among its @count arguments, in their order
 * and valid until the next call. @buffer_sizes has 0 for those that are no
 * buffer. *@place starts as NULL. If @kernel is NULL, each buffer is whole.
 *
 * An untouched argument has no touch, and a read within a write is folded into
 * it. Touches may overlap, so fetch for all that read before recording any
 * write. A dense box is a plain range, and a box with several slices has a
 * slice pitch that is a multiple of its row pitch.
 */
const struct touch *
analysis_touches(struct footprint_memo **place, const struct kernel_analysis *kernel,
		 const struct launch_geometry *geometry, const struct launch_argument *arguments,
		 const uint64_t *buffer_sizes, size_t count, size_t *touch_count);
void footprint_memo_free(struct footprint_memo *memo);

#endif
