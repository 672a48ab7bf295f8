/* SPDX-License-Identifier: MIT */
/*
 * Words with ranges in brackets, as Slurm writes them: node[0-3,8] stands for five words, and
 * r[1-2]n[08-11] for eight. A number is as wide as the first of its range.
 */
#ifndef SNUCL_DAEMON_PATTERN_H
#define SNUCL_DAEMON_PATTERN_H

#include <stddef.h>

#define PATTERN_MAX_WORDS 65536

/* The length of the ranges that @text starts with, brackets included, or 0. */
size_t pattern_ranges_length(const char *text);

/* Returns 0 if a range is malformed, and never more than PATTERN_MAX_WORDS. */
unsigned int pattern_count(const char *pattern);

/* Returns the word of that number, which the caller frees. The last brackets count fastest. */
char *pattern_word(const char *pattern, unsigned int number);

#endif
