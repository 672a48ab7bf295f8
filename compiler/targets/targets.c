// SPDX-License-Identifier: MIT
/* The kinds of code, and the program file that holds several. */
#include <fnmatch.h>

#include "compile.h"
#include "program/binary.h"
#include "analysis/program.h"

static bool is_amd(const char *target)
{
	return !fnmatch("gfx[1-9]*", target, 0) && !target[strspn(target, "gfx0123456789abcde")];
}

bool is_target(const char *name)
{
	return !strcmp(name, TARGET_SPIR) || !strcmp(name, TARGET_PTX) ||
	       !strcmp(name, TARGET_SPIRV) || is_amd(name);
}

struct slice emit_code(const struct compilation *compilation, const char *target)
{
	if (!strcmp(target, TARGET_SPIRV))
		return emit_spirv(compilation);
	if (is_amd(target))
		return emit_amd(compilation, target);
	if (strncmp(LLVMGetTarget(module_read(compilation->bitcode)), "spir64", strlen("spir64")) !=
	    0)
		fatal("the target %s needs 64-bit addresses, and the module has 32", target);
	return strcmp(target, TARGET_PTX) ? emit_spir(compilation) : emit_ptx(compilation);
}

/* clang reads the source anew for AMD, with other macros, as a driver would. */
static struct slice analyze_as_source(const struct compilation *compilation)
{
	struct variants variants = { 0 };
	struct program program = {};
	struct slice analysis;

	if (!is_cxx(compilation->inputs)) {
		program = program_from_file(compilation->inputs->path, compilation->options);
		variants = variants_find(&program);
	}
	analysis = variants_analyze(&variants, NULL);
	bundle_destroy(&program.bundle);
	return analysis;
}

struct slice emit_program(const struct compilation *compilation, const char *const *targets)
{
	struct variants only = { .bitcode = { compilation->bitcode }, .count = 1 };
	struct slice analysis = variants_analyze(&only, NULL), result;
	struct binary binaries[MAX_TARGETS] = {};
	struct bytes file = {};
	size_t count;

	for (count = 0; targets[count]; count++) {
		struct slice code = emit_code(compilation, targets[count]);
		bool amd = is_amd(targets[count]);
		struct slice known = amd ? analyze_as_source(compilation) : analysis;
		struct binary *binary = &binaries[count];

		bytes_append(&binary->driver, code.bytes, code.size);
		bytes_append(&binary->analysis, known.bytes, known.size);
		if (!amd)
			signatures_write(module_read(compilation->bitcode), &binary->kernels);
	}
	binary_pack_targets(binaries, targets, count, &file);
	result = (struct slice){ scratch_string(&heap, (struct slice){ file.data, file.size }),
				 file.size };
	while (count--)
		binary_free(&binaries[count]);
	bytes_free(&file);
	return result;
}
