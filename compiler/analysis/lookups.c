// SPDX-License-Identifier: MIT
/*
 * A load is an unknown value throughout the analysis. But one from a table among the arguments
 * remembers its place, so that a library that knows the table can bound the reads that use it.
 */
#include "kernel.h"

void lookups_note(struct kernel *kernel, LLVMValueRef load, struct expr *value)
{
	LLVMValueRef pointer = LLVMGetOperand(load, 0);
	unsigned int bits = integer_bits(load);

	if (bits < 8 || bits & (bits - 1) || LLVMGetAlignment(load) < bits / 8 ||
	    LLVMGetVolatile(load) || LLVMGetOrdering(load) != LLVMAtomicOrderingNotAtomic)
		return;
	for (unsigned int i = 0; i < kernel->parameter_count; i++) {
		if (kernel->arguments[i].origin &&
		    kernel->arguments[i].origin == origins_of(kernel, pointer)) {
			value->table = i;
			value->place = number_of(kernel, pointer);
		}
	}
}

bool lookups_may_serve(const struct argument *argument)
{
	for (const struct access *access = argument->accesses; access; access = access->next)
		if (access->flags & ACCESS_WRITE)
			return false;
	return !argument->whole;
}
