/* SPDX-License-Identifier: MIT */
/* Splits the options of clBuildProgram. */
#ifndef SNUCL_PROGRAM_BUNDLE_OPTIONS_H
#define SNUCL_PROGRAM_BUNDLE_OPTIONS_H

#include "program/bundle/scratch.h"

struct build_option {
	struct build_option *next;
	/* 'I', 'D' or 'U'; 0 for any other option, and for a malformed one. */
	char letter;
	/* All of the option in the caller's string, with the space after it. */
	struct slice written;
	/* What follows the letter, or the whole of another option, as a shell would read it. */
	char *value;
	/* The same for a driver that leaves quotes in a definition, as in -DNAME="a.h". */
	char *quoted_value;
};

struct build_option *build_options_split(struct scratch *scratch, const char *options);

#endif
