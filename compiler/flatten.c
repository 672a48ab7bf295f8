// SPDX-License-Identifier: MIT
#include "module.h"

/* After inlining. */
#define KERNEL_MAX_INSTRUCTIONS 400000

struct inlined_size {
	bool started;
	/* 0 while it is being counted, which only recursion can see. */
	uint64_t instructions;
};

static LLVMValueRef defined_callee(LLVMValueRef instruction)
{
	LLVMValueRef callee = LLVMIsACallInst(instruction) ?
				      LLVMIsAFunction(LLVMGetCalledValue(instruction)) :
				      NULL;

	return callee && !LLVMIsDeclaration(callee) ? callee : NULL;
}

static uint64_t inlined_size(struct record_map *sizes, LLVMValueRef function)
{
	struct inlined_size *size = record_of(sizes, function, sizeof(*size));
	uint64_t total = 0;

	if (size->started)
		return size->instructions ?: KERNEL_MAX_INSTRUCTIONS + 1;
	size->started = true;
	for (LLVMValueRef at = first_in_function(function); at && total <= KERNEL_MAX_INSTRUCTIONS;
	     at = next_in_function(at))
		total += 1 + (defined_callee(at) ? inlined_size(sizes, defined_callee(at)) : 0);
	size->instructions = total;
	return total;
}

static void choose_inlining(struct record_map *sizes, LLVMValueRef function)
{
	static const char *const overruled[] = { "noinline", "optnone", "alwaysinline" };
	LLVMAttributeRef always = attribute("alwaysinline", 0);

	for (size_t i = 0; i < ARRAY_SIZE(overruled); i++)
		LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
					       attribute_kind(overruled[i]));
	for (LLVMValueRef at = first_in_function(function); at; at = next_in_function(at)) {
		if (!defined_callee(at))
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(overruled); i++)
			LLVMRemoveCallSiteEnumAttribute(at, LLVMAttributeFunctionIndex,
							attribute_kind(overruled[i]));
		if (inlined_size(sizes, function) <= KERNEL_MAX_INSTRUCTIONS)
			LLVMAddCallSiteAttribute(at, LLVMAttributeFunctionIndex, always);
	}
}

/* Those are most variables, and with only one store LLVM needs no search of all blocks for each. */
static bool holds_a_parameter(LLVMValueRef variable)
{
	for (LLVMUseRef use = LLVMGetFirstUse(variable); use; use = LLVMGetNextUse(use)) {
		LLVMValueRef store = LLVMIsAStoreInst(LLVMGetUser(use));

		if (store && LLVMIsAArgument(LLVMGetOperand(store, 0)) &&
		    LLVMGetInstructionParent(store) == LLVMGetInstructionParent(variable))
			return true;
	}
	return false;
}

/* LLVM would give a variable that is set on one path only that value on all; a driver need not. */
static void pin_uninitialized(LLVMBuilderRef builder, LLVMValueRef function)
{
	for (LLVMValueRef at = first_in_function(function); at; at = next_in_function(at)) {
		LLVMTypeRef type = LLVMIsAAllocaInst(at) ? LLVMGetAllocatedType(at) : NULL;

		if (!type || LLVMGetTypeKind(type) != LLVMIntegerTypeKind || holds_a_parameter(at))
			continue;
		LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(at));
		LLVMBuildStore(builder, LLVMBuildFreeze(builder, LLVMGetUndef(type), ""), at);
	}
}

static void make_internal(LLVMValueRef global)
{
	if (!LLVMIsDeclaration(global) && LLVMGetLinkage(global) != LLVMAppendingLinkage)
		LLVMSetLinkage(global, LLVMInternalLinkage);
}

static void inline_calls(LLVMModuleRef module)
{
	struct record_map sizes = { 0 };

	/* A program may include far more code than its kernels call. */
	for_each_function(function, module)
		if (!is_kernel(function))
			make_internal(function);
	module_run_passes(module, "globaldce", NULL);
	for_each_function(function, module)
		choose_inlining(&sizes, function);
	module_run_passes(module, "always-inline,globaldce", NULL);
}

void module_flatten(LLVMModuleRef module)
{
	LLVMBuilderRef builder = LLVMCreateBuilder();

	for_each_function(function, module)
		pin_uninitialized(builder, function);
	/* The inliner simplifies what it copies, but sees nothing while variables are in memory. */
	inline_calls(module);
	/* DPC++ leaves ids in private arrays, with a loop over the dimensions. */
	if (LLVMGetNamedMetadataNumOperands(module, DPCPP_NOTE))
		module_run_passes(
			module,
			"function(repeat<3>(sroa,instsimplify,loop(loop-unroll-full),simplifycfg))",
			NULL);
	module_run_passes(module, "function(sroa,scalarizer)", NULL);
	LLVMDisposeBuilder(builder);
}

void module_inline_all(LLVMModuleRef module)
{
	for (LLVMValueRef at = LLVMGetFirstGlobal(module); at; at = LLVMGetNextGlobal(at))
		make_internal(at);
	inline_calls(module);
}
