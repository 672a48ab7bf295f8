/* SPDX-License-Identifier: MIT */
/*
 * A part is a range of a launch's work-groups along one dimension. A program that is
 * built for parts takes its ids from group and local ids alone. That frees the three
 * global offsets of a launch, which always has three dimensions, to say which part it is.
 *
 * Each offset holds 15 bits of one number, the lowest first, since PoCL compiles
 * a small grid as if its offsets were below 65,535. Program binaries rely on this layout.
 */
#ifndef SNUCL_PROGRAM_PART_H
#define SNUCL_PROGRAM_PART_H

#include <stdint.h>

#define PART_WORD_BITS 15
/* From the lowest: the first group, the launch's groups less one, the cut, and work_dim. */
#define PART_GROUP_BITS 20
#define PART_CUT_SHIFT (2 * PART_GROUP_BITS)
#define PART_DIMENSIONS_SHIFT (PART_CUT_SHIFT + 2)

#define PART_MAX_GROUPS ((uint64_t)1 << PART_GROUP_BITS)

/* The launch has @groups along the dimension @cut, and no offset of its own. */
static inline void part_offsets(uint64_t first, uint64_t groups, unsigned int cut,
				unsigned int dimensions, uint64_t offsets[3])
{
	uint64_t number = first | (groups - 1) << PART_GROUP_BITS |
			  (uint64_t)cut << PART_CUT_SHIFT |
			  (uint64_t)dimensions << PART_DIMENSIONS_SHIFT;

	for (unsigned int i = 0; i < 3; i++, number >>= PART_WORD_BITS)
		offsets[i] = number % (1 << PART_WORD_BITS);
}

#endif
