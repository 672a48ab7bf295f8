/* SPDX-License-Identifier: MIT */
/* Memory that is freed all at once, and whose exhaustion abandons the work in hand. */
#ifndef SNUCL_PROGRAM_BUNDLE_SCRATCH_H
#define SNUCL_PROGRAM_BUNDLE_SCRATCH_H

#include <setjmp.h>
#include <stdbool.h>
#include <string.h>

#include "base/base.h"

#define SCRATCH_MAX_BYTES (1536 * MiB)

/* Starts zeroed. The owner calls setjmp(abandon); users hold nothing else across an allocation. */
struct scratch {
	struct scratch_block *blocks;
	char *next;
	size_t left, total;
	jmp_buf abandon;
	int error;
};

/* Bytes that need not end in NUL. */
struct slice {
	const char *bytes;
	size_t size;
};

/* Starts zeroed; once added to, it always ends in NUL. */
struct scratch_text {
	char *bytes;
	size_t size, capacity;
};

_Noreturn void scratch_abandon(struct scratch *scratch, int error);
/* Zeroed, and never NULL. */
void *scratch_alloc(struct scratch *scratch, size_t size);
char *scratch_string(struct scratch *scratch, struct slice slice);
char *scratch_format(struct scratch *scratch, const char *format, ...) PRINTF_LIKE(2, 3);
void scratch_append(struct scratch *scratch, struct scratch_text *text, struct slice slice);
void scratch_puts(struct scratch *scratch, struct scratch_text *text, const char *string);
void scratch_release(struct scratch *scratch);

#define scratch_new(scratch, type) ((type *)scratch_alloc(scratch, sizeof(type)))

static inline struct slice slice_of(const char *string)
{
	return (struct slice){ string, strlen(string) };
}

static inline struct slice slice_between(const char *start, const char *end)
{
	return (struct slice){ start, end - start };
}

static inline bool slice_equal(struct slice a, struct slice b)
{
	return a.size == b.size && (!a.size || !memcmp(a.bytes, b.bytes, a.size));
}

static inline bool slice_is(struct slice slice, const char *string)
{
	return slice_equal(slice, slice_of(string));
}

static inline uint32_t slice_hash(struct slice slice)
{
	uint32_t hash = 2166136261u;

	for (size_t i = 0; i < slice.size; i++)
		hash = (hash ^ (unsigned char)slice.bytes[i]) * 16777619u;
	return hash;
}

#endif
