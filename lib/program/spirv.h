/* SPDX-License-Identifier: MIT */
/* The little of SPIR-V that is read without a translator. */
#ifndef SNUCL_PROGRAM_SPIRV_H
#define SNUCL_PROGRAM_SPIRV_H

#include <stdbool.h>
#include <string.h>

#include "base/bytes.h"

#define SPIRV_MAX_BYTES (256 * MiB)

static inline bool spirv_has_magic(const void *bytes, size_t size)
{
	return size >= 4 && !memcmp(bytes, "\x03\x02\x23\x07", 4);
}

/* NULL for a module of whole instructions that is meant for OpenCL; else what is wrong with it. */
const char *spirv_check(const void *module, size_t size);

/* The rest take a checked module. */
unsigned int spirv_minor_version(const void *module, size_t size);
/* The name of the module's extension number @index, or NULL if it has no more. */
const char *spirv_extension(const void *module, size_t size, unsigned int index);
/* The size of a specialization constant is 0 if there is none. */
size_t spirv_constant_size(const void *module, size_t size, uint32_t id);
/* Makes @value, of that size, the constant's default. */
void spirv_specialize(void *module, size_t size, uint32_t id, const void *value);

/* The built-in variables that have three lanes, as SPIR-V numbers them. */
enum spirv_id {
	SPIRV_GROUP_COUNT = 24,
	SPIRV_LOCAL_SIZE = 25,
	SPIRV_GROUP_ID = 26,
	SPIRV_LOCAL_ID = 27,
	SPIRV_GLOBAL_ID = 28,
	SPIRV_GLOBAL_SIZE = 31,
	SPIRV_ENQUEUED_LOCAL_SIZE = 32,
	SPIRV_GLOBAL_OFFSET = 33,
};

#define SPIRV_DISGUISE "snuclc.id."

/*
 * DPC++ keeps these in global memory and reads them through cast pointers, on which llvm-spirv
 * aborts. In @copy each is an ordinary imported variable, named SPIRV_DISGUISE and its number.
 */
void spirv_disguise_ids(const void *module, size_t size, struct bytes *copy);
/* @copy lacks what only a debugger would read, and llvm-spirv 15 refuses. */
void spirv_drop_non_semantic(const void *module, size_t size, struct bytes *copy);

#endif
