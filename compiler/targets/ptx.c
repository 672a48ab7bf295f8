// SPDX-License-Identifier: MIT
/* PTX for NVIDIA's OpenCL driver, which compiles it for the GPU that it has. */
#include <llvm-c/BitReader.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Support.h>
#include <unistd.h>

#include "compile.h"

/* With any other triple, the driver refuses local arguments. */
#define TRIPLE "nvptx64-nvidia-nvcl"
#define OLDEST_GPU "sm_50"
#define PTX_VERSION "+ptx63"
#define MAX_LIBRARY_BYTES (256 * MiB)
#define WIDEST_ACCESS 16

__asm__(".pushsection .rodata\n"
	".balign 8\n"
	"ptx_library: .incbin \"" PTX_LIBRARY_PATH "\"\n"
	"ptx_library_end:\n"
	".popsection");
extern const char ptx_library[] __attribute__((visibility("hidden")));
extern const char ptx_library_end[] __attribute__((visibility("hidden")));

/* Those that libdevice has for float and double, with OpenCL's meaning and accuracy. */
static const char *const libdevice_functions[] = {
	"acos",	 "acosh", "asin",  "asinh", "atan",   "atan2", "atanh", "cbrt",	     "cos",
	"cosh",	 "cospi", "erf",   "erfc",  "exp",    "exp10", "exp2",	"expm1",     "fmod",
	"hypot", "log",	  "log10", "log1p", "log2",   "pow",   "rsqrt", "remainder", "sin",
	"sinh",	 "sinpi", "tan",   "tanh",  "tgamma", NULL,
};

static LLVMTargetMachineRef make_machine(const struct compilation *compilation)
{
	/* OpenCL lets these be a few ulp off, and NVIDIA's compiler makes use of that. */
	const char *const flags[] = { "snuclc", "-nvptx-prec-divf32=1", "-nvptx-prec-sqrtf32=0" };
	LLVMTargetRef target;
	char *fault;

	LLVMInitializeNVPTXTargetInfo();
	LLVMInitializeNVPTXTarget();
	LLVMInitializeNVPTXTargetMC();
	LLVMInitializeNVPTXAsmPrinter();
	if (!compilation->exact_division)
		LLVMParseCommandLineOptions(ARRAY_SIZE(flags), flags, "");
	if (LLVMGetTargetFromTriple(TRIPLE, &target, &fault))
		fatal("%s", fault);
	return LLVMCreateTargetMachine(target, TRIPLE, OLDEST_GPU, PTX_VERSION,
				       LLVMCodeGenLevelAggressive, LLVMRelocDefault,
				       LLVMCodeModelDefault);
}

/* Takes only what the module needs. */
static void link_library(LLVMModuleRef module, struct slice bitcode)
{
	LLVMModuleRef library;

	if (LLVMGetBitcodeModuleInContext2(LLVMGetGlobalContext(), buffer_of(bitcode), &library))
		fatal("cannot read a library of built-ins");
	for_each_function(function, library)
		if (!LLVMIsDeclaration(function) && LLVMGetLinkage(function) == LLVMExternalLinkage)
			LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
	LLVMSetTarget(library, LLVMGetTarget(module));
	LLVMSetDataLayout(library, LLVMGetDataLayoutStr(module));
	module_link(module, library);
}

static void link_file(LLVMModuleRef module, const char *path)
{
	link_library(module, read_file(path, MAX_LIBRARY_BYTES));
}

static const char *find_libdevice(const struct compilation *compilation)
{
	static const char *const places[] = {
		"/usr/local/cuda/nvvm/libdevice/libdevice.10.bc",
		"/usr/lib/nvidia-cuda-toolkit/libdevice/libdevice.10.bc",
	};

	if (compilation->libdevice)
		return *compilation->libdevice ? compilation->libdevice : NULL;
	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		if (!access(places[i], R_OK))
			return places[i];
	return NULL;
}

static void redirect(LLVMValueRef function, const char *name)
{
	LLVMReplaceAllUsesWith(function, function_named(LLVMGetGlobalParent(function), name,
							LLVMGlobalGetValueType(function)));
}

static void use_libdevice(LLVMModuleRef module, const char *path)
{
	static const char *const scalars[] = { "[fd]", "ff", "dd", NULL };

	for_each_function(function, module) {
		const char *parameters, *name = demangle(name_of(function), &parameters);

		if (LLVMIsDeclaration(function) && parameters && matches_any(parameters, scalars) &&
		    matches_any(name, libdevice_functions))
			redirect(function, scratch_format(&heap, "__nv_%s%s", name,
							  *parameters == 'f' ? "f" : ""));
	}
	link_file(module, path);
}

static bool in_space(LLVMValueRef pointer, unsigned int space)
{
	return is_pointer(pointer) && LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)) == space;
}

/* Replaces the instructions that would be invalid in PTX's address spaces, or that it lacks. */
static void adapt_instruction(LLVMBuilderRef builder, LLVMModuleRef module, LLVMValueRef at)
{
	LLVMTypeRef fence = LLVMFunctionType(LLVMVoidType(), NULL, 0, false);

	LLVMPositionBuilderBefore(builder, at);
	if (LLVMIsAFenceInst(at)) {
		LLVMBuildCall2(builder, fence, function_named(module, "llvm.nvvm.membar.gl", fence),
			       NULL, 0, "");
		LLVMInstructionEraseFromParent(at);
	} else if (LLVMIsAAddrSpaceCastInst(at) &&
		   (in_space(at, SPACE_PRIVATE) ||
		    in_space(LLVMGetOperand(at, 0), SPACE_PRIVATE))) {
		/* Private and generic become one space, and these two casts then cancel. */
		LLVMValueRef address =
			LLVMBuildPtrToInt(builder, LLVMGetOperand(at, 0), LLVMInt64Type(), "");

		LLVMReplaceAllUsesWith(at, LLVMBuildIntToPtr(builder, address, LLVMTypeOf(at), ""));
		LLVMInstructionEraseFromParent(at);
	}
}

static void adapt_instructions(LLVMModuleRef module)
{
	LLVMBuilderRef builder = LLVMCreateBuilder();

	for_each_function(function, module) {
		for (LLVMValueRef at = first_in_function(function), next; at; at = next) {
			next = next_in_function(at);
			adapt_instruction(builder, module, at);
		}
	}
	LLVMDisposeBuilder(builder);
}

/* LLVM cannot change a value's type, so the address spaces are renumbered in its listing. */
static LLVMModuleRef renumber_spaces(LLVMModuleRef module)
{
	static const char *const changes[][2] = {
		{ "addrspacecast (ptr null", "bitcast (ptr null" },
		{ "addrspace(4)", "addrspace(0)" },
		{ "addrspace(2)", "addrspace(4)" },
		/* NVIDIA's assembler takes only line numbers with optimised code. */
		{ "emissionKind: FullDebug", "emissionKind: DebugDirectivesOnly" },
		{ "emissionKind: LineTablesOnly", "emissionKind: DebugDirectivesOnly" },
	};
	struct scratch_text text = { 0 };
	char *fault, *printed = LLVMPrintModuleToString(module);
	bool quoted = false;

	for (const char *at = printed; *at;) {
		size_t i = strchr("ae", *at) && !quoted ? 0 : ARRAY_SIZE(changes);

		while (i < ARRAY_SIZE(changes) &&
		       strncmp(at, changes[i][0], strlen(changes[i][0])) != 0)
			i++;
		if (i < ARRAY_SIZE(changes)) {
			scratch_puts(&heap, &text, changes[i][1]);
			at += strlen(changes[i][0]);
		} else {
			quoted = *at != '\n' && quoted != (*at == '"');
			scratch_append(&heap, &text, (struct slice){ at++, 1 });
		}
	}
	LLVMDisposeMessage(printed);
	if (LLVMParseIRInContext(LLVMGetGlobalContext(),
				 buffer_of((struct slice){ text.bytes, text.size }), &module,
				 &fault))
		fatal("cannot adapt the program to PTX: %s", fault);
	return module;
}

/* The names of built-ins have the numbers in them too. */
static void renumber_name(LLVMValueRef function)
{
	char *name = scratch_string(&heap, slice_of(name_of(function))), *space;

	if ((space = strstr(name, "PU3AS4")))
		memmove(space + 1, space + strlen("PU3AS4"), strlen(space + strlen("PU3AS4")) + 1);
	else if ((space = strstr(name, "PU3AS2")))
		space[strlen("PU3AS")] = '4';
	else
		return;
	/* The old name may be another's new one. */
	LLVMSetValueName2(function, "", 0);
	redirect(function, name);
}

static void renumber_names(LLVMModuleRef module)
{
	static const char *const in_order[] = { "PU3AS4", "PU3AS2" };

	for (size_t i = 0; i < ARRAY_SIZE(in_order); i++)
		for_each_function(function, module)
			if (LLVMIsDeclaration(function) && strstr(name_of(function), in_order[i]))
				renumber_name(function);
}

static void annotate(LLVMValueRef function, const char *key, LLVMValueRef value)
{
	LLVMValueRef parts[] = { function, LLVMMDString(key, strlen(key)), value };

	LLVMAddNamedMetadataOperand(LLVMGetGlobalParent(function), "nvvm.annotations",
				    LLVMMDNode(parts, ARRAY_SIZE(parts)));
}

static void mark_kernel(LLVMValueRef function)
{
	annotate(function, "kernel", LLVMConstInt(LLVMInt32Type(), 1, false));
	for (unsigned int i = 0; i < 3; i++) {
		LLVMValueRef size = function_note(function, "reqd_work_group_size", i);

		if (size)
			annotate(function, scratch_format(&heap, "reqntid%c", 'x' + i), size);
	}
	/* The driver packs local arguments as tightly as the kernel says it may. */
	for (unsigned int i = 0; i < LLVMCountParams(function); i++)
		if (in_space(LLVMGetParam(function, i), SPACE_LOCAL))
			LLVMAddAttributeAtIndex(function, i + 1, attribute("align", WIDEST_ACCESS));
}

/* Every call is inlined, so only a barrier's own intrinsic needs to be convergent. */
static void adapt_functions(LLVMModuleRef module)
{
	for_each_function(function, module) {
		if (is_kernel(function))
			mark_kernel(function);
		LLVMSetFunctionCallConv(function, LLVMCCallConv);
		for (LLVMValueRef at = first_in_function(function); at; at = next_in_function(at)) {
			if (!LLVMIsACallInst(at))
				continue;
			LLVMSetInstructionCallConv(at, LLVMCCallConv);
			if (LLVMIsAIntrinsicInst(at))
				LLVMRemoveCallSiteEnumAttribute(at, LLVMAttributeFunctionIndex,
								attribute_kind("convergent"));
		}
	}
}

static void prefer_small_code(LLVMModuleRef module)
{
	for_each_function(function, module)
		if (!LLVMIsDeclaration(function))
			LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
						attribute("optsize", 0));
}

static LLVMValueRef alias_scope(const char *name)
{
	LLVMValueRef domain = LLVMMDString("space", strlen("space"));
	LLVMValueRef scope[] = { LLVMMDString(name, strlen(name)), LLVMMDNode(&domain, 1) };

	return LLVMMDNode((LLVMValueRef[]){ LLVMMDNode(scope, ARRAY_SIZE(scope)) }, 1);
}

static void set_scopes(LLVMValueRef access, const char *own, const char *other)
{
	LLVMSetMetadata(access, LLVMGetMDKindID("alias.scope", strlen("alias.scope")),
			alias_scope(own));
	LLVMSetMetadata(access, LLVMGetMDKindID("noalias", strlen("noalias")), alias_scope(other));
}

/* LLVM would otherwise assume that a store to global memory can change local memory. */
static void keep_spaces_apart(LLVMModuleRef module)
{
	for_each_function(function, module) {
		for (LLVMValueRef at = first_in_function(function); at; at = next_in_function(at)) {
			LLVMValueRef pointer;

			if (!LLVMIsALoadInst(at) && !LLVMIsAStoreInst(at))
				continue;
			pointer = LLVMGetOperand(at, LLVMIsAStoreInst(at) ? 1 : 0);
			if (in_space(pointer, SPACE_GLOBAL))
				set_scopes(at, "global", "local");
			else if (in_space(pointer, SPACE_LOCAL))
				set_scopes(at, "local", "global");
		}
	}
}

static void refuse_missing(LLVMModuleRef module)
{
	struct scratch_text missing = { 0 };

	for_each_function(function, module) {
		const char *parameters, *name = demangle(name_of(function), &parameters);

		if (LLVMIsDeclaration(function) && LLVMGetFirstUse(function) &&
		    !LLVMGetIntrinsicID(function) && strcmp(name, "__nvvm_reflect") != 0)
			scratch_puts(&heap, &missing, scratch_format(&heap, ", %s", name));
	}
	if (missing.size)
		fatal("the program calls what it does not define and the target ptx lacks: %s",
		      missing.bytes + 2);
}

struct slice emit_ptx(const struct compilation *compilation)
{
	LLVMTargetMachineRef machine = make_machine(compilation);
	LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
	LLVMModuleRef module = module_read(compilation->bitcode);
	const char *libdevice = find_libdevice(compilation);
	LLVMMemoryBufferRef ptx;
	char *fault;

	lower_built_ins(module);
	link_library(module, slice_between(ptx_library, ptx_library_end));
	adapt_instructions(module);
	module = renumber_spaces(module);
	renumber_names(module);
	LLVMSetTarget(module, TRIPLE);
	LLVMSetModuleDataLayout(module, layout);
	LLVMDisposeTargetData(layout);
	if (libdevice)
		use_libdevice(module, libdevice);
	link_file(module, LIBCLC_PATH);
	module_inline_all(module);
	refuse_missing(module);
	adapt_functions(module);
	keep_spaces_apart(module);
	if (strchr("sz", compilation->optimization))
		prefer_small_code(module);
	module_run_passes(module, scratch_format(&heap, "default<O%c>", compilation->optimization),
			  machine);
	if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMAssemblyFile, &fault, &ptx))
		fatal("%s", fault);
	LLVMDisposeTargetMachine(machine);
	return buffer_take(ptx);
}
