/* SPDX-License-Identifier: MIT */
/* Growing byte arrays, and bounds-checked reading of what was put into them. */
#ifndef SNUCL_BASE_BYTES_H
#define SNUCL_BASE_BYTES_H

#include <stdbool.h>
#include <string.h>

#include "base/base.h"

/*
 * For bookkeeping, which has no way to back out: when memory runs out, these use
 * up the reserve (reserve.h), and then end the process with a message. Memory of a size that the user chose comes
 * from malloc(), and its absence is an ordinary error.
 */
void *must_zalloc(size_t size) __attribute__((returns_nonnull));
void *must_realloc(void *memory, size_t size) __attribute__((returns_nonnull));
/* The copy is followed by a NUL. */
void *must_copy(const void *data, size_t size) __attribute__((returns_nonnull));
char *must_strdup(const char *text) __attribute__((returns_nonnull));

struct bytes {
	char *data;
	size_t size, capacity;
};

void bytes_enlarge(struct bytes *bytes, size_t more);

/* Pointers into the array hold only until it next grows. */
static inline void *bytes_reserve(struct bytes *bytes, size_t more)
{
	if (!bytes->data || bytes->capacity - bytes->size < more)
		bytes_enlarge(bytes, more);
	return bytes->data + bytes->size;
}

static inline void *bytes_grow(struct bytes *bytes, size_t more)
{
	void *room = bytes_reserve(bytes, more);

	bytes->size += more;
	return room;
}

void bytes_append(struct bytes *bytes, const void *data, size_t size);
void bytes_drop_front(struct bytes *bytes, size_t size);
bool bytes_equal(const struct bytes *a, const struct bytes *b);
void bytes_free(struct bytes *bytes);
/* Keeps a NUL behind the text, which the size does not count. */
void bytes_printf(struct bytes *bytes, const char *format, ...) PRINTF_LIKE(2, 3);

/* Fields are padded to this, so that a reader can use them in place. */
#define FIELD_ALIGN 8

static inline void put_padded(struct bytes *bytes, const void *data, size_t size, size_t padded)
{
	char *room = bytes_grow(bytes, padded);

	if (padded > size)
		memset(room + padded - FIELD_ALIGN, 0, FIELD_ALIGN);
	if (size)
		memcpy(room, data, size);
}

static inline void put_field(struct bytes *bytes, const void *data, size_t size)
{
	put_padded(bytes, data, size, ALIGN_UP(size, FIELD_ALIGN));
}

static inline void put_u64(struct bytes *bytes, uint64_t value)
{
	*(uint64_t *)bytes_grow(bytes, sizeof(value)) = value;
}

/* A blob is its length, its bytes and a NUL. */
void put_blob(struct bytes *bytes, const void *data, size_t size);
void put_string(struct bytes *bytes, const char *text);

/* After one read beyond the end, @failed stays set and every read fails. */
struct reader {
	const char *at;
	size_t left;
	bool failed;
};

static inline struct reader reader_of(const void *data, size_t size)
{
	return (struct reader){ .at = data, .left = size };
}

/* On failure, take_field() gives NULL and the others zero or empty text. */
static inline const void *take_field(struct reader *reader, size_t size)
{
	const char *field = reader->at;

	if (reader->failed || size > reader->left || ALIGN_UP(size, FIELD_ALIGN) > reader->left) {
		reader->failed = true;
		return NULL;
	}
	reader->at += ALIGN_UP(size, FIELD_ALIGN);
	reader->left -= ALIGN_UP(size, FIELD_ALIGN);
	return field;
}

static inline uint64_t take_u64(struct reader *reader)
{
	const uint64_t *value = take_field(reader, sizeof(*value));

	return value ? *value : 0;
}

const char *take_blob(struct reader *reader, size_t *size);
const char *take_string(struct reader *reader);

#define take(reader, type) ((const type *)take_field(reader, sizeof(type)))

#endif
