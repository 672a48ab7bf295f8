/* SPDX-License-Identifier: MIT */
#ifndef SNUCLC_REQUESTS_H
#define SNUCLC_REQUESTS_H

#include "program/compiler.h"
#include "support.h"

struct slice request_answer(struct slice request);

#endif
