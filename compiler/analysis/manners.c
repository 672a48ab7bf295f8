// SPDX-License-Identifier: MIT
/* How an instruction touches memory: plainly and at what width, or atomically and to what end. */
#include "kernel.h"

static bool is_zero(LLVMValueRef value)
{
	return LLVMIsAConstantInt(value) && !LLVMConstIntGetZExtValue(value);
}

static struct manner plain(uint64_t width)
{
	struct merger merger = { COMBINE_CHANGED, width <= MAX_MERGE_WIDTH ? width : 0 };

	return (struct manner){ .merger = merger_is_valid(merger) ? merger : (struct merger){} };
}

/* No scalar in a block is wider than the block's alignment, and each must be merged in one piece. */
static struct manner block(struct kernel *kernel, uint64_t alignment, LLVMValueRef size)
{
	uint64_t width = min_u64(max_u64(alignment, 1), MAX_MERGE_WIDTH);

	return plain(is_multiple_of(kernel, size, width) ? width : 0);
}

static struct manner unless_volatile(LLVMValueRef instruction, struct manner manner)
{
	if (!LLVMGetVolatile(instruction) &&
	    LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic)
		return manner;
	return (struct manner){ .kind = MANNER_VOLATILE, .polls = LLVMIsALoadInst(instruction) };
}

/*
 * SROA may turn the copy of a structure into one wide store. That writes every one
 * of its bytes, as the copy did, so its width loses no neighbour if it is aligned.
 */
static struct manner of_store(struct kernel *kernel, LLVMValueRef store)
{
	LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(store, 0));
	LLVMTypeKind kind = LLVMGetTypeKind(type);
	uint64_t size = LLVMStoreSizeOfType(kernel->layout, type);

	if (kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind)
		return block(kernel, LLVMGetAlignment(store),
			     LLVMConstInt(LLVMInt64Type(), size, false));
	return plain(scalar_size(kernel, type));
}

/* @operand is NULL for one that counts. */
static struct manner atomic(const char *name, enum combination combination, uint64_t width,
			    LLVMValueRef operand)
{
	struct manner manner = { .kind = MANNER_ORDERED, .name = name };

	if (combination == COMBINE_CHANGED || (width != 4 && width != 8))
		return manner;
	manner.kind = MANNER_COMBINING;
	manner.merger = (struct merger){ combination, width };
	/* A maximum with 0 is how programs read a counter, signed or not. */
	manner.polls = operand && is_zero(operand) && combination != COMBINE_AND &&
		       combination != COMBINE_MIN && combination != COMBINE_SIGNED_MIN;
	return manner;
}

static struct manner of_update(LLVMValueRef update)
{
	static const enum combination combinations[] = {
		[LLVMAtomicRMWBinOpAdd] = COMBINE_ADD,
		[LLVMAtomicRMWBinOpSub] = COMBINE_ADD,
		[LLVMAtomicRMWBinOpAnd] = COMBINE_AND,
		[LLVMAtomicRMWBinOpOr] = COMBINE_OR,
		[LLVMAtomicRMWBinOpXor] = COMBINE_XOR,
		[LLVMAtomicRMWBinOpMax] = COMBINE_SIGNED_MAX,
		[LLVMAtomicRMWBinOpMin] = COMBINE_SIGNED_MIN,
		[LLVMAtomicRMWBinOpUMax] = COMBINE_MAX,
		[LLVMAtomicRMWBinOpUMin] = COMBINE_MIN,
	};
	LLVMAtomicRMWBinOp operation = LLVMGetAtomicRMWBinOp(update);

	return atomic("an atomic",
		      operation < ARRAY_SIZE(combinations) ? combinations[operation] :
							     COMBINE_CHANGED,
		      integer_bits(update) / 8, LLVMGetOperand(update, 1));
}

/* It changes nothing if it would put in what it expects. */
static struct manner of_exchange(const char *name, LLVMValueRef exchange)
{
	return (struct manner){ .kind = MANNER_ORDERED,
				.name = name,
				.polls = LLVMGetOperand(exchange, 1) ==
					 LLVMGetOperand(exchange, 2) };
}

static enum combination combination_named(const char *name, bool is_signed)
{
	static const struct {
		const char *verb;
		enum combination if_unsigned, if_signed;
	} verbs[] = {
		{ "add", COMBINE_ADD, COMBINE_ADD },
		{ "sub", COMBINE_ADD, COMBINE_ADD },
		{ "inc", COMBINE_ADD, COMBINE_ADD },
		{ "dec", COMBINE_ADD, COMBINE_ADD },
		{ "xor", COMBINE_XOR, COMBINE_XOR },
		{ "and", COMBINE_AND, COMBINE_AND },
		{ "or", COMBINE_OR, COMBINE_OR },
		{ "min", COMBINE_MIN, COMBINE_SIGNED_MIN },
		{ "max", COMBINE_MAX, COMBINE_SIGNED_MAX },
	};
	const char *verb = strchr(name, '_') + 1;
	size_t size;

	if (!strncmp(verb, "fetch_", strlen("fetch_")))
		verb += strlen("fetch_");
	size = strcspn(verb, "_");
	if (verb[size] && strcmp(verb + size, "_explicit") != 0)
		return COMBINE_CHANGED;
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		if (slice_is((struct slice){ verb, size }, verbs[i].verb))
			return is_signed ? verbs[i].if_signed : verbs[i].if_unsigned;
	return COMBINE_CHANGED;
}

static struct manner of_atomic_call(LLVMValueRef call, const char *name, const char *parameters)
{
	static const char *const accessors[] = { "atomic_load*", "atomic_store*", "atomic_init",
						 NULL };
	unsigned int count = LLVMGetNumArgOperands(call);
	struct pointee pointee = first_pointee(parameters);
	bool is_signed = pointee.code == 'i' || pointee.code == 'l';
	enum combination combination = combination_named(name, is_signed);

	if (matches_any(name, accessors))
		return (struct manner){ .kind = MANNER_VOLATILE, .polls = strstr(name, "load") };
	if (strstr(name, "_cmpxchg") && count == 3)
		return of_exchange(name, call);
	/* Some forms for atomic_intptr_t take an operand of the other sign. */
	if (pointee.lanes != 1 || !strchr("ijlm", pointee.code) ||
	    (combination >= COMBINE_MIN && *pointee.rest != pointee.code))
		combination = COMBINE_CHANGED;
	return atomic(name, combination, pointee.scalar_size,
		      count > 1 ? LLVMGetOperand(call, 1) : NULL);
}

static struct manner of_block_call(struct kernel *kernel, LLVMValueRef call)
{
	LLVMAttributeRef alignment = LLVMGetCallSiteEnumAttribute(call, 1, attribute_kind("align"));

	if (!is_zero(LLVMGetOperand(call, 3)))
		return (struct manner){ .kind = MANNER_VOLATILE };
	return block(kernel, alignment ? LLVMGetEnumAttributeValue(alignment) : 1,
		     LLVMGetOperand(call, 2));
}

static struct manner of_call(struct kernel *kernel, LLVMValueRef call)
{
	static const char *const blocks[] = { "llvm.memcpy.p*", "llvm.memmove.p*", "llvm.memset.p*",
					      NULL };
	const char *parameters, *name = demangle(name_of(LLVMGetCalledValue(call)), &parameters);

	if (matches_any(name, blocks))
		return of_block_call(kernel, call);
	if (parameters && matches_any(name, (const char *const[]){ "atom_*", "atomic_*", NULL }))
		return of_atomic_call(call, name, parameters);
	return plain(kernel->stored_scalar);
}

static struct manner of_instruction(struct kernel *kernel, LLVMValueRef instruction)
{
	switch (LLVMGetInstructionOpcode(instruction)) {
	case LLVMLoad:
		return unless_volatile(instruction, plain(0));
	case LLVMStore:
		return unless_volatile(instruction, of_store(kernel, instruction));
	case LLVMAtomicRMW:
		return of_update(instruction);
	case LLVMAtomicCmpXchg:
		return of_exchange("a compare-exchange", instruction);
	default:
		return of_call(kernel, instruction);
	}
}

struct manner manner_of(struct kernel *kernel, LLVMValueRef pointer)
{
	struct manner manner = of_instruction(kernel, kernel->instruction);

	manner.aligned =
		manner.merger.width && is_multiple_of(kernel, pointer, manner.merger.width);
	return manner;
}
