/* SPDX-License-Identifier: MIT */
/* The layers of a stand-in driver. Each replaces calls in @table, and passes them on. */
#ifndef SNUCL_TESTS_API_STAND_IN_H
#define SNUCL_TESTS_API_STAND_IN_H

#include <CL/cl_icd.h>

#define WAITS cl_uint count, const cl_event *waits, cl_event *event

/* Only discrete.so and own_svm.so have this one. */
__attribute__((weak)) void make_discrete(cl_icd_dispatch *table);
/* And only own_svm.so this one. */
__attribute__((weak)) void make_own_svm(cl_icd_dispatch *table);
/* And only vendors.so this one. */
__attribute__((weak)) void make_like_vendors(cl_icd_dispatch *table);
/* And only unlike.so this one. */
__attribute__((weak)) void make_unlike(cl_icd_dispatch *table);
void make_picky(cl_icd_dispatch *table);

#endif
