/* SPDX-License-Identifier: MIT */
/* Some of a buffer's bytes, as a short list of boxes. A zeroed set is empty. */
#ifndef SNUCL_BASE_BYTE_SET_H
#define SNUCL_BASE_BYTE_SET_H

#include "base/box.h"

/* What is done to bytes. ACCESS_WRITE alone promises that every one is written. */
#define ACCESS_READ 1U
#define ACCESS_WRITE 2U

#define BYTE_SET_MAX_BOXES 8

struct byte_set {
	unsigned int count;
	/* They may overlap. */
	struct box boxes[BYTE_SET_MAX_BOXES];
};

#endif
