// SPDX-License-Identifier: MIT
/*
 * The low bits that may be set in each integer, and in each pointer's offset within its
 * argument. An instruction's own alignment proves nothing: processors forgive a false one.
 */
#include "kernel.h"

#define LOW_BITS (MAX_MERGE_WIDTH - 1)

/* Only the lowest set bit says anything, so all above it count as set. */
static unsigned int smeared(uint64_t bits)
{
	return (bits | -bits) & LOW_BITS;
}

static unsigned int low_bits(struct kernel *kernel, LLVMValueRef value)
{
	if (LLVMIsAInstruction(value))
		return value_of(kernel, value)->low_bits;
	if (LLVMIsAConstantInt(value) && integer_bits(value))
		return smeared(LLVMConstIntGetZExtValue(value));
	/* Any other pointer is an argument's start, or in no argument. */
	return is_pointer(value) ? 0 : LOW_BITS;
}

static unsigned int of_operand(struct kernel *kernel, LLVMValueRef instruction, int index)
{
	return low_bits(kernel, LLVMGetOperand(instruction, index));
}

static unsigned int of_operands(struct kernel *kernel, LLVMValueRef instruction, int first)
{
	unsigned int bits = 0;

	for (int i = first; i < LLVMGetNumOperands(instruction); i++)
		bits |= of_operand(kernel, instruction, i);
	return bits;
}

static unsigned int of_element(struct kernel *kernel, LLVMValueRef instruction)
{
	LLVMTypeRef type = LLVMGetGEPSourceElementType(instruction);
	unsigned int bits = of_operand(kernel, instruction, 0);

	for (int i = 1; i < LLVMGetNumOperands(instruction); i++) {
		LLVMValueRef index = LLVMGetOperand(instruction, i);

		if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
			unsigned int field = LLVMConstIntGetZExtValue(index);

			bits |= smeared(LLVMOffsetOfElement(kernel->layout, type, field));
			type = LLVMStructGetTypeAtIndex(type, field);
			continue;
		}
		if (i > 1)
			type = LLVMGetElementType(type);
		bits |= smeared(low_bits(kernel, index) * LLVMABISizeOfType(kernel->layout, type));
	}
	return bits;
}

static unsigned int of_shift(struct kernel *kernel, LLVMValueRef shift)
{
	LLVMValueRef count = LLVMGetOperand(shift, 1);
	uint64_t least = LLVMIsAConstantInt(count) ? LLVMConstIntGetZExtValue(count) : 0;

	return smeared((uint64_t)of_operand(kernel, shift, 0) << (least < 64 ? least : 0));
}

static unsigned int derive(struct kernel *kernel, LLVMValueRef instruction)
{
	if (!is_pointer(instruction) && !integer_bits(instruction))
		return LOW_BITS;
	if (value_of(kernel, instruction)->inner_origins)
		return 0;
	switch (LLVMGetInstructionOpcode(instruction)) {
	case LLVMGetElementPtr:
		return of_element(kernel, instruction);
	case LLVMAdd:
	case LLVMSub:
	case LLVMOr:
	case LLVMXor:
	case LLVMPHI:
	case LLVMTrunc:
	case LLVMZExt:
	case LLVMSExt:
	case LLVMBitCast:
	case LLVMAddrSpaceCast:
		return of_operands(kernel, instruction, 0);
	case LLVMSelect:
		return of_operands(kernel, instruction, 1);
	case LLVMAnd:
		return of_operand(kernel, instruction, 0) & of_operand(kernel, instruction, 1);
	case LLVMMul:
		return smeared((uint64_t)of_operand(kernel, instruction, 0) *
			       of_operand(kernel, instruction, 1));
	case LLVMShl:
		return of_shift(kernel, instruction);
	case LLVMAlloca:
		return 0;
	default:
		return LOW_BITS;
	}
}

void alignment_find(struct kernel *kernel)
{
	bool changed;

	do {
		changed = false;
		for (LLVMValueRef at = first_in_function(kernel->function); at;
		     at = next_in_function(at)) {
			struct value *value = value_of(kernel, at);
			unsigned int bits = derive(kernel, at);

			changed |= bits & ~value->low_bits;
			value->low_bits |= bits;
		}
	} while (changed);
}

bool is_multiple_of(struct kernel *kernel, LLVMValueRef value, unsigned int width)
{
	return !(low_bits(kernel, value) & (width - 1));
}
