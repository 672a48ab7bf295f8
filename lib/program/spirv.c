// SPDX-License-Identifier: MIT
#include "program/spirv.h"

#define HEADER_WORDS 5
#define DECORATION_SPEC_ID 1
#define MEMORY_MODEL_OPENCL 2

enum spirv_op {
	SPIRV_EXTENSION = 10,
	SPIRV_MEMORY_MODEL = 14,
	SPIRV_TYPE_INT = 21,
	SPIRV_TYPE_FLOAT = 22,
	SPIRV_SPEC_TRUE = 48,
	SPIRV_SPEC_FALSE = 49,
	SPIRV_SPEC_NUMBER = 50,
	SPIRV_FUNCTION = 54,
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

bool spirv_has_other_extension(const void *module, size_t size, const char *name)
{
	for (struct cursor at = first_instruction(module, size); is_declaration(at); at = next(at))
		if (op_of(at) == SPIRV_EXTENSION &&
		    (4 * (length_of(at) - 1) <= strlen(name) || strcmp(skip(at, 1).at, name) != 0))
			return true;
	return false;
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
