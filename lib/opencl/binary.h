/* SPDX-License-Identifier: MIT */
/*
 * The container for program binaries. Users store these, so every later
 * release must read version 1:
 *
 *   8 bytes   BINARY_MAGIC
 *   u64       version
 *   blobs     the driver's binary, the kernels (protocol/kernels.h), the analysis
 *   32 bytes  SHA-256 of all before it
 */
#ifndef SNUCL_OPENCL_BINARY_H
#define SNUCL_OPENCL_BINARY_H

#include "base/bytes.h"

#define BINARY_MAGIC "SnuCLbin"
#define BINARY_VERSION 1

struct binary {
	struct bytes driver, kernels, analysis;
};

void binary_pack(const struct binary *binary, struct bytes *container);

/*
 * Bytes without our magic are taken as the driver's own binary. Returns NULL,
 * or what is wrong with the container.
 */
const char *binary_unpack(struct binary *binary, const void *bytes, size_t size);
void binary_free(struct binary *binary);

#endif
