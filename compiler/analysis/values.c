// SPDX-License-Identifier: MIT
/* Turns integer and pointer instructions into expressions. */
#include "kernel.h"

static const struct {
	enum node_op op;
	unsigned int flags;
} binary_ops[] = {
	[LLVMAdd] = { OP_ADD, 0 },
	[LLVMSub] = { OP_SUBTRACT, 0 },
	[LLVMMul] = { OP_MULTIPLY, 0 },
	[LLVMUDiv] = { OP_DIVIDE, 0 },
	[LLVMSDiv] = { OP_DIVIDE, NODE_SIGNED },
	[LLVMURem] = { OP_REMAINDER, 0 },
	[LLVMSRem] = { OP_REMAINDER, NODE_SIGNED },
	[LLVMShl] = { OP_SHIFT_LEFT, 0 },
	[LLVMLShr] = { OP_SHIFT_RIGHT, 0 },
	[LLVMAShr] = { OP_SHIFT_RIGHT, NODE_SIGNED },
	[LLVMAnd] = { OP_AND, 0 },
	[LLVMOr] = { OP_OR, 0 },
	[LLVMXor] = { OP_XOR, 0 },
};

static bool may_overflow(LLVMValueRef instruction)
{
	LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);

	return opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul;
}

/* LLVM 15's C API has no way to read "nsw", so it is taken from the printed function. */
void values_find_undefined_overflow(struct kernel *kernel)
{
	static const char *const arithmetic[] = { " = add *", " = sub *", " = mul *", NULL };
	char *text = LLVMPrintValueToString(kernel->function), *rest = text;

	for (LLVMValueRef at = first_in_function(kernel->function); at; at = next_in_function(at)) {
		const char *line, *operation = NULL;

		if (!may_overflow(at))
			continue;
		while (!operation || !matches_any(operation, arithmetic)) {
			line = strsep(&rest, "\n");
			if (!line)
				fatal("cannot follow LLVM's listing of %s",
				      name_of(kernel->function));
			operation = strncmp(line, "  %", 3) ? NULL : strstr(line, " = ");
		}
		value_of(kernel, at)->overflow_undefined = strstr(operation, " nsw ");
	}
	LLVMDisposeMessage(text);
}

struct expr *unknown_here(struct kernel *kernel, unsigned int bits, const char *origin)
{
	return expr_unknown(bits, kernel->block->position, origin, kernel->line);
}

static unsigned int number_bits(const struct kernel *kernel, LLVMValueRef value)
{
	return is_pointer(value) ? kernel->pointer_bits : integer_bits(value);
}

struct expr *number_of(struct kernel *kernel, LLVMValueRef value)
{
	unsigned int bits = number_bits(kernel, value);

	if (LLVMIsAConstantInt(value))
		return expr_constant(bits, LLVMConstIntGetZExtValue(value));
	if (LLVMIsAConstant(value) && is_pointer(value))
		return byte_count(kernel, 0);
	return value_of(kernel, value)->number ?: unknown_here(kernel, bits, "an undefined value");
}

struct expr *base_of(struct kernel *kernel, LLVMValueRef pointer)
{
	uint64_t origins = origins_of(kernel, pointer);

	if (is_one_buffer(origins) || origins == ORIGIN_ELSEWHERE)
		return base_constant(origins);
	return value_of(kernel, pointer)->base ?:
		       unknown_here(kernel, 8, "a pointer that is not followed");
}

static struct expr *element_offset(struct kernel *kernel, LLVMValueRef instruction)
{
	struct expr *offset = number_of(kernel, LLVMGetOperand(instruction, 0));
	LLVMTypeRef type = LLVMGetGEPSourceElementType(instruction);

	for (int i = 1; i < LLVMGetNumOperands(instruction); i++) {
		LLVMValueRef index = LLVMGetOperand(instruction, i);

		if (!integer_bits(index))
			return NULL;
		if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
			unsigned int field = LLVMConstIntGetZExtValue(index);

			offset = expr_add(offset,
					  byte_count(kernel, LLVMOffsetOfElement(kernel->layout,
										 type, field)));
			type = LLVMStructGetTypeAtIndex(type, field);
			continue;
		}
		if (i > 1)
			type = LLVMGetElementType(type);
		offset = expr_add(offset, expr_scale(expr_resize(number_of(kernel, index),
								 kernel->pointer_bits, true),
						     LLVMABISizeOfType(kernel->layout, type)));
	}
	return offset;
}

static struct expr *comparison(struct kernel *kernel, LLVMValueRef instruction)
{
	LLVMValueRef left = LLVMGetOperand(instruction, 0), right = LLVMGetOperand(instruction, 1);
	LLVMIntPredicate predicate = LLVMGetICmpPredicate(instruction);
	unsigned int flags = predicate >= LLVMIntSGT || is_pointer(left) ? NODE_SIGNED : 0;
	struct expr *a, *b;

	if (!number_bits(kernel, left))
		return NULL;
	if (is_pointer(left) && (!is_one_buffer(origins_of(kernel, left)) ||
				 origins_of(kernel, left) != origins_of(kernel, right)))
		return NULL;
	a = number_of(kernel, left);
	b = number_of(kernel, right);
	switch (predicate) {
	case LLVMIntEQ:
		return expr_binary(OP_EQUAL, 0, a, b);
	case LLVMIntNE:
		return expr_not(expr_binary(OP_EQUAL, 0, a, b));
	case LLVMIntULT:
	case LLVMIntSLT:
		return expr_binary(OP_LESS, flags, a, b);
	case LLVMIntUGT:
	case LLVMIntSGT:
		return expr_binary(OP_LESS, flags, b, a);
	case LLVMIntUGE:
	case LLVMIntSGE:
		return expr_not(expr_binary(OP_LESS, flags, a, b));
	default:
		return expr_not(expr_binary(OP_LESS, flags, b, a));
	}
}

/* The integer @skip bytes into @source, if that is an argument's value or a load from one. */
static struct expr *argument_part(struct kernel *kernel, LLVMValueRef source, uint64_t skip,
				  unsigned int bits)
{
	const struct value *from;

	if (bits % 8)
		return NULL;
	for (uint64_t i = 0; i < kernel->parameter_count && LLVMIsAArgument(source); i++)
		if (LLVMGetParam(kernel->function, i) == source)
			return expr_leaf(OP_ARGUMENT, bits, i << 32 | skip);
	if (!LLVMIsALoadInst(source))
		return NULL;
	from = value_of(kernel, LLVMGetOperand(source, 0));
	if (!from->structure || from->number->node.op != OP_CONSTANT ||
	    from->number->node.immediate > INT32_MAX)
		return NULL;
	return expr_leaf(OP_ARGUMENT, bits,
			 (uint64_t)(from->structure - 1) << 32 |
				 (from->number->node.immediate + skip));
}

static struct expr *vector_lane(struct kernel *kernel, LLVMValueRef instruction, unsigned int bits)
{
	LLVMValueRef vector = LLVMGetOperand(instruction, 0), lane = LLVMGetOperand(instruction, 1);

	if (!LLVMIsAConstantInt(lane) ||
	    LLVMConstIntGetZExtValue(lane) >= LLVMGetVectorSize(LLVMTypeOf(vector)))
		return NULL;
	return argument_part(kernel, vector, LLVMConstIntGetZExtValue(lane) * bits / 8, bits);
}

static struct expr *choice(struct kernel *kernel, LLVMValueRef instruction,
			   struct expr *(*part)(struct kernel *kernel, LLVMValueRef value))
{
	if (LLVMIsASelectInst(instruction))
		return expr_ternary(OP_SELECT, 0, number_of(kernel, LLVMGetOperand(instruction, 0)),
				    part(kernel, LLVMGetOperand(instruction, 1)),
				    part(kernel, LLVMGetOperand(instruction, 2)));
	if (!kernel->flow.structured || is_loop_header(kernel->block))
		return NULL;
	return merge_entries(kernel, instruction, part);
}

static struct expr *translate(struct kernel *kernel, LLVMValueRef instruction, unsigned int bits)
{
	LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
	LLVMValueRef first =
		LLVMGetNumOperands(instruction) ? LLVMGetOperand(instruction, 0) : NULL;

	if (opcode < ARRAY_SIZE(binary_ops) && binary_ops[opcode].op)
		return expr_binary(binary_ops[opcode].op,
				   value_of(kernel, instruction)->overflow_undefined ?
					   NODE_SIGNED :
					   binary_ops[opcode].flags,
				   number_of(kernel, first),
				   number_of(kernel, LLVMGetOperand(instruction, 1)));
	switch (opcode) {
	case LLVMTrunc:
	case LLVMZExt:
	case LLVMSExt:
		return integer_bits(first) ?
			       expr_resize(number_of(kernel, first), bits, opcode == LLVMSExt) :
			       NULL;
	case LLVMBitCast:
	case LLVMAddrSpaceCast:
		return is_pointer(first) ? number_of(kernel, first) : NULL;
	case LLVMGetElementPtr:
		return element_offset(kernel, instruction);
	case LLVMICmp:
		return comparison(kernel, instruction);
	case LLVMSelect:
	case LLVMPHI:
		return choice(kernel, instruction, number_of);
	case LLVMLoad:
		return is_pointer(instruction) ? NULL : argument_part(kernel, instruction, 0, bits);
	case LLVMExtractElement:
		return is_pointer(instruction) ? NULL : vector_lane(kernel, instruction, bits);
	case LLVMCall:
		return is_pointer(instruction) ? NULL : builtin_result(kernel, instruction);
	default:
		return NULL;
	}
}

static const char *describe_unknown(const struct kernel *kernel, LLVMValueRef instruction)
{
	switch (LLVMGetInstructionOpcode(instruction)) {
	case LLVMLoad:
	case LLVMAtomicRMW:
		return "a value loaded from memory";
	case LLVMExtractElement:
		return "a lane of a vector that is not followed";
	case LLVMPHI:
		return kernel->flow.structured ? "a loop variable with no fixed step" :
						 "control flow that is too tangled or too large";
	case LLVMCall:
		return "the result of a call";
	case LLVMFCmp:
	case LLVMFPToSI:
	case LLVMFPToUI:
		return "a floating-point value";
	case LLVMFreeze:
		return "a variable that may not be initialised";
	default:
		return "an operation that is not modelled";
	}
}

void values_translate(struct kernel *kernel, LLVMValueRef instruction)
{
	unsigned int bits = number_bits(kernel, instruction);
	struct value *value;

	if (!bits)
		return;
	value = value_of(kernel, instruction);
	if (value->inner_origins) {
		value->number = byte_count(kernel, 0);
		value->base = inner_pointer_base(kernel, instruction);
		return;
	}
	value->number = translate(kernel, instruction, bits) ?:
				unknown_here(kernel, bits, describe_unknown(kernel, instruction));
	if (LLVMIsALoadInst(instruction) && value->number->node.op == OP_UNKNOWN)
		lookups_note(kernel, instruction, value->number);
	if (!passes_pointers_on(instruction))
		return;
	if (LLVMIsAPHINode(instruction) || LLVMIsASelectInst(instruction)) {
		value->base = choice(kernel, instruction, base_of);
	} else {
		value->base = base_of(kernel, LLVMGetOperand(instruction, 0));
		value->structure = value_of(kernel, LLVMGetOperand(instruction, 0))->structure;
	}
}
