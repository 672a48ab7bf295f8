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
static struct slice analyze_as_source(const struct compilation *compilation, const char *processor)
{
	const char *const words[] = { "--target=amdgcn-amd-amdhsa",
				      "-nogpulib",
				      "-D__OPENCL_VERSION__=300",
				      scratch_format(&heap, "-mcpu=%s", processor),
				      scratch_format(&heap, "-O%c", compilation->optimization),
				      NULL };
	struct program program;
	struct slice analysis;

	if (is_cxx(compilation->inputs))
		return result_of_refusal("C++ is not analysed for AMD's GPUs");
	program = program_from_file(compilation->inputs->path, compilation->options);
	analysis = program_survey_clang(&program, words) ? result_of_program(&program) :
							   result_of_refusal(program.refusal);
	bundle_destroy(&program.bundle);
	return analysis;
}

/* Empty if there is none. */
static struct slice emit_for_parts(const struct compilation *compilation, const char *target,
				   struct slice plain)
{
	struct compilation rewritten;
	LLVMModuleRef module;

	if (!compilation->with_parts || is_amd(target))
		return slice_of("");
	if (!strcmp(target, TARGET_SPIRV))
		return spirv_for_parts(plain);
	module = module_read(compilation->bitcode);
	if (!parts_rewrite(module))
		return slice_of("");
	rewritten = *compilation;
	rewritten.bitcode = module_write(module);
	return emit_code(&rewritten, target);
}

struct slice emit_program(const struct compilation *compilation, const char *const *targets)
{
	struct slice analysis = result_of_module(module_read(compilation->bitcode), NULL), result;
	struct binary binaries[MAX_TARGETS] = {};
	struct bytes file = {};
	size_t count;

	for (count = 0; targets[count]; count++) {
		struct slice code = emit_code(compilation, targets[count]);
		struct slice for_parts = emit_for_parts(compilation, targets[count], code);
		bool amd = is_amd(targets[count]);
		struct slice known =
			amd ? analyze_as_source(compilation, targets[count]) : analysis;
		struct binary *binary = &binaries[count];

		bytes_append(&binary->driver, code.bytes, code.size);
		bytes_append(&binary->analysis, known.bytes, known.size);
		if (for_parts.size)
			bytes_append(&binary->for_parts, for_parts.bytes, for_parts.size);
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
