/* SPDX-License-Identifier: MIT */
/*
 * How unlike.so differs from PoCL. Besides these, it has a slower clock, no doubles and one
 * image format, defines UNLIKE in builds, lists a program's kernels backwards, and is picky.
 */
#ifndef SNUCL_TESTS_API_UNLIKE_H
#define SNUCL_TESTS_API_UNLIKE_H

#define UNLIKE_NAME "unlike"
/* If this is set, it keeps the name that PoCL gives it. */
#define UNLIKE_TWIN_VARIABLE "STAND_IN_TWIN"
#define UNLIKE_GROUP_SIZE 512
#define UNLIKE_MEMORY (300 << 20)
#define UNLIKE_ALIGNMENT_BITS 4096

#endif
