/* SPDX-License-Identifier: MIT */
/* Source that is built for parts: each work-item sees the ids and sizes of the whole launch. */
#ifndef SNUCL_PROGRAM_PRELUDE_H
#define SNUCL_PROGRAM_PRELUDE_H

#include "program/bundle/bundle.h"

/*
 * Makes @for_parts a copy of @plain whose work-item functions follow program/part.h.
 * Returns NULL, or why there can be none. The copy is made not to compile if it would
 * be wrong; if it may be, @if_it_fails is the reason, else NULL. Reasons are static, and follow
 * "runs whole: ". Thread-safe. Either way, free the copy with bundle_destroy().
 */
const char *prelude_apply(struct bundle *for_parts, const struct bundle *plain,
			  const char **if_it_fails);

#endif
