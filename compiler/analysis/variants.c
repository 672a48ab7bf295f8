// SPDX-License-Identifier: MIT
/*
 * Where drivers may read a program in a few different ways, each is compiled,
 * and a kernel's footprint is the union of what it does in all of them.
 */
#include "base/sha256.h"
#include "kernel.h"
#include "program.h"

static void add_variant(struct variants *variants, struct slice bitcode)
{
	for (unsigned int i = 0; i < variants->count; i++)
		if (slice_equal(variants->bitcode[i], bitcode))
			return;
	variants->bitcode[variants->count++] = bitcode;
}

/* Code behind a driver's macro may compile only there, so every assumption must compile. */
static bool explore(struct program *program, struct reading reading, struct variants *variants)
{
	struct slice bitcode = program_compile(program, &reading);
	const char *macro = program->unknown_macro, *refusal = program->refusal;

	if (bitcode.size) {
		add_variant(variants, bitcode);
		return true;
	}
	if (!macro || reading.assumption_count == MAX_ASSUMPTIONS)
		return false;
	reading.assumption_count++;
	for (int defined = 0; defined < 2; defined++) {
		reading.assumptions[reading.assumption_count - 1] =
			(struct assumption){ macro, defined };
		if (explore(program, reading, variants))
			continue;
		/* If it fails with none of the driver's macros, the fault is the program's own. */
		if (defined) {
			program->refusal = refusal;
			program->unknown_macro = macro;
		}
		return false;
	}
	return true;
}

static bool reads_like_an_earlier(const struct program *program, enum quoting quoting)
{
	struct build_option *options = build_options_split(&heap, program->bundle.options);

	for (enum quoting earlier = 0; earlier < quoting; earlier++) {
		struct build_option *option = options;

		while (option &&
		       !strcmp(option_as_read(option, earlier), option_as_read(option, quoting)))
			option = option->next;
		if (!option)
			return true;
	}
	return false;
}

struct variants variants_find(struct program *program)
{
	struct variants variants = { 0 };

	/* A driver that takes quotes in a way that does not compile has no kernel to run. */
	for (enum quoting quoting = 0; quoting < QUOTING_COUNT; quoting++)
		if (!reads_like_an_earlier(program, quoting) &&
		    !explore(program, (struct reading){ .quoting = quoting }, &variants) &&
		    program->unknown_macro)
			return (struct variants){ 0 };
	return variants;
}

static void merge_argument(struct argument *argument, const struct argument *other)
{
	argument->is_memory |= other->is_memory;
	argument->possible |= other->possible;
	if (other->whole)
		argument_give_up(argument, other->whole, other->whole_reason, other->whole_line);
	if (other->accesses) {
		*(argument->last_access ? &argument->last_access->next : &argument->accesses) =
			other->accesses;
		argument->last_access = other->last_access;
	}
	for (struct access *access = argument->accesses; access; access = access->next)
		access->certain_guard = NULL;
}

/* The library asks for a kernel by name and number of arguments. */
static LLVMValueRef find_twin(LLVMModuleRef module, LLVMValueRef function)
{
	LLVMValueRef twin = LLVMGetNamedFunction(module, name_of(function));

	return twin && is_kernel(twin) && LLVMCountParams(twin) == LLVMCountParams(function) ?
		       twin :
		       NULL;
}

static struct kernel *analyze_twins(LLVMValueRef function, const LLVMModuleRef *modules,
				    unsigned int count)
{
	struct kernel *kernel = kernel_analyze(function);

	for (unsigned int i = 1; i < count; i++) {
		LLVMValueRef twin = find_twin(modules[i], function);
		struct kernel *other = twin ? kernel_analyze(twin) : NULL;

		for (unsigned int k = 0; other && k < kernel->argument_count; k++)
			merge_argument(&kernel->arguments[k], &other->arguments[k]);
	}
	return kernel;
}

static struct slice sealed_result(unsigned int kernel_count, struct scratch_text kernels)
{
	struct format_writer result = { .scratch = &heap };
	uint8_t digest[SHA256_SIZE];
	struct sha256 hash;

	format_put_header(&result, ANALYSIS_RESULT_MAGIC);
	format_put_number(&result, kernel_count, 4);
	scratch_append(&heap, &result.text, (struct slice){ kernels.bytes, kernels.size });
	sha256_init(&hash);
	sha256_add(&hash, result.text.bytes, result.text.size);
	sha256_finish(&hash, digest);
	scratch_append(&heap, &result.text, (struct slice){ (char *)digest, sizeof(digest) });
	return (struct slice){ result.text.bytes, result.text.size };
}

struct slice variants_analyze(const struct variants *variants, FILE *explanation)
{
	LLVMModuleRef modules[ARRAY_SIZE(variants->bitcode)];
	struct format_writer kernels = { .scratch = &heap };
	unsigned int count = 0;

	if (!variants->count)
		return sealed_result(0, kernels.text);
	for (unsigned int i = 0; i < variants->count; i++) {
		modules[i] = module_read(variants->bitcode[i]);
		module_flatten(modules[i]);
	}
	for_each_function(function, modules[0]) {
		struct kernel *kernel;

		if (!is_kernel(function))
			continue;
		kernel = analyze_twins(function, modules, variants->count);
		kernel_write(kernel, &kernels);
		if (explanation)
			kernel_explain(kernel, explanation);
		count++;
	}
	return sealed_result(count, kernels.text);
}
