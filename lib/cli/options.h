/* SPDX-License-Identifier: MIT */
/* snuclrun's command line, and which cluster it and the environment ask for. */
#ifndef SNUCL_CLI_OPTIONS_H
#define SNUCL_CLI_OPTIONS_H

#include "cli/cluster.h"

/* As env(1) has them. */
#define EXIT_OWN_FAILURE 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

struct options {
	struct cluster_shape shape;
	/* NULL for none. */
	const char *trace;
	char **command;
};

/* Exits if they are wrong. */
void options_parse(struct options *options, int argc, char **argv);

#endif
