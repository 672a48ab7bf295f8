/* SPDX-License-Identifier: MIT */
/* The application's resident memory, in bytes. */
#ifndef SNUCL_TESTS_API_RESIDENT_H
#define SNUCL_TESTS_API_RESIDENT_H

#include "rig.h"

size_t resident_now(void);
/* Since resident_forget_peak(). */
size_t resident_peak(void);
void resident_forget_peak(void);
/* A sanitizer keeps freed memory, and has much of its own. */
bool is_sanitized(void);

#endif
