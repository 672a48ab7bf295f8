// SPDX-License-Identifier: MIT
#include "program/analysis/analysis.h"

#include <stdlib.h>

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

void analysis_input_add(struct analysis_input *input, const struct bundle *bundle,
			const struct analysis_target *target, const char *report)
{
	const char *strings[] = {
		target->version, target->c_version, target->extensions, target->features,
		report,		 bundle->options
	};
	struct bytes *unit = &input->units;

	put_number(unit, target->address_bits, 1);
	put_number(unit, target->little_endian, 1);
	put_number(unit, target->images, 1);
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		put_text(unit, strings[i], strlen(strings[i]));
	put_text(unit, bundle->source, bundle->source_size);
	put_number(unit, bundle->file_count, 4);
	for (unsigned int i = 0; i < bundle->file_count; i++) {
		put_text(unit, bundle->files[i].name, strlen(bundle->files[i].name));
		put_text(unit, bundle->files[i].text, bundle->files[i].size);
	}
}

void analysis_input_refuse(struct analysis_input *input, const char *obstacle)
{
	if (!input->obstacle)
		input->obstacle = must_copy(obstacle, strcspn(obstacle, "\n"));
}

void analysis_input_join(struct analysis_input *input, const struct analysis_input *other)
{
	if (other->obstacle)
		analysis_input_refuse(input, other->obstacle);
	else if (!other->units.size)
		analysis_input_refuse(input, "a part of it was not compiled from source");
	else
		bytes_append(&input->units, other->units.data, other->units.size);
}

void analysis_input_free(struct analysis_input *input)
{
	bytes_free(&input->units);
	free(input->obstacle);
	input->obstacle = NULL;
}

struct compiler_run *analysis_start(const struct analysis_input *input)
{
	struct bytes inquiry = {};

	bytes_append(&inquiry, ANALYSIS_INQUIRY_MAGIC, ANALYSIS_MAGIC_SIZE);
	put_number(&inquiry, ANALYSIS_VERSION, 4);
	bytes_append(&inquiry, input->units.data, input->units.size);
	return compiler_start(inquiry, ANALYSIS_LIMIT_MS);
}

struct analysis *analysis_finish(struct compiler_run *run, struct analysis_input *input)
{
	struct compiler_answer answer = compiler_finish(run);
	struct analysis *analysis = analysis_load(answer.output.data, answer.output.size);

	if (!analysis)
		analysis_input_refuse(input, answer.log.size ? answer.log.data :
							       "snuclc's answer is damaged");
	compiler_answer_free(&answer);
	return analysis;
}
