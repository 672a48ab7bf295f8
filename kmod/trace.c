// SPDX-License-Identifier: GPL-2.0-only
/* sparse cannot follow the code that defines tracepoints. */
#ifndef __CHECKER__
#define CREATE_TRACE_POINTS
#include "trace.h"
#endif
