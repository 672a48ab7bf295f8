/* SPDX-License-Identifier: MIT */
/*
 * The footprints of one kernel's recent launches. Working one out can take
 * longer than the kernel runs, and most programs repeat their launches.
 */
#ifndef SNUCL_PROGRAM_ANALYSIS_MEMO_H
#define SNUCL_PROGRAM_ANALYSIS_MEMO_H

#include "base/byte_set.h"
#include "base/vector.h"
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

DEFINE_VECTOR(touch_list, struct touch);

struct launch_facts {
	const struct launch_geometry *geometry;
	/* For each of @count arguments and inner pointers. The size is 0 for what is no buffer. */
	const struct launch_argument *arguments;
	const uint64_t *buffer_sizes;
	size_t count;
};

/*
 * Adds what a launch does to the buffers among its arguments, in their order. If
 * @kernel is NULL, each buffer is whole.
 *
 * An untouched argument has no touch, and a read within a write is folded into
 * it. Touches may overlap, so fetch for all that read before recording any
 * write. A dense box is a plain range, and a box with several slices has a
 * slice pitch that is a multiple of its row pitch.
 */
void analysis_list_touches(const struct kernel_analysis *kernel, const struct launch_facts *launch,
			   struct touch_list *touches);
/* The same for arguments without contents, valid until the next call. *@place starts as NULL. */
const struct touch_list *analysis_touches(struct footprint_memo **place,
					  const struct kernel_analysis *kernel,
					  const struct launch_facts *launch);
void footprint_memo_free(struct footprint_memo *memo);

/* A bit for each argument whose value may change the touches. The last is for all that follow. */
uint64_t analysis_deciding_values(const struct kernel_analysis *kernel);
/* The same for buffers whose contents may narrow what is read of others. */
uint64_t analysis_tables(const struct kernel_analysis *kernel);

static inline bool value_decides(uint64_t deciding_values, size_t index)
{
	return deciding_values >> min_u64(index, 63) & 1;
}

/* For a key: without the padding of its structure. */
void put_geometry(struct bytes *key, const struct launch_geometry *geometry);

#endif
