// SPDX-License-Identifier: MIT
/* Gives the id functions bodies that answer for the whole launch in a part (program/part.h). */
#include <llvm-c/Target.h>

#include "compile.h"
#include "program/part.h"

enum id_function {
	GROUP_ID,
	GLOBAL_ID,
	GROUP_COUNT,
	GLOBAL_SIZE,
	GLOBAL_OFFSET,
	WORK_DIM,
	GLOBAL_LINEAR_ID,
	/* These mean the same in a part. */
	LOCAL_ID,
	LOCAL_SIZE,
	ID_FUNCTION_COUNT
};

#define REPLACED_COUNT LOCAL_ID

static const char *const opencl_symbols[ID_FUNCTION_COUNT] = {
	[GROUP_ID] = "_Z12get_group_idj",
	[GLOBAL_ID] = "_Z13get_global_idj",
	[GROUP_COUNT] = "_Z14get_num_groupsj",
	[GLOBAL_SIZE] = "_Z15get_global_sizej",
	[GLOBAL_OFFSET] = "_Z17get_global_offsetj",
	[WORK_DIM] = "_Z12get_work_dimv",
	[GLOBAL_LINEAR_ID] = "_Z20get_global_linear_idv",
	[LOCAL_ID] = "_Z12get_local_idj",
	[LOCAL_SIZE] = "_Z14get_local_sizej",
};

/* As llvm-spirv names them in IR that is to become SPIR-V again. */
static const char *const spirv_symbols[ID_FUNCTION_COUNT] = {
	[GROUP_ID] = "_Z26__spirv_BuiltInWorkgroupIdi",
	[GLOBAL_ID] = "_Z33__spirv_BuiltInGlobalInvocationIdi",
	[GROUP_COUNT] = "_Z28__spirv_BuiltInNumWorkgroupsi",
	[GLOBAL_SIZE] = "_Z25__spirv_BuiltInGlobalSizei",
	[GLOBAL_OFFSET] = "_Z27__spirv_BuiltInGlobalOffseti",
	[WORK_DIM] = "_Z22__spirv_BuiltInWorkDimv",
	[GLOBAL_LINEAR_ID] = "_Z29__spirv_BuiltInGlobalLinearIdv",
	[LOCAL_ID] = "_Z32__spirv_BuiltInLocalInvocationIdi",
	[LOCAL_SIZE] = "_Z28__spirv_BuiltInWorkgroupSizei",
};

struct maker {
	const char *const *symbols;
	LLVMModuleRef module;
	LLVMContextRef context;
	LLVMBuilderRef builder;
	LLVMTypeRef size_type, uint_type;
};

static void add_attribute(const struct maker *maker, LLVMValueRef function, const char *name)
{
	LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
				LLVMCreateEnumAttribute(maker->context, attribute_kind(name), 0));
}

static LLVMValueRef uint_constant(const struct maker *maker, unsigned int value)
{
	return LLVMConstInt(maker->uint_type, value, false);
}

static LLVMValueRef ask_driver(const struct maker *maker, enum id_function which,
			       LLVMValueRef dimension)
{
	LLVMTypeRef type =
		LLVMFunctionType(maker->size_type, (LLVMTypeRef[]){ maker->uint_type }, 1, false);
	LLVMValueRef function = function_named(maker->module, maker->symbols[which], type);
	LLVMValueRef call = LLVMBuildCall2(maker->builder, type, function, &dimension, 1, "");

	LLVMSetFunctionCallConv(function, LLVMSPIRFUNCCallConv);
	LLVMSetInstructionCallConv(call, LLVMSPIRFUNCCallConv);
	return call;
}

/* @count bits of the part's number, from bit @first on. A size_t may have only 32. */
static LLVMValueRef field(const struct maker *maker, unsigned int first, unsigned int count)
{
	LLVMValueRef value = LLVMConstNull(maker->size_type);
	LLVMBuilderRef builder = maker->builder;

	for (unsigned int done = 0, taken; done < count; done += taken) {
		unsigned int word = (first + done) / PART_WORD_BITS;
		unsigned int skipped = (first + done) % PART_WORD_BITS;
		LLVMValueRef bits = ask_driver(maker, GLOBAL_OFFSET, uint_constant(maker, word));

		taken = min_u64(count - done, PART_WORD_BITS - skipped);
		bits = LLVMBuildLShr(builder, bits, LLVMConstInt(maker->size_type, skipped, false),
				     "");
		bits = LLVMBuildAnd(builder, bits,
				    LLVMConstInt(maker->size_type, (1U << taken) - 1, false), "");
		bits = LLVMBuildShl(builder, bits, LLVMConstInt(maker->size_type, done, false), "");
		value = LLVMBuildOr(builder, value, bits, "");
	}
	return value;
}

static LLVMValueRef small_field(const struct maker *maker, unsigned int first)
{
	return LLVMBuildIntCast2(maker->builder, field(maker, first, 2), maker->uint_type, false,
				 "");
}

static LLVMValueRef if_cut(const struct maker *maker, LLVMValueRef dimension, LLVMValueRef then,
			   LLVMValueRef otherwise)
{
	LLVMValueRef is_cut = LLVMBuildICmp(maker->builder, LLVMIntEQ, dimension,
					    small_field(maker, PART_CUT_SHIFT), "");

	return LLVMBuildSelect(maker->builder, is_cut, then, otherwise, "");
}

static LLVMValueRef answer(const struct maker *maker, enum id_function which,
			   LLVMValueRef dimension);

static LLVMValueRef in_items(const struct maker *maker, enum id_function of_groups,
			     LLVMValueRef dimension)
{
	LLVMValueRef groups = answer(maker, of_groups, dimension);

	return LLVMBuildMul(maker->builder, groups, ask_driver(maker, LOCAL_SIZE, dimension), "");
}

static LLVMValueRef linear_id(const struct maker *maker)
{
	LLVMValueRef id = LLVMConstNull(maker->size_type);

	for (unsigned int i = 3; i--;) {
		LLVMValueRef dimension = uint_constant(maker, i);

		id = LLVMBuildMul(maker->builder, id, answer(maker, GLOBAL_SIZE, dimension), "");
		id = LLVMBuildAdd(maker->builder, id, answer(maker, GLOBAL_ID, dimension), "");
	}
	return id;
}

static LLVMValueRef answer(const struct maker *maker, enum id_function which,
			   LLVMValueRef dimension)
{
	LLVMValueRef zero = LLVMConstNull(maker->size_type), value;
	LLVMBuilderRef builder = maker->builder;

	switch (which) {
	case GROUP_ID:
		value = if_cut(maker, dimension, field(maker, 0, PART_GROUP_BITS), zero);
		return LLVMBuildAdd(builder, value, ask_driver(maker, GROUP_ID, dimension), "");
	case GLOBAL_ID:
		value = in_items(maker, GROUP_ID, dimension);
		return LLVMBuildAdd(builder, value, ask_driver(maker, LOCAL_ID, dimension), "");
	case GROUP_COUNT:
		value = LLVMBuildAdd(builder, field(maker, PART_GROUP_BITS, PART_GROUP_BITS),
				     LLVMConstInt(maker->size_type, 1, false), "");
		return if_cut(maker, dimension, value, ask_driver(maker, GROUP_COUNT, dimension));
	case GLOBAL_SIZE:
		value = in_items(maker, GROUP_COUNT, dimension);
		return if_cut(maker, dimension, value, ask_driver(maker, GLOBAL_SIZE, dimension));
	case WORK_DIM:
		return small_field(maker, PART_DIMENSIONS_SHIFT);
	case GLOBAL_LINEAR_ID:
		return linear_id(maker);
	default:
		return zero;
	}
}

static bool has_usual_type(const struct maker *maker, enum id_function which, LLVMValueRef function)
{
	return LLVMGlobalGetValueType(function) ==
	       LLVMFunctionType(which == WORK_DIM ? maker->uint_type : maker->size_type,
				(LLVMTypeRef[]){ maker->uint_type },
				which != WORK_DIM && which != GLOBAL_LINEAR_ID, false);
}

static void define(const struct maker *maker, enum id_function which, LLVMValueRef function)
{
	LLVMPositionBuilderAtEnd(maker->builder,
				 LLVMAppendBasicBlockInContext(maker->context, function, ""));
	LLVMBuildRet(maker->builder, answer(maker, which, LLVMGetFirstParam(function)));
	LLVMSetLinkage(function, LLVMInternalLinkage);
	add_attribute(maker, function, "alwaysinline");
}

static bool rewrite(LLVMModuleRef module, const char *const *symbols)
{
	LLVMContextRef context = LLVMGetModuleContext(module);
	struct maker maker = { symbols,
			       module,
			       context,
			       NULL,
			       LLVMIntPtrTypeForASInContext(
				       context, LLVMGetModuleDataLayout(module), SPACE_GLOBAL),
			       LLVMInt32TypeInContext(context) };
	LLVMValueRef functions[ID_FUNCTION_COUNT];

	for (enum id_function i = 0; i < ID_FUNCTION_COUNT; i++) {
		functions[i] = LLVMGetNamedFunction(module, symbols[i]);
		if (functions[i] &&
		    (!LLVMIsDeclaration(functions[i]) || !has_usual_type(&maker, i, functions[i])))
			return false;
	}
	/* This frees their symbols for the driver's functions. */
	for (enum id_function i = 0; i < REPLACED_COUNT; i++) {
		const char *name = scratch_format(&heap, "part.%s", symbols[i]);

		if (functions[i])
			LLVMSetValueName2(functions[i], name, strlen(name));
	}
	maker.builder = LLVMCreateBuilderInContext(context);
	for (enum id_function i = 0; i < REPLACED_COUNT; i++)
		if (functions[i])
			define(&maker, i, functions[i]);
	LLVMDisposeBuilder(maker.builder);
	return true;
}

bool parts_rewrite(LLVMModuleRef module)
{
	return rewrite(module, opencl_symbols) && rewrite(module, spirv_symbols);
}
