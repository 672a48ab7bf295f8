/* SPDX-License-Identifier: MIT */
/* snuclctl doctor: each finding that is not good names its fix. */
#ifndef SNUCL_CLI_CTL_DOCTOR_H
#define SNUCL_CLI_CTL_DOCTOR_H

#include "cli/ctl/output.h"
#include "cli/ctl/view.h"
#include "daemon/config/config.h"

enum verdict {
	GOOD,
	WARNING,
	FAULT
};

struct doctor {
	/* NULL if it cannot be read. */
	struct config *config;
	/* @self is NULL if snucld does not answer. */
	struct view view;
	const struct view_node *self;

	const char *subject;
	/* NULL for text. */
	json_object *findings;
	bool faulty;
};

void find(struct doctor *doctor, enum verdict verdict, const char *format, ...) PRINTF_LIKE(3, 4);

/* The other nodes: from here, and from each other. */
void check_cluster(struct doctor *doctor);

#endif
