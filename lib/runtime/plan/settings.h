/* SPDX-License-Identifier: MIT */
/* $SNUCL_SPLIT and $SNUCL_SHARES. */
#ifndef SNUCL_RUNTIME_PLAN_SETTINGS_H
#define SNUCL_RUNTIME_PLAN_SETTINGS_H

#include "base/vector.h"

enum split_mode {
	SPLIT_AUTO,
	SPLIT_NEVER,
	SPLIT_ALWAYS,
	/* As always, and then whole, to compare the two. */
	SPLIT_CHECK,
};

struct split_settings {
	enum split_mode mode;
	/* One for each member, or none. */
	vector(unsigned int) shares;
};

void split_settings_read(struct split_settings *settings);

#endif
