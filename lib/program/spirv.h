/* SPDX-License-Identifier: MIT */
/* The little of SPIR-V that is read without a translator. */
#ifndef SNUCL_PROGRAM_SPIRV_H
#define SNUCL_PROGRAM_SPIRV_H

#include <stdbool.h>
#include <string.h>

#include "base/base.h"

#define SPIRV_MAX_BYTES (256 * MiB)

static inline bool spirv_has_magic(const void *bytes, size_t size)
{
	return size >= 4 && !memcmp(bytes, "\x03\x02\x23\x07", 4);
}

/* NULL for a module of whole instructions that is meant for OpenCL; else what is wrong with it. */
const char *spirv_check(const void *module, size_t size);

/* The rest take a checked module. */
unsigned int spirv_minor_version(const void *module, size_t size);
bool spirv_has_other_extension(const void *module, size_t size, const char *name);
/* The size of a specialization constant is 0 if there is none. */
size_t spirv_constant_size(const void *module, size_t size, uint32_t id);
/* Makes @value, of that size, the constant's default. */
void spirv_specialize(void *module, size_t size, uint32_t id, const void *value);

#endif
