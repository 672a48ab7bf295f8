// SPDX-License-Identifier: MIT
#include "base/bytes.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/reserve.h"

static void make_room(void)
{
	if (reserve_spend())
		return;
	fputs("snucl: out of memory\n", stderr);
	abort();
}

void *must_zalloc(size_t size)
{
	void *memory;

	while (!(memory = calloc(1, size ? size : 1)))
		make_room();
	return memory;
}

void *must_realloc(void *memory, size_t size)
{
	void *moved;

	while (!(moved = realloc(memory, size ? size : 1)))
		make_room();
	return moved;
}

void *must_copy(const void *data, size_t size)
{
	char *copy = must_realloc(NULL, size + 1);

	if (size)
		memcpy(copy, data, size);
	copy[size] = '\0';
	return copy;
}

char *must_strdup(const char *text)
{
	return must_copy(text, strlen(text));
}

void bytes_enlarge(struct bytes *bytes, size_t more)
{
	bytes->capacity = max_u64(max_u64(bytes->size + more, 2 * bytes->capacity), 128);
	bytes->data = must_realloc(bytes->data, bytes->capacity);
}

void bytes_append(struct bytes *bytes, const void *data, size_t size)
{
	if (size)
		memcpy(bytes_grow(bytes, size), data, size);
}

void bytes_drop_front(struct bytes *bytes, size_t size)
{
	bytes->size -= size;
	if (size && bytes->size)
		memmove(bytes->data, bytes->data + size, bytes->size);
}

bool bytes_equal(const struct bytes *a, const struct bytes *b)
{
	return a->size == b->size && (!a->size || !memcmp(a->data, b->data, a->size));
}

void bytes_free(struct bytes *bytes)
{
	free(bytes->data);
	*bytes = (struct bytes){};
}

void bytes_printf(struct bytes *bytes, const char *format, ...)
{
	va_list arguments;
	char *text = NULL;
	int length;

	do {
		va_start(arguments, format);
		length = vasprintf(&text, format, arguments);
		va_end(arguments);
		if (length < 0)
			make_room();
	} while (length < 0);
	bytes_append(bytes, text, length + 1);
	bytes->size--;
	free(text);
}

void put_blob(struct bytes *bytes, const void *data, size_t size)
{
	put_u64(bytes, size);
	put_padded(bytes, data, size, ALIGN_UP(size + 1, FIELD_ALIGN));
}

void put_string(struct bytes *bytes, const char *text)
{
	put_blob(bytes, text, strlen(text));
}

const char *take_blob(struct reader *reader, size_t *size)
{
	uint64_t length = take_u64(reader);
	const char *blob = length < reader->left ? take_field(reader, length + 1) : NULL;

	if (!blob || blob[length]) {
		reader->failed = true;
		*size = 0;
		return "";
	}
	*size = length;
	return blob;
}

const char *take_string(struct reader *reader)
{
	size_t size;

	return take_blob(reader, &size);
}
