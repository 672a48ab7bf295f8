// SPDX-License-Identifier: MIT
/* Turns loads from the variables that spirv_disguise_ids() renamed into calls of id functions. */
#include <llvm-c/Target.h>
#include <stdlib.h>

#include "compile.h"
#include "program/spirv.h"

static const struct {
	const char *opencl, *spirv;
} names[] = {
	[SPIRV_GROUP_COUNT] = { "get_num_groups", "NumWorkgroups" },
	[SPIRV_LOCAL_SIZE] = { "get_local_size", "WorkgroupSize" },
	[SPIRV_GROUP_ID] = { "get_group_id", "WorkgroupId" },
	[SPIRV_LOCAL_ID] = { "get_local_id", "LocalInvocationId" },
	[SPIRV_GLOBAL_ID] = { "get_global_id", "GlobalInvocationId" },
	[SPIRV_GLOBAL_SIZE] = { "get_global_size", "GlobalSize" },
	[SPIRV_ENQUEUED_LOCAL_SIZE] = { "get_enqueued_local_size", "EnqueuedWorkgroupSize" },
	[SPIRV_GLOBAL_OFFSET] = { "get_global_offset", "GlobalOffset" },
};

struct lowering {
	LLVMModuleRef module;
	LLVMBuilderRef builder;
	LLVMTypeRef size_type, uint_type;
	const char *symbol;
};

static LLVMValueRef ask(const struct lowering *lowering, uint64_t dimension)
{
	LLVMTypeRef type = LLVMFunctionType(lowering->size_type,
					    (LLVMTypeRef[]){ lowering->uint_type }, 1, false);
	LLVMValueRef function = function_named(lowering->module, lowering->symbol, type);
	LLVMValueRef operand = LLVMConstInt(lowering->uint_type, dimension, false);
	LLVMValueRef call = LLVMBuildCall2(lowering->builder, type, function, &operand, 1, "");

	LLVMSetFunctionCallConv(function, LLVMSPIRFUNCCallConv);
	LLVMSetInstructionCallConv(call, LLVMSPIRFUNCCallConv);
	return call;
}

/* NULL unless it is some of the three lanes, or the low bits of one. */
static LLVMValueRef value_at(const struct lowering *lowering, uint64_t offset, LLVMTypeRef type)
{
	unsigned int bits = LLVMGetIntTypeWidth(lowering->size_type);
	uint64_t first = offset / (bits / 8);
	LLVMValueRef vector;

	if (offset % (bits / 8) || first > 2)
		return NULL;
	if (LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) <= bits)
		return LLVMBuildTruncOrBitCast(lowering->builder, ask(lowering, first), type, "");
	if (LLVMGetTypeKind(type) != LLVMVectorTypeKind ||
	    LLVMGetElementType(type) != lowering->size_type)
		return NULL;
	vector = LLVMConstNull(type);
	for (unsigned int i = 0; i < LLVMGetVectorSize(type) && first + i < 3; i++)
		vector = LLVMBuildInsertElement(lowering->builder, vector, ask(lowering, first + i),
						LLVMConstInt(lowering->uint_type, i, false), "");
	return vector;
}

/* False if some use is of another form. */
static bool replace_loads(const struct lowering *lowering, LLVMValueRef pointer, uint64_t offset)
{
	LLVMTargetDataRef layout = LLVMGetModuleDataLayout(lowering->module);

	for (LLVMUseRef use = LLVMGetFirstUse(pointer), next; use; use = next) {
		LLVMValueRef user = LLVMGetUser(use), value;
		uint64_t step;

		next = LLVMGetNextUse(use);
		if (LLVMIsALoadInst(user)) {
			LLVMPositionBuilderBefore(lowering->builder, user);
			value = value_at(lowering, offset, LLVMTypeOf(user));
			if (!value)
				return false;
			LLVMReplaceAllUsesWith(user, value);
		} else if (!is_fixed_step(layout, user, &step) ||
			   !replace_loads(lowering, user, offset + step)) {
			return false;
		}
		if (LLVMIsAInstruction(user))
			LLVMInstructionEraseFromParent(user);
	}
	return true;
}

static const char *symbol_of(unsigned long id, bool for_spirv)
{
	const char *name = for_spirv ? scratch_format(&heap, "__spirv_BuiltIn%s", names[id].spirv) :
				       names[id].opencl;

	return scratch_format(&heap, "_Z%zu%s%c", strlen(name), name, for_spirv ? 'i' : 'j');
}

bool id_variables_lower(LLVMModuleRef module, bool for_spirv)
{
	LLVMContextRef context = LLVMGetModuleContext(module);
	struct lowering lowering = { module, LLVMCreateBuilderInContext(context),
				     LLVMIntPtrTypeForASInContext(context,
								  LLVMGetModuleDataLayout(module),
								  SPACE_GLOBAL),
				     LLVMInt32TypeInContext(context), NULL };
	bool lowered = true;

	for (LLVMValueRef at = LLVMGetFirstGlobal(module), next; at; at = next) {
		unsigned long id;

		next = LLVMGetNextGlobal(at);
		if (strncmp(name_of(at), SPIRV_DISGUISE, strlen(SPIRV_DISGUISE)) != 0)
			continue;
		id = strtoul(name_of(at) + strlen(SPIRV_DISGUISE), NULL, 10);
		if (id >= ARRAY_SIZE(names) || !names[id].opencl)
			continue;
		lowering.symbol = symbol_of(id, for_spirv);
		lowered = replace_loads(&lowering, at, 0);
		if (!lowered)
			break;
		/* Constant expressions that nothing uses any more still refer to it. */
		LLVMReplaceAllUsesWith(at, LLVMGetUndef(LLVMTypeOf(at)));
		LLVMDeleteGlobal(at);
		if (!for_spirv)
			LLVMAddNamedMetadataOperand(module, DPCPP_NOTE,
						    LLVMMDNodeInContext(context, NULL, 0));
	}
	LLVMDisposeBuilder(lowering.builder);
	return lowered;
}
