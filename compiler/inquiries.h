/* SPDX-License-Identifier: MIT */
#ifndef SNUCLC_INQUIRIES_H
#define SNUCLC_INQUIRIES_H

#include "program/compiler.h"
#include "support.h"

struct slice inquiry_answer(struct slice inquiry);

#endif
