// SPDX-License-Identifier: MIT
/* Answers the library, which sends one inquiry and reads our output, messages and status. */
#include "inquiries.h"

#include "targets/compile.h"
#include "analysis/program.h"

static char *get_text(struct format_reader *reader, size_t *size)
{
	struct slice text = format_get_string(reader);

	if (size)
		*size = text.size;
	return (char *)text.bytes;
}

static struct program get_unit(struct format_reader *reader)
{
	struct program program = { 0 };
	struct bundle *bundle = &program.bundle;

	program.target.address_bits = format_get_number(reader, 1);
	program.target.little_endian = format_get_number(reader, 1);
	program.target.images = format_get_number(reader, 1);
	program.target.version = get_text(reader, NULL);
	program.target.c_version = get_text(reader, NULL);
	program.target.extensions = get_text(reader, NULL);
	program.target.features = get_text(reader, NULL);
	program.report = get_text(reader, NULL);
	bundle->options = get_text(reader, NULL);
	bundle->source = get_text(reader, &bundle->source_size);
	bundle->file_count = format_get_count(reader, 10);
	format_require(reader, bundle->file_count <= BUNDLE_MAX_FILES);
	bundle->files = scratch_alloc(&heap, bundle->file_count * sizeof(*bundle->files));
	for (unsigned int i = 0; i < bundle->file_count; i++) {
		bundle->files[i].name = get_text(reader, NULL);
		bundle->files[i].text = get_text(reader, &bundle->files[i].size);
	}
	return program;
}

/* A refusal is an answer too, so that the library caches it. */
static struct slice analyze(struct format_reader *reader)
{
	LLVMModuleRef linked = NULL;

	format_get_header(reader, ANALYSIS_INQUIRY_MAGIC, ANALYSIS_VERSION);
	do {
		struct program unit = get_unit(reader);
		struct slice bitcode = program_compile(&unit);

		if (!bitcode.size)
			return result_of_refusal(unit.refusal);
		if (linked)
			module_link(linked, module_read(bitcode));
		else
			linked = module_read(bitcode);
	} while (reader->rest.size);
	return result_of_module(linked, NULL);
}

static struct slice translate(struct reader reader)
{
	struct compilation compilation = { .optimization = '3' };
	const char *targets[2] = { NULL };

	take_field(&reader, ANALYSIS_MAGIC_SIZE);
	targets[0] = take_string(&reader);
	compilation.exact_division = strstr(take_string(&reader), EXACT_DIVISION_OPTION);
	compilation.with_parts = take_u64(&reader);
	while (reader.left && !reader.failed) {
		struct slice *text;

		if (compilation.input_count == MAX_INPUTS)
			fatal("more than %d modules cannot be linked", MAX_INPUTS);
		text = &compilation.inputs[compilation.input_count++].text;
		text->bytes = take_blob(&reader, &text->size);
	}
	if (reader.failed || !compilation.input_count || !is_target(targets[0]))
		fatal("the inquiry is damaged or of another version");
	inputs_link(&compilation);
	return emit_program(&compilation, targets);
}

struct slice inquiry_answer(struct slice inquiry)
{
	if (inquiry.size > ANALYSIS_MAGIC_SIZE &&
	    !memcmp(inquiry.bytes, TRANSLATION_MAGIC, ANALYSIS_MAGIC_SIZE))
		return translate(reader_of(inquiry.bytes, inquiry.size));
	return analyze(&(struct format_reader){ &heap, inquiry });
}
