/* SPDX-License-Identifier: MIT */
/*
 * NVIDIA's driver judges a group's size only as it launches, and then the kernel
 * runs. A decoy is the kernel's PTX behind a test that always leaves at once,
 * though the assembler cannot know that. It needs the same registers, and does nothing.
 */
#ifndef SNUCL_WORKER_DECOY_H
#define SNUCL_WORKER_DECOY_H

#include "base/bytes.h"

/* Other kernels are emptied, which spares their assembly. False if @ptx has no such kernel. */
bool decoy_from_ptx(const char *ptx, const char *kernel, struct bytes *decoy);

#endif
