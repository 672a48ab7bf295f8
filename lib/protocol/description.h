/* SPDX-License-Identifier: MIT */
/*
 * All that a driver says about a device, gathered once by the probe and
 * published with the device, so that queries never leave the node.
 *
 * It is a u64 PROTOCOL_VERSION, then a u64 key and a blob for each answer.
 * A key is a cl_device_info, or one of these.
 */
#ifndef SNUCL_PROTOCOL_DESCRIPTION_H
#define SNUCL_PROTOCOL_DESCRIPTION_H

#include "base/bytes.h"
#include "protocol/messages.h"

#define DESCRIBE_PLATFORM(platform_info) ((1ULL << 32) | (platform_info))
#define DESCRIBE_FORMATS(image_type, access) ((2ULL << 32) | ((access) << 16) | (image_type))
/* A digest of the variables that may change how the driver compiles. */
#define DESCRIBE_ENVIRONMENT (3ULL << 32)
/* It is there, and empty, if kernels can use memory at addresses of our choosing. */
#define DESCRIBE_SHARED_MEMORY (4ULL << 32)

/* The version that wrote it, or 0 if it is damaged. */
uint64_t description_version(const void *description, size_t size);

/* NULL if the driver gave no answer. A NUL follows the @answer_size bytes. */
const void *description_find(const void *description, size_t size, uint64_t key,
			     size_t *answer_size);

#endif
