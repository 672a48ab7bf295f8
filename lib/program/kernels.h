/* SPDX-License-Identifier: MIT */
/*
 * What a build learns about a program's kernels: enough to check every later
 * call without asking the device.
 *
 * Each kernel is a struct kernel_limits, its name and its attributes, then for
 * each argument a struct argument_traits, its name and its type's name. Program
 * binaries store this encoding, so it cannot change within their version.
 */
#ifndef SNUCL_PROGRAM_KERNELS_H
#define SNUCL_PROGRAM_KERNELS_H

#include "base/bytes.h"

enum argument_kind {
	/* The driver kept no information on arguments. */
	ARGUMENT_UNKNOWN = 0,
	ARGUMENT_VALUE = 1,
	ARGUMENT_BUFFER = 2,
	ARGUMENT_LOCAL = 3,
	ARGUMENT_IMAGE = 4,
	ARGUMENT_SAMPLER = 5,
	/* A pipe or a device queue. */
	ARGUMENT_UNSUPPORTED = 6,
};

struct argument_traits {
	uint32_t kind;
	uint32_t address, access;
	/* The sizes that the driver accepts for a value. */
	uint32_t min_size, max_size;
	uint32_t reserved;
	uint64_t type_qualifiers;
};

struct kernel_limits {
	uint64_t argument_count;
	uint64_t work_group_size, preferred_multiple;
	uint64_t required_size[3];
	uint64_t local_memory, private_memory;
};

struct argument_info {
	struct argument_traits traits;
	const char *name, *type_name;
};

struct kernel_info {
	struct kernel_limits limits;
	const char *name, *attributes;
	struct argument_info *arguments;
};

/* Its strings point into @encoded. */
struct kernel_list {
	struct kernel_info *kernels;
	size_t count;
	char *encoded;
	size_t encoded_size;
};

/* The kernel's arguments must be put right behind it. */
void put_kernel_info(struct bytes *out, const struct kernel_info *kernel);
void put_argument_info(struct bytes *out, const struct argument_info *argument);

/* Keeps a copy of @encoded. For damaged input, returns false and an empty list. */
bool kernel_list_decode(struct kernel_list *list, const void *encoded, size_t size);
void kernel_list_free(struct kernel_list *list);
const struct kernel_info *kernel_list_find(const struct kernel_list *list, const char *name);
/* Keeps those that @order names, which may be its own kernels, in that order. */
void kernel_list_select(struct kernel_list *list, const struct kernel_info *order, size_t count);
/*
 * Makes @list hold for the device of @other too: it keeps the kernels that both have,
 * with the tighter limits. Returns NULL, or the name in @other of one that is not the same kernel.
 */
const char *kernel_list_narrow(struct kernel_list *list, const struct kernel_list *other);
/* Both exist, and their arguments are of the same kinds. */
bool kernels_take_the_same(const struct kernel_info *a, const struct kernel_info *b);

#endif
