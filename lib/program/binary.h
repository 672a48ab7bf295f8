/* SPDX-License-Identifier: MIT */
/*
 * The container for program binaries. Users store these, so every later
 * release must read all versions:
 *
 *   8 bytes   BINARY_MAGIC
 *   u64       version
 *             1, from a device: one binary
 *             2, from snuclc: a u64 count, and as many times a target's name and a binary
 *             3, as 2, but each binary has a fourth blob: the driver's code for parts
 *   32 bytes  SHA-256 of all before it
 *
 * A binary is three blobs: what the driver loads, the kernels (program/kernels.h), the analysis.
 * Code for parts follows program/part.h, and may be empty. The oldest version that will do is written.
 */
#ifndef SNUCL_PROGRAM_BINARY_H
#define SNUCL_PROGRAM_BINARY_H

#include "base/bytes.h"

#define BINARY_MAGIC "SnuCLbin"

/* An AMD GPU's target is the name of its processor. */
#define TARGET_SPIR "spir"
#define TARGET_PTX "ptx"
#define TARGET_SPIRV "spirv"
/* A driver's own binary, for whichever device takes it. */
#define TARGET_ANY ""
/* The same for one driver and device, where a binary has several. A digest of their names follows. */
#define TARGET_DRIVER "driver-"

struct binary {
	struct bytes driver, kernels, analysis, for_parts;
	/* It is known not to call printf. */
	bool silent;
};

void binary_pack(const struct binary *binary, struct bytes *container);
void binary_pack_targets(const struct binary *binaries, const char *const *targets, size_t count,
			 struct bytes *container);

/*
 * Bytes without our magic are taken as the driver's own binary. Of several, it
 * takes that of the earliest of @targets, which end with NULL, or else TARGET_ANY's.
 * Returns NULL, or what is wrong with the container.
 */
const char *binary_unpack(struct binary *binary, const void *bytes, size_t size,
			  const char *const *targets);
void binary_free(struct binary *binary);

#endif
