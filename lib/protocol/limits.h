/* SPDX-License-Identifier: MIT */
#ifndef SNUCL_PROTOCOL_LIMITS_H
#define SNUCL_PROTOCOL_LIMITS_H

#include "base/base.h"

#define MAX_MESSAGE_SIZE (1024 * MiB)
/* Up to here, a transfer's bytes travel in its offer. */
#define MAX_INLINE_SIZE (32 * KiB)
/* Larger moves are cut into transfers of this size, which overlap each other. */
#define MAX_TRANSFER_SIZE (4 * MiB)

#endif
