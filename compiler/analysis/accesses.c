// SPDX-License-Identifier: MIT
/* Charges each load, store and escape of a pointer to the arguments that it may concern. */
#include "kernel.h"

void argument_give_up(struct argument *argument, unsigned int flags, const char *reason,
		      unsigned int line)
{
	if (!argument->whole) {
		argument->whole_reason = reason;
		argument->whole_line = line;
	}
	argument->whole |= flags & argument->possible;
}

static void give_up_on(struct kernel *kernel, uint64_t origins, unsigned int flags,
		       const char *reason)
{
	for (unsigned int i = 0; i < kernel->argument_count; i++)
		if (kernel->arguments[i].origin & origins)
			argument_give_up(&kernel->arguments[i], flags, reason, kernel->line);
}

/* Every access comes by here. A pointer of unknown origin may have been stored by an earlier kernel. */
static uint64_t known_origins(struct kernel *kernel, LLVMValueRef pointer, unsigned int flags)
{
	uint64_t origins = origins_of(kernel, pointer);

	conduct_note_access(kernel, pointer, flags);
	if (origins & ORIGIN_ANYWHERE && may_be_global(pointer))
		give_up_on(
			kernel, UINT64_MAX, flags,
			"a pointer that comes from memory, an integer or a call may point into it");
	return origins;
}

void access_whole(struct kernel *kernel, LLVMValueRef pointer, unsigned int flags,
		  const char *reason)
{
	if (!pointer) {
		kernel->conduct.follows_pointers = true;
		conduct_obstruct(kernel, reason, kernel->line);
	}
	give_up_on(kernel, pointer ? known_origins(kernel, pointer, flags) : UINT64_MAX, flags,
		   reason);
}

static void append_access(struct argument *argument, struct access access)
{
	struct access *copy;

	if (expr_is(access.guard, 0))
		return;
	if (argument->access_count++ >= ARGUMENT_MAX_ACCESSES) {
		argument_give_up(argument, access.flags, "it has too many accesses", access.line);
		return;
	}
	copy = scratch_new(&heap, struct access);
	*copy = access;
	*(argument->last_access ? &argument->last_access->next : &argument->accesses) = copy;
	argument->last_access = copy;
}

void access_add(struct kernel *kernel, LLVMValueRef pointer, unsigned int flags, struct expr *skip,
		struct expr *size, bool writes_all)
{
	uint64_t origins = known_origins(kernel, pointer, flags);

	for (unsigned int i = 0; i < kernel->argument_count; i++) {
		struct argument *argument = &kernel->arguments[i];
		struct access access = {
			.flags = flags, .line = kernel->line, .block = kernel->block, .size = size
		};

		if (!(argument->origin & origins))
			continue;
		access.offset = expr_add(number_of(kernel, pointer), skip ?: byte_count(kernel, 0));
		access.guard = expr_and(kernel->block->guard,
					expr_binary(OP_EQUAL, 0, base_of(kernel, pointer),
						    base_constant(argument->origin)));
		access.writes_all = writes_all && is_one_buffer(origins);
		append_access(argument, access);
	}
}

bool is_fully_defined(LLVMValueRef value)
{
	LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(value));

	if (kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind)
		return false;
	if (LLVMIsAInsertElementInst(value)) {
		uint64_t unset =
			((uint64_t)1 << min_u64(LLVMGetVectorSize(LLVMTypeOf(value)), 63)) - 1;

		for (; unset && LLVMIsAInsertElementInst(value); value = LLVMGetOperand(value, 0)) {
			LLVMValueRef lane = LLVMGetOperand(value, 2);

			if (!LLVMIsAConstantInt(lane) ||
			    !is_fully_defined(LLVMGetOperand(value, 1)))
				return false;
			unset &= ~((uint64_t)1 << LLVMConstIntGetZExtValue(lane) % 64);
		}
		return !unset || is_fully_defined(value);
	}
	if (LLVMIsAConstantVector(value) || LLVMIsAPHINode(value))
		for (int i = 0; i < LLVMGetNumOperands(value); i++)
			if (LLVMIsUndef(LLVMGetOperand(value, i)) ||
			    LLVMIsAFreezeInst(LLVMGetOperand(value, i)))
				return false;
	return !LLVMIsUndef(value) && !LLVMIsAFreezeInst(value);
}

/* A vector of three may be moved as one of four. */
static void add_typed(struct kernel *kernel, LLVMValueRef pointer, unsigned int flags,
		      LLVMValueRef data)
{
	uint64_t size = LLVMABISizeOfType(kernel->layout, LLVMTypeOf(data));
	bool writes_all = flags == ACCESS_WRITE && is_fully_defined(data) &&
			  size == LLVMStoreSizeOfType(kernel->layout, LLVMTypeOf(data));

	access_add(kernel, pointer, flags, NULL, byte_count(kernel, size), writes_all);
}

static void let_escape(struct kernel *kernel, LLVMValueRef instruction, const char *reason)
{
	for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
		if (is_pointer(LLVMGetOperand(instruction, i)))
			give_up_on(kernel, origins_of(kernel, LLVMGetOperand(instruction, i)),
				   ANY_ACCESS, reason);
}

/* That is how DPC++ stores and compares pointers. */
static bool is_only_stored_or_compared(LLVMValueRef address)
{
	for (LLVMUseRef use = LLVMGetFirstUse(address); use; use = LLVMGetNextUse(use))
		if (!LLVMIsAStoreInst(LLVMGetUser(use)) && !LLVMIsAICmpInst(LLVMGetUser(use)))
			return false;
	return true;
}

/* To store a pointer is no access to its target: whoever loads it gets one of unknown origin. */
void accesses_collect(struct kernel *kernel, LLVMValueRef instruction)
{
	switch (LLVMGetInstructionOpcode(instruction)) {
	case LLVMLoad:
		add_typed(kernel, LLVMGetOperand(instruction, 0), ACCESS_READ, instruction);
		break;
	case LLVMStore:
		add_typed(kernel, LLVMGetOperand(instruction, 1), ACCESS_WRITE,
			  LLVMGetOperand(instruction, 0));
		break;
	case LLVMAtomicRMW:
	case LLVMAtomicCmpXchg:
		add_typed(kernel, LLVMGetOperand(instruction, 0), ANY_ACCESS,
			  LLVMGetOperand(instruction, 1));
		break;
	case LLVMCall:
		builtin_accesses(kernel, instruction, calls_judge(kernel, instruction));
		break;
	case LLVMCallBr:
	case LLVMInvoke:
		calls_judge(kernel, instruction);
		access_whole(kernel, NULL, ANY_ACCESS, "the kernel has a call that may jump");
		break;
	case LLVMPtrToInt:
		if (!is_only_stored_or_compared(instruction))
			let_escape(kernel, instruction, "its address is turned into an integer");
		break;
	case LLVMICmp:
		break;
	default:
		if (!passes_pointers_on(instruction))
			let_escape(kernel, instruction,
				   "its address is used in a way that is not followed");
	}
}
