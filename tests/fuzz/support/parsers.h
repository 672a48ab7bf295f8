/* SPDX-License-Identifier: MIT */
/* libFuzzer's targets. Besides the sanitizers' checks, each requires what its callers rely on. */
#ifndef SNUCL_TESTS_FUZZ_PARSERS_H
#define SNUCL_TESTS_FUZZ_PARSERS_H

#include <assert.h>

#include "base/bytes.h"

struct target {
	const char *name;
	/* Returns whether the input was accepted. */
	bool (*run)(const uint8_t *data, size_t size);
	/* Makes sound input number @index, and returns false if there is none. */
	bool (*seed)(struct bytes *input, unsigned int index);
};

/* The daemon's and the library's are two programs, as their objects cannot be linked together. */
extern const struct target *const targets[];
extern const struct target channel_target, bundle_target;

#endif
