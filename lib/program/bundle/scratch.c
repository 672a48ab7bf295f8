// SPDX-License-Identifier: MIT
#include "program/bundle/scratch.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Sanitized builds make this 0, so that each allocation has bounds of its own. */
#ifndef SCRATCH_BLOCK_SIZE
#define SCRATCH_BLOCK_SIZE (16 * KiB)
#endif

struct scratch_block {
	struct scratch_block *next;
	max_align_t bytes[];
};

void scratch_abandon(struct scratch *scratch, int error)
{
	scratch->error = error;
	longjmp(scratch->abandon, 1);
}

static void *add_block(struct scratch *scratch, size_t size)
{
	struct scratch_block *block;

	if (size > SCRATCH_MAX_BYTES - scratch->total)
		scratch_abandon(scratch, -E2BIG);
	block = calloc(1, sizeof(*block) + size);
	if (!block)
		scratch_abandon(scratch, -ENOMEM);
	block->next = scratch->blocks;
	scratch->blocks = block;
	scratch->total += size;
	return block->bytes;
}

void *scratch_alloc(struct scratch *scratch, size_t size)
{
	if (size >= SCRATCH_BLOCK_SIZE / 4)
		return add_block(scratch, size);
	size = ALIGN_UP(size ?: 1, _Alignof(max_align_t));
	if (size > scratch->left) {
		scratch->next = add_block(scratch, SCRATCH_BLOCK_SIZE);
		scratch->left = SCRATCH_BLOCK_SIZE;
	}
	scratch->left -= size;
	scratch->next += size;
	return scratch->next - size;
}

char *scratch_string(struct scratch *scratch, struct slice slice)
{
	char *string = scratch_alloc(scratch, slice.size + 1);

	return slice.size ? memcpy(string, slice.bytes, slice.size) : string;
}

char *scratch_format(struct scratch *scratch, const char *format, ...)
{
	va_list arguments;
	char *string;
	int size;

	va_start(arguments, format);
	size = vsnprintf(NULL, 0, format, arguments);
	va_end(arguments);
	if (size < 0)
		scratch_abandon(scratch, -E2BIG);
	string = scratch_alloc(scratch, size + 1ul);
	va_start(arguments, format);
	vsnprintf(string, size + 1ul, format, arguments);
	va_end(arguments);
	return string;
}

void scratch_append(struct scratch *scratch, struct scratch_text *text, struct slice slice)
{
	if (!text->bytes || slice.size >= text->capacity - text->size) {
		size_t capacity = 2 * text->size + slice.size + 64;
		char *bytes = scratch_alloc(scratch, capacity);

		if (text->bytes)
			memcpy(bytes, text->bytes, text->size);
		text->bytes = bytes;
		text->capacity = capacity;
	}
	if (slice.size)
		memcpy(text->bytes + text->size, slice.bytes, slice.size);
	text->size += slice.size;
}

void scratch_puts(struct scratch *scratch, struct scratch_text *text, const char *string)
{
	scratch_append(scratch, text, slice_of(string));
}

void scratch_release(struct scratch *scratch)
{
	while (scratch->blocks) {
		struct scratch_block *block = scratch->blocks;

		scratch->blocks = block->next;
		free(block);
	}
	scratch->left = scratch->total = 0;
}
