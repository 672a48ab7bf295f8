// SPDX-License-Identifier: MIT
#include "program/spirv.h"

#include <stdio.h>

#define MAX_DROPPED_SETS 8
#define HEADER_WORDS 5
#define DECORATION_SPEC_ID 1
#define DECORATION_BUILT_IN 11
#define DECORATION_LINKAGE 41
#define LINKAGE_IMPORT 1
#define STORAGE_CROSS_WORKGROUP 5
#define MEMORY_MODEL_OPENCL 2

enum spirv_op {
	SPIRV_NAME = 5,
	SPIRV_EXTENSION = 10,
	SPIRV_IMPORT_SET = 11,
	SPIRV_FROM_SET = 12,
	SPIRV_MEMORY_MODEL = 14,
	SPIRV_TYPE_INT = 21,
	SPIRV_TYPE_FLOAT = 22,
	SPIRV_SPEC_TRUE = 48,
	SPIRV_SPEC_FALSE = 49,
	SPIRV_SPEC_NUMBER = 50,
	SPIRV_FUNCTION = 54,
	SPIRV_VARIABLE = 59,
	SPIRV_DECORATE = 71,
};

/* A place in a module, which need not be aligned. */
struct cursor {
	char *at;
	size_t words_left;
};

static uint32_t word(struct cursor cursor, size_t index)
{
	uint32_t value = 0;

	if (index < cursor.words_left)
		memcpy(&value, cursor.at + 4 * index, sizeof(value));
	return value;
}

static unsigned int op_of(struct cursor cursor)
{
	return word(cursor, 0) & 0xffff;
}

static size_t length_of(struct cursor cursor)
{
	return word(cursor, 0) >> 16;
}

static struct cursor skip(struct cursor cursor, size_t words)
{
	return (struct cursor){ cursor.at + 4 * words, cursor.words_left - words };
}

static struct cursor first_instruction(const void *module, size_t size)
{
	return skip((struct cursor){ (char *)module, size / 4 }, HEADER_WORDS);
}

static struct cursor next(struct cursor cursor)
{
	return skip(cursor, length_of(cursor));
}

/* Types, constants and decorations all come before the first function. */
static bool is_declaration(struct cursor cursor)
{
	return cursor.words_left && op_of(cursor) != SPIRV_FUNCTION;
}

const char *spirv_check(const void *module, size_t size)
{
	bool for_opencl = false;

	if (!spirv_has_magic(module, size))
		return "is not little-endian SPIR-V";
	if (size > SPIRV_MAX_BYTES)
		return "is larger than 256 MiB";
	if (size % 4 || size / 4 < HEADER_WORDS)
		return "is cut short";
	for (struct cursor at = first_instruction(module, size); at.words_left; at = next(at)) {
		if (!length_of(at) || length_of(at) > at.words_left)
			return "is damaged or cut short";
		if (op_of(at) == SPIRV_MEMORY_MODEL)
			for_opencl = word(at, 2) == MEMORY_MODEL_OPENCL;
	}
	return for_opencl ? NULL : "does not have OpenCL's memory model";
}

unsigned int spirv_minor_version(const void *module, size_t size)
{
	return word((struct cursor){ (char *)module, size / 4 }, 1) >> 8 & 0xff;
}

const char *spirv_extension(const void *module, size_t size, unsigned int index)
{
	for (struct cursor at = first_instruction(module, size); is_declaration(at); at = next(at))
		if (op_of(at) == SPIRV_EXTENSION && !index--)
			return memchr(skip(at, 1).at, 0, 4 * (length_of(at) - 1)) ? skip(at, 1).at :
										    "";
	return NULL;
}

static size_t type_size(struct cursor at, uint32_t type)
{
	for (; is_declaration(at); at = next(at))
		if ((op_of(at) == SPIRV_TYPE_INT || op_of(at) == SPIRV_TYPE_FLOAT) &&
		    word(at, 1) == type)
			return word(at, 2) / 8;
	return 0;
}

/* Finds the constant that @at decorates, and returns its size, if it has this id. */
static size_t decorated_constant(struct cursor first, struct cursor *at, uint32_t id)
{
	uint32_t result = word(*at, 1);
	size_t size;

	if (op_of(*at) != SPIRV_DECORATE || word(*at, 2) != DECORATION_SPEC_ID ||
	    word(*at, 3) != id)
		return 0;
	for (; is_declaration(*at); *at = next(*at)) {
		if (op_of(*at) < SPIRV_SPEC_TRUE || op_of(*at) > SPIRV_SPEC_NUMBER ||
		    length_of(*at) < 3 || word(*at, 2) != result)
			continue;
		if (op_of(*at) != SPIRV_SPEC_NUMBER)
			return 1;
		size = type_size(first, word(*at, 1));
		return length_of(*at) == 3 + (size + 3) / 4 ? size : 0;
	}
	return 0;
}

size_t spirv_constant_size(const void *module, size_t size, uint32_t id)
{
	struct cursor first = first_instruction(module, size);
	size_t found = 0;

	for (struct cursor at = first; !found && is_declaration(at); at = next(at))
		found = decorated_constant(first, &(struct cursor){ at.at, at.words_left }, id);
	return found;
}

void spirv_specialize(void *module, size_t size, uint32_t id, const void *value)
{
	size_t value_size = spirv_constant_size(module, size, id);
	struct cursor first = first_instruction(module, size);

	/* Linked modules may each have a constant with this id. */
	for (struct cursor at = first; value_size && is_declaration(at); at = next(at)) {
		struct cursor constant = at;

		if (decorated_constant(first, &constant, id) != value_size)
			continue;
		if (op_of(constant) == SPIRV_SPEC_NUMBER) {
			memset(skip(constant, 3).at, 0, 4);
			memcpy(skip(constant, 3).at, value, value_size);
		} else {
			*constant.at = *(const char *)value ? SPIRV_SPEC_TRUE : SPIRV_SPEC_FALSE;
		}
	}
}

static bool is_global_variable(struct cursor at, uint32_t result)
{
	for (; is_declaration(at); at = next(at))
		if (op_of(at) == SPIRV_VARIABLE && word(at, 2) == result)
			return word(at, 3) == STORAGE_CROSS_WORKGROUP;
	return false;
}

static bool is_decoration(struct cursor at, uint32_t kind)
{
	return op_of(at) == SPIRV_DECORATE && word(at, 2) == kind;
}

/* Of each id, the result of its first variable if that is in global memory; else 0. */
static void find_ids(struct cursor at, uint32_t results[SPIRV_GLOBAL_OFFSET + 1])
{
	bool seen[SPIRV_GLOBAL_OFFSET + 1] = {};

	for (; is_declaration(at); at = next(at)) {
		uint32_t id = word(at, 3);

		if (!is_decoration(at, DECORATION_BUILT_IN) || id < SPIRV_GROUP_COUNT ||
		    id > SPIRV_GLOBAL_OFFSET || (id > SPIRV_GLOBAL_ID && id < SPIRV_GLOBAL_SIZE) ||
		    seen[id])
			continue;
		seen[id] = true;
		results[id] = is_global_variable(at, word(at, 1)) ? word(at, 1) : 0;
	}
}

static void put_import(struct bytes *module, uint32_t result, unsigned int id)
{
	struct {
		uint32_t head, result, decoration;
		char name[16];
		uint32_t linkage;
	} import = { sizeof(import) / 4 << 16 | SPIRV_DECORATE, result, DECORATION_LINKAGE, "",
		     LINKAGE_IMPORT };

	/* A string ends in its last word. */
	snprintf(import.name, sizeof(import.name), SPIRV_DISGUISE "%03u", id);
	bytes_append(module, &import, sizeof(import));
}

void spirv_disguise_ids(const void *module, size_t size, struct bytes *copy)
{
	struct cursor at = first_instruction(module, size);
	uint32_t results[SPIRV_GLOBAL_OFFSET + 1] = {};

	find_ids(at, results);
	bytes_append(copy, module, sizeof(uint32_t[HEADER_WORDS]));
	for (; is_declaration(at); at = next(at)) {
		bool names = op_of(at) == SPIRV_NAME || is_decoration(at, DECORATION_LINKAGE);
		unsigned int id = SPIRV_GLOBAL_OFFSET;

		while (id && (!results[id] || results[id] != word(at, 1)))
			id--;
		if (id && is_decoration(at, DECORATION_BUILT_IN))
			put_import(copy, results[id], id);
		else if (!id || !names)
			bytes_append(copy, at.at, 4 * length_of(at));
	}
	bytes_append(copy, at.at, 4 * at.words_left);
}

static bool starts_with(struct cursor at, size_t index, const char *text)
{
	return length_of(at) > index && 4 * (length_of(at) - index) >= strlen(text) &&
	       !memcmp(skip(at, index).at, text, strlen(text));
}

void spirv_drop_non_semantic(const void *module, size_t size, struct bytes *copy)
{
	uint32_t sets[MAX_DROPPED_SETS];
	unsigned int set_count = 0;

	bytes_append(copy, module, sizeof(uint32_t[HEADER_WORDS]));
	for (struct cursor at = first_instruction(module, size); at.words_left; at = next(at)) {
		bool drops = op_of(at) == SPIRV_EXTENSION &&
			     starts_with(at, 1, "SPV_KHR_non_semantic_info");

		if (op_of(at) == SPIRV_IMPORT_SET && starts_with(at, 2, "NonSemantic.") &&
		    set_count < ARRAY_SIZE(sets)) {
			sets[set_count++] = word(at, 1);
			drops = true;
		}
		for (unsigned int i = 0; op_of(at) == SPIRV_FROM_SET && i < set_count; i++)
			drops |= word(at, 3) == sets[i];
		if (!drops)
			bytes_append(copy, at.at, 4 * length_of(at));
	}
}
