// SPDX-License-Identifier: MIT
#include "kernel.h"

static bool is_only_read(LLVMValueRef pointer)
{
	for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use)) {
		LLVMValueRef user = LLVMGetUser(use);

		if (LLVMIsAGetElementPtrInst(user) || LLVMIsAAddrSpaceCastInst(user) ||
		    LLVMIsABitCastInst(user)) {
			if (!is_only_read(user))
				return false;
		} else if (!LLVMIsALoadInst(user) &&
			   !(LLVMIsAMemCpyInst(user) && LLVMGetOperand(user, 0) != pointer)) {
			return false;
		}
	}
	return true;
}

static void describe_image_or_pipe(struct kernel *kernel, unsigned int index, const char *access)
{
	struct argument *argument = &kernel->arguments[index];
	bool is_pipe =
		!strcmp(argument_note(kernel->function, "kernel_arg_type_qual", index), "pipe");
	unsigned int flags = 0;

	if (is_pipe || strcmp(access, "write_only") != 0)
		flags |= ACCESS_READ;
	if (is_pipe || strcmp(access, "read_only") != 0)
		flags |= ACCESS_WRITE;
	argument->is_memory = true;
	argument_give_up(argument, flags, is_pipe ? "it is a pipe" : "it is an image", 0);
}

static void describe_argument(struct kernel *kernel, unsigned int index)
{
	const char *access = argument_note(kernel->function, "kernel_arg_access_qual", index);
	LLVMValueRef parameter = LLVMGetParam(kernel->function, index);
	struct argument *argument = &kernel->arguments[index];
	struct value *value = value_of(kernel, parameter);
	unsigned int bits = integer_bits(parameter), space;

	/* SPIR-V need not name them. */
	argument->name =
		*name_of(parameter) ? name_of(parameter) : scratch_format(&heap, "arg%u", index);
	argument->possible = ANY_ACCESS;
	if (bits && bits % 8 == 0)
		value->number = expr_leaf(OP_ARGUMENT, bits, (uint64_t)index << 32);
	if (*access && strcmp(access, "none") != 0)
		describe_image_or_pipe(kernel, index, access);
	if (!is_pointer(parameter))
		return;
	value->origins = ORIGIN_ELSEWHERE;
	value->number = byte_count(kernel, 0);
	space = LLVMGetPointerAddressSpace(LLVMTypeOf(parameter));
	if (argument->is_memory || space == SPACE_LOCAL ||
	    !strcmp(argument_note(kernel->function, "kernel_arg_base_type", index), "sampler_t"))
		return;
	if (space == SPACE_PRIVATE) {
		value->structure = is_only_read(parameter) ? index + 1 : 0;
		return;
	}
	argument->is_memory = true;
	if (space == SPACE_CONSTANT)
		argument->possible = ACCESS_READ;
	if (kernel->buffer_count < KERNEL_MAX_BUFFERS)
		value->origins = argument->origin = (uint64_t)1 << kernel->buffer_count++;
	else
		argument_give_up(argument, ANY_ACCESS, "the kernel has more than 62 buffers", 0);
}

static void translate_block(struct kernel *kernel)
{
	conditions_enter_block(kernel);
	for (LLVMValueRef at = LLVMGetFirstInstruction(kernel->block->ir); at;
	     at = LLVMGetNextInstruction(at)) {
		kernel->line = LLVMGetDebugLocLine(at) ?: kernel->line;
		kernel->instruction = at;
		kernel->stored_scalar = 0;
		values_translate(kernel, at);
		if (!expr_is(kernel->block->guard, 0))
			accesses_collect(kernel, at);
	}
}

struct kernel *kernel_analyze(LLVMValueRef function)
{
	struct kernel *kernel = scratch_new(&heap, struct kernel);
	size_t most = LLVMCountParams(function) + KERNEL_MAX_BUFFERS;

	expr_start_kernel();
	kernel->function = function;
	kernel->layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(function));
	kernel->pointer_bits = 8 * LLVMPointerSizeForAS(kernel->layout, SPACE_GLOBAL);
	kernel->argument_count = kernel->parameter_count = LLVMCountParams(function);
	kernel->arguments = scratch_alloc(&heap, most * sizeof(*kernel->arguments));
	kernel->conduct.arguments = scratch_alloc(&heap, most * sizeof(*kernel->conduct.arguments));
	for (unsigned int i = 0; i < kernel->argument_count; i++)
		describe_argument(kernel, i);
	inner_pointers_find(kernel);
	flow_build(&kernel->flow, function);
	origins_find(kernel);
	alignment_find(kernel);
	values_find_undefined_overflow(kernel);
	for (unsigned int i = 1; i <= kernel->flow.count; i++) {
		kernel->block = kernel->flow.blocks[i];
		translate_block(kernel);
	}
	for (unsigned int i = 1; i <= kernel->flow.count; i++)
		if (is_loop_header(kernel->flow.blocks[i]))
			loop_solve(kernel, kernel->flow.blocks[i]->loop);
	for (unsigned int i = 0; i < kernel->argument_count; i++)
		conditions_find_certain(kernel, &kernel->arguments[i]);
	inner_pointers_drop_idle(kernel);
	conduct_conclude(kernel);
	return kernel;
}
