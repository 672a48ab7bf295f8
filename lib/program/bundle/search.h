/* SPDX-License-Identifier: MIT */
/* Finds and reads headers as a compiler on this node would, each file once. */
#ifndef SNUCL_PROGRAM_BUNDLE_SEARCH_H
#define SNUCL_PROGRAM_BUNDLE_SEARCH_H

#include <sys/types.h>

#include "program/bundle/bundle.h"
#include "program/bundle/options.h"

struct header {
	struct header *next;
	unsigned int number;
	/* As a diagnostic would show it. */
	const char *path;
	struct slice text;
	/* Its identity: an embedded header, or else a file. */
	const struct bundle_file *embedded;
	dev_t device;
	ino_t inode;
	/* The -I that found it, after which an #include_next goes on. */
	const struct build_option *found_by;
	struct directive *directives;
};

struct header_search {
	struct scratch *scratch;
	const struct build_option *options;
	const struct bundle_file *embedded;
	unsigned int embedded_count;
	/* The program itself is number 0, and the others follow in the order found. */
	struct header source, *last;
	size_t total_size;
};

struct header_match {
	/* NULL if there is no such regular file. */
	struct header *header;
	/* Another file, which a driver takes if it searches the current folder before -I. */
	struct header *here;
};

/* @name has its quotes or angle brackets. */
struct header_match header_find(struct header_search *search, const struct header *includer,
				struct slice name, bool include_next);

#endif
