// SPDX-License-Identifier: MIT
#include "program/analysis/analysis.h"

#include "program/analysis/format.h"

#define ANALYSIS_LIMIT_MS 30000

static void put_number(struct bytes *inquiry, uint64_t number, size_t size)
{
	number = htole64(number);
	bytes_append(inquiry, &number, size);
}

static void put_text(struct bytes *inquiry, const char *text, size_t size)
{
	put_number(inquiry, size, 4);
	bytes_append(inquiry, text, size);
	put_number(inquiry, 0, 1);
}

struct compiler_run *analysis_start(const struct bundle *bundle,
				    const struct analysis_target *target)
{
	const char *strings[] = { target->version, target->c_version, target->extensions,
				  target->features, bundle->options };
	struct bytes inquiry = {};

	bytes_append(&inquiry, ANALYSIS_INQUIRY_MAGIC, ANALYSIS_MAGIC_SIZE);
	put_number(&inquiry, ANALYSIS_VERSION, 4);
	put_number(&inquiry, target->address_bits, 1);
	put_number(&inquiry, target->little_endian, 1);
	put_number(&inquiry, target->images, 1);
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		put_text(&inquiry, strings[i], strlen(strings[i]));
	put_text(&inquiry, bundle->source, bundle->source_size);
	put_number(&inquiry, bundle->file_count, 4);
	for (unsigned int i = 0; i < bundle->file_count; i++) {
		put_text(&inquiry, bundle->files[i].name, strlen(bundle->files[i].name));
		put_text(&inquiry, bundle->files[i].text, bundle->files[i].size);
	}
	return compiler_start(inquiry, ANALYSIS_LIMIT_MS);
}

struct analysis *analysis_finish(struct compiler_run *run)
{
	struct compiler_answer answer = compiler_finish(run);
	struct analysis *analysis = analysis_load(answer.output.data, answer.output.size);

	compiler_answer_free(&answer);
	return analysis;
}
