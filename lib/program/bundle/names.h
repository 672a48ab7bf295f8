/* SPDX-License-Identifier: MIT */
/* The names that a bundle's texts and options spell out, in any branch. */
#ifndef SNUCL_PROGRAM_BUNDLE_NAMES_H
#define SNUCL_PROGRAM_BUNDLE_NAMES_H

#include "program/bundle/bundle.h"
#include "program/bundle/options.h"

#define NAME_BUCKETS 4096

struct name {
	struct name *next, *next_in_bucket;
	const char *text;
	/* It is in the condition of a directive, or in a macro that uses "defined". */
	bool tested;
	/* Some #define has it. */
	bool defined;
	/* The last -D or -U that has it. */
	const struct build_option *option;
};

struct names {
	struct scratch *scratch;
	/* In the order of their first use. */
	struct name *first, *last;
	struct name *buckets[NAME_BUCKETS];
	/* With ##, the program can make names that are not listed. */
	bool pastes;
};

struct names *names_collect(struct scratch *scratch, const struct bundle *bundle);
struct name *names_find(const struct names *names, struct slice text);
struct name *names_add(struct names *names, struct slice text);
/* The letters, digits and underscores with which @text starts. */
struct slice leading_name(const char *text);

#endif
