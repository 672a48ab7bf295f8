// SPDX-License-Identifier: MIT
/* From a program's IR to the result that the library gets (program/analysis/format.h). */
#include "base/sha256.h"
#include "kernel.h"
#include "program.h"

static struct slice sealed(unsigned int kernel_count, struct scratch_text kernels,
			   struct scratch_text notes)
{
	struct format_writer result = { .scratch = &heap };
	uint8_t digest[SHA256_SIZE];
	struct sha256 hash;

	format_put_header(&result, ANALYSIS_RESULT_MAGIC);
	format_put_number(&result, kernel_count, 4);
	scratch_append(&heap, &result.text, (struct slice){ kernels.bytes, kernels.size });
	if (notes.size)
		format_put_string(&result, (struct slice){ notes.bytes, notes.size });
	sha256_init(&hash);
	sha256_add(&hash, result.text.bytes, result.text.size);
	sha256_finish(&hash, digest);
	scratch_append(&heap, &result.text, (struct slice){ (char *)digest, sizeof(digest) });
	return (struct slice){ result.text.bytes, result.text.size };
}

struct slice result_of_refusal(const char *cause)
{
	struct scratch_text note = { 0 };

	scratch_puts(
		&heap, &note,
		scratch_format(&heap, ANALYSIS_REFUSAL "%.*s\n", (int)strcspn(cause, "\n"), cause));
	return sealed(0, (struct scratch_text){ 0 }, note);
}

struct slice result_of_module(LLVMModuleRef module, FILE *explanation)
{
	struct format_writer kernels = { .scratch = &heap };
	struct scratch_text notes = { 0 };
	unsigned int count = 0;

	module_flatten(module);
	for_each_function(function, module) {
		struct kernel *kernel;

		if (!is_kernel(function))
			continue;
		kernel = kernel_analyze(function);
		kernel_write(kernel, &kernels);
		conduct_write(kernel, &kernels);
		kernel_note_limits(kernel, &notes);
		if (explanation)
			kernel_explain(kernel, explanation);
		count++;
	}
	return sealed(count, kernels.text, notes);
}

struct slice result_of_program(struct program *program)
{
	struct slice bitcode = program_compile(program);

	return bitcode.size ? result_of_module(module_read(bitcode), NULL) :
			      result_of_refusal(program->refusal);
}
