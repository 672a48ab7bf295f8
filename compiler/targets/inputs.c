// SPDX-License-Identifier: MIT
/* What clang and llvm-spirv do for a compilation. */
#include <fnmatch.h>
#include <llvm-c/Analysis.h>
#include <llvm/Config/llvm-config.h>

#include "program/spirv.h"
#include "compile.h"
#include "own_names.h"

/* What every target has. A kernel that uses images fails later, on a target that lacks them. */
#define EXTENSIONS                                                                 \
	"-cl-ext=-all,+cl_khr_fp64,+cl_khr_byte_addressable_store,"                \
	"+cl_khr_global_int32_base_atomics,+cl_khr_global_int32_extended_atomics," \
	"+cl_khr_local_int32_base_atomics,+cl_khr_local_int32_extended_atomics,"   \
	"+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics,"               \
	"+cl_khr_3d_image_writes,+__opencl_c_3d_image_writes,+__opencl_c_images,"  \
	"+__opencl_c_fp64,+__opencl_c_int64,+__opencl_c_generic_address_space,"    \
	"+__opencl_c_atomic_order_acq_rel,+__opencl_c_atomic_order_seq_cst"

#define SPIRV_WRAP_EXTENSION "SPV_KHR_no_integer_wrap_decoration"

/* Named metadata: the mark of an object, and an option that takes effect after linking. */
#define OBJECT_NOTE "snuclc.object"
#define EXACT_DIVISION_NOTE "snuclc.exact_division"

bool is_spirv(const struct input *input)
{
	return !input->path || !fnmatch("*.spv", input->path, 0) ||
	       spirv_has_magic(input->text.bytes, input->text.size);
}

static bool is_object(const struct input *input)
{
	return input->path && input->text.size >= 4 && !memcmp(input->text.bytes, "BC\xc0\xde", 4);
}

bool is_cxx(const struct input *input)
{
	return !fnmatch("*.clcpp", input->path, 0);
}

static struct command clang_command(const struct compilation *compilation,
				    const struct input *input)
{
	bool cxx = is_cxx(input);
	struct command command = { 0 };

	add_words(&command, CLANG_PATH, "-o", "-", "-x", cxx ? "clcpp" : "cl",
		  cxx ? "-cl-std=CLC++2021" : "-cl-std=CL1.2", "-D__OPENCL_VERSION__=300",
		  "-cl-kernel-arg-info", "-fno-crash-diagnostics", "-nostdlibinc");
	add_word_list(&command, compilation->options);
	return command;
}

/* Returns whether the program declares a built-in's name. */
static bool add_source(struct command *clang, const struct input *input)
{
	const char *slash = strrchr(input->path, '/');
	const char *folder =
		slash ? scratch_string(&heap, slice_between(input->path, slash + 1)) : ".";
	bool overloads = own_names_keep_built_ins(clang, input->text, folder);

	add_word(clang, input->path);
	return overloads;
}

/*
 * No pass runs, as the analysis needs. -O1 leaves out "optnone", but by itself
 * would forbid every later compiler to unroll a loop.
 */
static struct command spir_command(const struct compilation *compilation, const struct input *input)
{
	struct command command = clang_command(compilation, input);

	add_words(&command, "--target=spir64", "-c", "-emit-llvm", "-O1", "-funroll-loops",
		  "-Xclang", "-disable-llvm-passes", "-Xclang", "-disable-lifetime-markers",
		  "-Xclang", "-fpreserve-vec3-type", "-Xclang", EXTENSIONS,
		  "-D__IMAGE_SUPPORT__=1");
	return command;
}

static const char *does_not_compile(const struct input *input)
{
	return scratch_format(&heap, "%s does not compile", input->path);
}

/* The same module, in a form that llvm-spirv reads. id_variables_lower() must follow that. */
static struct slice readable(struct slice module)
{
	struct bytes bare = {}, disguised = {};

	spirv_drop_non_semantic(module.bytes, module.size, &bare);
	spirv_disguise_ids(bare.data, bare.size, &disguised);
	module = (struct slice){ disguised.data, disguised.size };
	module.bytes = scratch_string(&heap, module);
	bytes_free(&bare);
	bytes_free(&disguised);
	return module;
}

static struct command spirv_reader(struct slice module, const char *built_ins)
{
	struct command command = { 0 };

	add_words(&command, LLVM_SPIRV_PATH, "-r", "-o", "-",
		  scratch_format(&heap, "--spirv-target-env=%s", built_ins),
		  "--spirv-gen-kernel-arg-name-md", memory_path(module));
	return command;
}

static struct command spirv_writer(struct slice bitcode, unsigned int minor_version,
				   const char *extensions)
{
	struct command command = { 0 };

	add_words(&command, LLVM_SPIRV_PATH, "-o", "-",
		  scratch_format(&heap, "--spirv-max-version=1.%u", minor_version),
		  scratch_format(&heap, "--spirv-ext=%s", extensions), memory_path(bitcode));
	return command;
}

static LLVMModuleRef read_spirv(const struct input *input)
{
	const char *fault = spirv_check(input->text.bytes, input->text.size);
	struct command command;
	LLVMModuleRef module;

	if (fault)
		fatal("%s %s", input->path ?: "the module", fault);
	/* With OpenCL 1.2's built-ins, atomics would lose their memory order. */
	command = spirv_reader(readable(input->text), "CL2.0");
	module = module_read(tool_output(&command, "the SPIR-V cannot be translated"));
	if (!id_variables_lower(module, false))
		fatal("the SPIR-V cannot be translated: it takes the address of a work-item's id");
	return module;
}

static void add_note(LLVMModuleRef module, const char *name)
{
	LLVMAddNamedMetadataOperand(module, name, LLVMMDNode(NULL, 0));
}

static LLVMModuleRef read_object(struct compilation *compilation, const struct input *input)
{
	LLVMModuleRef module = module_read(input->text);

	if (!LLVMGetNamedMetadataNumOperands(module, OBJECT_NOTE))
		fatal("%s is bitcode, but not from snuclc -c", input->path);
	if (LLVMGetNamedMetadataNumOperands(module, EXACT_DIVISION_NOTE))
		compilation->exact_division = true;
	return module;
}

static LLVMModuleRef read_input(struct compilation *compilation, const struct input *input)
{
	LLVMModuleRef module;

	if (is_object(input))
		return read_object(compilation, input);
	if (is_spirv(input)) {
		module = read_spirv(input);
	} else {
		struct command command = spir_command(compilation, input);
		bool overloads = add_source(&command, input);

		module = module_read(tool_output(&command, does_not_compile(input)));
		if (overloads)
			own_names_rename_overloads(module);
	}
	/* C's "inline" promises a definition elsewhere, which OpenCL programs do not give. */
	for_each_function(function, module)
		if (LLVMGetLinkage(function) == LLVMAvailableExternallyLinkage)
			LLVMSetLinkage(function, LLVMInternalLinkage);
	/* What -g says of a declaration would be invalid once a target gives it a body. */
	for_each_function(function, module)
		if (LLVMIsDeclaration(function))
			LLVMGlobalEraseMetadata(function, LLVMGetMDKindID("dbg", strlen("dbg")));
	return module;
}

void inputs_link(struct compilation *compilation)
{
	LLVMModuleRef module = read_input(compilation, &compilation->inputs[0]);
	char *fault;

	for (unsigned int i = 1; i < compilation->input_count; i++)
		module_link(module, read_input(compilation, &compilation->inputs[i]));
	if (LLVMVerifyModule(module, LLVMReturnStatusAction, &fault))
		fatal("the program is not valid: %s", fault);
	LLVMDisposeMessage(fault);
	if (LLVMGetNamedGlobal(module, "llvm.global_ctors"))
		fatal("constructors of program-scope objects are not supported");
	own_names_rename_definitions(module);
	compilation->bitcode = module_write(module);
}

struct slice emit_object(struct compilation *compilation)
{
	LLVMModuleRef module = read_input(compilation, compilation->inputs);

	add_note(module, OBJECT_NOTE);
	if (compilation->exact_division)
		add_note(module, EXACT_DIVISION_NOTE);
	return module_write(module);
}

static struct slice with_own_names(struct slice bitcode)
{
	LLVMModuleRef module = module_read_apart(bitcode);

	own_names_rename_overloads(module);
	own_names_rename_definitions(module);
	bitcode = module_write(module);
	module_dispose_apart(module);
	return bitcode;
}

struct slice emit_spirv(const struct compilation *compilation)
{
	const struct input *input = compilation->inputs;
	struct command clang, translator;
	struct slice bitcode;
	bool overloads;

	if (compilation->input_count > 1 || is_object(input))
		fatal("the target spirv takes one input, and no object");
	if (is_spirv(input))
		return input->text;
	clang = spir_command(compilation, input);
	add_word(&clang, "-w");
	/* Version 15 of the translator needs to be told what pointers point to. */
	if (LLVM_VERSION_MAJOR == 15)
		add_words(&clang, "-Xclang", "-no-opaque-pointers");
	overloads = add_source(&clang, input);
	bitcode = tool_output(&clang, does_not_compile(input));
	if (overloads)
		bitcode = with_own_names(bitcode);
	translator = spirv_writer(bitcode, 2, "+" SPIRV_WRAP_EXTENSION);
	return tool_output(&translator, "the program cannot be expressed in SPIR-V");
}

/* For the writer's option. NULL if what one of them says might be dropped on the way, and matter. */
static const char *extensions_of(struct slice module)
{
	static const char *const kept[] = { SPIRV_WRAP_EXTENSION,
					    "SPV_EXT_shader_atomic_float_add",
					    "SPV_EXT_shader_atomic_float_min_max",
					    "SPV_KHR_expect_assume",
					    "SPV_KHR_linkonce_odr",
					    "SPV_INTEL_fp_fast_math_mode",
					    "SPV_INTEL_memory_access_aliasing",
					    "SPV_INTEL_optnone",
					    "SPV_INTEL_subgroups",
					    "SPV_INTEL_unstructured_loop_controls",
					    NULL };
	const char *list = "+" SPIRV_WRAP_EXTENSION, *name;

	for (unsigned int i = 0; (name = spirv_extension(module.bytes, module.size, i)); i++) {
		if (i == ARRAY_SIZE(kept) || !matches_any(name, kept))
			return NULL;
		list = scratch_format(&heap, "%s,+%s", list, name);
	}
	return list;
}

struct slice spirv_for_parts(struct slice original)
{
	struct slice module = readable(original);
	/* In this form, each instruction comes back as it was. */
	struct command command = spirv_reader(module, "SPV-IR");
	const char *extensions = extensions_of(module);
	struct slice bitcode = { 0 };
	LLVMModuleRef rewritten;

	if (extensions)
		bitcode = tool_try(&command);
	if (!bitcode.size)
		return bitcode;
	rewritten = module_read_apart(bitcode);
	bitcode = id_variables_lower(rewritten, true) && parts_rewrite(rewritten) ?
			  module_write(rewritten) :
			  (struct slice){ 0 };
	module_dispose_apart(rewritten);
	if (!bitcode.size)
		return bitcode;
	command = spirv_writer(bitcode, spirv_minor_version(module.bytes, module.size), extensions);
	return tool_try(&command);
}

struct slice emit_amd(const struct compilation *compilation, const char *processor)
{
	const struct input *input = compilation->inputs;
	struct command clang;

	if (compilation->input_count > 1 || is_spirv(input) || is_object(input))
		fatal("the target %s takes one source file, and no SPIR-V or object", processor);
	clang = clang_command(compilation, input);
	add_words(&clang, "--target=amdgcn-amd-amdhsa", "-w",
		  scratch_format(&heap, "-mcpu=%s", processor),
		  scratch_format(&heap, "-O%c", compilation->optimization));
	add_word(&clang, "--rocm-device-lib-path=" AMD_LIBRARIES_PATH);
	add_source(&clang, input);
	return tool_output(
		&clang,
		scratch_format(&heap, "no code for %s; it needs lld and ROCm's device libraries",
			       processor));
}
