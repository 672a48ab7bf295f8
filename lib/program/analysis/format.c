// SPDX-License-Identifier: MIT
#include "program/analysis/format.h"

#include <errno.h>

void format_put_header(struct format_writer *writer, const char *magic)
{
	scratch_puts(writer->scratch, &writer->text, magic);
	format_put_number(writer, ANALYSIS_VERSION, 4);
}

void format_put_number(struct format_writer *writer, uint64_t number, size_t size)
{
	number = htole64(number);
	scratch_append(writer->scratch, &writer->text, (struct slice){ (char *)&number, size });
}

void format_put_string(struct format_writer *writer, struct slice string)
{
	format_put_number(writer, string.size, 4);
	scratch_append(writer->scratch, &writer->text, string);
	format_put_number(writer, 0, 1);
}

void format_require(struct format_reader *reader, bool condition)
{
	if (!condition)
		scratch_abandon(reader->scratch, -EINVAL);
}

static struct slice get_bytes(struct format_reader *reader, size_t size)
{
	format_require(reader, size <= reader->rest.size);
	reader->rest.bytes += size;
	reader->rest.size -= size;
	return (struct slice){ reader->rest.bytes - size, size };
}

uint32_t format_get_header(struct format_reader *reader, const char *magic, uint32_t oldest)
{
	uint32_t version;

	format_require(reader, slice_is(get_bytes(reader, ANALYSIS_MAGIC_SIZE), magic));
	version = format_get_number(reader, 4);
	format_require(reader, version >= oldest && version <= ANALYSIS_VERSION);
	return version;
}

uint64_t format_get_number(struct format_reader *reader, size_t size)
{
	uint64_t number = 0;

	memcpy(&number, get_bytes(reader, size).bytes, size);
	return le64toh(number);
}

uint32_t format_get_count(struct format_reader *reader, size_t item_size)
{
	uint32_t count = format_get_number(reader, 4);

	format_require(reader, count <= reader->rest.size / item_size);
	return count;
}

struct slice format_get_string(struct format_reader *reader)
{
	struct slice string = get_bytes(reader, format_get_number(reader, 4));

	format_require(reader, !format_get_number(reader, 1));
	return string;
}
