// SPDX-License-Identifier: MIT
/* Which arguments each pointer may point into. */
#include "kernel.h"

bool passes_pointers_on(LLVMValueRef instruction)
{
	switch (LLVMGetInstructionOpcode(instruction)) {
	case LLVMGetElementPtr:
	case LLVMBitCast:
	case LLVMAddrSpaceCast:
	case LLVMPHI:
	case LLVMSelect:
		return is_pointer(instruction);
	default:
		return false;
	}
}

/* As in (char *)0 + address. */
static bool is_offset_from_null(LLVMValueRef pointer)
{
	LLVMValueRef base;

	if (LLVMIsAConstantExpr(pointer) ? LLVMGetConstOpcode(pointer) != LLVMGetElementPtr :
					   !LLVMIsAGetElementPtrInst(pointer))
		return false;
	base = LLVMGetOperand(pointer, 0);
	while (LLVMIsAAddrSpaceCastInst(base) ||
	       (LLVMIsAConstantExpr(base) && LLVMGetConstOpcode(base) == LLVMAddrSpaceCast))
		base = LLVMGetOperand(base, 0);
	return LLVMIsAConstantPointerNull(base);
}

uint64_t origins_of(struct kernel *kernel, LLVMValueRef pointer)
{
	if (LLVMIsAConstantExpr(pointer))
		return is_pointer(LLVMGetOperand(pointer, 0)) &&
				       LLVMGetConstOpcode(pointer) != LLVMSelect &&
				       !is_offset_from_null(pointer) ?
			       origins_of(kernel, LLVMGetOperand(pointer, 0)) :
			       ORIGIN_ANYWHERE;
	return LLVMIsAConstant(pointer) ? ORIGIN_ELSEWHERE : value_of(kernel, pointer)->origins;
}

static uint64_t derive_origins(struct kernel *kernel, LLVMValueRef instruction)
{
	uint64_t origins = value_of(kernel, instruction)->inner_origins;

	if (origins)
		return origins;
	if (!passes_pointers_on(instruction) || is_offset_from_null(instruction))
		return may_be_global(instruction) ? ORIGIN_ANYWHERE : ORIGIN_ELSEWHERE;
	for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
		if (is_pointer(LLVMGetOperand(instruction, i)))
			origins |= origins_of(kernel, LLVMGetOperand(instruction, i));
	return origins;
}

void origins_find(struct kernel *kernel)
{
	bool changed;

	do {
		changed = false;
		for (LLVMValueRef at = first_in_function(kernel->function); at;
		     at = next_in_function(at)) {
			uint64_t origins = is_pointer(at) ? derive_origins(kernel, at) : 0;

			if (origins && origins != value_of(kernel, at)->origins) {
				value_of(kernel, at)->origins = origins;
				changed = true;
			}
		}
	} while (changed);
}
