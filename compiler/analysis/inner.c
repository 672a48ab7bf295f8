// SPDX-License-Identifier: MIT
/*
 * Pointers that come within the value of an argument, as in a structure. Each counts as one
 * more buffer argument. DPC++ loads them as integers, and may choose among those.
 */
#include "kernel.h"

/* Of choices within choices. */
#define MAX_DEPTH 3

static bool find_parameter(const struct kernel *kernel, LLVMValueRef value, uint32_t *index)
{
	for (*index = 0; *index < kernel->parameter_count; ++*index)
		if (LLVMGetParam(kernel->function, *index) == value)
			return true;
	return false;
}

/* Whether @word is an integer argument, or is loaded from a structure that is never changed. */
static bool find_place(struct kernel *kernel, LLVMValueRef word, struct inner_pointer *place)
{
	LLVMValueRef source;
	uint64_t byte = 0;

	*place = (struct inner_pointer){};
	if (8 * LLVMStoreSizeOfType(kernel->layout, LLVMTypeOf(word)) != kernel->pointer_bits)
		return false;
	if (!LLVMIsALoadInst(word))
		return integer_bits(word) && find_parameter(kernel, word, &place->argument);
	source = LLVMGetOperand(word, 0);
	for (uint64_t step; is_fixed_step(kernel->layout, source, &step); byte += step)
		source = LLVMGetOperand(source, 0);
	place->byte = byte;
	return byte <= INT32_MAX && find_parameter(kernel, source, &place->argument) &&
	       value_of(kernel, source)->structure;
}

static uint64_t origin_at(struct kernel *kernel, struct inner_pointer place)
{
	struct argument *argument = kernel->arguments + kernel->parameter_count;
	const char *name = kernel->arguments[place.argument].name;

	for (; argument < kernel->arguments + kernel->argument_count; argument++)
		if (argument->place.argument == place.argument &&
		    argument->place.byte == place.byte)
			return argument->origin;
	if (kernel->buffer_count == KERNEL_MAX_BUFFERS)
		return ORIGIN_ANYWHERE;
	if (is_pointer(LLVMGetParam(kernel->function, place.argument)))
		name = scratch_format(&heap, "%s.byte%u", name, place.byte);
	*argument = (struct argument){ .name = name,
				       .place = place,
				       .is_memory = true,
				       .origin = (uint64_t)1 << kernel->buffer_count++,
				       .possible = ANY_ACCESS };
	kernel->argument_count++;
	return argument->origin;
}

static uint64_t origins_of_word(struct kernel *kernel, LLVMValueRef word, unsigned int depth)
{
	struct inner_pointer place;
	uint64_t origins = 0;

	if (find_place(kernel, word, &place))
		return origin_at(kernel, place);
	if (depth == MAX_DEPTH || (!LLVMIsASelectInst(word) && !LLVMIsAPHINode(word)))
		return ORIGIN_ANYWHERE;
	for (int i = !!LLVMIsASelectInst(word);
	     i < LLVMGetNumOperands(word) && !(origins & ORIGIN_ANYWHERE); i++)
		origins |= origins_of_word(kernel, LLVMGetOperand(word, i), depth + 1);
	return origins;
}

void inner_pointers_find(struct kernel *kernel)
{
	for (LLVMValueRef at = first_in_function(kernel->function); at; at = next_in_function(at)) {
		uint64_t origins;

		if (!is_pointer(at) || !may_be_global(at))
			continue;
		if (LLVMIsAIntToPtrInst(at))
			origins = origins_of_word(kernel, LLVMGetOperand(at, 0), 0);
		else if (LLVMIsALoadInst(at))
			origins = origins_of_word(kernel, at, 0);
		else
			continue;
		if (!(origins & ORIGIN_ANYWHERE))
			value_of(kernel, at)->inner_origins = origins;
	}
}

struct expr *inner_pointer_base(struct kernel *kernel, LLVMValueRef word)
{
	struct inner_pointer place;

	if (LLVMIsAIntToPtrInst(word))
		word = LLVMGetOperand(word, 0);
	if (find_place(kernel, word, &place))
		return base_constant(origin_at(kernel, place));
	if (!LLVMIsASelectInst(word))
		return unknown_here(kernel, 8, "a pointer that is not followed");
	return expr_ternary(OP_SELECT, 0, number_of(kernel, LLVMGetOperand(word, 0)),
			    inner_pointer_base(kernel, LLVMGetOperand(word, 1)),
			    inner_pointer_base(kernel, LLVMGetOperand(word, 2)));
}

void inner_pointers_drop_idle(struct kernel *kernel)
{
	unsigned int kept = kernel->parameter_count;

	for (unsigned int i = kept; i < kernel->argument_count; i++) {
		if (!kernel->arguments[i].whole && !kernel->arguments[i].accesses)
			continue;
		kernel->conduct.arguments[kept] = kernel->conduct.arguments[i];
		kernel->arguments[kept++] = kernel->arguments[i];
	}
	kernel->argument_count = kept;
}
